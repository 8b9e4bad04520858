"""A base as a Keras model, and its conversion."""

import gc
from collections.abc import Sequence
from typing import Any, NamedTuple

import keras
import numpy as np
from keras import layers

from classifier.core.threads import Progress
from classifier.models import litert
from classifier.models.backend.conversion import body_outputs, to_litert
from classifier.models.pretrained.bases.base_files import BaseFiles
from classifier.models.pretrained.bases.catalog import MobileFamily, TransformerFamily
from classifier.models.pretrained.bases.hub import Tensors
from classifier.models.pretrained.head import Head, Tuned
from classifier.models.pretrained.networks import dino, mobile, siglip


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

    def to_litert(self, bits: int = 32) -> bytes:
        model = self.model
        first = next(layer for layer in model.layers if isinstance(layer, layers.Conv2D))
        kernel = first.get_weights()[0]

        def forward(pixels: Any) -> Any:
            embedding, cells, *maps = model(pixels)
            return body_outputs(embedding, cells, kernel, maps)

        return to_litert(forward, self.pixels.shape[1:], bits, model)


def map_before(stages: int) -> int:
    """After the stages comes one more convolution."""
    return -2 - stages


def build(
    files: BaseFiles, progress: Progress, pixels: Any = None, tuned: Tuned | None = None
) -> Body:
    """From 0..255 pixels: an input of its own, or one that it shares with other bases."""
    base, weights = files.base, Tensors(files.fetch(progress))
    if pixels is None:
        pixels = keras.Input((base.input_side, base.input_side, 3))
    values = pixels
    if base.side != pixels.shape[1]:
        # Its default is training, which Keras would pass on to every layer after it.
        values = layers.Resizing(base.side, base.side)(values, training=False)
    mean, deviation = np.array(base.mean), np.array(base.deviation)
    values = layers.Rescaling((1 / 255 / deviation).tolist(), (-mean / deviation).tolist())(values)
    match base.family:
        case MobileFamily():
            maps, cells = mobile.build(values, weights, base.family, bool(base.position_features))
        case TransformerFamily(name="siglip"):
            maps, cells = siglip.build(values, weights)
        case TransformerFamily():
            maps, cells = dino.build(values, weights)
    body = Body(pixels, maps, cells, layers.GlobalAveragePooling2D()(cells))
    if tuned:
        body.tail(tuned.stages).set_weights(tuned.weights)
    return body


def with_head(features: Any, head: Head) -> Any:
    """The head's logits, in Keras."""
    pairs = list(zip(head.weights[::2], head.weights[1::2], strict=True))
    for number, (kernel, bias) in enumerate(pairs, start=1):
        layer = layers.Dense(len(bias), "relu" if number < len(pairs) else None)
        features = layer(features)
        layer.set_weights([kernel, bias])
    return features


def convert(files: BaseFiles, progress: Progress) -> None:
    """The body comes last, since it marks the base as ready."""
    base, weights = files.base, Tensors(files.weights)
    if base.family.has_imagenet_head:
        mobile.imagenet_head(weights, base).write(files.imagenet_head)
    if base.family.has_text_tower:
        litert.save(files.text_tower, _converted_text_tower(weights, base.bits))
        gc.collect()  # Both towers at once would take too much memory.
    litert.save(files.body, build(files, progress).to_litert(base.bits))


def _converted_text_tower(weights: Tensors, bits: int) -> bytes:
    tower = siglip.text_tower(weights)
    return to_litert(tower, tower.input_shape[1:], bits, tower)


def whole_model(
    bases: Sequence[BaseFiles], side: int, tuned: Tuned | None, head: Head, progress: Progress
) -> Any:
    """From 0..255 pixels to probabilities and the embedding."""
    pixels = keras.Input((side, side, 3), name="pixels")
    features = [build(files, progress, pixels, tuned).embedding for files in bases]
    joined = layers.Concatenate()(features) if len(features) > 1 else features[0]
    return keras.Model(pixels, [layers.Softmax()(with_head(joined, head)), joined])
