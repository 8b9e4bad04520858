"""The controls that say how a source is read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import streamlit as st

from classifier.data.importing import StagedImport
from classifier.data.layout import names, table_splits
from classifier.data.layout.choices import NO_COLUMN, Choices, LabelSource, Use
from classifier.data.layout.folders import locate
from classifier.data.layout.listing import Survey
from classifier.data.layout.placement import Layout
from classifier.data.readings.question import USE_TITLES
from classifier.data.sources.encoding import ZIP_ENCODINGS
from ui import session
from ui.widgets.text import literal

MAX_SHOWN = 30

_SOURCES: dict[LabelSource, str] = {
    "folders": "Folder names",
    "inner-folders": "The innermost folders' names",
    "file-names": "File names",
    "table": "A table",
    "none": "No classes yet",
}
_LABEL_DETAILS = dict.fromkeys(("folder_level", "name_part", "table", "label_column"))
_OWN_NAMES: dict[str, Any] = {"renames": {}, "names_column": None}


@dataclass
class Review:
    """A staged import, and what the user has said about it so far."""

    staged: StagedImport
    name: str
    choices: Choices = field(default_factory=Choices)

    def change(self, changes: Mapping[str, Any]) -> None:
        self._adopt(self.choices.changed(changes))

    def refine(self, changes: Mapping[str, Any]) -> None:
        self._adopt(self.choices.refined(changes))

    def _adopt(self, choices: Choices) -> None:
        self.staged.reader.readings(choices)  # Raises for a choice that doesn't fit the source.
        self.choices = choices


def show(review: Review, layout: Layout, is_settled: bool) -> None:
    """While a question is open, `layout` is its first reading and no source shows as chosen."""
    reading = layout.choices
    survey = review.staged.reader.survey(reading)
    needs_source = layout.problem and not review.choices.label_source
    _select(
        review,
        "Classes come from",
        {source: text for source, text in _SOURCES.items() if source != "table" or survey.tables},
        reading.labels_from if is_settled and not needs_source else None,
        lambda source: review.change(_LABEL_DETAILS | _OWN_NAMES | {"labels_from": source}),
        help="Change this if the classes shown are not the ones you meant.",
    )
    if is_settled or review.choices.labels_from:
        _label_details(review, survey, reading, is_settled)
    if review.staged.reader.listing.zip_names.stored:
        _select(
            review,
            "Names in the zip are read as",
            ZIP_ENCODINGS,
            reading.zip_encoding,
            lambda encoding: review.change(_OWN_NAMES | {"zip_encoding": encoding, "use": {}}),
            help="The zip doesn't say which alphabet it uses. Change this if names look garbled.",
        )
    if survey.tables:
        with st.expander("Columns for files and splits"):
            _columns(review, survey, reading)
    _uses(review, survey, reading)
    if is_settled and layout.found_classes:
        _class_names(review, layout)


def _select(
    review: Review,
    label: str,
    options: Mapping[Any, str],
    value: Any,
    on_change: Callable[[Any], object],
    key: str = "",
    help: str | None = None,
) -> None:
    value = value if value in options else None
    version = (id(review), tuple(options), value is None)
    binding = session.bind(f"review_{key or label}", value, on_change, version)
    index = None if value is None else 0  # With None, the box has a button that empties it.
    st.selectbox(label, list(options), index, options.__getitem__, help=help, **binding)


def _label_details(review: Review, survey: Survey, reading: Choices, is_settled: bool) -> None:
    options: Mapping[Any, str]
    if reading.labels_from == "table":
        label, name, options = "Column of labels", "label_column", _same(survey.column_titles())
    elif reading.labels_from == "file-names":
        parts = enumerate(names.name_parts(survey.listing.images[0]), 1)
        options = {number: f"Part {number}, such as {part}" for number, part in parts}
        label, name = "Part of the name", "name_part"
    elif reading.labels_from == "folders":
        deepest = max((p.levels for p in locate(survey.root, reading.use)), key=len)
        options = {n: f"Level {n}, such as {folder}" for n, folder in enumerate(deepest, 1)}
        label, name = "Level of folders", "folder_level"
    else:
        return
    if len(options) > 1:
        _select(
            review,
            label,
            options,
            getattr(reading, name) if is_settled else None,
            lambda value: review.change(_OWN_NAMES | _LABEL_DETAILS | {name: value}),
        )


def _columns(review: Review, survey: Survey, reading: Choices) -> None:
    titles, files = survey.column_titles(), survey.tables[0].file_column
    _select(
        review,
        "Column of file names",
        _same([files, *titles]),
        files,
        lambda title: review.change({"file_column": title, "label_column": None}),
    )
    _select(
        review,
        "Column of splits",
        {NO_COLUMN: "None", table_splits.FILE_NAMES: "The file names"}
        | {title.casefold(): title for title in titles},
        (reading.split_column or NO_COLUMN).casefold(),
        lambda title: review.change({"split_column": title, "use": {}}),
    )


def _uses(review: Review, survey: Survey, reading: Choices) -> None:
    """Also for the words in the split column, and the kinds of paired file."""
    found = table_splits.split_words(survey.tables, reading.split_column)
    words = {table_splits.use_key(word): names.split_named(word) for word in found}
    folders = sorted(survey.root.walk(), key=lambda folder: folder.path.count("/"))
    keys = [*reading.use, *survey.pairs, *words, *(folder.path for folder in folders)]
    captions = {use: title.capitalize() for use, title in USE_TITLES.items()}
    if not (keys := list(dict.fromkeys(filter(None, keys)))[:MAX_SHOWN]):
        return

    def set_use(key: str, use: Use) -> None:
        review.refine({"use": {key: use}})

    with st.expander("What each folder is for"):
        for key in keys:
            current = reading.use.get(key) or words.get(key) or "ordinary"
            on_change = partial(set_use, key)
            _select(review, literal(key), captions, current, on_change, key=f"use_{hash(key)}")


def _class_names(review: Review, layout: Layout) -> None:
    column, renames = review.choices.names_column, review.choices.renames
    if layout.other_names:
        _select(
            review,
            "Class names",
            {"": "As found"} | _same(list(layout.other_names)),
            column or "",
            lambda title: review.change({"names_column": title or None, "renames": {}}),
            help="A table that came with the pictures has other names for the classes.",
        )
    offered = layout.other_names.get(column or "", {})
    version = (id(review), tuple(layout.found_classes), column)

    def leave_out(classes: list[str]) -> None:
        kept = {old: new for old, new in review.choices.renames.items() if new}
        review.change({"renames": kept | dict.fromkeys(classes)})

    def rename(old: str, new: str) -> None:
        review.change({"renames": review.choices.renames | {old: new.strip() or old}})

    with st.expander("Rename or leave out classes"):
        left_out = [old for old, new in renames.items() if not new and old in layout.found_classes]
        binding = session.bind("review_left_out", left_out, leave_out, version)
        st.multiselect("Leave out", layout.found_classes, **binding)
        st.caption("Give two classes the same name to merge them.")
        for old in layout.found_classes[:MAX_SHOWN]:
            shown = renames.get(old) or offered.get(old, old)
            binding = session.bind(f"review_name_{hash(old)}", shown, partial(rename, old), version)
            st.text_input(literal(old), disabled=old in left_out, **binding)


def _same(titles: Sequence[str]) -> dict[str, str]:
    return {title: title for title in titles}
