"""Opening untrusted media and choosing the streams that a player would play."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from fracas.errors import EmptyFileError, NotVideoError, TooLargeError, UnreadableFileError
from fracas.settings import Settings

# Playlists and concat scripts are left out: they make FFmpeg open other files and URLs.
FORMATS = "mov,matroska,mpegts,mpeg,avi,flv,asf,ogg,mxf,wav,mp3,flac,aac,aiff,ac3,eac3"


@contextmanager
def open_media(path: Path, settings: Settings) -> Iterator[InputContainer]:
    try:
        if not path.is_file():
            raise UnreadableFileError("There is no such file.")
        # A bare descriptor has no name, so the content alone decides the format.
        file = os.fdopen(os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0)), "rb")
    except OSError as error:
        raise UnreadableFileError(f"The file cannot be read: {error.strerror}.") from error
    with file:
        if os.fstat(file.fileno()).st_size == 0:
            raise EmptyFileError("The file is empty. Check that it was copied or uploaded in full.")
        try:
            container = av.open(
                file,
                "r",
                metadata_errors="ignore",
                container_options={"format_whitelist": FORMATS, "protocol_whitelist": "none"},
                options={"max_pixels": str(decoder_pixel_limit(settings))},
            )
        except (av.FFmpegError, OSError) as error:
            raise NotVideoError(
                "The file is not a video that Fracas reads (MP4, MOV, Matroska, WebM, MPEG-TS, MPEG-PS, AVI, FLV, "
                "WMV, Ogg or MXF), or its header or index is missing. Playlists and images are not accepted."
            ) from error
        with container:
            yield container


def decoder_pixel_limit(settings: Settings) -> int:
    """Stops a decoder from allocating a huge picture, with room for its padding and for our clearer refusal."""
    return min(2 * settings.max_pixels + 2**20, 2**31 - 1)


def picture_stream(container: InputContainer) -> av.VideoStream | None:
    def preference(stream: av.VideoStream) -> tuple[bool, int]:
        codec = stream.codec_context
        return bool(stream.disposition & Disposition.default), codec.width * codec.height if codec else 0

    moving = [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]
    return max(moving, key=preference, default=None)


def sound_stream(container: InputContainer) -> av.AudioStream | None:
    return max(container.streams.audio, key=lambda stream: bool(stream.disposition & Disposition.default), default=None)


def claimed_seconds(container: InputContainer) -> float:
    """The header's duration: a hint, sometimes wrong by hours."""
    return max(container.duration or 0, 0) / av.time_base


def start_seconds(container: InputContainer) -> float:
    return (container.start_time or 0) / av.time_base


def check_picture_size(width: int, height: int, settings: Settings) -> None:
    if width * height > settings.max_pixels:
        raise TooLargeError(
            f"The picture is {width}x{height}, over the limit of {settings.max_pixels} pixels. "
            "Scale it down or raise FRACAS_MAX_PIXELS."
        )


def check_length(seconds: float, settings: Settings) -> None:
    if seconds > settings.max_video_hours * 3600:
        raise TooLargeError(
            f"The video runs past the limit of {settings.max_video_hours:g} hours. "
            "Split it or raise FRACAS_MAX_VIDEO_HOURS."
        )


def last_packet_seconds(container: InputContainer) -> float:
    """The length according to the packets at the end of the file, without decoding any."""
    origin, latest = start_seconds(container), 0.0
    with suppress(av.FFmpegError, OSError):
        container.seek(int((origin + claimed_seconds(container)) * av.time_base))
    with suppress(av.FFmpegError, OSError, IndexError):
        for packet in container.demux():
            if packet.pts is not None and packet.time_base:
                latest = max(latest, float(packet.pts * packet.time_base) - origin)
    return latest
