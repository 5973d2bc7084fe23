"""A video and a model to a Report."""
