"""What the Predict page remembers."""

from ui import session


class PredictTab(session.Tab):
    PHOTOS = "Photos"
    CAMERA = "Camera or drawing"
    LOOK_INSIDE = "Look inside"
