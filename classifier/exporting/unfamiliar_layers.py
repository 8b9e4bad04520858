"""In a worker: the unfamiliar check as stock Keras layers, so that every format can hold it."""

from typing import Any

import keras
import numpy as np
from keras import layers, ops

from classifier.core.threads import Progress
from classifier.exporting.unfamiliar import UnfamiliarCheck
from classifier.models.pretrained.networks import keras_base

_COARSE_ERROR = 0.005
"""How far rounding typically moves an unfamiliarity that is near 1."""


def with_unfamiliarity(model: Any, check: UnfamiliarCheck, coarse: bool, progress: Progress) -> Any:
    """From pixels to probabilities and unfamiliarity. `model` is what `to_keras` gives.

    `coarse` rounds the training images' features to small whole numbers, which compress well.
    """
    pixels, (probabilities, features) = model.input, model.outputs
    if check.base:
        colour = pixels if pixels.shape[-1] == 3 else layers.Concatenate()([pixels] * 3)
        features = keras_base.build(check.base, progress, colour).embedding
    reference, step = check.familiar.reference, 1.0
    if coarse:
        # Rounding adds step / sqrt(12) to a cosine, and that / limit^2 to the unfamiliarity.
        step = _COARSE_ERROR * 12**0.5 * check.limit**2
        reference = np.round(reference / step) + 0  # Adding turns -0 into 0.
    scaled = layers.Rescaling(check.familiar.factor.tolist())(features)
    compare = layers.Dense(len(reference), use_bias=False)
    cosines = compare(layers.UnitNormalization()(scaled))
    compare.set_weights([reference.T])
    distance = ops.sqrt(ops.relu(layers.Rescaling(-2 * step, 2)(ops.max(cosines, axis=1))))
    return keras.Model(pixels, [probabilities, layers.Rescaling(1 / check.limit)(distance)])
