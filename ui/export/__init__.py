"""The Export page's pieces."""
