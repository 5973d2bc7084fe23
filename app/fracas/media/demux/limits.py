"""Refusing what is too large. Only picture and sound that exist count, not a header's claim or a jump of the clock."""

from itertools import islice, pairwise

import av
import numpy as np
from av.container import InputContainer

from fracas.errors import InvalidRequestError, TooLargeError
from fracas.media.demux.container import (
    claimed_seconds,
    decoder_pixel_limit,
    packet_seconds,
    readable_packets,
    seek,
    start_seconds,
)
from fracas.media.demux.languages import is_language
from fracas.settings import Settings

SAMPLE_POINTS = 100
SAMPLE_REACH_SECONDS = 30.0
MAX_SAMPLE_PACKETS = 5000


def check_picture_size(width: int, height: int, settings: Settings) -> None:
    if width * height > settings.max_pixels:
        raise TooLargeError(
            f"The picture is {width}x{height}, over the limit of {settings.max_pixels} pixels. "
            "Scale it down or raise FRACAS_MAX_PIXELS."
        )


def limit_decoder(codec: av.VideoCodecContext, settings: Settings) -> None:
    codec.options = {"max_pixels": str(decoder_pixel_limit(settings))}


def check_length(seconds: float, settings: Settings) -> None:
    if seconds > settings.max_video_hours * 3600:
        raise TooLargeError(
            f"The video runs past the limit of {settings.max_video_hours:g} hours. "
            "Split it or raise FRACAS_MAX_VIDEO_HOURS."
        )


def check_expectations(seconds: float | None, language: str | None, settings: Settings) -> None:
    if seconds is not None and not 0 < seconds <= settings.max_video_hours * 3600:
        raise InvalidRequestError(
            f"expected_duration: give it in seconds, and at most {settings.max_video_hours:g} hours."
        )
    if language and not is_language(language):
        raise InvalidRequestError("audio_language: give a language's code, such as de, deu or pt-BR.")


def check_sampled_length(container: InputContainer, streams: set[int], settings: Settings) -> None:
    """Refuse a long video without decoding it, by looking whether these streams exist along its claimed length."""
    points, step = np.linspace(0, claimed_seconds(container), SAMPLE_POINTS, retstep=True)
    reach = min(SAMPLE_REACH_SECONDS, step / 2)
    exists = [_exists_near(container, streams, start_seconds(container) + point, reach) for point in points]
    check_length(step * sum(map(all, pairwise(exists))), settings)


def _exists_near(container: InputContainer, streams: set[int], point: float, reach: float) -> bool:
    seek(container, point)
    for packet in islice(readable_packets(container), MAX_SAMPLE_PACKETS):
        time = packet_seconds(packet)
        if packet.stream_index in streams and time is not None and time >= point - reach:
            return time <= point + reach
    return False
