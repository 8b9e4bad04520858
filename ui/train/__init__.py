"""The Train page's pieces."""
