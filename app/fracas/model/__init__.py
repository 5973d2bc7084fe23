"""A trained recipe: classifiers, fusion, and the folder that stores them."""
