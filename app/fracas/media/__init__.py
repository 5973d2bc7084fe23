"""Opening, decoding and cutting a video, in one streaming pass."""
