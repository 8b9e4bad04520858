"""What the learners on TensorFlow share."""

from typing import Any

import cv2
import tensorflow as tf

from classifier.models.cnn.keras_model import per_class


def prepare_device() -> str:
    """Make training repeatable, and say where it will run."""
    cv2.setNumThreads(1)
    tf.config.experimental.enable_op_determinism()
    return "GPU" if tf.config.list_physical_devices("GPU") else "CPU"


def objective(logits: Any, labels: Any, smoothing: float, class_weights: Any) -> Any:
    each = _cross_entropy(logits, labels, smoothing)
    return tf.reduce_mean(each * tf.gather(class_weights, labels))


def totals(logits: Any, labels: Any) -> Any:
    """Right answers, and summed loss. It is plain cross-entropy, so that the curves compare."""
    right = tf.argmax(per_class(logits), axis=1, output_type=tf.int32) == labels
    loss = tf.reduce_sum(_cross_entropy(logits, labels, smoothing=0.0))
    return tf.stack([tf.reduce_sum(tf.cast(right, tf.float32)), loss])


def _cross_entropy(logits: Any, labels: Any, smoothing: float) -> Any:
    logits = per_class(logits)
    classes = logits.shape[-1]
    targets = tf.one_hot(labels, classes) * (1 - smoothing) + smoothing / classes
    return -tf.reduce_sum(targets * tf.nn.log_softmax(logits), axis=1)
