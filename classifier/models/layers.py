"""A network as a graph of layers. A run stores it, and the diagram, the memory check, the
estimate and the Keras model all read it."""

from dataclasses import dataclass, field
from functools import cached_property
from math import prod
from typing import Annotated, Any, Literal, NamedTuple

import psutil
from pydantic import Field

from classifier.core.errors import SettingsError

Shape = tuple[int, ...]
LayerKind = Literal[
    "Activation", "Add", "AveragePooling2D", "BatchNormalization", "Concatenate", "Conv2D",
    "Dense", "Dropout", "Flatten", "GlobalAveragePooling2D", "GlobalMaxPooling2D", "MaxPooling2D",
    "Pretrained", "Rescaling",
]  # fmt: skip
"""Classes of `keras.layers`, but for a whole pretrained base. A stored run can name no other."""
Word = Annotated[str, Field(pattern="^[a-z_]+$")]
"""Nothing else may stand in a layer's options, which become code in the Keras script."""

_MAX_PARAMETERS = 400_000_000  # A LiteRT file holds at most 2 GB.
_USABLE_MEMORY_SHARE = 0.7


@dataclass(frozen=True)
class Layer:
    stage: str
    """The block or other part of the network that the layer belongs to."""
    kind: LayerKind
    options: dict[Word, bool | int | float | Word] = field(default_factory=dict)
    inputs: tuple[int, ...] = ()
    """The positions of the layers that it reads. With none, it reads the one before it."""


class Size(NamedTuple):
    """What a layer puts out, and what it costs for one image."""

    shape: Shape
    parameters: int = 0
    multiplications: int = 0


@dataclass
class Architecture:
    input_shape: Shape
    layers: list[Layer] = field(default_factory=list)

    @cached_property
    def sizes(self) -> list[Size]:
        """One for each layer."""
        sizes: list[Size] = []
        for layer in self.layers:
            sizes.append(self._next_size(layer, sizes))
        return sizes

    @property
    def shape(self) -> Shape:
        return self.sizes[-1].shape

    @property
    def parameters(self) -> int:
        return sum(size.parameters for size in self.sizes)

    @property
    def pretrained_parameters(self) -> int:
        pairs = zip(self.layers, self.sizes, strict=True)
        return sum(size.parameters for layer, size in pairs if layer.kind == "Pretrained")

    @property
    def multiplications(self) -> int:
        """For one image, forwards."""
        return sum(size.multiplications for size in self.sizes)

    @property
    def activations(self) -> int:
        """How many values the layers put out for one image."""
        return sum(prod(size.shape) for size in self.sizes)

    def training_bytes(self, batch_size: int) -> int:
        # A weight has a gradient, two optimiser moments, a best copy and copies for saving.
        return 4 * (8 * self.parameters + 3 * batch_size * self.activations)

    def add(self, stage: str, kind: LayerKind, *inputs: int, **options: Any) -> int:
        """Append a layer, and return its position."""
        layer = Layer(stage, kind, options, inputs)
        self.sizes.append(self._next_size(layer, self.sizes))
        self.layers.append(layer)
        return len(self.layers) - 1

    def _next_size(self, layer: Layer, earlier: list[Size]) -> Size:
        if not earlier:
            return _size_of(layer, [self.input_shape])
        return _size_of(layer, [earlier[position].shape for position in layer.inputs or [-1]])


def _size_of(layer: Layer, inputs: list[Shape]) -> Size:
    """Raises `SettingsError` for a layer that would have nothing to put out."""
    options: dict[str, Any] = layer.options
    side, channels = inputs[0][0], inputs[0][-1]
    match layer.kind:
        case "Conv2D":
            kernel, filters = options["kernel_size"], options["filters"]
            reach = side if options["padding"] == "same" else side - kernel + 1
            if reach < 1:
                raise SettingsError(
                    f"{layer.stage} gets a {side}x{side} picture, smaller than its "
                    f"{kernel}x{kernel} kernel. Use 'same' padding, a smaller kernel, larger "
                    "images or fewer blocks."
                )
            side, weights = -(-reach // options["strides"]), kernel**2 * channels * filters
            biases = filters if options["use_bias"] else 0
            return Size((side, side, filters), weights + biases, weights * side**2)
        case "MaxPooling2D" | "AveragePooling2D":
            if not (pooled := side // options["pool_size"]):
                raise SettingsError(
                    f"{layer.stage} would pool a {side}x{side} picture down to nothing. "
                    "Turn its pooling off, remove a block, or use larger images."
                )
            return Size((pooled, pooled, channels))
        case "BatchNormalization":
            return Size(inputs[0], 4 * channels)
        case "Flatten":
            return Size((prod(inputs[0]),))
        case "GlobalAveragePooling2D" | "GlobalMaxPooling2D":
            return Size((channels,))
        case "Concatenate":
            return Size((*inputs[0][:-1], sum(shape[-1] for shape in inputs)))
        case "Dense":
            units = options["units"]
            return Size((units,), (channels + 1) * units, channels * units)
        case "Pretrained":
            grid = options["grid"]
            return Size((grid, grid, options["features"]), options["parameters"])
    return Size(inputs[0])


def check_memory(architecture: Architecture, batch_size: int) -> None:
    usable = psutil.virtual_memory().total * _USABLE_MEMORY_SHARE
    needed = architecture.training_bytes(batch_size)
    if architecture.parameters > _MAX_PARAMETERS or architecture.training_bytes(1) > usable:
        raise SettingsError(
            f"This network has {architecture.parameters:,} parameters, too many for this "
            "computer's memory. Use global pooling in place of flatten, more pooling, or "
            "smaller images."
        )
    if needed > usable:
        raise SettingsError(
            f"Training would need about {needed / 1e9:.0f} GB of memory, and this computer can "
            f"spare {usable / 1e9:.0f} GB. Use a smaller batch, smaller images or fewer filters."
        )
