"""What passes for a manifest, and how much of one is taken."""

import re
import zlib

from fracas.errors import TooLargeError

MAX_MANIFEST_BYTES = 2**25
MAX_SEGMENT_BYTES = 2**29
MAX_SEGMENTS = 100_000  # of the picture, and again of the sound
MAX_PERIODS = 1000
MAX_VIEWS = 16
ENCRYPTED = (
    "The stream is encrypted (DRM). Send the copy from before encryption, or a ladder that is packaged without it."
)
LIVE_REMEDY = "Fracas reads streams on demand: send it again when it has ended and its manifest says so."
MALFORMED = (ValueError, LookupError, ArithmeticError, SyntaxError)  # what parsing raises


def looks_like_manifest(head: bytes) -> bool:
    return bool(re.match(rb"(?s)(\xef\xbb\xbf)?\s*(#EXTM3U|<(.*<)?(\w+:)?MPD\b)", head))


def unzipped(content: bytes) -> bytes:
    """S3 hands a manifest over as it was stored, which is often with gzip. It may be only the start of one."""
    if not content.startswith(b"\x1f\x8b"):
        return content
    try:
        content = zlib.decompressobj(wbits=31).decompress(content, MAX_MANIFEST_BYTES + 1)
    except zlib.error:
        return content
    check_manifest_size(len(content))
    return content


def check_manifest_size(size: int) -> None:
    if size > MAX_MANIFEST_BYTES:
        raise TooLargeError(f"The manifest is over the limit of {MAX_MANIFEST_BYTES >> 20} MiB.")


def check_segment_count(count: float) -> None:
    if count > MAX_SEGMENTS:
        raise TooLargeError(f"The manifest lists over {MAX_SEGMENTS} segments. Package the video in longer ones.")
