"""The Predict page's pieces."""
