"""Explore's tab for labelling unsorted pictures."""
