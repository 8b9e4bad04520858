"""The question that is asked when a source has several readings."""

import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from classifier.core.errors import DatasetError
from classifier.data.layout.choices import Choices, Use
from classifier.data.layout.names import some_of
from classifier.data.layout.placement import Layout
from classifier.data.sources.encoding import ZIP_ENCODINGS

USE_TITLES: dict[Use, str] = {
    "train": "for training",
    "validation": "for validation",
    "test": "for testing",
    "unlabelled": "unlabelled",
    "ignored": "left out",
    "ordinary": "like the others",
}
_CLASSES_SHOWN = 5


@dataclass(frozen=True)
class Reading:
    layout: Layout
    answers: Choices
    """What sets it apart from the other readings."""
    doubts: tuple[str, ...]

    @property
    def choices(self) -> dict[str, Any]:
        """The keyword arguments that pick it."""
        return self.answers.model_dump(exclude_defaults=True)

    @property
    def flags(self) -> list[str]:
        words, choices = [], self.choices
        if self.answers.label_column or self.answers.name_part:
            del choices["labels_from"]  # It goes without saying.
        for name, value in choices.items():
            for text in map("=".join, value.items()) if name == "use" else [str(value)]:
                flag = f"--{name.replace('_', '-')}"
                words += [f"{flag}={text}"] if text.startswith("-") else [flag, text]
        return words

    @property
    def title(self) -> str:
        answers, phrases = self.answers, []
        if answers.labels_from:
            phrases.append(_label_phrase(answers))
        if answers.split_column:
            phrases.append(f"Splits from the column '{answers.split_column}'")
        for use, phrase in USE_TITLES.items():
            if keys := [key for key, own in answers.use.items() if own == use]:
                phrases.append(f"{some_of(keys)} {phrase}")
        if answers.zip_encoding:
            phrases.append(f"Names in {ZIP_ENCODINGS[answers.zip_encoding]}")
        return "; ".join(phrases)

    def describe(self) -> str:
        layout, parts = self.layout, []
        for split, counts in layout.counts().items():
            shown = [f"{name} {count:,}" for name, count in counts.items()][:_CLASSES_SHOWN]
            more = f" and {len(counts) - len(shown)} more" if len(counts) > len(shown) else ""
            parts.append(f"{split}: {', '.join(shown)}{more}")
        for what, files in (("unlabelled", layout.unlabelled), ("skipped", layout.skipped)):
            if files:
                parts.append(f"{what}: {len(files):,}")
        return "; ".join(parts)

    def summary(self) -> dict[str, Any]:
        picking = {"title": self.title, "flags": self.flags, "choices": self.choices}
        return picking | self.layout.summary()


def question_of(readings: Sequence[Reading]) -> str:
    return " ".join(dict.fromkeys(doubt for reading in readings for doubt in reading.doubts))


class AmbiguousLayoutError(DatasetError):
    """A source has several `readings`. Pass one's `choices` as keyword arguments to pick it."""

    def __init__(self, readings: Sequence[Reading]) -> None:
        self.readings = list(readings)
        self.question = f"{question_of(readings)} Pick a reading, by adding its flags."
        self.lines: list[str] = []
        for number, reading in enumerate(readings, 1):
            self.lines += [
                f"{number}. {reading.title} ({reading.describe()})",
                f"   {shlex.join(reading.flags)}",
            ]
        super().__init__("\n".join([self.question, *self.lines]))


def _label_phrase(choices: Choices) -> str:
    match choices.labels_from:
        case "table":
            table = f" of '{choices.table}'" if choices.table else ""
            return f"Classes from the column '{choices.label_column}'{table}"
        case "file-names" if choices.name_part:
            return f"Classes from part {choices.name_part} of the file names"
        case "file-names":
            return "Classes from the file names"
        case "folders" if choices.folder_level == 1:
            return "Classes from the outer folders"
        case "folders":
            return f"Classes from the folders at level {choices.folder_level}"
        case "inner-folders":
            return "Classes from the inner folders"
    return "No classes yet"
