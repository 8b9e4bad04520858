"""What the Evaluate page remembers."""

from ui import session


class EvaluateTab(session.Tab):
    SCORES = "Scores"
    MISTAKES = "Mistakes"
    WRONG_LABELS = "Wrong labels"
    MORE_PICTURES = "More pictures?"
    MAP = "Map"
    COMPARE = "Compare"


SCORED_ON = session.Parameter("on")
"""The name of one of the run's splits, or the id of another dataset."""
POSITIVE_CLASS = session.Parameter("positive")
"""Of two classes, the one that must not be missed."""
_COMPARED = session.Parameter("compare")
"""The id of the chosen run, a colon, and the ids that were picked to compare while it was."""


def compared_runs(chosen_id: str) -> list[str] | None:
    """None if none were picked for this run, so that a new run is compared by default."""
    picked_for, _, ids = _COMPARED.get().partition(":")
    return ids.split(",") if picked_for == chosen_id else None


def compare_runs(chosen_id: str, ids: list[str]) -> None:
    _COMPARED.set(f"{chosen_id}:{','.join(ids)}")
