"""The walk through a network: its component, its routes and the first screen."""
