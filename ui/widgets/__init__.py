"""Controls that several pages use, each beside its JavaScript."""
