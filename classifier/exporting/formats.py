"""The formats on offer, and the result of checking one."""

from dataclasses import dataclass

from classifier.core.storage import Document
from classifier.core.text import count, percent

MAX_GAP = 1e-3
MIN_QUANTISED_AGREEMENT = 0.9


@dataclass(frozen=True)
class Format:
    title: str
    purpose: str
    model: str
    """Its main file or folder."""
    runtime: str
    """Names the template of its example program."""
    quantised: bool = False


FORMATS = {
    "tflite": Format(
        "TFLite",
        "Phones, a Raspberry Pi, or Python with a small install.",
        "model.tflite",
        "litert",
    ),
    "tflite-quantised": Format(
        "TFLite, quantised",
        "A smaller file, for a small change in its answers.",
        "model.tflite",
        "litert",
        True,
    ),
    "tfjs": Format(
        "TensorFlow.js", "A ready web page, for photos or the webcam.", "model.json", "web"
    ),
    "keras": Format("Keras", "To study or train further in Python.", "model.keras", "keras"),
    "savedmodel": Format(
        "SavedModel", "TensorFlow Serving, and other converters.", "saved_model", "tensorflow"
    ),
}


class Check(Document):
    """The export, loaded again, beside the app."""

    images: int
    on_validation: bool
    """False if the dataset was deleted, and random pixels stood in."""
    largest_gap: float
    """In any probability."""
    agreement: float
    """The share of images that got the same label."""
    app_accuracy: float
    accuracy: float
    bytes: int
    checksum: int
    """Of the model's files, so that a copy that was damaged later is made again."""
    bits: int = 32
    """Of each weight."""
    float_bytes: int | None = None
    """For a quantised export: its size if it were not."""

    @property
    def passed(self) -> bool:
        if self.float_bytes:
            return self.agreement >= MIN_QUANTISED_AGREEMENT
        return self.largest_gap <= MAX_GAP

    def describe(self) -> str:
        images = count(self.images, "validation image" if self.on_validation else "random picture")
        if not self.float_bytes:
            return (
                f"Loaded again and tried on {images}: its probabilities differ from the app's by "
                f"at most {self.largest_gap:.6f}. It takes {self.bytes / 1e6:.2f} MB."
            )
        return (
            f"Loaded again and tried on {images}: {percent(self.agreement)} get the same label as "
            f"in the app. Accuracy on them goes from {percent(self.app_accuracy)} to "
            f"{percent(self.accuracy)}, and size from {self.float_bytes / 1e6:.2f} to "
            f"{self.bytes / 1e6:.2f} MB, with weights of {self.bits} bits."
        )
