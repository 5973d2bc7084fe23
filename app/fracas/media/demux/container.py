"""Opening untrusted media."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import av
from av.container import InputContainer

from fracas.errors import NotVideoError
from fracas.media.demux.file import MediaFile, open_file
from fracas.settings import Settings

# Playlists and concat scripts are left out: they make FFmpeg open other files and URLs.
FORMATS = "mov,matroska,mpegts,mpeg,avi,flv,asf,ogg,mxf,gif,wav,mp3,flac,aac,aiff,ac3,eac3"


@contextmanager
def open_media(path: Path, settings: Settings) -> Iterator[InputContainer]:
    with open_file(path) as file, open_container(file, settings) as container:
        yield container


def open_container(file: MediaFile, settings: Settings, *, decodes: bool = True) -> InputContainer:
    """One at a time for each file, since they share its position."""
    if not file.streamed:
        file.handle.seek(0)
    try:
        return av.open(
            file.handle,
            "r",
            metadata_errors="ignore",
            container_options={"format_whitelist": FORMATS, "protocol_whitelist": "none"},
            options={"max_pixels": str(decoder_pixel_limit(settings))} | ({} if decodes else {"skip_frame": "all"}),
        )
    except (av.FFmpegError, OSError) as error:
        raise NotVideoError(
            "The file is not a video that Fracas reads (MP4, MOV, Matroska, WebM, MPEG-TS, MPEG-PS, AVI, FLV, "
            "WMV, Ogg, MXF or GIF), or its header or index is missing. HLS and DASH are taken by url or path only."
        ) from error


def decoder_pixel_limit(settings: Settings) -> int:
    """Stops a decoder from allocating a huge picture, with room for its padding and for our clearer refusal."""
    return min(2 * settings.max_pixels + 2**20, 2**31 - 1)


def format_name(container: InputContainer) -> str:
    return container.format.name.partition(",")[0]


def claimed_seconds(container: InputContainer) -> float:
    """The header's duration: a hint, sometimes wrong by hours."""
    return max(container.duration or 0, 0) / av.time_base


def start_seconds(container: InputContainer) -> float:
    return (container.start_time or 0) / av.time_base


def packet_seconds(packet: av.Packet) -> float | None:
    ticks, unit = packet.pts if packet.pts is not None else packet.dts, packet.time_base
    return None if ticks is None or not unit else ticks * unit.numerator / unit.denominator  # Fractions are slow


def readable_packets(container: InputContainer) -> Iterator[av.Packet]:
    """From the present position to the end or the first error."""
    with suppress(av.FFmpegError, OSError, IndexError):  # PyAV's flush trips on streams that appeared after the header
        yield from (packet for packet in container.demux() if packet.size)


def seek(container: InputContainer, seconds: float) -> None:
    """To the key frame before this time of the file's own clock, where the format allows it."""
    with suppress(av.FFmpegError, OSError):
        container.seek(int(seconds * av.time_base))


def last_packet_seconds(container: InputContainer) -> float:
    """The length according to the packets at the end of the file, without decoding any."""
    origin = start_seconds(container)
    seek(container, origin + claimed_seconds(container))
    return max((packet_seconds(packet) or origin for packet in readable_packets(container)), default=origin) - origin
