"""Watching a network learn, and the map of pictures that Evaluate shares."""
