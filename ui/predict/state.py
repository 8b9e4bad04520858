"""What the Predict page remembers."""

from dataclasses import dataclass

from ui import session


class PredictTab(session.Tab):
    PHOTOS = "Photos"
    CAMERA = "Camera or drawing"
    LOOK_INSIDE = "Look inside"


@dataclass
class Lessons:
    """The uses of Teach it."""

    count: int = 0
    message: str = ""
    """What the last one did, until it has been shown."""
