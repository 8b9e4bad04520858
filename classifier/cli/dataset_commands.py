"""The commands that read a dataset and report on it."""

from argparse import Namespace
from collections.abc import Iterator
from typing import Any

from classifier import api
from classifier.cli.terminal import Output, ask_to_download, printable, table
from classifier.core.text import percent
from classifier.core.threads import Progress
from classifier.data.checks.health import ALL_CLEAR
from classifier.data.layout.choices import ChoiceArguments
from classifier.data.sources.encoding import ZIP_ENCODINGS
from classifier.data.store.dataset import Dataset
from classifier.inference.untrained import split_classes
from classifier.labelling import suggestions
from classifier.models.pretrained.bases.catalog import CHOICES


def reading_choices(arguments: Namespace) -> dict[str, Any]:
    flags = {name: getattr(arguments, name) for name in ChoiceArguments.__annotations__}
    return flags | {"use": dict(arguments.use or ())}


def inspect(arguments: Namespace, progress: Progress) -> Output:
    layout = api.inspect(arguments.data, progress=progress, **reading_choices(arguments))
    counts = layout.counts()
    rows = [[name, *(split.get(name, 0) for split in counts.values())] for name in layout.classes]
    totals = ["(all)", *(sum(split.values()) for split in counts.values())]
    lines = [table([["class", *counts], *rows, totals])]
    lines += [
        printable(f"A table offers class names in '{title}'.") for title in layout.other_names
    ]
    if (encoding := layout.choices.zip_encoding) not in (None, "utf-8"):
        script = ZIP_ENCODINGS[str(encoding)]
        lines.append(f"The zip's names were read as {script}. --zip-encoding changes that.")
    if layout.unlabelled:
        lines.append(f"Unlabelled images: {len(layout.unlabelled)}")
    lines += [printable(f"Skipped {file.path}: {file.reason}") for file in layout.skipped]
    return layout.summary(), "\n".join(lines)


def check(arguments: Namespace, progress: Progress) -> Output:
    dataset = api.load_dataset(arguments.data, progress=progress, **reading_choices(arguments))
    findings, lines = api.check(dataset), []
    for finding in findings:
        lines += [f"{finding.title}. {finding.why} {finding.fix}"]
        lines += [
            "  " + ", ".join(image.path for image in group[:4]) for group in finding.groups[:3]
        ]
    text = "\n".join(map(printable, lines)) or ALL_CLEAR
    return [finding.summary() for finding in findings], text


def suggest(arguments: Namespace, progress: Progress) -> Output:
    choices = reading_choices(arguments)
    typed = split_classes(arguments.classes) if arguments.classes else []
    preset = suggestions.preset_for(arguments.preset, typed)
    ask_to_download(CHOICES[suggestions.check_preset(preset).base])
    found = api.suggest(arguments.data, preset, classes=typed, progress=progress, **choices)
    summaries = [{"path": s.path, "label": s.label, "confidence": s.confidence} for s in found]
    rows = [[s.path, s.label, percent(s.confidence)] for s in found]
    text = table([["path", "label", "confidence"], *rows]) if found else "Every image has a label."
    return summaries, text


def notes_on(dataset: Dataset) -> Iterator[str]:
    if skipped := len(dataset.contents.skipped):
        yield f"Files skipped: {skipped}. 'inspect' gives the reasons."
    if unlabelled := dataset.images(None):
        yield f"Images with no label: {len(unlabelled)}, such as '{unlabelled[0].path}'."
    for name in dataset.snapshot.all_classes:
        if not dataset.counts["train"].get(name):
            yield f"'{name}' has no training images, so it can't be learnt. Check its spelling."
    facts = dataset.snapshot.split_facts
    if facts.kept_together:
        yield facts.kept_together
    yield from facts.warnings
