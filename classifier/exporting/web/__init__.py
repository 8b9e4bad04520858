"""The page that classifies photos: as one file, beside a TensorFlow.js model, or from a server."""
