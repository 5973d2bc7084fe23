"""Choosing the film among a file's tracks: its moving picture, and the main sound of the same programme."""

import re
from collections import Counter
from dataclasses import dataclass

import av
from av.container import InputContainer
from av.stream import Disposition, Stream

from fracas.media.demux import broadcast
from fracas.media.demux.container import format_name, readable_packets
from fracas.media.demux.file import MediaFile
from fracas.media.demux.languages import language_match
from fracas.timeline.timeline import TrackInfo

PEEK_PICTURES, PEEK_PACKETS, PEEK_BYTES = 250, 20_000, 2**28
MIN_BUSIEST_SHARE = 0.25  # a track with fewer pictures than this share of another's is a poster or an intro
IMAGE_CODECS = {"mjpeg", "png", "bmp", "gif", "webp", "tiff"}
SIDE_SOUND = Disposition.comment | Disposition.visual_impaired | Disposition.descriptions
SIDE_SOUND_LANGUAGES = {"nar", "qad"}  # how broadcasters mark audio description
SIDE_SOUND_TITLE = re.compile(
    r"(?i:(?<!without )(?<!no )(?:[ck]omm?ent[aáo]|des[ck]ri[bpz]|narration|hörfilm))|\b(AD|DVS)\b"
)
SURROUND_CHANNELS = 6
MAX_TITLE_LENGTH = 200


@dataclass(frozen=True)
class Tracks:
    """Streams by their index in the file."""

    picture: int | None
    sound: list[int]  # several if they are the channels of one mix
    foreign: list[int]  # every track of other programmes

    @property
    def analysed(self) -> set[int]:
        return {*self.sound} if self.picture is None else {self.picture, *self.sound}


def describe_tracks(container: InputContainer, tracks: Tracks) -> list[TrackInfo]:
    return [
        TrackInfo(
            kind="picture" if stream.index == tracks.picture else "sound",
            index=stream.index,
            codec=stream.codec_context.codec.canonical_name if stream.codec_context else None,
            language=None if stream.language == "und" else stream.language,
            title=stream.metadata.get("title", "")[:MAX_TITLE_LENGTH] or None,
        )
        for stream in (*container.streams.video, *container.streams.audio)
        if stream.index in tracks.analysed
    ]


def needs_peeking(container: InputContainer) -> bool:
    """Whether choosing reads packets, so that the container must be opened again."""
    pictures = _picture_streams(container)
    return len(pictures) > 1 or len(container.streams.audio) > 1 or any(map(_is_image, pictures))


def choose_tracks(container: InputContainer, file: MediaFile, language: str | None = None) -> Tracks:
    pictures = _picture_streams(container)
    packets = _count_packets(container) if needs_peeking(container) else Counter[int]()
    if container.streams.audio:  # one image beside sound is its cover
        pictures = [stream for stream in pictures if not (_is_image(stream) and packets[stream.index] == 1)]
    busiest = max((packets[stream.index] for stream in pictures), default=0)
    moving = [stream for stream in pictures if packets[stream.index] >= MIN_BUSIEST_SHARE * busiest]
    foreign = _other_programmes(container, file, {stream.id for stream in moving})
    picture = max((stream for stream in moving if stream.index not in foreign), key=_picture_rank, default=None)
    sounds = [stream for stream in container.streams.audio if stream.index not in foreign]
    sounds = [stream for stream in sounds if packets[stream.index]] or sounds
    main = max(sounds, key=lambda stream: _sound_rank(stream, language), default=None)
    return Tracks(
        picture=picture.index if picture else None,
        sound=[stream.index for stream in _mix_of(main, sounds, container)] if main else [],
        foreign=foreign,
    )


def _picture_streams(container: InputContainer) -> list[av.VideoStream]:
    return [stream for stream in container.streams.video if not stream.disposition & Disposition.attached_pic]


def _is_image(stream: av.VideoStream) -> bool:
    return bool(stream.codec_context) and stream.codec_context.name in IMAGE_CODECS


def _count_packets(container: InputContainer) -> Counter[int]:
    """Of each stream, in the file's first seconds."""
    counts, size = Counter[int](), 0
    for number, packet in enumerate(readable_packets(container)):
        counts[packet.stream_index] += 1
        size += packet.size
        enough = packet.stream.type == "video" and counts[packet.stream_index] >= PEEK_PICTURES
        if enough or number >= PEEK_PACKETS or size >= PEEK_BYTES:
            break
    return counts


def _other_programmes(container: InputContainer, file: MediaFile, moving: set[int]) -> list[int]:
    """The streams outside the first programme that has one of these ids."""
    programmes = broadcast.programmes(file) if format_name(container) == "mpegts" else []
    ours = next((streams for streams in programmes if streams & moving), set())
    theirs = set().union(*programmes) - ours if ours else set()
    return [stream.index for stream in container.streams if stream.id in theirs]


def _picture_rank(stream: av.VideoStream) -> tuple[bool, bool, int]:
    codec = stream.codec_context
    return not _is_image(stream), _is_default(stream), codec.width * codec.height if codec else 0


def _sound_rank(stream: av.AudioStream, language: str | None) -> tuple[int, ...]:
    spoken = language_match(stream.language, language)
    return not _is_side_sound(stream), bool(stream.codec_context), spoken, _is_default(stream)


def _is_default(stream: Stream) -> bool:
    return bool(stream.disposition & Disposition.default)


def _is_side_sound(stream: av.AudioStream) -> bool:
    titles = (text for key, text in stream.metadata.items() if key.lower() in ("title", "name", "handler_name"))
    tagged = stream.disposition & SIDE_SOUND or stream.language in SIDE_SOUND_LANGUAGES
    return bool(tagged) or any(map(SIDE_SOUND_TITLE.search, titles))


def _mix_of(main: av.AudioStream, sounds: list[av.AudioStream], container: InputContainer) -> list[av.AudioStream]:
    """Masters keep each channel in a track of its own. Elsewhere a few mono tracks are as many languages."""

    def form(stream: av.AudioStream) -> tuple[object, ...]:
        codec = stream.codec_context
        return (codec.channels, codec.name, stream.language, _is_side_sound(stream)) if codec else ()

    if form(main)[:1] != (1,):
        return [main]
    alike = [stream for stream in sounds if form(stream) == form(main)]
    master = main.codec_context.name.startswith("pcm_") or container.metadata.get("major_brand", "").strip() == "qt"
    return alike if master or len(alike) >= SURROUND_CHANNELS else [main]
