"""The periods and segments of HLS or DASH, read as one video."""
