"""A Report in each output format."""
