"""List the possible readings of a source. With one the import goes on, and with more it asks."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import islice

from classifier.core.errors import DatasetError
from classifier.data.layout import names
from classifier.data.layout.choices import NO_COLUMN, Choices, Use
from classifier.data.layout.folders import locate
from classifier.data.layout.listing import Listing, Survey
from classifier.data.layout.names import some_of
from classifier.data.layout.placement import Layout, place
from classifier.data.layout.table_splits import (
    FILE_NAMES,
    split_columns,
    split_words,
    splits_in_file_names,
    use_key,
)
from classifier.data.readings.folder_rules import FolderRules
from classifier.data.readings.label_rules import LabelRules, Option
from classifier.data.readings.question import AmbiguousLayoutError, Reading
from classifier.data.sources import unread_formats

MAX_READINGS = 12

Decision = tuple[str, list[Option]]
"""What is in doubt, and the possible answers. A single answer leaves no doubt."""


@dataclass(frozen=True)
class _Draft:
    choices: Choices
    answers: Choices
    doubts: tuple[str, ...] = ()


class Reader:
    """Reads one listing, by any choices."""

    def __init__(self, listing: Listing) -> None:
        if not listing.images:
            raise DatasetError(_why_no_images(listing))
        self.listing = listing
        self._last_readings: dict[str, list[Reading]] = {}
        self._surveys = lru_cache(maxsize=4)(
            lambda encoding, column: Survey(listing.in_encoding(encoding), column)
        )

    def survey(self, choices: Choices) -> Survey:
        return self._surveys(choices.zip_encoding, choices.file_column)

    def layout(self, choices: Choices) -> Layout:
        """The only reading. Raises if there are several, or if it can't be imported."""
        readings = self.readings(choices)
        if len(readings) > 1:
            raise AmbiguousLayoutError(readings)
        if problem := readings[0].layout.problem:
            raise DatasetError(problem)
        return readings[0].layout

    def readings(self, choices: Choices) -> list[Reading]:
        """Each gives the images other classes or splits than the rest do."""
        key = repr(choices)
        found = self._last_readings.get(key) or self._find_readings(choices)
        self._last_readings = {key: found}  # A page asks again at each redraw.
        return found

    def _find_readings(self, choices: Choices) -> list[Reading]:
        rules = [self._encoding, self._folders, self._pairs, self._split_column, self._split_words]
        drafts = self._apply([*rules, self._labels], _Draft(choices, Choices()))
        distinct: dict[object, Reading] = {}
        for draft in islice(drafts, MAX_READINGS):
            survey = self.survey(draft.choices)
            _check_names(survey, draft.choices)
            layout = place(survey, draft.choices)
            if not choices.label_source:
                layout.problem = layout.problem or _unread_labels(layout, survey.listing)
            outcome = tuple(map(layout.placed.get, survey.listing.images)), len(layout.unlabelled)
            distinct.setdefault(outcome, Reading(layout, draft.answers, draft.doubts))
        found = list(distinct.values())
        return [reading for reading in found if reading.layout.is_plausible] or found

    def _apply(self, rules: list[Callable[[Choices], Decision]], draft: _Draft) -> Iterator[_Draft]:
        """Every way through the rules. A rule is asked again with each answer to its doubt."""
        if not rules:
            yield draft
            return
        doubt, options = rules[0](draft.choices)
        for option in options:
            choices = draft.choices.refined(option)
            if len(options) == 1:
                yield from self._apply(rules[1:], replace(draft, choices=choices))
            else:
                answered = _Draft(choices, draft.answers.refined(option), (*draft.doubts, doubt))
                yield from self._apply(rules, answered)

    def _encoding(self, choices: Choices) -> Decision:
        likely = self.listing.zip_names.likely_encodings
        if choices.zip_encoding or not likely:
            return _settled({})
        doubt = "The zip doesn't say which alphabet its names are in."
        return doubt, [{"zip_encoding": encoding} for encoding in likely]

    def _folders(self, choices: Choices) -> Decision:
        survey = self.survey(choices)
        rules = FolderRules(survey, choices.use)
        if rules.doubts:  # The rules are asked again with each answer, and then raise the next.
            sentence, answers = next(iter(rules.doubts.items()))
            return sentence.format(some_of(answers[0])), [{"use": uses} for uses in answers]
        return _settled({"use": rules.uses | choices.use})

    def _pairs(self, choices: Choices) -> Decision:
        kinds = [kind for kind in self.survey(choices).pairs if kind not in choices.use]
        masks = [kind for kind in kinds if names.is_annotation(kind)]
        formats = [kind for kind in kinds if kind.startswith("*.") and kind not in masks]
        if endings := [kind for kind in kinds if kind not in (*masks, *formats)]:
            doubt = f"Files named {some_of(endings)} pair with other files."
            return doubt, [_using(endings, "ignored"), _using(endings, "ordinary")]
        if len(formats) > 1:
            kept: dict[str, Use] = dict.fromkeys(formats, "ordinary")
            options = [{"use": kept | {kind: "ignored"}} for kind in formats] + [{"use": kept}]
            return f"Files come in pairs, as {some_of(formats)}.", options
        return _settled(_using(masks, "ignored"))

    def _split_column(self, choices: Choices) -> Decision:
        titles = split_columns(self.survey(choices).tables)
        titles = [title for title in titles if title != (choices.label_column or "").casefold()]
        if not titles and splits_in_file_names(self.listing.images):
            titles = [FILE_NAMES]
        if choices.split_column or not titles:
            return _settled({})
        doubt = f"The columns {some_of(titles)} could each hold the splits."
        return doubt, [{"split_column": title} for title in titles]

    def _split_words(self, choices: Choices) -> Decision:
        rows = split_words(self.survey(choices).tables, choices.split_column)
        known = {word: choices.use.get(use_key(word)) or names.split_named(word) for word in rows}
        unknown = [word for word, _ in rows.most_common() if not known[word]]
        if not unknown:
            return _settled({})
        keys = list(map(use_key, unknown))
        options = [_using(keys, "ignored"), _using(keys, "train")]
        # The commonest words may be the splits that no other word names.
        missing = [
            split for split in ("train", "test", "validation") if split not in known.values()
        ]
        for splits in (missing[:1], missing):
            by_size = dict.fromkeys(keys, "ignored") | dict(zip(keys, splits, strict=False))
            options.append({"use": by_size})
        if len(unknown) == len(missing) == 3:  # As with 0, 1 and 2.
            options.append({"use": dict(zip(sorted(keys), names.SPLITS, strict=True))})
        doubt = f"The column '{choices.split_column}' has {some_of(unknown)}, which names no split."
        if not any(known.values()):  # Then leaving them all out would leave nothing.
            return doubt, list(reversed(options[1:]))
        return doubt, options

    def _labels(self, choices: Choices) -> Decision:
        survey = self.survey(choices)
        options = LabelRules(survey, choices, locate(survey.root, choices.use)).options()
        if choices.test_set and options == [{"labels_from": "none"}]:
            options = [{"labels_from": "folders", "folder_level": 1}]
        if all(option["labels_from"] == "table" for option in options):
            return "The images have several labels each, and a classifier learns one.", options
        return "The classes could come from more than one place.", options


def _using(keys: list[str], use: Use) -> Option:
    return {"use": dict.fromkeys(keys, use)}


def _settled(option: Option) -> Decision:
    return "", [option]


def _check_names(survey: Survey, choices: Choices) -> None:
    """A misspelt choice must not pass for no choice."""
    titles = survey.column_titles()
    file_titles = [table.file_column for table in survey.tables]
    words = map(use_key, split_words(survey.tables, choices.split_column))
    usable = [*(folder.path for folder in survey.root.walk() if folder.path), *survey.pairs, *words]
    for what, chosen, known in (
        ("table of these images", [choices.table], [table.path for table in survey.tables]),
        ("column that names images", [choices.file_column], file_titles),
        ("column", [choices.label_column], titles),
        ("column", [choices.split_column], [*titles, NO_COLUMN, FILE_NAMES]),
        ("folder, split word or kind of paired file", list(choices.use), usable),
    ):
        spellings = {name.casefold() if "column" in what else name for name in known}
        for name in filter(None, chosen):
            if (name.casefold() if "column" in what else name) not in spellings:
                fix = f" There is {some_of(known)}." if known else ""
                raise DatasetError(f"There is no {what} called '{name}'.{fix}")


def _unread_labels(layout: Layout, listing: Listing) -> str | None:
    """Images must not arrive unlabelled in silence, beside a file that may hold their labels."""
    classes = layout.found_classes
    if len(classes) > 1 and not names.tell_how_files_were_gathered(classes):
        return None
    unread = {file.path: file.reason for file in layout.skipped}
    tables = (path for path in listing.tables if path in unread or not classes)
    unread |= dict.fromkeys(tables, "A table needs a file name and a label in each row.")
    if not (path := next(filter(unread_formats.may_hold_labels, unread), None)):
        return None
    return (
        f"No labels could be read from '{path}'. {unread[path]} To go on without it, say "
        "where the classes come from, or that there are none yet (--labels-from none)."
    )


def _why_no_images(listing: Listing) -> str:
    files = sorted(listing.unreadable, key=lambda file: not unread_formats.is_advice(file.reason))
    if files:
        return f"'{files[0].path}' can't be imported, and nor can any other file. {files[0].reason}"
    if listing.tables:
        return (
            f"There are no pictures in '{listing.name}', only files such as "
            f"'{next(iter(listing.tables))}'. Import the folder that also holds the pictures."
        )
    return f"There are no files in '{listing.name}'. Put a folder of pictures in it for each class."
