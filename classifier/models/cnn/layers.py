"""The layers that an own CNN's settings describe."""

from classifier.core.errors import SettingsError
from classifier.models.cnn.settings import Block, CnnSettings
from classifier.models.layers import Architecture, LayerKind, Shape

_HEAD_LAYERS: dict[str, LayerKind] = {
    "flatten": "Flatten",
    "global_average": "GlobalAveragePooling2D",
    "global_max": "GlobalMaxPooling2D",
}


def lay_out(settings: CnnSettings, input_shape: Shape, classes: int) -> Architecture:
    """Raises `SettingsError` for a network that can't exist."""
    if settings.output == "sigmoid" and classes != 2:
        raise SettingsError(
            f"One sigmoid tells two classes apart, and this dataset has {classes}. "
            "Set the output to softmax."
        )
    graph = Architecture(input_shape)
    graph.add("Input", "Rescaling", scale=1 / 255)
    for number, block in enumerate(settings.blocks, start=1):
        _add_block(graph, f"Block {number}", block)
    stage = "Flatten" if settings.head == "flatten" else "Pooling"
    # The tutorials drop out before Flatten; one value at a time, the order makes no difference.
    graph.add(stage, _HEAD_LAYERS[settings.head])
    _add_dropout(graph, stage, settings.head_dropout)
    for number, dense in enumerate(settings.dense, start=1):
        graph.add(f"Dense {number}", "Dense", units=dense.units)
        graph.add(f"Dense {number}", "Activation", activation=dense.activation)
        _add_dropout(graph, f"Dense {number}", dense.dropout)
    graph.add("Output", "Dense", units=1 if settings.output == "sigmoid" else classes)
    graph.add("Output", "Activation", activation=settings.output)
    return graph


def _add_block(graph: Architecture, stage: str, block: Block) -> None:
    source = len(graph.layers) - 1
    for number in range(1, block.convolutions + 1):
        _add_convolution(graph, stage, block, block.kernel, block.stride if number == 1 else 1)
        if number < block.convolutions:
            _add_batch_norm(graph, stage, block)
            graph.add(stage, "Activation", activation=block.activation)
    if block.skip:
        _add_batch_norm(graph, stage, block)
        _add_skip(graph, stage, block, source)
    # Max-pooling first leaves a quarter of the work, and commutes with a rising activation.
    if block.pooling == "max":
        graph.add(stage, "MaxPooling2D", pool_size=2)
    if not block.skip:
        _add_batch_norm(graph, stage, block)
    graph.add(stage, "Activation", activation=block.activation)
    if block.pooling == "average":
        graph.add(stage, "AveragePooling2D", pool_size=2)
    _add_dropout(graph, stage, block.dropout)


def _add_skip(graph: Architecture, stage: str, block: Block, source: int) -> None:
    """A block that changes the shape sends its input through a 1x1 convolution, as ResNet does."""
    if block.padding == "valid" and block.kernel > 1:
        raise SettingsError(
            f"{stage} has a skip connection, so it must keep the picture's border. "
            "Use 'same' padding, or turn the skip connection off."
        )
    result, shortcut = len(graph.layers) - 1, source
    if graph.shape != graph.sizes[source].shape:
        _add_convolution(graph, stage, block, 1, block.stride, source)
        _add_batch_norm(graph, stage, block)
        shortcut = len(graph.layers) - 1
    graph.add(stage, "Add", result, shortcut)


def _add_convolution(
    graph: Architecture, stage: str, block: Block, kernel: int, stride: int, *inputs: int
) -> None:
    graph.add(
        stage,
        "Conv2D",
        *inputs,
        filters=block.filters,
        kernel_size=kernel,
        strides=stride,
        padding=block.padding,
        use_bias=not block.batch_norm,  # Batch norm brings its own.
    )


def _add_batch_norm(graph: Architecture, stage: str, block: Block) -> None:
    if block.batch_norm:
        graph.add(stage, "BatchNormalization", momentum=0.8)


def _add_dropout(graph: Architecture, stage: str, rate: float) -> None:
    if rate:
        graph.add(stage, "Dropout", rate=rate)
