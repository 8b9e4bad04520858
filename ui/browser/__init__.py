"""JavaScript modules that several components share, and how components load them."""
