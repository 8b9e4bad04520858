"""What the learners on TensorFlow share."""

from typing import Any

import cv2
import tensorflow as tf

from classifier.models.learner import Balance


def prepare_device() -> str:
    """Make training repeatable, and say where it will run."""
    cv2.setNumThreads(1)
    tf.config.experimental.enable_op_determinism()
    return "GPU" if tf.config.list_physical_devices("GPU") else "CPU"


def per_class(logits: Any) -> Any:
    """A sigmoid of z is a softmax of (0, z), so binary cross-entropy needs no code of its own."""
    return tf.pad(logits, [[0, 0], [1, 0]]) if logits.shape[-1] == 1 else logits


def objective(logits: Any, labels: Any, smoothing: float, balance: Balance) -> Any:
    """The mean cross-entropy of a batch."""
    targets = tf.one_hot(labels, logits.shape[-1]) * (1 - smoothing) + smoothing * balance.prior
    each = -tf.reduce_sum(targets * tf.nn.log_softmax(logits + balance.offsets), axis=1)
    return tf.reduce_mean(each * tf.gather(balance.weights, labels))
