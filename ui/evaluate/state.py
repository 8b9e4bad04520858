"""What the Evaluate page remembers."""

from ui import session


class EvaluateTab(session.Tab):
    SCORES = "Scores"
    MISTAKES = "Mistakes"
    WRONG_LABELS = "Wrong labels"
    MAP = "Map"
    COMPARE = "Compare"


SCORED_ON = session.Parameter("on")
"""The name of one of the run's splits, or the id of another dataset."""
COMPARED = session.Parameter("compare")
"""The ids of the compared runs, with commas between them."""
