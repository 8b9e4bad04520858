"""The Class page's pieces."""
