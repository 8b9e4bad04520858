"""Working out each image's class and split from a source's paths and tables."""
