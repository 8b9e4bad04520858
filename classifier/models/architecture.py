"""The layers that settings describe, with their shapes and costs. Keras builds from this list."""

from dataclasses import dataclass, field
from math import prod
from typing import Any

import psutil

from classifier.core.errors import SettingsError
from classifier.models.pretrained.catalog import parts_of
from classifier.models.settings import Block, Settings

Shape = tuple[int, ...]

_MAX_PARAMETERS = 400_000_000  # A LiteRT file holds at most 2 GB.
_USABLE_MEMORY_SHARE = 0.7
_HEAD_LAYERS = {
    "flatten": "Flatten",
    "global_average": "GlobalAveragePooling2D",
    "global_max": "GlobalMaxPooling2D",
}


@dataclass(frozen=True)
class Layer:
    stage: str
    """The block or other part of the network that the layer belongs to."""
    kind: str
    """Its class in `keras.layers`."""
    shape: Shape
    options: dict[str, Any] = field(default_factory=dict)
    parameters: int = 0
    multiplications: int = 0


@dataclass
class Architecture:
    input_shape: Shape
    layers: list[Layer] = field(default_factory=list)

    @property
    def shape(self) -> Shape:
        return self.layers[-1].shape if self.layers else self.input_shape

    @property
    def parameters(self) -> int:
        return sum(layer.parameters for layer in self.layers)

    @property
    def multiplications(self) -> int:
        """For one image, forwards."""
        return sum(layer.multiplications for layer in self.layers)

    @property
    def activations(self) -> int:
        """How many values the layers put out for one image."""
        return sum(prod(layer.shape) for layer in self.layers)

    def training_bytes(self, batch_size: int) -> int:
        # A weight has a gradient, two optimiser moments, a best copy and copies for saving.
        return 4 * (8 * self.parameters + 3 * batch_size * self.activations)

    def add(self, stage: str, kind: str, shape: Shape | None = None, **options: Any) -> None:
        self.layers.append(Layer(stage, kind, shape or self.shape, options))


def design(settings: Settings, classes: int) -> Architecture:
    """Raise `SettingsError` for a network that can't exist."""
    network = Architecture(settings.input.shape)
    network.add("Input", "Rescaling", None, **{} if settings.is_pretrained else {"scale": 1 / 255})
    if settings.is_pretrained:
        _add_base(network, settings)
        _add_dense(network, "Output", classes, "softmax")
        return network
    for number, block in enumerate(settings.blocks, start=1):
        _add_block(network, f"Block {number}", block)

    stage = "Flatten" if settings.head == "flatten" else "Pooling"
    features = prod(network.shape) if settings.head == "flatten" else network.shape[-1]
    # The tutorials drop out before Flatten; one value at a time, the order makes no difference.
    network.add(stage, _HEAD_LAYERS[settings.head], (features,))
    _add_dropout(network, stage, settings.head_dropout)
    for number, dense in enumerate(settings.dense, start=1):
        _add_dense(network, f"Dense {number}", dense.units, dense.activation)
        _add_dropout(network, f"Dense {number}", dense.dropout)

    if settings.output == "sigmoid" and classes != 2:
        raise SettingsError(
            f"One sigmoid tells two classes apart, and this dataset has {classes}. "
            "Set the output to softmax."
        )
    _add_dense(network, "Output", 1 if settings.output == "sigmoid" else classes, settings.output)
    return network


def check_memory(network: Architecture, batch_size: int) -> None:
    usable = psutil.virtual_memory().total * _USABLE_MEMORY_SHARE
    needed = network.training_bytes(batch_size)
    if network.parameters > _MAX_PARAMETERS or network.training_bytes(1) > usable:
        raise SettingsError(
            f"This network has {network.parameters:,} parameters, too many for this computer's "
            "memory. Use global pooling in place of flatten, more pooling, or smaller images."
        )
    if needed > usable:
        raise SettingsError(
            f"Training would need about {needed / 1e9:.0f} GB of memory, and this computer can "
            f"spare {usable / 1e9:.0f} GB. Use a smaller batch, smaller images or fewer filters."
        )


def _add_base(network: Architecture, settings: Settings) -> None:
    parts = parts_of(settings.base)
    if settings.fine_tune_stages and not (len(parts) == 1 and parts[0].plan):
        raise SettingsError(
            "Only a single convolutional base can be fine-tuned. Choose a MobileNet or "
            "EfficientNet, or set the stages to fine-tune to 0."
        )
    for base in parts:
        shape = (base.grid, base.grid, base.features)
        network.layers.append(Layer(base.title, "Pretrained", shape, {}, base.parameters))
    network.add("Pooling", "GlobalAveragePooling2D", (sum(base.features for base in parts),))
    if settings.hidden_units:
        _add_dense(network, "Hidden", settings.hidden_units, "relu")


def _add_block(network: Architecture, stage: str, block: Block) -> None:
    side, _, channels = network.shape
    reach = side if block.padding == "same" else side - block.kernel + 1
    if reach < 1:
        raise SettingsError(
            f"{stage} gets a {side}x{side} picture, smaller than its {block.kernel}x{block.kernel} "
            "kernel. Use 'same' padding, a smaller kernel, larger images or fewer blocks."
        )
    side = -(-reach // block.stride)
    weights = block.kernel**2 * channels * block.filters
    options = {
        "filters": block.filters,
        "kernel_size": block.kernel,
        "strides": block.stride,
        "padding": block.padding,
        "use_bias": not block.batch_norm,  # Batch norm brings its own.
    }
    biases = 0 if block.batch_norm else block.filters
    shape = (side, side, block.filters)
    network.layers.append(
        Layer(stage, "Conv2D", shape, options, weights + biases, weights * side**2)
    )

    if block.pooling != "none" and side < 2:
        raise SettingsError(
            f"{stage} would pool a 1x1 picture down to nothing. "
            "Turn its pooling off, remove a block, or use larger images."
        )
    pooled = (side // 2, side // 2, block.filters)
    # Max-pooling first leaves a quarter of the work, and commutes with a rising activation.
    if block.pooling == "max":
        network.add(stage, "MaxPooling2D", pooled, pool_size=2)
    if block.batch_norm:
        network.layers.append(
            Layer(stage, "BatchNormalization", network.shape, {"momentum": 0.8}, 4 * block.filters)
        )
    network.add(stage, "Activation", activation=block.activation)
    if block.pooling == "average":
        network.add(stage, "AveragePooling2D", pooled, pool_size=2)
    _add_dropout(network, stage, block.dropout)


def _add_dense(network: Architecture, stage: str, units: int, activation: str) -> None:
    weights = network.shape[0] * units
    network.layers.append(
        Layer(stage, "Dense", (units,), {"units": units}, weights + units, weights)
    )
    network.add(stage, "Activation", activation=activation)


def _add_dropout(network: Architecture, stage: str, rate: float) -> None:
    if rate:
        network.add(stage, "Dropout", rate=rate)
