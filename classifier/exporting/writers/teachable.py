"""Teachable Machine's format: a TensorFlow.js layers model that version 1.3.1 can run.

Its tools feed a colour square of 224 pixels, scaled by x / 127 - 1. That version has no layer for
resizing, rescaling or the newer activations, so each is put together from layers that it has.
"""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import keras
import numpy as np
from PIL import Image

from classifier.core.arrays import Floats
from classifier.core.errors import ExportError
from classifier.exporting.formats import TEACHABLE_INPUT
from classifier.exporting.writers.tfjs import read_weights, write_weights

_WINDOW = ("strides", "padding")
_KEPT_OPTIONS = {
    "Add": (),
    "AveragePooling2D": ("pool_size", *_WINDOW),
    "BatchNormalization": ("epsilon", "center", "scale"),
    "Concatenate": ("axis",),
    "Conv2D": ("filters", "kernel_size", "use_bias", *_WINDOW),
    "Dense": ("units", "use_bias"),
    "DepthwiseConv2D": ("kernel_size", "depth_multiplier", "use_bias", *_WINDOW),
    "Flatten": (),
    "GlobalAveragePooling2D": (),
    "GlobalMaxPooling2D": (),
    "MaxPooling2D": ("pool_size", *_WINDOW),
    "Multiply": (),
    "Permute": ("dims",),
    "Reshape": ("target_shape",),
    "ZeroPadding2D": ("padding",),
}
"""The layers that both libraries have, with the options that both understand."""
_GREY = np.array([[0.299], [0.587], [0.114]])
_LEAKY_SLOPE = 0.2
# The normal distribution function is within 0.00005 of sigmoid(x * (a + b x^2 + c x^4)).
_GELU = np.sqrt(np.pi) * np.array([0.9, 0.0418198, -0.0004406])
_GELU_LARGEST_SQUARE = 36


class _Graph:
    """Layers are known by their names. Each method returns the name of the last that it added."""

    def __init__(self) -> None:
        self.layers: list[dict[str, Any]] = []
        self.weights: dict[str, Floats] = {}

    def add(
        self, kind: str, *inputs: str, weights: dict[str, Any] | None = None, **options: Any
    ) -> str:
        name = f"layer{len(self.layers)}"
        nodes = [[[source, 0, 0, {}] for source in inputs]] if inputs else []
        config = {"name": name, **options}
        self.layers.append(
            {"name": name, "class_name": kind, "config": config, "inbound_nodes": nodes}
        )
        for part, values in (weights or {}).items():
            self.weights[f"{name}/{part}"] = np.asarray(values, np.float32)
        return name

    def project(self, source: str, kernel: Any) -> str:
        weights = {"kernel": kernel}
        return self.add("Dense", source, weights=weights, units=kernel.shape[1], use_bias=False)

    def rescale(self, source: str, channels: int, scale: Any, offset: Any) -> str:
        """A batch norm whose statistics change nothing."""
        parts = {"gamma": scale, "beta": offset, "moving_mean": 0, "moving_variance": 0.999}
        weights = {part: np.broadcast_to(value, channels) for part, value in parts.items()}
        return self.add("BatchNormalization", source, weights=weights, epsilon=0.001)

    def activate(self, source: str, channels: int, activation: str) -> str:
        match activation:
            case "linear":
                return source
            case "relu" | "elu" | "tanh" | "sigmoid" | "softmax":
                return self.add("Activation", source, activation=activation)
            case "leaky_relu":
                return self.add("LeakyReLU", source, alpha=_LEAKY_SLOPE)
            case "hard_sigmoid":  # The old layer of this name has another slope.
                return self.add("ReLU", self.rescale(source, channels, 1 / 6, 0.5), max_value=1)
            case "silu" | "hard_silu":
                gate = self.activate(source, channels, activation.replace("silu", "sigmoid"))
                return self.add("Multiply", source, gate)
            case "gelu":
                a, b, c = _GELU
                # A layer that reads one tensor twice makes the old library free it too early.
                square = self.add("Multiply", source, self.rescale(source, channels, 1, 0))
                square = self.add("ReLU", square, max_value=_GELU_LARGEST_SQUARE)
                inner = self.add("Multiply", square, self.rescale(square, channels, c, b))
                logit = self.add("Multiply", source, self.rescale(inner, channels, 1, a))
                return self.add("Multiply", source, self.activate(logit, channels, "sigmoid"))
        raise _unsupported(activation)

    def translate(self, layer: Any, inputs: Sequence[str]) -> str:
        kind, config, shape = type(layer).__name__, layer.get_config(), layer.output.shape[1:]
        match kind:
            case "Activation" | "Dropout" | "Identity":
                last = inputs[0]
            case "Softmax":
                last = self.activate(inputs[0], shape[-1], "softmax")
            case "Rescaling":
                last = self.rescale(inputs[0], shape[-1], layer.scale, layer.offset)
            case _ if kind in _KEPT_OPTIONS:
                weights = {weight.name: weight.numpy() for weight in layer.weights}
                if kind == "DepthwiseConv2D":
                    weights = {"depthwise_kernel": weights.pop("kernel"), **weights}
                options = {option: config[option] for option in _KEPT_OPTIONS[kind]}
                last = self.add(kind, *inputs, weights=weights, **options)
            case _:
                raise _unsupported(kind)
        if config.get("keepdims"):
            last = self.add("Reshape", last, target_shape=shape)
        return self.activate(last, shape[-1], config.get("activation", "linear"))


def write(model: Any, path: Path) -> None:
    graph = _Graph()
    source = graph.add("InputLayer", batch_input_shape=[None, *TEACHABLE_INPUT.shape])
    names = {id(model.input): _to_model_input(graph, source, model.input_shape[1:])}
    for layer in model.operations[1:]:  # Keras lists each after those that it reads.
        inputs = [names[id(tensor)] for tensor in keras.tree.flatten(layer.input)]
        names[id(layer.output)] = graph.translate(layer, inputs)
    config = {
        "name": "classifier",
        "layers": graph.layers,
        "input_layers": [[source, 0, 0]],
        "output_layers": [[names[id(model.output)], 0, 0]],
    }
    description = {
        "format": "layers-model",
        "modelTopology": {"class_name": "Model", "config": config},
        "weightsManifest": write_weights(graph.weights, path),
    }
    path.write_text(json.dumps(description), encoding="utf-8")


def load(path: Path) -> Any:
    """The written layers in Keras, fed as the tools feed them. Python can't run TensorFlow.js."""
    description = json.loads(path.read_bytes())
    weights = read_weights(description, path)
    first, *others = description["modelTopology"]["config"]["layers"]
    source = keras.Input(batch_shape=first["config"]["batch_input_shape"])
    tensors = {first["name"]: source}
    for each in others:
        options = {key.replace("alpha", "negative_slope"): v for key, v in each["config"].items()}
        layer = getattr(keras.layers, each["class_name"])(**options)
        inputs = [tensors[name] for name, *_ in each["inbound_nodes"][0]]
        tensors[layer.name] = layer(inputs if len(inputs) > 1 else inputs[0])
        layer.set_weights([v for name, v in weights.items() if name.startswith(f"{layer.name}/")])
    [[target, *_]] = description["modelTopology"]["config"]["output_layers"]
    model = keras.Model(source, tensors[target])
    return lambda pixels: [model.predict_on_batch(pixels / 127 - 1)]


def _to_model_input(graph: _Graph, source: str, shape: Sequence[int]) -> str:
    """Undo the tools' scaling, and make the square as grey and as large as the model takes it."""
    side, _, channels = shape
    last = source if channels == 3 else graph.project(source, _GREY)
    if side != TEACHABLE_INPUT.size:
        # Resizing the identity along one axis gives the matrix of the app's own filter.
        identity = Image.fromarray(np.eye(TEACHABLE_INPUT.size, dtype=np.float32))
        matrix = np.asarray(identity.resize((side, identity.height), Image.Resampling.BILINEAR))
        # A dense layer works on the last axis: first the columns go there, and then the rows.
        last = graph.project(graph.add("Permute", last, dims=[1, 3, 2]), matrix)
        last = graph.project(graph.add("Permute", last, dims=[3, 2, 1]), matrix)
        last = graph.add("Permute", last, dims=[3, 1, 2])
    return graph.rescale(last, channels, 127, 127)


def _unsupported(part: str) -> ExportError:
    return ExportError(
        f"Teachable Machine's tools can't run this model's '{part}'. Export it as 'html' or "
        "'tfjs', or train a model with the preset 'fast'."
    )
