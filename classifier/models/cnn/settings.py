"""The settings of an own CNN."""

from typing import Literal, Self

from pydantic import Field

from classifier.models.settings import Group, Settings, setting

Activation = Literal["relu", "leaky_relu", "elu", "gelu", "silu", "tanh", "sigmoid"]

MAX_BLOCKS = 16
MAX_FILTERS = 1024
MAX_DENSE_LAYERS = 4

_FREEZING_POINTS = (0.45, 0.75)


class Block(Group):
    """One or more convolutions, and the layers that follow them."""

    filters: int = setting(32, "Filters", "How many patterns this block looks for.", 1, MAX_FILTERS)
    convolutions: int = setting(
        1,
        "Convolutions",
        "How many convolutions are in a row. More can find more complex patterns.",
        1,
        4,
    )
    skip: bool = setting(
        False,
        "Skip connection",
        "Adds the block's input to its result, as in ResNet, which lets deep networks learn.",
    )
    kernel: int = setting(
        3, "Kernel", "The width of the window that a filter looks through, in pixels.", 1, 11
    )
    stride: int = setting(
        1, "Stride", "How many pixels the window moves at each step. 2 halves the picture.", 1, 4
    )
    padding: Literal["same", "valid"] = setting(
        "same", "Padding", "'same' keeps the picture's size; 'valid' loses its border."
    )
    activation: Activation = setting(
        "relu",
        "Activation",
        "The non-linear function that lets layers learn more than straight lines.",
    )
    pooling: Literal["max", "average", "none"] = setting(
        "max", "Pooling", "Halves the picture by keeping the largest or mean of each 2x2 patch."
    )
    dropout: float = setting(
        0.0,
        "Dropout",
        "The share of values hidden at random in training, to reduce overfitting.",
        0.0,
        0.9,
    )
    batch_norm: bool = setting(
        True, "Batch norm", "Keeps values in a steady range, so that learning is faster."
    )


class Dense(Group):
    """A fully connected layer before the output."""

    units: int = setting(64, "Units", "How many neurons the layer has.", 1, 4096)
    activation: Activation = Block.model_fields["activation"]  # type: ignore[assignment]
    dropout: float = Block.model_fields["dropout"]  # type: ignore[assignment]


class CnnSettings(Settings):
    kind_title = "an own CNN"

    image_size: int = setting(
        64, "Image size", "Images are resized to this square. Larger is sharper but slower.", 8, 512
    )
    color: Literal["rgb", "grey"] = setting(
        "rgb", "Colour", "Grey is quicker, and enough if colour doesn't matter."
    )
    blocks: tuple[Block, ...] = Field((Block(),), min_length=1, max_length=MAX_BLOCKS)
    head: Literal["flatten", "global_average", "global_max"] = setting(
        "global_average",
        "After the blocks",
        "Flatten remembers where each pattern was. Global pooling only asks how much of it "
        "there is, and needs far fewer parameters.",
    )
    head_dropout: float = setting(
        0.0,
        "Dropout after the blocks",
        "The share of features hidden at random in training, to reduce overfitting.",
        0.0,
        0.9,
    )
    dense: tuple[Dense, ...] = Field((), max_length=MAX_DENSE_LAYERS)
    output: Literal["softmax", "sigmoid"] = setting(
        "softmax", "Output", "Softmax has a neuron for each class. Two classes can share a sigmoid."
    )

    optimizer: Literal["adam", "muon", "sgd", "rmsprop"] = setting(
        "adam",
        "Optimiser",
        "The rule that turns mistakes into learning steps. Adam is the usual one; Muon often "
        "needs fewer epochs; SGD (with momentum) needs a higher learning rate.",
    )
    weight_decay: float = setting(
        0.0, "Weight decay", "Pulls the weights towards zero, to reduce overfitting.", 0.0, 1.0
    )
    precision: Literal["float32", "bfloat16"] = setting(
        "float32", "Precision", "bfloat16 is faster on processors made for it, slower on others."
    )

    safe_flip: bool = setting(
        True,
        "Safe flip",
        "Scores flipped copies with a spare output layer, so that a mirrored 'b' never "
        "teaches the network that 'd' is 'b'.",
    )

    freeze_early: bool = setting(
        False,
        "Freeze early blocks",
        "The first two blocks find simple patterns, which are soon learnt. This stops training "
        "them partway through, which makes the later steps quicker.",
    )

    @property
    def freezing_points(self) -> tuple[float, ...]:
        """For each early block, the share of the run after which it stops learning."""
        return _FREEZING_POINTS[: len(self.blocks) - 1] if self.freeze_early else ()

    def widened(self, factor: float) -> Self:
        """With each block's filters multiplied."""
        blocks = [
            {
                **block.model_dump(),
                "filters": min(max(round(block.filters * factor), 1), MAX_FILTERS),
            }
            for block in self.blocks
        ]
        return self.changed({"blocks": blocks})

    def with_depth(self, blocks: int) -> Self:
        """Cut short, or with copies of the last block that leave the picture's size alone."""
        further = self.blocks[-1].model_copy(
            update={"pooling": "none", "stride": 1, "padding": "same"}
        )
        added = [further] * min(blocks - len(self.blocks), MAX_BLOCKS)
        return self.changed({"blocks": [*self.blocks[: max(blocks, 0)], *added]})

    def against_overfitting(self) -> list[str]:
        steps = [] if self.moves_images else ["turn on Flip and Zoom"]
        if self.head_dropout < 0.5:
            steps.insert(0, "raise Dropout")
        if not self.early_stopping:
            steps.append("turn on Stop early")
        return steps

    def against_underfitting(self) -> list[str]:
        return [*super().against_underfitting(), "add Filters", "try the preset fast"]
