"""A convolutional network that the user designs, trained from scratch."""
