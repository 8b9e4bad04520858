"""The bases in stock Keras layers. Only a worker imports these."""
