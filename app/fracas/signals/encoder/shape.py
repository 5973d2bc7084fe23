"""The sizes of SigLIP's base model."""

SIDE, PATCH = 224, 16  # pixels
PATCHES = (SIDE // PATCH) ** 2
TOKENS = 64  # of a sentence
LAYERS, HEADS, WIDTH = 12, 12, 768
MAX_MERGED_TOKENS = PATCHES // (LAYERS + 1)  # a layer can merge half of what is left
