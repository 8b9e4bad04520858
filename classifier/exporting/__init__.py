"""A run's model in other formats, each checked against the app before it is offered."""
