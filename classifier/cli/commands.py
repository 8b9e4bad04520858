"""What each command does, and how its result reads as text."""

import io
import json
import sys
from argparse import Namespace
from collections.abc import Callable
from typing import Any

from classifier import api, presets
from classifier.cli.settings_file import read_settings
from classifier.cli.terminal import ProgressBars, printable, table
from classifier.config import Settings
from classifier.errors import ImageError
from classifier.inference.predictor import predictions_csv
from classifier.parallel import Progress
from classifier.runs.workers import Spare

Output = tuple[Any, str]
"""A result as JSON data, and as text."""


def execute(arguments: Namespace) -> None:
    commands: dict[str, Callable[[Namespace, Progress], Output]] = {
        "inspect": _inspect,
        "check": _check,
        "train": _train,
        "continue": _continue,
        "predict": _predict,
        "runs": _runs,
    }
    with ProgressBars() as progress:
        data, text = commands[arguments.command](arguments, progress)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # For consoles that lack a script.
    print(json.dumps(data) if arguments.json else text)


def _inspect(arguments: Namespace, progress: Progress) -> Output:
    layout = api.inspect(arguments.data, labels_from=arguments.labels_from, progress=progress)
    counts = layout.counts()
    rows = [[name, *(split.get(name, 0) for split in counts.values())] for name in layout.classes]
    totals = ["(all)", *(sum(split.values()) for split in counts.values())]
    lines = [table([["class", *counts], *rows, totals])]
    lines += [
        printable(f"A table offers class names in '{title}'.") for title in layout.other_names
    ]
    if layout.unlabelled:
        lines.append(f"Unlabelled images: {len(layout.unlabelled)}")
    lines += [printable(f"Skipped {file.path}: {file.reason}") for file in layout.skipped]
    return layout.summary(), "\n".join(lines)


def _check(arguments: Namespace, progress: Progress) -> Output:
    dataset = api.load_dataset(arguments.data, labels_from=arguments.labels_from, progress=progress)
    findings, lines = api.check(dataset), []
    for finding in findings:
        lines += [f"{finding.title}. {finding.why} {finding.fix}"]
        lines += [
            "  " + ", ".join(image.path for image in group[:4]) for group in finding.groups[:3]
        ]
    text = "\n".join(map(printable, lines)) or "No problems were found."
    return [finding.summary() for finding in findings], text


def _train(arguments: Namespace, progress: Progress) -> Output:
    changes = read_settings(arguments.config) if arguments.config else {}
    in_file = str(changes.pop("preset", presets.DEFAULT_PRESET))
    preset = arguments.preset or in_file
    flags = {name: getattr(arguments, name) for name in Settings.knobs()}
    changes |= {name: value for name, value in flags.items() if value is not None}
    presets.check(preset, changes)
    with Spare() as spare:
        dataset = api.load_dataset(
            arguments.data,
            validation_share=arguments.validation_share,
            hold_out=arguments.hold_out,
            class_names=arguments.class_names,
            keep_subfolders=arguments.keep_subfolders,
            labels_from=arguments.labels_from,
            progress=progress,
        )
        if skipped := len(dataset.contents.skipped):
            print(f"\nFiles skipped: {skipped}. 'inspect' gives the reasons.", file=sys.stderr)
        for name in dataset.snapshot.split_facts.broken_classes:
            note = f"'{printable(name)}' is one group of look-alikes, so it had to be split."
            print(f"{note} Its validation score will be too high.", file=sys.stderr)
        run = api.train(
            dataset,
            preset,
            name=arguments.name,
            progress=progress,
            spare=spare,
            **changes,
        )
    return _describe(run)


def _continue(arguments: Namespace, progress: Progress) -> Output:
    return _describe(api.resume(api.load_run(arguments.run), arguments.epochs, progress=progress))


def _describe(run: api.Run) -> Output:
    summary = run.summary()
    rows = [[key.replace("_", " "), _shown(value)] for key, value in summary.items()]
    return summary, table(rows)


def _predict(arguments: Namespace, progress: Progress) -> Output:
    run = api.load_run(arguments.run)
    predictions = api.predict(run, *arguments.paths, progress=progress)
    if not predictions:
        raise ImageError("No images were found there. Name image files, a folder or an archive.")
    if arguments.csv:
        arguments.csv.write_bytes(predictions_csv(predictions, run.classes))
    rows = [[p.path, _shown(p.confidence), p.label or f"error: {p.error}"] for p in predictions]
    return [prediction.summary() for prediction in predictions], table(rows)


def _runs(arguments: Namespace, progress: Progress) -> Output:
    summaries = [run.summary() for run in api.list_runs()]
    if not summaries:
        return [], "No runs yet. Try: cnn-workbench train fashion-mnist --preset tiny"
    keys = ("run", "name", "state", "epochs", "validation_accuracy", "test_accuracy")
    rows = [[_shown(summary[key]) for key in keys] for summary in summaries]
    return summaries, table([[key.removesuffix("_accuracy") for key in keys], *rows])


def _shown(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.1%}"
    return "-" if value is None else value
