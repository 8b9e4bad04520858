"""Dividing images between training and validation, with related ones kept together."""
