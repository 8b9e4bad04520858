"""Sharing a server with a class: who may come in, what is handed out, and the scores."""
