"""Weight updates, on TensorFlow's fused kernels.

Keras's optimisers make several passes over each weight, which for the tutorials' large dense
layers costs as much as the convolutions. The constants are Keras's defaults.
"""

from collections.abc import Sequence
from typing import Any

import tensorflow as tf

_MOMENTUM = 0.9
_ADAM_BETA_2 = 0.999
_EPSILON = 1e-7
_MUON_GAIN = 20.0
"""Lets Muon share Adam's learning rate."""
_NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)
_NEWTON_SCHULZ_STEPS = 3


class Optimizer:
    def __init__(self, weights: Sequence[Any], name: str, weight_decay: float) -> None:
        self._weights = weights
        self._name, self._decay = name, weight_decay
        self._steps = tf.Variable(0.0)
        self._moments = [[tf.Variable(tf.zeros(w.shape)) for _ in range(2)] for w in weights]

    def apply(self, gradients: Sequence[Any], rate: Any) -> None:
        steps = self._steps.assign_add(1.0)
        name, decay = self._name, self._decay
        for weight, gradient, (first, second) in zip(
            self._weights, gradients, self._moments, strict=True
        ):
            # Muon suits the inner convolutions. The first layer and the rest take Adam.
            muon = name == "muon" and len(weight.shape) == 4 and weight is not self._weights[0]
            own_rate = rate * _MUON_GAIN if muon else rate
            if decay and len(weight.shape) > 1:
                weight.assign(weight * (1 - own_rate * decay))
            common = {"var": weight.handle, "grad": gradient, "lr": own_rate}
            if muon:
                velocity = first.assign(_MOMENTUM * first + gradient)
                weight.assign_sub(own_rate * _orthogonalised(gradient + _MOMENTUM * velocity))
            elif name == "sgd":
                tf.raw_ops.ResourceApplyKerasMomentum(
                    accum=first.handle, momentum=_MOMENTUM, **common
                )
            elif name == "rmsprop":
                tf.raw_ops.ResourceApplyRMSProp(
                    ms=second.handle,
                    mom=first.handle,
                    rho=_MOMENTUM,
                    momentum=0.0,
                    epsilon=_EPSILON,
                    **common,
                )
            else:
                tf.raw_ops.ResourceApplyAdam(
                    m=first.handle,
                    v=second.handle,
                    beta1_power=_MOMENTUM**steps,
                    beta2_power=_ADAM_BETA_2**steps,
                    beta1=_MOMENTUM,
                    beta2=_ADAM_BETA_2,
                    epsilon=_EPSILON,
                    **common,
                )


def _orthogonalised(update: Any) -> Any:
    """Even out an update's directions, so that rare patterns are learnt as fast as common ones."""
    matrix = tf.reshape(update, (-1, update.shape[-1]))
    matrix /= tf.norm(matrix) + _EPSILON
    a, b, c = _NEWTON_SCHULZ
    for _ in range(_NEWTON_SCHULZ_STEPS):
        gram = tf.matmul(matrix, matrix, transpose_a=True)
        matrix = a * matrix + matrix @ (b * gram + c * gram @ gram)
    return tf.reshape(matrix, update.shape)
