"""A small head on a pretrained base, with optional fine-tuning."""
