"""A picture's way through a network, layer by layer, for the app to draw."""
