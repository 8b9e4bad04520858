"""An imported dataset: its records, split, edits and caches."""
