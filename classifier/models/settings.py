"""The settings that every kind of model has, each with its default, range and help.

Widgets, flags and error messages are made from these.
"""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, ClassVar, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from classifier.core.errors import SettingsError


def setting(default: Any, title: str, text: str, low: Any = None, high: Any = None) -> Any:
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

    @property
    def allowed(self) -> str:
        """Completes the sentence "Choose ..."."""
        if self.choices:
            return f"from {', '.join(self.choices)}"
        if self.kind is bool:
            return "true or false"
        if self.kind is int:
            return f"a whole number from {self.low:,} to {self.high:,}"
        return f"a number from {self.low:g} to {self.high:g}"


class Group(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @classmethod
    @cache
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

    @classmethod
    def lists(cls) -> dict[str, type["Group"]]:
        """The settings that hold a list of layers, each with the type of a layer."""
        return {
            name: get_args(field.annotation)[0]
            for name, field in cls.model_fields.items()
            if isinstance(field.default, tuple)
        }


class Settings(Group):
    """Everything that decides a run, apart from its dataset. Each kind of model adds its own."""

    kind_title: ClassVar[str]

    resize: Literal["squash", "crop", "pad"] = setting(
        "squash", "Resize mode", "Squash stretches, crop keeps the centre, pad adds black bars."
    )

    epochs: int = setting(
        10, "Epochs", "How many times the network sees every training image.", 1, 1000
    )
    learning_rate: float = setting(
        1e-3,
        "Learning rate",
        "The size of each learning step. Too low learns slowly, and too high never settles.",
        1e-6,
        10.0,
    )
    batch_size: int = setting(
        32, "Batch size", "How many images the network sees for each learning step.", 1, 1024
    )
    schedule: Literal["constant", "cosine", "linear"] = setting(
        "constant", "Schedule", "Cosine and linear warm up to the learning rate, then fade to zero."
    )
    label_smoothing: float = setting(
        0.0, "Label smoothing", "Teaches the network to be a little less than certain.", 0.0, 0.5
    )
    class_weights: Literal["adjusted", "balanced", "equal"] = setting(
        "adjusted",
        "Uneven classes",
        "Adjusted makes a rare class as easy to predict as a common one. Balanced makes a mistake "
        "on it count for more. Equal makes no correction, so a rare class may be ignored.",
    )
    training_share: float = setting(
        1.0, "Share of training images", "Use fewer to see how much the data matters.", 0.001, 1.0
    )
    seed: int = setting(
        0, "Seed", "Picks the random start. The same seed repeats a run.", 0, 2**31 - 1
    )
    flip: Literal["none", "horizontal", "vertical", "both"] = setting(
        "none", "Flip", "Mirrors images at random, which doubles what there is to learn from."
    )
    rotation: float = setting(0.0, "Rotation", "The largest turn, in degrees.", 0.0, 180.0)
    zoom: float = setting(0.0, "Zoom", "The largest zoom in or out; 0.2 is 20%.", 0.0, 0.5)
    shift: float = setting(0.0, "Shift", "The largest move, as a share of the width.", 0.0, 0.5)
    shear: float = setting(0.0, "Shear", "The largest slant; 0.2 is about 11 degrees.", 0.0, 0.5)
    brightness: float = setting(
        0.0, "Brightness", "The largest change towards lighter or darker.", 0.0, 0.9
    )
    contrast: float = setting(
        0.0, "Contrast", "The largest change towards harsher or flatter.", 0.0, 0.9
    )

    early_stopping: bool = setting(
        False,
        "Stop early",
        "Ends the run once validation stops improving, and keeps the best epoch.",
    )
    patience: int = setting(
        3, "Patience", "How many epochs without improvement early stopping waits.", 1, 100
    )
    monitor: Literal["accuracy", "loss"] = setting(
        "accuracy", "Judge epochs by", "The validation figure that decides which epoch is best."
    )
    keep: Literal["best", "last"] = setting(
        "best",
        "Weights to keep",
        "Save the best epoch's network, or the last. Any early stop keeps the best.",
    )
    target_accuracy: float = setting(
        0.0, "Target accuracy", "Ends the run once accuracy passes this. 0 turns it off.", 0.0, 1.0
    )
    target_on: Literal["validation", "training"] = setting(
        "validation", "Target measured on", "The images on which the target must be reached."
    )

    @property
    def moves_images(self) -> bool:
        return self.flip != "none" or any((self.rotation, self.zoom, self.shift, self.shear))

    @property
    def augments(self) -> bool:
        return self.moves_images or bool(self.brightness or self.contrast)

    @property
    def trains_on_tensorflow(self) -> bool:
        return True

    @property
    def cross_validates(self) -> bool:
        return False

    @property
    def planned_epochs(self) -> int:
        return self.epochs

    @property
    def further_epochs(self) -> int:
        """A sensible number to continue for."""
        return max(self.epochs // 2, 1)

    def continued(self, epochs: int) -> Self:
        """The settings of a new run that does as much work as continuing for these epochs."""
        return self.changed({"epochs": epochs})

    def against_overfitting(self) -> list[str]:
        """Advice, with only what these settings have not tried."""
        return []

    def against_underfitting(self) -> list[str]:
        return ["raise Epochs or the Learning rate"]

    def applies(self, name: str) -> bool:
        return name in type(self).model_fields

    def images_used(self, class_size: int) -> int:
        """How many of a class's training images the run takes."""
        return max(1, round(class_size * self.training_share))

    def changed(self, changes: Mapping[str, Any]) -> Self:
        """A checked copy with some settings replaced."""
        try:
            return self.model_validate({**self.model_dump(), **changes})
        except ValidationError as error:
            raise SettingsError(_explain(type(self), error.errors()[0])) from None


def _explain(group: type[Group], problem: Mapping[str, Any]) -> str:
    place = problem["loc"]
    where = " ".join(str(part + 1) if isinstance(part, int) else part for part in place)
    if len(place) > 2:
        group = group.lists()[place[0]]
    if problem["type"] == "extra_forbidden":
        close = difflib.get_close_matches(str(place[-1]), group.model_fields, n=1)
        fix = f"Did you mean '{close[0]}'?" if close else "Remove it."
        return f"There is no setting '{where}'. {fix}"
    if knob := group.knobs().get(place[-1]):
        return f"The setting '{where}' can't be {problem['input']!r}. Choose {knob.allowed}."
    rules = group.model_fields[place[0]].metadata
    fewest = next((rule.min_length for rule in rules if hasattr(rule, "min_length")), 0)
    most = next(rule.max_length for rule in rules if hasattr(rule, "max_length"))
    return f"The setting '{place[0]}' takes a list of {fewest} to {most} layers."
