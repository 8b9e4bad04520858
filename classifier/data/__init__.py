"""Datasets: reading what people bring, storing it, splitting it and caching its pixels."""
