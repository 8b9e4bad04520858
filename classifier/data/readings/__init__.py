"""The rules that find the possible readings of a source, and the question between them."""
