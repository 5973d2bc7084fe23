"""What passes for a manifest, and how much of one is taken."""

import re

from fracas.errors import TooLargeError

MAX_MANIFEST_BYTES = 2**25
MAX_SEGMENT_BYTES = 2**29
MAX_SEGMENTS = 100_000  # of the picture, and again of the sound
MAX_PERIODS = 1000
MALFORMED = (ValueError, LookupError, ArithmeticError, SyntaxError)  # what parsing raises


def looks_like_manifest(head: bytes) -> bool:
    return bool(re.match(rb"(?s)(\xef\xbb\xbf)?\s*(#EXTM3U|<(.*<)?(\w+:)?MPD\b)", head))


def check_manifest_size(size: int) -> None:
    if size > MAX_MANIFEST_BYTES:
        raise TooLargeError(f"The manifest is over the limit of {MAX_MANIFEST_BYTES >> 20} MiB.")


def check_segment_count(count: float) -> None:
    if count > MAX_SEGMENTS:
        raise TooLargeError(f"The manifest lists over {MAX_SEGMENTS} segments. Package the video in longer ones.")
