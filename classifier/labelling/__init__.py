"""Label unsorted pictures, with a model that suggests and a person who decides."""
