"""HLS and DASH on demand. Fracas reads the manifests and fetches the segments; FFmpeg opens nothing by name."""

from typing import TYPE_CHECKING

from fracas.errors import ManifestError
from fracas.media.adaptive.ladder import Ladder
from fracas.media.demux.file import MediaFile
from fracas.media.demux.limits import check_length
from fracas.settings import Settings
from fracas.sources.manifests import dash, hls
from fracas.sources.manifests.choice import choose
from fracas.sources.manifests.limits import MALFORMED, check_manifest_size, looks_like_manifest, unzipped

if TYPE_CHECKING:
    from fracas.sources.fetcher import Fetcher

HEAD_BYTES = 2**14  # an MPD may open with a licence


def manifest_in(file: MediaFile) -> bytes | None:
    if not looks_like_manifest(unzipped(file.read(0, HEAD_BYTES))[:HEAD_BYTES]):
        return None
    check_manifest_size(file.size)
    return unzipped(file.read(0, file.size))


def read_ladder(content: bytes, address: str, fetcher: "Fetcher", language: str | None, settings: Settings) -> Ladder:
    try:
        chosen = choose((hls if hls.is_playlist(content) else dash).parse(content, address, fetcher), language)
    except MALFORMED as error:  # its text may quote a signed address
        raise ManifestError(
            f"The manifest is malformed ({type(error).__name__}). Check that a player takes it."
        ) from None
    for periods in (chosen.picture, chosen.sound):
        segments = [segment for period in periods for segment in period.segments]
        shown = (min(sum(each.seconds for each in period.segments), period.span.seconds) for period in periods)
        check_length(sum(shown), settings)
        for named in {part.address for each in segments for part in each.parts}:
            fetcher.check(named)
    return Ladder(chosen.picture, chosen.sound, fetcher, chosen.other_views, chosen.is_spherical)
