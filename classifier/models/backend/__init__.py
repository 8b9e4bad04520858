"""What every kind of model needs from TensorFlow. Only a worker imports this."""
