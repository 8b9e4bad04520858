"""Keras models, and their conversion to LiteRT. Only a worker may import these."""
