"""Where the labels could be: at a level of folders, in the file names or in a table's column."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from classifier.core.errors import DatasetError
from classifier.data.layout import columns, names
from classifier.data.layout.choices import Choices
from classifier.data.layout.folders import Position
from classifier.data.layout.labels import are_the_same_classes, labels_by
from classifier.data.layout.listing import Survey
from classifier.data.layout.table_splits import split_columns

Option = dict[str, Any]
"""Some fields of `Choices`."""

_DATE = re.compile(r"\b(19|20)\d\d\W\d\d\W\d\d\b")
_NONE: Option = {"labels_from": "none"}


@dataclass(frozen=True)
class _TableOption:
    option: Option
    labels: dict[str, list[str]]
    rank: tuple[int, bool]
    """How plainly the column's title, and then the table's name, say that these are labels."""
    is_numeric: bool


class LabelRules:
    def __init__(self, survey: Survey, choices: Choices, positions: Sequence[Position]) -> None:
        self._survey, self._choices = survey, choices
        self._training = [position for position in positions if position.use == "train"]
        self._images = [image for position in self._training for image in position.folder.images]

    def options(self) -> list[Option]:
        """One option if it explains all the evidence, and otherwise each that explains some."""
        choices = self._choices
        match choices.label_source:
            case None:
                return self._open_options()
            case "table":
                return [found.option for found in self._table_options()] or [self._any_column()]
            case "folders":
                level = choices.folder_level or next(iter(self._names_by_level()), 1)
                return [{"labels_from": "folders", "folder_level": level}]
            case "file-names" if not choices.name_part:
                return self._name_options() or [{"labels_from": "file-names"}]
            case source:
                return [{"labels_from": source}]

    def _open_options(self) -> list[Option]:
        levels = self._names_by_level()
        telling = {
            level: own
            for level, own in levels.items()
            if not names.tell_how_files_were_gathered(own)
        }
        by_path = self._folder_options(telling) if telling else self._name_options()
        batches = [{"labels_from": "folders", "folder_level": level} for level in levels][:1]
        in_tables = [
            found
            for found in self._table_options()
            if not by_path or len(found.labels) >= min(20, len(self._images) / 2)
        ]
        is_stated = any(found.rank[0] for found in in_tables)
        by_table = [found.option for found in in_tables]
        if telling or not is_stated:
            for option in by_path:
                labels = self._labels(option)
                if any(are_the_same_classes(labels, found.labels) for found in in_tables):
                    return [option]  # The table only repeats it.
        if is_stated and all(map(names.are_numbered, telling.values())):
            return by_table
        if telling:
            return by_table + by_path
        if by_table or by_path:
            # Numbers may be anything, so the images may have no classes at all.
            is_plain = self._has_one_column() or all(
                found.rank[1] or not found.is_numeric for found in in_tables
            )
            if any("name_part" in option for option in by_path):
                is_plain = False
            return by_table + by_path + batches + ([] if is_plain else [_NONE])
        if batches:
            return [*batches, _NONE] if all(map(names.are_batches, levels.values())) else batches
        return [self._one_class_or_none()]

    def _labels(self, option: Option) -> dict[str, list[str]]:
        return labels_by(Choices(**option), self._survey, self._training)

    def _names_by_level(self) -> dict[int, set[str]]:
        """The levels at which the training folders branch."""
        found, branches = {}, 1
        for level in range(1, 1 + max((len(p.levels) for p in self._training), default=0)):
            own = {position.name_at(level) for position in self._training} - {""}
            paths = len({position.levels[:level] for position in self._training if position.levels})
            if len(own) > 1 and (paths > branches or len(own) < paths):
                found[level] = own
            branches = paths
        return found

    def _folder_options(self, levels: dict[int, set[str]]) -> list[Option]:
        """The outer level, and each inner one that divides most of its folders in a like way."""
        outer, *inner_levels = levels
        options: list[Option] = [{"labels_from": "folders", "folder_level": outer}]
        # Whoever made split folders put the classes right inside them, unless those are numbered.
        is_published = all(position.owner for position in self._training) and not any(
            map(names.is_identifier, levels[outer])
        )
        for level in inner_levels:
            inside = defaultdict(set)
            for position in self._training:
                inside[position.name_at(outer)].add(position.name_at(level))
            divided = [own for own in inside.values() if "" not in own]
            recur = sum(map(len, divided)) > len(set().union(*divided))
            if all(map(names.is_identifier, levels[level])) and (is_published or not recur):
                continue  # One folder for each patient, part or year.
            if 2 * sum(recur or len(own) > 1 for own in divided) > len(inside):
                is_last = all(len(position.levels) <= level for position in self._training)
                at_level = {"labels_from": "folders", "folder_level": level}
                options.append({"labels_from": "inner-folders"} if is_last else at_level)
        return options

    def _name_options(self) -> list[Option]:
        """The words before the number; or else each part of the names that takes a few values."""
        if names.file_names_hold_classes(self._images):
            return [{"labels_from": "file-names"}]
        sample = self._images[:: len(self._images) // 2000 + 1]
        if all(_DATE.search(names.stem(image)) for image in sample):
            return []
        parts = list(map(names.name_parts, sample))
        if all(own and own[-1].isdigit() for own in parts):
            parts = [own[:-1] for own in parts]  # The serial number.
        options: list[Option] = []
        for part, values in enumerate(map(set, zip(*parts, strict=False)), 1):
            is_serial = any(sum(map(str.isdigit, value)) > 3 for value in values)
            is_noise = is_serial or any(map(names.says_nothing, values))
            if 1 < len(values) <= len(sample) / 3 and not is_noise:
                options.append({"labels_from": "file-names", "name_part": part})
        return options

    def _table_options(self) -> list[_TableOption]:
        """The columns that claim most plainly to be labels, without those that repeat another."""
        choices, survey = self._choices, self._survey
        tables = [table for table in survey.tables if choices.table in (None, table.path)]
        training, found = set(self._images), []
        for title in [choices.label_column] if choices.label_column else survey.column_titles():
            having = [(table, column) for table in tables if (column := table.column(title))]
            if not choices.label_column:
                having = [(t, c) for t, c in having if self._is_candidate(t.columns, c)]
            each = {table.path: table.labels(column) for table, column in having}
            option: Option = {"labels_from": "table", "label_column": title}
            for paths in [[path] for path in each] if _disagree(each) else [list(each)]:
                labels = {i: own for p in paths for i, own in each[p].items() if i in training}
                classes = {own[0] for own in labels.values()}
                if len(classes) > 1 or (classes and having[0][1].rank):
                    is_named = any(columns.label_rank(names.stem(path)) for path in paths)
                    is_numeric = all(own[0].isdigit() for own in labels.values())
                    pinned = option | {"table": paths[0]} if len(paths) < len(each) else option
                    rank = having[0][1].rank, is_named
                    found.append(_TableOption(pinned, labels, rank, is_numeric))
        best = max((option.rank for option in found), default=(0, False))
        distinct: list[_TableOption] = []
        # `class_name` is preferred to `class_id`. A table's name decides only where no title does.
        for candidate in sorted(found, key=lambda option: (-len(option.labels), option.is_numeric)):
            is_best = candidate.rank[0] == best[0] if best[0] else candidate.rank == best
            is_new = not any(are_the_same_classes(candidate.labels, o.labels) for o in distinct)
            if is_best and is_new:
                distinct.append(candidate)
        return distinct

    def _is_candidate(self, siblings: dict[str, columns.Column], column: columns.Column) -> bool:
        if column.holds_splits and not (column.rank == 2 and column.title.casefold() != "category"):
            return False
        if column.title.casefold() == (self._choices.split_column or "").casefold():
            return False
        if column.is_flag and columns.ONE_HOT in siblings:
            return column.title == columns.ONE_HOT
        return column.could_hold_labels

    def _has_one_column(self) -> bool:
        return len(self._survey.column_titles()) - len(split_columns(self._survey.tables)) == 1

    def _any_column(self) -> Option:
        """For a table that was asked for, though no column of it looks like labels."""
        titles = self._survey.column_titles()
        if not titles:
            raise DatasetError(
                "No table gives these images labels. Add one with a file name and a label in each "
                "row, or take the labels from elsewhere."
            )
        return {"labels_from": "table", "label_column": self._choices.label_column or titles[0]}

    def _one_class_or_none(self) -> Option:
        """A folder is a class, unless it only repeats the name of the archive that it came in."""
        own = {names.class_key(position.name_at(1)) for position in self._training}
        is_class = "" not in own and own - {names.class_key(self._survey.listing.name)}
        return {"labels_from": "folders", "folder_level": 1} if is_class else _NONE


def _disagree(tables: dict[str, dict[str, list[str]]]) -> bool:
    seen: dict[str, str] = {}
    return any(
        seen.setdefault(image, names.class_key(own[0])) != names.class_key(own[0])
        for labels in tables.values()
        for image, own in labels.items()
    )
