"""A source as a tree and its tables, and what one stated reading makes of them."""
