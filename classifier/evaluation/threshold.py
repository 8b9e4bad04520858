"""A two-class threshold in a user's words: the misses of one class, and the false alarms."""

from dataclasses import dataclass

import numpy as np

from classifier.core.text import count
from classifier.inference.scoring import ScoredImages, score_split
from classifier.runs.examples import labels_of
from classifier.runs.run import Run
from classifier.runs.scores import DEFAULT_THRESHOLD, decide, wilson_interval

THRESHOLDS = [percent / 100 for percent in range(1, 100)]


@dataclass(frozen=True)
class TradeOff:
    """How one threshold does at finding the class that matters, the positive one."""

    threshold: float
    positive: str
    negative: str
    positives: int
    negatives: int
    missed: int
    false_alarms: int

    @classmethod
    def at(
        cls, threshold: float, scored: ScoredImages, classes: list[str], positive: str
    ) -> "TradeOff":
        return _trade_offs([threshold], scored, classes, positive)[0]

    def misses_at_most(self, in_100: float) -> bool:
        return 100 * self.missed <= in_100 * self.positives

    @property
    def sentence(self) -> str:
        alarms = _in_100(self.false_alarms / self.negatives)
        return (
            f"It misses {_in_100(self.missed / self.positives)} in 100 '{self.positive}' pictures, "
            f"and raises {alarms} false {'alarm' if alarms == '1' else 'alarms'} in 100 "
            f"'{self.negative}' pictures."
        )

    @property
    def caution(self) -> str:
        most = _in_100(wilson_interval(self.missed, self.positives)[1])
        return (
            f"Here it missed {self.missed:,} of {count(self.positives, 'picture')}. Allowing for "
            f"luck, it may miss up to {most} in 100 new ones."
        )


def likely_positive(run: Run) -> str:
    """The class that the threshold favours, or else the rarer one."""
    if run.threshold != DEFAULT_THRESHOLD:
        return run.classes[1] if run.threshold < DEFAULT_THRESHOLD else run.classes[0]
    first, second = np.bincount(labels_of(run.examples.splits["train"]), minlength=2)
    return run.classes[0] if first < second else run.classes[1]


def choose(run: Run, positive: str, misses_in_100: float) -> TradeOff:
    """The fewest false alarms within a limit on misses; or, out of reach, the fewest misses.

    It is chosen on validation, so that the test images can still tell how well it holds.
    """
    options = _trade_offs(THRESHOLDS, score_split(run, "validation"), run.classes, positive)

    def cost(option: TradeOff) -> tuple[int, int, int]:
        excess = 0 if option.misses_at_most(misses_in_100) else option.missed
        return excess, option.false_alarms, option.missed

    least = min(map(cost, options))
    equals = [option for option in options if cost(option) == least]
    # The middle one leaves the most room for new pictures on both sides.
    middle = equals[len(equals) // 2]
    return next((option for option in equals if option.threshold == DEFAULT_THRESHOLD), middle)


def _trade_offs(
    thresholds: list[float], scored: ScoredImages, classes: list[str], positive: str
) -> list[TradeOff]:
    number = classes.index(positive)
    is_positive = labels_of(scored.examples) == number
    sizes = int(is_positive.sum()), int((~is_positive).sum())

    def at(threshold: float) -> TradeOff:
        alarms = decide(scored.probabilities, threshold) == number
        mistakes = int((is_positive & ~alarms).sum()), int((~is_positive & alarms).sum())
        return TradeOff(threshold, positive, classes[1 - number], *sizes, *mistakes)

    return list(map(at, thresholds))


def _in_100(share: float) -> str:
    """A rare mistake is not rounded to none."""
    return f"{100 * share:.1g}" if share < 0.01 else f"{100 * share:.0f}"
