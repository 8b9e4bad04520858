"""What each command does, and how its result reads as text."""

import json
import sys
import warnings
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import suppress

from classifier import api
from classifier.cli import dataset_commands
from classifier.cli.arguments import KNOBS
from classifier.cli.settings_file import read_settings
from classifier.cli.terminal import Output, ProgressBars, ask_to_download, printable, table
from classifier.core.errors import DatasetChangedWarning, ExportError, ImageError
from classifier.core.storage import check_writable
from classifier.core.text import count, duration, percent
from classifier.core.threads import Progress
from classifier.core.workspace import Workspace
from classifier.data import lookup
from classifier.data.readings.question import AmbiguousLayoutError
from classifier.data.sources.opening import typed_path
from classifier.data.store.dataset import Dataset
from classifier.evaluation import advice, report
from classifier.exporting.formats import FORMATS
from classifier.exporting.unfamiliar import UnfamiliarCheck
from classifier.exporting.web import library
from classifier.inference import untrained
from classifier.inference.predictions import write_predictions
from classifier.jobs.workers import LocalLauncher
from classifier.models import presets
from classifier.models.kinds import design
from classifier.runs.examples import outdated_notice
from classifier.runs.run import runs_on, unopened_runs


def execute(arguments: Namespace) -> None:
    commands: dict[str, Callable[[Namespace, Progress], Output]] = {
        "inspect": dataset_commands.inspect,
        "check": dataset_commands.check,
        "suggest": dataset_commands.suggest,
        "train": _train,
        "continue": _continue,
        "predict": _predict,
        "evaluate": _evaluate,
        "export": _export,
        "code": _code,
        "save": _save,
        "open": _open,
        "fetch": _fetch,
        "runs": _runs,
    }
    try:
        with ProgressBars() as progress:
            data, text = commands[arguments.command](arguments, progress)
    except AmbiguousLayoutError as error:
        if arguments.json:
            print(json.dumps({"readings": [reading.summary() for reading in error.readings]}))
        sys.exit("\n".join(map(printable, ["", *error.lines, f"Error: {error.question}"])))
    if not arguments.json:
        print(text)
    elif isinstance(data, Iterator):  # A list that could fill the memory is printed item by item.
        print("[", end="")
        for number, item in enumerate(data):
            print(", " if number else "", json.dumps(item), sep="", end="")
        print("]")
    else:
        print(json.dumps(data))


def _train(arguments: Namespace, progress: Progress) -> Output:
    changes = read_settings(arguments.config) if arguments.config else {}
    in_file = str(changes.pop("preset", presets.DEFAULT_PRESET))
    preset = arguments.preset or in_file
    flags = {name: getattr(arguments, name) for name in KNOBS}
    changes |= {name: value for name, value in flags.items() if value is not None}
    typical = presets.check(preset, changes)
    ask_to_download(design(typical, classes=2).bases)
    with LocalLauncher() as launcher:
        launcher.warm(typical.trains_on_tensorflow)  # It loads while images are read.
        dataset = api.load_dataset(
            arguments.data,
            validation_share=arguments.validation_share,
            hold_out=arguments.hold_out,
            class_names=arguments.class_names,
            keep_subfolders=arguments.keep_subfolders,
            progress=progress,
            **dataset_commands.reading_choices(arguments),
        )
        for note in dataset_commands.notes_on(dataset):
            print(f"\n{printable(note)}", file=sys.stderr)
        run = api.train(
            dataset,
            preset,
            name=arguments.name,
            minutes=arguments.minutes,
            progress=progress,
            launcher=launcher,
            **changes,
        )
    return _describe(run)


def _continue(arguments: Namespace, progress: Progress) -> Output:
    run = api.load_run(arguments.run)
    if notice := outdated_notice(run, run.dataset()):
        again = f"cnn-workbench train {run.info.dataset_id} --preset {run.info.preset}"
        print(printable(f"{notice} Run '{again}', with any settings."), file=sys.stderr)
    with warnings.catch_warnings(action="ignore", category=DatasetChangedWarning):
        return _describe(api.resume(run, arguments.epochs, progress=progress))


def _describe(run: api.Run) -> Output:
    summary = run.summary()
    rows = [[key, summary[key]] for key in ("run", "name", "dataset", "preset", "state", "epochs")]
    rows += [["parameters", f"{summary['parameters']:,}"], ["time", duration(summary["seconds"])]]
    warnings = []
    for split, score in run.scores.items():
        low, high = map(percent, score.headline_interval)
        figure = f"{percent(score.headline)} on {count(score.total, 'image')} ({low} to {high})"
        rows.append([f"{score.title(split)} {score.measure}", figure])
        warnings += [
            printable(f"Warning, {score.title(split)}: {warning}") for warning in score.warnings
        ]
    return summary, "\n".join([table(rows), *warnings])


def _predict(arguments: Namespace, progress: Progress) -> Output:
    if arguments.csv:
        check_writable(arguments.csv)
    if base := untrained.base_of(Workspace.default(), arguments.run):
        ask_to_download([base])
    predictions = api.predict(arguments.run, *arguments.paths, progress=progress)
    if not predictions:
        raise ImageError("No images were found there. Name image files, a folder or an archive.")
    if arguments.csv:
        with arguments.csv.open("wb") as stream:
            write_predictions(predictions, stream)
    rows = (
        [
            p.path,
            percent(p.confidence),
            p.label or f"error: {p.error}",
            "(unfamiliar)" if p.unfamiliar else "",
        ]
        for p in predictions
    )
    return (prediction.summary() for prediction in predictions), table(list(rows))


def _evaluate(arguments: Namespace, progress: Progress) -> Output:
    run = api.load_run(arguments.run)
    if arguments.report:
        check_writable(arguments.report)
    result = api.evaluate(
        run,
        arguments.data,
        split=arguments.split,
        progress=progress,
        **dataset_commands.reading_choices(arguments),
    )
    if arguments.report:
        arguments.report.write_text(report.as_html(run, result), encoding="utf-8")
    rows = [
        [name, *map(percent, (score.precision, score.recall, score.f1)), score.images]
        for name, score in result.per_class.items()
    ]
    readings = [
        f"{each.reading} {each.remedy}".strip() for each in advice.read_curves(run, result.score)
    ]
    lines = [
        *map(printable, result.describe()),
        *(printable(f"Warning: {warning}") for warning in result.warnings),
        table([["class", "precision", "recall", "F1", "images"], *rows]),
        *readings,
    ]
    return {"run": run.id, **result.summary(), "advice": readings}, "\n\n".join(lines)


def _export(arguments: Namespace, progress: Progress) -> Output:
    export = api.export(arguments.run, arguments.format, arguments.out, progress=progress)
    lines = [f"Wrote {export.folder}. {export.check.describe()}"]
    if FORMATS[export.format].unfamiliar:
        lines.append(UnfamiliarCheck.of(export.run).disclosure())
    return export.summary(), "\n".join(map(printable, lines))


def _code(arguments: Namespace, progress: Progress) -> Output:
    if not (script := api.load_run(arguments.run).model.keras_script()):
        raise ExportError("The script is for an own CNN. Pick a run that has no pretrained base.")
    return {"script": script}, script.rstrip()


def _save(arguments: Namespace, progress: Progress) -> Output:
    dataset = lookup.stored(arguments.data, Workspace.default())
    api.save_project(dataset, arguments.file, progress=progress)
    return _describe_project("Saved", dataset)


def _open(arguments: Namespace, progress: Progress) -> Output:
    return _describe_project("Opened", api.open_project(arguments.file, progress=progress))


def _describe_project(done: str, dataset: Dataset) -> Output:
    runs = [run.name for run in runs_on(dataset)]
    text = f"{done} '{dataset.name}', with {count(len(runs), 'run')}."
    return {"dataset": dataset.name, "runs": runs}, printable(text)


def _fetch(arguments: Namespace, progress: Progress) -> Output:
    workspace, folder = Workspace.default(), arguments.folder
    has_library = bool(folder) and library.take_from_folder(workspace, typed_path(folder))
    is_library_alone = has_library and not any(typed_path(folder).rglob("*.safetensors"))
    names = (
        []
        if is_library_alone
        else api.fetch_bases(folder, large=arguments.large, progress=progress)
    )
    if not folder:
        with suppress(ExportError):  # Only the 'html' export needs it, and that tries again.
            has_library = bool(library.fetch(workspace, progress))
    ready = [*names, "TensorFlow.js"] if has_library else names
    return names, f"Ready to use offline: {', '.join(ready)}."


def _runs(arguments: Namespace, progress: Progress) -> Output:
    runs = api.list_runs()
    summaries = [run.summary() for run in runs]
    for problem in unopened_runs(Workspace.default()):
        print(printable(problem), file=sys.stderr)
    if not summaries:
        return [], "No runs yet. Try: cnn-workbench train fashion-mnist --preset tiny"
    rows = [["run", "name", "state", "epochs", "validation accuracy", "test accuracy"]]
    for run, summary in zip(runs, summaries, strict=True):
        scores = {} if summary["state"] == "damaged" else run.scores
        briefs = (scores[s].brief() if s in scores else "-" for s in ("validation", "test"))
        rows.append([run.id, run.name, summary["state"], str(summary["epochs"] or "-"), *briefs])
    return summaries, table(rows)
