"""Which unlabelled pictures to put before a person next, and storing what they decide."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from classifier.data.store.dataset import Dataset
from classifier.data.store.editing import Editor
from classifier.data.store.records import ImageRecord
from classifier.labelling.suggestions import Suggester, Suggestion
from classifier.models.ridge import unit_length
from classifier.runs.run import runs_on

SCREEN_SIZE = 30
_GROUPS, _GROUP_SIZE = 8, 6
_GROUPING_DIMENSIONS = 30


@dataclass(frozen=True)
class Screen:
    kind: Literal["group", "suggestions", "lasso"]
    label: str | None
    """The class that is suggested for all of the pictures. None before there are two classes."""
    images: list[ImageRecord]
    suggestions: Mapping[int, Suggestion]
    """By image id."""

    def likeliest(self, image: ImageRecord) -> list[str]:
        """An image's likeliest two classes, so that one is left if the screen's class is wrong."""
        suggestion = self.suggestions.get(image.id)
        return [suggestion.label, suggestion.runner_up] if suggestion else []


class Screens:
    """The next screen follows from the stored labels, so it survives a refresh and an undo."""

    def __init__(self, suggester: Suggester) -> None:
        self.suggester = suggester
        self._groups = _look_alikes(suggester)

    def next(self, skipped: Collection[int] = ()) -> Screen | None:
        """First a few of each group that has no label yet, and then one class's surest."""
        waiting = {i.id: i for i in self.suggester.dataset.images(None) if i.id not in skipped}
        if not waiting:
            return None
        suggestions = [each for each in self.suggester.suggestions() if each.image.id in waiting]
        groups = [group for group in self._groups if all(number in waiting for number in group)]
        if suggestions and not groups:
            return _surest(suggestions)
        rests = ([number for number in group if number in waiting] for group in self._groups)
        numbers = groups[0] if groups else max(rests, key=len)
        return _screen("group", [waiting[n] for n in numbers[:_GROUP_SIZE]], suggestions)

    def of(self, numbers: Collection[int]) -> Screen | None:
        """A screen of the person's own choice: those of these images that have no label."""
        images = [image for image in self.suggester.dataset.images(None) if image.id in numbers]
        return _screen("lasso", images, self.suggester.suggestions()) if images else None


def accept(dataset: Dataset, labels: Mapping[int, str]) -> None:
    """Store labels by image id, as one edit. Images that were labelled meanwhile keep theirs."""
    # Until a run has been scored on this split, it is free to change.
    Editor(dataset).label(labels, resplit=not runs_on(dataset))


def classes_in_order(dataset: Dataset) -> list[str]:
    """New classes come last, so that the earlier ones keep their number keys."""
    made = dict.fromkeys(dataset.contents.made_classes)
    return [*(name for name in dataset.classes if name not in made), *made]


def _surest(suggestions: Sequence[Suggestion]) -> Screen:
    by_class = defaultdict(list)
    for suggestion in suggestions:
        by_class[suggestion.label].append(suggestion)
    candidates = (each[:SCREEN_SIZE] for each in by_class.values())
    best = max(candidates, key=lambda shown: sum(each.confidence for each in shown))
    return _screen("suggestions", [each.image for each in best], best)


def _screen(
    kind: Literal["group", "suggestions", "lasso"],
    images: list[ImageRecord],
    suggestions: Sequence[Suggestion],
) -> Screen:
    shown = {image.id for image in images}
    own = {each.image.id: each for each in suggestions if each.image.id in shown}
    votes = Counter(each.label for each in own.values())
    return Screen(kind, max(votes, key=votes.__getitem__, default=None), images, own)


def _look_alikes(suggester: Suggester) -> list[list[int]]:
    """Image ids in groups by k-means: the largest group first, and in each the most typical."""
    images = sorted(suggester.images, key=lambda image: image.id)
    count = min(_GROUPS, max(len(images) // _GROUP_SIZE, 2))
    if len(images) <= count:
        return [[image.id] for image in images]
    rows = unit_length(suggester.rows(images)[:, :_GROUPING_DIMENSIONS])
    cv2.setRNGSeed(0)
    stop = (cv2.TERM_CRITERIA_MAX_ITER, 30, 0.0)
    _, found, centres = cv2.kmeans(rows, count, np.empty(0), stop, 5, cv2.KMEANS_PP_CENTERS)
    members = found.ravel().astype(np.intp)
    groups = defaultdict(list)
    for row in np.argsort(np.linalg.norm(rows - centres[members], axis=1)):
        groups[members[row]].append(images[row].id)
    return sorted(groups.values(), key=len, reverse=True)
