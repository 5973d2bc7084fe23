"""Ladders in a folder: each is one video, however many files it has."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from fracas.errors import FracasError
from fracas.media.demux.file import open_file
from fracas.media.library import MANIFEST_SUFFIXES
from fracas.sources.addresses import is_remote
from fracas.sources.manifests import dash, hls, manifest_in
from fracas.sources.manifests.limits import MALFORMED


def whole_videos(found: list[Path]) -> tuple[list[Path], list[Path]]:
    """The files that are videos or manifests of their own, and the rest."""
    manifests = [path for path in found if path.suffix.lower() in MANIFEST_SUFFIXES]
    others = {path for path in manifests if _is_list_of_films(path)}
    parts = set().union(*(_files_named_by(path) for path in manifests if path not in others))
    others |= {path for path in found if parts and path.resolve() in parts}
    return [path for path in found if path not in others], [path for path in found if path in others]


def _is_list_of_films(path: Path) -> bool:
    """Players save their queues as .m3u8 too."""
    with suppress(FracasError), open_file(path) as file:
        return path.suffix.lower() == ".m3u8" and b"#EXT-X-" not in file.read(0, 2**16)
    return False


def _files_named_by(manifest: Path) -> set[Path]:
    """As far as it can be read. Its faults are told when it is analysed."""
    named: set[Path] = set()
    with suppress(FracasError, *MALFORMED), open_file(manifest) as file:
        addresses = _addresses(manifest_in(file) or b"", str(manifest.absolute()))
        named.update(Path(os.path.realpath(each)) for each in addresses if not is_remote(each))
    return named - {manifest.resolve()}


def _addresses(content: bytes, address: str) -> Iterator[str]:
    if hls.is_playlist(content):
        yield from hls.Playlist(content, address).references()
        return
    for span, representations in dash.period_elements(content, address):
        segments = (segment for each in representations for segment in each.period(span, None).segments)
        yield from {part.address for each in segments for part in (each.part, each.header) if part}
