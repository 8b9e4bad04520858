"""Steps that bring an earlier release's `run.json` up to date.

They spell out what that release did, and must not follow today's presets or layers.
"""

from dataclasses import asdict
from typing import Any

from classifier.models.pretrained.bases.catalog import BASES

Fields = dict[str, Any]

_HEAD_LAYERS = {
    "flatten": "Flatten",
    "global_average": "GlobalAveragePooling2D",
    "global_max": "GlobalMaxPooling2D",
}


def store_the_model(run: Fields) -> None:
    """Format 1 stored only the settings, and implied the layers and the bases."""
    settings, classes = run.pop("settings"), len(run["classes"])
    names = {"none": [], "joined": ["mobilenet-v3-large", "mobilenet-v3-small", "dinov2-small"]}
    bases = [BASES[name] for name in names.get(settings["base"], [settings["base"]])]
    layers: list[Fields] = []

    def add(stage: str, kind: str, *inputs: int, **options: Any) -> None:
        if options.get("rate") != 0:
            layers.append({"stage": stage, "kind": kind, "options": options, "inputs": inputs})

    def add_dense(stage: str, units: int, activation: str, dropout: float = 0) -> None:
        add(stage, "Dense", units=units)
        add(stage, "Activation", activation=activation)
        add(stage, "Dropout", rate=dropout)

    if bases:
        add("Input", "Rescaling")
        for base in bases:
            facts = {"grid": base.grid, "features": base.features, "parameters": base.parameters}
            add(base.title, "Pretrained", 0, **facts)
        for position in range(1, len(bases) + 1):
            add("Pooling", "GlobalAveragePooling2D", position)
        if len(bases) > 1:
            add("Pooling", "Concatenate", *range(len(bases) + 1, len(layers)))
        if settings["hidden_units"]:
            add_dense("Hidden", settings["hidden_units"], "relu")
    else:
        add("Input", "Rescaling", scale=1 / 255)
        for number, block in enumerate(settings["blocks"], start=1):
            for kind, options in _block_layers(block):
                add(f"Block {number}", kind, **options)
        stage = "Flatten" if settings["head"] == "flatten" else "Pooling"
        add(stage, _HEAD_LAYERS[settings["head"]])
        add(stage, "Dropout", rate=settings["head_dropout"])
        for number, dense in enumerate(settings["dense"], start=1):
            add_dense(f"Dense {number}", dense["units"], dense["activation"], dense["dropout"])
    add_dense("Output", 1 if settings["output"] == "sigmoid" else classes, settings["output"])
    size, color = settings["image_size"], settings["color"]
    run["model"] = {
        "kind": "pretrained" if bases else "cnn",
        "settings": settings,
        "input": {"size": size, "color": color, "resize": settings["resize"]},
        "architecture": {"input_shape": [size, size, 3 if color == "rgb" else 1], "layers": layers},
        "bases": [asdict(base) for base in bases],
    }


def _block_layers(block: Fields) -> list[tuple[str, Fields]]:
    convolution = {
        "filters": block["filters"],
        "kernel_size": block["kernel"],
        "strides": block["stride"],
        "padding": block["padding"],
        "use_bias": not block["batch_norm"],
    }
    candidates = [
        ("Conv2D", convolution, True),
        ("MaxPooling2D", {"pool_size": 2}, block["pooling"] == "max"),
        ("BatchNormalization", {"momentum": 0.8}, block["batch_norm"]),
        ("Activation", {"activation": block["activation"]}, True),
        ("AveragePooling2D", {"pool_size": 2}, block["pooling"] == "average"),
        ("Dropout", {"rate": block["dropout"]}, True),
    ]
    return [(kind, options) for kind, options, is_used in candidates if is_used]
