"""A few plain sentences that read a run's curves."""

import math
from itertools import pairwise
from typing import Literal, NamedTuple

from classifier.runs.events import Point
from classifier.runs.run import Run
from classifier.runs.scores import Score

Kind = Literal["rate-too-high", "overfitting", "underfitting", "healthy"]

_WIDE_GAP = 0.1
_WELL_LEARNT = 0.8


class Advice(NamedTuple):
    kind: Kind
    reading: str
    remedy: str = ""
    """Names the setting to try, as the form titles it."""


def read_curves(run: Run, shown: Score | None = None) -> list[Advice]:
    """`shown` is a further score that the reader has in view, which praise must not belie."""
    history, manifest = run.history, run.manifest
    if len(run.model.phases()) > 1 and manifest:  # The outcome tells how fine-tuning ended.
        history.points = [point for point in history.points if point.epoch <= manifest.epoch]
    trained, validated = history.curve("train", True), history.curve("validation", True)
    found = []
    if run.state == "diverged" or (trained and _is_unsteady(run, history.curve("train"), trained)):
        reading = "The training loss shot up or kept jumping, so its learning steps are too large."
        found.append(Advice("rate-too-high", reading, "Make the Learning rate ten times smaller."))
    elif validated:
        found.append(_fit(run, trained[-1], validated))
    scores = [*run.scores.values(), *filter(None, [shown])]
    if not scores or not all(score.deserves_praise for score in scores):
        return [advice for advice in found if advice.kind != "healthy"]
    return found


def _is_unsteady(run: Run, points: list[Point], epochs: list[Point]) -> bool:
    guessing = math.log(len(run.classes))
    if epochs[-1].accuracy >= 0.9:
        return False
    rises = sum(later.loss > 1.1 * earlier.loss + 0.02 for earlier, later in pairwise(epochs))
    return max(point.loss for point in points) > 5 * guessing or rises >= max(2, len(epochs) / 4)


def _fit(run: Run, trained: Point, validated: list[Point]) -> Advice:
    last, lowest = validated[-1], min(validated, key=lambda point: point.loss)
    gap = trained.accuracy - last.headline
    scores = f"{trained.accuracy:.0%} on its training images and {last.headline:.0%} on validation"
    if last.balanced_accuracy is not None:
        # The curves are drawn before the saved model is shifted, so its own score can differ.
        is_shifted = run.manifest and any(run.manifest.offsets)
        scores += " (balanced, before favouring rare classes)" if is_shifted else " (balanced)"
    if (manifest := run.manifest) and manifest.epoch != last.epoch:
        scores += " in its last epoch"
    turned = last.loss > 1.2 * lowest.loss + 0.05
    if gap > _WIDE_GAP or (turned and gap > _WIDE_GAP / 2):
        if turned:
            scores += f", and its validation loss has risen since epoch {lowest.epoch:.0f}"
        is_share = run.settings.training_share < 1
        more = "raise the Share of training images" if is_share else "add pictures"
        return Advice(
            "overfitting",
            f"It is overfitting, or learning its pictures by heart: it scores {scores}.",
            _any_of([*run.settings.against_overfitting(), more]),
        )
    if max(trained.accuracy, last.headline) < _WELL_LEARNT:
        return Advice(
            "underfitting",
            f"It is underfitting, or has not yet learnt its own pictures: it scores {scores}.",
            _any_of(run.settings.against_underfitting()),
        )
    return Advice("healthy", f"It does well on new pictures too: it scores {scores}.")


def _any_of(steps: list[str]) -> str:
    *earlier, last = steps
    sentence = ", ".join([*earlier, f"or {last}"]) if earlier else last
    return f"{sentence[0].upper()}{sentence[1:]}."
