"""The formats on offer, and the result of checking one."""

from dataclasses import dataclass
from importlib.util import find_spec
from typing import Literal

from classifier.core.images import InputSpec
from classifier.core.storage import Document
from classifier.core.text import count, percent
from classifier.models.pretrained.bases.catalog import MobileFamily
from classifier.models.spec import ModelSpec

MAX_GAP = 1e-3
MIN_QUANTISED_AGREEMENT = 0.9
MAX_UNFAMILIARITY_GAP = 0.05
WEIGHTS_FILE = "weights.bin"
SECOND_MODEL_FOLDER = "with-unfamiliar-check"
TEACHABLE_INPUT = InputSpec(224, "rgb", "crop")
"""What Teachable Machine's tools make of a photo, whatever the model."""


@dataclass(frozen=True)
class Format:
    title: str
    purpose: str
    model: str
    """Its main file or folder."""
    writer: str
    """Its module in `writers`."""
    libraries: str = ""
    """What its Python example needs. A format for the browser has none."""
    quantised: bool = False
    unfamiliar: Literal["inside", "second model"] | None = "second model"
    """Where the unfamiliar check goes. A second model leaves the first small, with one output."""


FORMATS = {
    "tflite": Format(
        "TFLite",
        "For Android, iOS or a Raspberry Pi, or for Python with a small install.",
        "model.tflite",
        "tflite",
        "ai-edge-litert",
    ),
    "tflite-quantised": Format(
        "TFLite, quantised",
        "A smaller file, for a small change in its answers.",
        "model.tflite",
        "tflite",
        "ai-edge-litert",
        quantised=True,
    ),
    "html": Format(
        "A web page",
        "One file that works offline, with a photo, a drawing or the camera.",
        "model.json",
        "tfjs",
        unfamiliar="inside",
    ),
    "tfjs": Format(
        "TensorFlow.js",
        "For your own web site, with a ready page.",
        "model.json",
        "tfjs",
        unfamiliar="inside",
    ),
    "teachable": Format(
        "Teachable Machine",
        "The three files that ml5.js and Teachable Machine extensions for Scratch load.",
        "model.json",
        "teachable",
        unfamiliar=None,
    ),
    "onnx": Format(
        "ONNX",
        "For C#, C++, Java and other programs that use ONNX Runtime.",
        "model.onnx",
        "onnx_file",
        "onnxruntime",
        unfamiliar="inside",
    ),
    "keras": Format(
        "Keras", "To study or train further.", "model.keras", "keras_file", "keras tensorflow"
    ),
    "savedmodel": Format(
        "SavedModel",
        "For TensorFlow Serving, and other converters.",
        "saved_model",
        "saved_model",
        "tensorflow",
    ),
}


def obstacle(format: str, model: ModelSpec) -> str | None:
    """Why this model can't have this format, and what to do about it."""
    if format == "onnx" and not all(map(find_spec, ("tf2onnx", "onnxruntime"))):
        return (
            "ONNX needs a converter that is not installed. In the app's folder, run: "
            'pip install ".[onnx]"'
        )
    transformers = [base for base in model.bases if not isinstance(base.family, MobileFamily)]
    if format == "teachable" and transformers:
        return (
            f"Teachable Machine's tools can't run {transformers[0].title}, which is a transformer. "
            "Train a model with the preset 'fast', or an own CNN, and export that."
        )
    if format in ("html", "tfjs") and (large := [base for base in model.bases if base.is_large]):
        return (
            f"{large[0].title} is too large for a web page. Choose TFLite, or train a model with "
            "the preset 'accurate' and export that."
        )
    return None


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
    unfamiliarity_gap: float = 0
    """The largest difference in unfamiliarity, where 1 is the limit."""
    bytes: int = 0
    checksum: int = 0
    """Of the model's files, so that a copy that was damaged later is made again."""
    bits: int = 32
    """Of each weight."""
    float_bytes: int | None = None
    """For a quantised export: its size if it were not."""
    app_bits: int = 32
    """Of each weight of the app's own model, which an export then can't match exactly."""
    central_square: bool = False
    """Whether it gets only the centre of each photo, on which `accuracy` is then measured."""

    @property
    def passed(self) -> bool:
        if not self.unfamiliarity_gap <= MAX_UNFAMILIARITY_GAP:  # A NaN fails too.
            return False
        if self.float_bytes or self.app_bits < 32:
            return self.agreement >= MIN_QUANTISED_AGREEMENT
        return self.largest_gap <= MAX_GAP

    def describe(self) -> str:
        images = count(self.images, "validation image" if self.on_validation else "random picture")
        size = f"{self.bytes / 1e6:.2f} MB"
        if not self.passed:
            return (
                f"On {images}, {percent(self.agreement)} of the labels agree. Probabilities differ "
                f"by up to {self.largest_gap:.4f}, and unfamiliarity by "
                f"{self.unfamiliarity_gap:.2f}."
            )
        if self.float_bytes:
            return (
                f"It was tried on {images}: {percent(self.agreement)} get the same label as in "
                f"the app. Accuracy on them goes from {percent(self.app_accuracy)} to "
                f"{percent(self.accuracy)}, and size from {self.float_bytes / 1e6:.2f} to {size}, "
                f"with weights of {self.bits} bits."
            )
        if self.app_bits < 32:
            return (
                f"The model ({size}) was tried on {images}: {percent(self.agreement)} get the same "
                f"label as in the app, and probabilities differ by up to {self.largest_gap:.3f}. "
                f"That is because the app rounds its base's weights to {self.app_bits} bits."
            )
        sentence = f"The model ({size}) was tried on {images}, and its answers match the app's."
        if self.central_square and self.on_validation and self.accuracy < self.app_accuracy:
            sentence += (
                " These tools show it only a photo's central square, which takes its accuracy "
                f"from {percent(self.app_accuracy)} to {percent(self.accuracy)}."
            )
        return sentence
