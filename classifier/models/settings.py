"""Every setting, with its default, range and help. Widgets and flags are made from these."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from classifier.core.errors import SettingsError
from classifier.core.images import Color, InputSpec, Resize

Activation = Literal["relu", "leaky_relu", "elu", "gelu", "silu", "tanh", "sigmoid"]

BaseChoice = Literal[
    "none", "mobilenet-v3-small", "mobilenet-v3-large", "efficientnet-b0", "dinov2-small", "joined"
]

BASE_SIDE = 192
"""Every pretrained base takes colour pixels of this size."""
MAX_BLOCKS = 10
MAX_DENSE_LAYERS = 4

_ONLY_FOR_AN_OWN_CNN = (
    *("image_size", "color", "blocks", "head", "head_dropout", "dense", "output"),
    *("optimizer", "weight_decay", "precision", "safe_flip"),
)
_ONLY_FOR_A_BASE = (
    *("base", "hidden_units", "regularisation", "copies"),
    *("fine_tune_stages", "fine_tune_epochs", "fine_tune_rate"),
)


def _setting(default: Any, title: str, text: str, low: Any = None, high: Any = None) -> Any:
    return Field(default, title=title, description=text, ge=low, le=high)


@dataclass(frozen=True)
class Knob:
    """One setting, as a form or a command line needs to know it."""

    name: str
    title: str
    help: str
    kind: type
    choices: tuple[str, ...]
    low: Any
    high: Any


class Group(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    def knobs(cls) -> dict[str, Knob]:
        """The settings that hold a single value."""
        return {
            name: Knob(
                name=name,
                title=field.title or name,
                help=field.description or "",
                kind=type(field.default),
                choices=get_args(field.annotation),
                low=next((rule.ge for rule in field.metadata if hasattr(rule, "ge")), None),
                high=next((rule.le for rule in field.metadata if hasattr(rule, "le")), None),
            )
            for name, field in cls.model_fields.items()
            if not isinstance(field.default, tuple)
        }


class Block(Group):
    """A convolution and the layers that follow it."""

    filters: int = _setting(32, "Filters", "How many patterns this block looks for.", 1, 1024)
    kernel: int = _setting(3, "Kernel", "The width in pixels of the window of a filter.", 1, 11)
    stride: int = _setting(1, "Stride", "How far the window moves. 2 halves the picture.", 1, 4)
    padding: Literal["same", "valid"] = _setting(
        "same", "Padding", "'same' keeps the picture's size; 'valid' loses its border."
    )
    activation: Activation = _setting(
        "relu", "Activation", "The bend that lets layers learn more than straight lines."
    )
    pooling: Literal["max", "average", "none"] = _setting(
        "max", "Pooling", "Halves the picture by keeping the largest or mean of each 2x2 patch."
    )
    dropout: float = _setting(
        0.0, "Dropout", "The share of values hidden at random, against memorising.", 0.0, 0.9
    )
    batch_norm: bool = _setting(
        True, "Batch norm", "Keeps values in a steady range, so that learning is faster."
    )


class Dense(Group):
    """A fully connected layer before the output."""

    units: int = _setting(64, "Units", "How many neurons the layer has.", 1, 4096)
    activation: Activation = Block.model_fields["activation"]  # type: ignore[assignment]
    dropout: float = Block.model_fields["dropout"]  # type: ignore[assignment]


class Settings(Group):
    """Everything that decides a run, apart from its dataset."""

    image_size: int = _setting(
        64, "Image size", "Images are resized to this square. Larger is sharper but slower.", 8, 512
    )
    color: Color = _setting("rgb", "Colour", "Grey is enough when colour tells nothing.")
    resize: Resize = _setting(
        "squash", "Resize mode", "Squash stretches, crop keeps the centre, pad adds black bars."
    )

    blocks: tuple[Block, ...] = Field((Block(),), min_length=1, max_length=MAX_BLOCKS)
    head: Literal["flatten", "global_average", "global_max"] = _setting(
        "global_average",
        "After the blocks",
        "Flatten remembers where each pattern was. Global pooling only asks how much of it "
        "there is, and needs far fewer parameters.",
    )
    head_dropout: float = _setting(
        0.0, "Dropout after the blocks", "The share of features hidden at random.", 0.0, 0.9
    )
    dense: tuple[Dense, ...] = Field((), max_length=MAX_DENSE_LAYERS)
    output: Literal["softmax", "sigmoid"] = _setting(
        "softmax", "Output", "Softmax has a neuron for each class. Two classes can share a sigmoid."
    )

    base: BaseChoice = _setting(
        "none", "Base", "A network that has already learnt to see, from millions of photos."
    )
    hidden_units: int = _setting(
        0,
        "Hidden layer",
        "Neurons between the base and the output. With 0, the output reads the base directly.",
        0,
        2048,
    )
    regularisation: float = _setting(
        3.0,
        "Regularisation",
        "Keeps the head's weights small, against memorising. It fades as images are added.",
        0.0,
        1000.0,
    )
    copies: int = _setting(
        2,
        "Augmented copies",
        "How many changed copies of each training image go through the base, if any "
        "augmentation is on. Each takes as long as the original did.",
        1,
        20,
    )
    fine_tune_stages: int = _setting(
        0,
        "Stages to fine-tune",
        "After the head, train this many of the base's last stages too. 0 turns it off.",
        0,
        4,
    )
    fine_tune_epochs: int = _setting(
        3, "Fine-tuning epochs", "Each is far slower than an epoch of the head.", 1, 100
    )
    fine_tune_rate: float = _setting(
        1e-4, "Fine-tuning rate", "Keep it low, or the base forgets what it knew.", 1e-6, 0.01
    )

    epochs: int = _setting(
        10, "Epochs", "How many times the network sees every training image.", 1, 1000
    )
    learning_rate: float = _setting(
        1e-3,
        "Learning rate",
        "The size of each correction. Too low learns slowly; too high never settles.",
        1e-6,
        10.0,
    )
    batch_size: int = _setting(
        32, "Batch size", "How many images, at most, go into each correction.", 1, 1024
    )
    optimizer: Literal["adam", "muon", "sgd", "rmsprop"] = _setting(
        "adam",
        "Optimiser",
        "The rule that turns mistakes into corrections. Adam is the usual one; Muon often "
        "needs fewer epochs; SGD (with momentum) wants a higher rate.",
    )
    schedule: Literal["constant", "cosine", "linear"] = _setting(
        "constant", "Schedule", "Cosine and linear warm up to the learning rate, then fade to zero."
    )
    weight_decay: float = _setting(
        0.0, "Weight decay", "Pulls weights towards zero, against memorising.", 0.0, 1.0
    )
    label_smoothing: float = _setting(
        0.0, "Label smoothing", "Teaches the network to be a little less than certain.", 0.0, 0.5
    )
    class_weights: Literal["equal", "balanced"] = _setting(
        "equal", "Class weights", "Balanced makes a mistake on a rare class count for more."
    )
    training_share: float = _setting(
        1.0, "Share of training images", "Use fewer to see how much the data matters.", 0.001, 1.0
    )
    seed: int = _setting(
        0, "Seed", "Picks the random start. The same seed repeats a run.", 0, 2**31 - 1
    )
    precision: Literal["float32", "bfloat16"] = _setting(
        "float32", "Precision", "bfloat16 is faster on processors made for it, slower on others."
    )

    flip: Literal["none", "horizontal", "vertical", "both"] = _setting(
        "none", "Flip", "Mirrors images at random, which doubles what there is to learn from."
    )
    safe_flip: bool = _setting(
        True,
        "Safe flip",
        "Scores flipped copies with a spare output layer, so that a mirrored 'b' never "
        "teaches the network that 'd' is 'b'.",
    )
    rotation: float = _setting(0.0, "Rotation", "The largest turn, in degrees.", 0.0, 180.0)
    zoom: float = _setting(0.0, "Zoom", "The largest zoom in or out; 0.2 is 20%.", 0.0, 0.5)
    shift: float = _setting(0.0, "Shift", "The largest move, as a share of the width.", 0.0, 0.5)
    shear: float = _setting(0.0, "Shear", "The largest slant; 0.2 is about 11 degrees.", 0.0, 0.5)
    brightness: float = _setting(
        0.0, "Brightness", "The largest change towards lighter or darker.", 0.0, 0.9
    )
    contrast: float = _setting(
        0.0, "Contrast", "The largest change towards harsher or flatter.", 0.0, 0.9
    )

    early_stopping: bool = _setting(
        False,
        "Stop early",
        "Ends the run once validation stops improving, and keeps the best epoch.",
    )
    patience: int = _setting(
        3, "Patience", "How many epochs without improvement early stopping waits.", 1, 100
    )
    monitor: Literal["accuracy", "loss"] = _setting(
        "accuracy", "Judge epochs by", "The validation figure that decides which epoch is best."
    )
    keep: Literal["best", "last"] = _setting(
        "best",
        "Weights to keep",
        "Save the best epoch's network, or the last. Any early stop keeps the best.",
    )
    target_accuracy: float = _setting(
        0.0, "Target accuracy", "Ends the run once accuracy passes this. 0 turns it off.", 0.0, 1.0
    )
    target_on: Literal["validation", "training"] = _setting(
        "validation", "Target measured on", "The images on which the target must be reached."
    )

    @property
    def input(self) -> InputSpec:
        return InputSpec(self.image_size, self.color, self.resize)

    @property
    def is_pretrained(self) -> bool:
        return self.base != "none"

    @property
    def moves_images(self) -> bool:
        return self.flip != "none" or any((self.rotation, self.zoom, self.shift, self.shear))

    @property
    def base_passes(self) -> int:
        """How often each training image goes through the base: once, and once for each copy."""
        return 1 + self.copies * bool(self.moves_images or self.brightness or self.contrast)

    @property
    def planned_epochs(self) -> int:
        return self.epochs + (self.fine_tune_epochs if self.fine_tune_stages else 0)

    @property
    def further_epochs(self) -> int:
        """A sensible number to continue for."""
        return self.fine_tune_epochs if self.fine_tune_stages else max(self.epochs // 2, 1)

    def applies(self, name: str) -> bool:
        return name not in (_ONLY_FOR_AN_OWN_CNN if self.is_pretrained else _ONLY_FOR_A_BASE)

    def images_used(self, class_size: int) -> int:
        """How many of a class's training images the run takes."""
        return max(1, round(class_size * self.training_share))

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A checked copy with some settings replaced."""
        try:
            return self.model_validate({**self.model_dump(), **changes})
        except ValidationError as error:
            raise SettingsError(" ".join(map(_explain, error.errors()))) from None


def _explain(problem: Mapping[str, Any]) -> str:
    where = " ".join(str(part + 1) if isinstance(part, int) else part for part in problem["loc"])
    if problem["type"] == "extra_forbidden":
        known = [*Settings.model_fields, *Block.model_fields, *Dense.model_fields]
        close = difflib.get_close_matches(str(problem["loc"][-1]), known, n=1)
        fix = f"Did you mean '{close[0]}'?" if close else "Remove it."
        return f"There is no setting '{where}'. {fix}"
    return f"The setting '{where}' can't be {problem['input']!r}. {problem['msg']}."
