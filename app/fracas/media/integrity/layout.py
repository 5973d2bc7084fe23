"""What a file's bytes say about its wholeness. Decoders stop at a truncation without a word."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice

from fracas.media.demux.boxes import boxes, read_index
from fracas.media.demux.broadcast import program_stream_is_cut, transport_stream_is_cut
from fracas.media.demux.file import MediaFile

SLACK_BYTES = 4096  # what a format may put between or after packets
MAX_ELEMENTS = 1_000_000
EBML_HEADER, MATROSKA_SEGMENT, MATROSKA_CLUSTER = 0x1A45DFA3, 0x18538067, 0x1F43B675
# SeekHead, Info, Tracks, Chapters, Attachments, Tags, Cues, Void, CRC-32
MATROSKA_HEADERS = {0x114D9B74, 0x1549A966, 0x1654AE6B, 0x1043A770, 0x1941A469, 0x1254C367, 0x1C53BB6B, 0xEC, 0xBF}
OPEN_ENDED_FORMATS = {"mpegts", "mpeg", "flv"}
MP4_MEDIA_BOXES = {b"mdat", b"moov", b"moof"}
ASF_DATA = bytes.fromhex("3626b2758e66cf11")
GIF_EXTENSION, GIF_IMAGE, GIF_TRAILER = b"!,;"
CHUNK_BYTES = 2**20
MXF_HEADER = bytes.fromhex("060e2b34020501010d0102010102")


@dataclass(frozen=True)
class Layout:
    truncated: bool = False
    media_offset: int | None = None  # where the first packet should be, if the format tells
    second_file: int | None = None  # where another file was appended
    open_ended: bool = False  # it can look whole while it is still being written


def inspect_layout(file: MediaFile, format_name: str) -> Layout:
    if file.streamed:
        return Layout(open_ended=True)
    if format_name == "matroska":
        return _matroska(file)
    if format_name == "mov":
        return _mp4(file)
    check = _TRUNCATION_CHECKS.get(format_name)
    return Layout(truncated=check(file) if check else False, open_ended=format_name in OPEN_ENDED_FORMATS)


def _ebml_element(file: MediaFile, offset: int) -> tuple[int, int, int | None]:
    """An element's id, where its content starts, and its length (None if written as unknown)."""
    header = file.read(offset, 20).ljust(20, b"\0")
    id_bytes = 9 - header[0].bit_length()
    length_bytes = 9 - header[id_bytes].bit_length()
    unknown = (1 << 7 * length_bytes) - 1
    length = int.from_bytes(header[id_bytes : id_bytes + length_bytes]) & unknown
    return int.from_bytes(header[:id_bytes]), offset + id_bytes + length_bytes, None if length == unknown else length


def _matroska(file: MediaFile) -> Layout:
    offset, media_offset, truncated, live, second_file = 0, None, False, False, None
    for count in range(MAX_ELEMENTS):
        if offset >= file.size:
            break
        element, content, length = _ebml_element(file, offset)
        if element == MATROSKA_SEGMENT:
            offset, live, truncated = content, length is None, content + (length or 0) > file.size
            if length and _ebml_element(file, min(content + length, file.size))[0] == EBML_HEADER:
                second_file = content + length
        elif length is not None and (count == 0 or element in MATROSKA_HEADERS):
            offset = content + length
        elif length is not None and live and element == MATROSKA_CLUSTER:  # only its clusters have lengths
            media_offset, offset = media_offset or offset, content + length
        else:
            break
    return Layout(truncated or offset > file.size, media_offset or offset, second_file, open_ended=live)


def _mp4(file: MediaFile) -> Layout:
    fragmented = False
    for box in islice(boxes(file), MAX_ELEMENTS):
        if box.end is None or not box.kind.isalnum():
            if box.kind in MP4_MEDIA_BOXES:
                return Layout(truncated=box.claims_more)
            # Phones append trailers that are no boxes, but fragments are found only through an unbroken chain.
            return Layout(truncated=fragmented and file.size - box.start > SLACK_BYTES, open_ended=fragmented)
        if box.kind == b"ftyp" and box.start and not fragmented:
            return Layout(second_file=box.start)
        index = read_index(file, box) if box.kind == b"sidx" else None
        if index and box.end + sum(size for *_, size in index.entries) > file.size:
            return Layout(truncated=True)
        fragmented = fragmented or box.kind in (b"moof", b"sidx")
    return Layout(open_ended=fragmented)


def _avi(file: MediaFile) -> bool:
    offset = 0
    while (header := file.read(offset, 8))[:4] == b"RIFF":
        length = int.from_bytes(header[4:], "little")
        if length == 0xFFFFFFFF:  # written to a pipe
            break
        if offset + 8 + length > file.size:
            return True
        offset += 8 + length + length % 2
    return False


def _asf(file: MediaFile) -> bool:
    offset = min(int.from_bytes(file.read(16, 8), "little"), file.size)
    data = file.read(offset, 24)
    return data.startswith(ASF_DATA) and offset + int.from_bytes(data[16:], "little") > file.size


def _flv(file: MediaFile) -> bool:
    """A whole file ends with the length of its last tag."""
    length = int.from_bytes(file.read(file.size - 4, 4))
    return length > file.size - 4 or int.from_bytes(file.read(file.size - 3 - length, 3)) + 11 != length


def _mxf(file: MediaFile) -> bool:
    """The header partition says where the footer is."""
    header = file.read(0, 64)
    if not header.startswith(MXF_HEADER):
        return False
    pack = 17 + (header[16] & 0x7F if header[16] & 0x80 else 0)
    return int.from_bytes(header[pack + 24 : pack + 32]) >= file.size


def _ogg(file: MediaFile) -> bool:
    """A whole file's last page has the end-of-stream flag."""
    page = file.read(max(file.size - 2**16, 0), 2**16).rpartition(b"OggS\0")[2]
    return not (page and page[0] & 4)


def _gif(file: MediaFile) -> bool:
    """A whole file's blocks lead to its trailer. Decoders paint a broken frame in part, and skip to the next."""

    chunk = lru_cache(1)(lambda number: file.read(number * CHUNK_BYTES, CHUNK_BYTES).ljust(CHUNK_BYTES, b"\0"))

    def byte(offset: int) -> int:
        return chunk(offset // CHUNK_BYTES)[offset % CHUNK_BYTES]

    def colour_table(flags: int) -> int:
        return 6 << (flags & 7) if flags & 0x80 else 0

    offset = 13 + colour_table(byte(10))
    while (kind := byte(offset)) in (GIF_EXTENSION, GIF_IMAGE):
        offset += 2 if kind == GIF_EXTENSION else 11 + colour_table(byte(offset + 9))
        while length := byte(offset):
            offset += 1 + length
        offset += 1
    return kind != GIF_TRAILER


_TRUNCATION_CHECKS: dict[str, Callable[[MediaFile], bool]] = {
    "mpegts": transport_stream_is_cut,
    "mpeg": program_stream_is_cut,
    "avi": _avi,
    "asf": _asf,
    "flv": _flv,
    "mxf": _mxf,
    "ogg": _ogg,
    "gif": _gif,
}
