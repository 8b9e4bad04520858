"""Using a saved model, on LiteRT."""
