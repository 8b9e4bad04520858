"""Finding copies and poor images, and the health check that reports them."""
