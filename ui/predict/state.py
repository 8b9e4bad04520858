"""What the Predict page remembers."""

from ui import session


class PredictTab(session.Tab):
    PHOTOS = "Photos"
    CAMERA = "Camera"
    LOOK_INSIDE = "Look inside"
