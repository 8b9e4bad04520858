"""A base as a Keras model, and its conversion."""

from typing import Any, NamedTuple

import keras
import numpy as np
from keras import layers
from safetensors.numpy import load_file

from classifier.core.threads import Progress
from classifier.models import litert
from classifier.models.conversion import body_outputs, to_litert
from classifier.models.pretrained import mobile, vision_transformer
from classifier.models.pretrained.base_files import BaseFiles
from classifier.models.pretrained.head import Head
from classifier.models.settings import BASE_SIDE

SHAPE = (BASE_SIDE, BASE_SIDE, 3)

_MEAN, _DEVIATION = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
_POOLED_MAPS = 3
"""Earlier stages know textures that the last has dropped, which helps away from everyday photos."""


class Body(NamedTuple):
    """Tensors of one Keras graph."""

    pixels: Any
    maps: list[Any]
    cells: Any
    embedding: Any

    @property
    def model(self) -> Any:
        return keras.Model(self.pixels, [self.embedding, self.cells, *self.maps])

    def tail(self, stages: int) -> Any:
        """The last stages, which take the map before them."""
        return keras.Model(self.maps[map_before(stages)], self.embedding)

    def to_litert(self) -> bytes:
        model = self.model
        first = next(layer for layer in model.layers if isinstance(layer, layers.Conv2D))
        kernel = first.get_weights()[0]

        def forward(pixels: Any) -> Any:
            embedding, cells, *maps = model(pixels)
            return body_outputs(embedding, cells, kernel, maps)

        return to_litert(forward, SHAPE)


def map_before(stages: int) -> int:
    """After the stages comes one more convolution."""
    return -2 - stages


def build(files: BaseFiles, progress: Progress, pixels: Any = None) -> Body:
    """From 0..255 pixels: an input of its own, or one that it shares with other bases."""
    base, weights = files.base, load_file(files.fetch(progress))
    values = pixels = keras.Input(SHAPE) if pixels is None else pixels
    if base.side != BASE_SIDE:
        values = layers.Resizing(base.side, base.side)(values)
    values = layers.Rescaling((1 / 255 / _DEVIATION).tolist(), (-_MEAN / _DEVIATION).tolist())(
        values
    )
    if base.plan:
        maps = mobile.build(values, weights, base.plan)
        side = maps[-1].shape[1]
        pooled = [
            layers.AveragePooling2D(m.shape[1] // side)(m) if m.shape[1] > side else m
            for m in reversed(maps[-_POOLED_MAPS:])
        ]
        cells = layers.Concatenate()(pooled)
    else:
        maps, cells = vision_transformer.build(values, weights)
    return Body(pixels, maps, cells, layers.GlobalAveragePooling2D()(cells))


def with_head(features: Any, head: Head) -> Any:
    """The head's logits, in Keras."""
    pairs = list(zip(head.weights[::2], head.weights[1::2], strict=True))
    for number, (kernel, bias) in enumerate(pairs, start=1):
        layer = layers.Dense(len(bias), "relu" if number < len(pairs) else None)
        features = layer(features)
        layer.set_weights([kernel, bias])
    return features


def prepare(files: BaseFiles, progress: Progress) -> None:
    """Download and convert a base, unless that has been done."""
    with files.lock():
        if files.is_sound():
            return
        files.fetch(progress)
        progress(f"Converting {files.base.title}", 0, 0)
        content = build(files, progress).to_litert()
        if files.base.plan:
            mobile.imagenet_head(load_file(files.weights), files.base).write(files.imagenet_head)
        litert.save(files.body, content)
