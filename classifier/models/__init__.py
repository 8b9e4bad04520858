"""Networks and augmentation, described without TensorFlow."""
