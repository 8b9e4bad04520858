"""How good a model is, where it goes wrong, and why."""
