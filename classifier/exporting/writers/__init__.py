"""One module for each format, which writes a Keras model and loads it again. Only in a worker."""
