"""Real encoded video, made on the spot."""

import os
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np

from fracas.media.reader import read_media
from fracas.settings import Settings

SIZE = (192, 112)
RATE = 25
SAMPLE_RATE = 48_000
CODECS = {
    ".mp4": ("libx264", "aac"),
    ".mkv": ("libx264", "aac"),
    ".ts": ("libx264", "aac"),
    ".avi": ("mpeg4", "mp2"),
    ".flv": ("libx264", "aac"),
    ".wmv": ("wmv2", "wmav2"),
    ".webm": ("libvpx", "libopus"),
    ".mov": ("libx264", "pcm_s16le"),
    ".mxf": ("mpeg2video", "pcm_s16le"),
    ".vob": ("mpeg2video", "mp2"),
    ".wav": (None, "pcm_s16le"),
}


def scenery(seed, size=SIZE):
    """A picture with large shapes and fine detail, different for each seed."""
    random = np.random.default_rng(seed)
    coarse, fine = (
        cv2.resize(random.random((rows, 2 * rows, 3)), size, interpolation=cv2.INTER_CUBIC) for rows in (4, 20)
    )
    return np.clip(30 + 150 * coarse + 60 * fine, 0, 255).astype(np.uint8)


def take(seed, seconds, speed=0.5, size=SIZE):
    """One shot: a pan of `speed` pixels a frame."""
    picture = scenery(seed, size)
    return [np.roll(picture, round(speed * index), axis=1) for index in range(round(seconds * RATE))]


def turmoil(seed, seconds, size=SIZE, things=10):
    """One shot in which things jerk about in front of a still background."""
    random, frames = np.random.default_rng(seed), take(seed, seconds, 0, size)
    patch, places = scenery(seed + 1000, (36, 36)), random.uniform(0, 0.8, (things, 2)) * size
    for frame in frames:
        places = np.clip(places + random.uniform(-5, 5, places.shape), 0, np.array(size) - 37)
        for x, y in places.astype(int):
            frame[y : y + 36, x : x + 36] = patch
    return frames


def tone(seconds, pitch=330):
    return 0.1 * np.sin(2 * np.pi * pitch * np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE)


def bangs(seconds, seed=0):
    times = np.arange(round(seconds * SAMPLE_RATE)) / SAMPLE_RATE
    noise = np.convolve(np.random.default_rng(seed).normal(size=len(times)), np.ones(12) / 7, "same")
    return np.clip(noise * np.exp(-3 * (times % 0.5)), -1, 1)


def write(
    path,
    frames=None,
    sound=None,
    *,
    times=None,
    layout="mono",
    options=None,
    prepare=None,
    pix_fmt="yuv420p",
    gop=12,
    rate=RATE,
):
    """`frames` are RGB arrays or VideoFrames; `sound` is (samples,) or (channels, samples); `times` vary the rate."""
    picture_codec, sound_codec = CODECS[path.suffix]
    with av.open(str(path), "w", options=options or {}) as container:
        timed = []
        if frames is not None:
            video = container.add_stream(picture_codec, rate=rate, options={"preset": "ultrafast"})
            frames = [as_frame(pixels) if isinstance(pixels, np.ndarray) else pixels for pixels in frames]
            video.height, video.width = frames[0].height, frames[0].width
            video.pix_fmt, video.bit_rate, video.gop_size = pix_fmt, video.height * video.width * rate * 4 // 5, gop
            if prepare:
                prepare(video)
            for index, frame in enumerate(frames):
                frame.pts, frame.time_base = round(times[index] * rate) if times else index, Fraction(1, rate)
                timed.append((frame.time, video, frame))
        if sound is not None:
            audio = container.add_stream(sound_codec, rate=SAMPLE_RATE, layout=layout)
            audio.bit_rate = 64_000
            timed += [(frame.time, audio, frame) for frame in sound_frames(sound, layout)]
        for _, stream, frame in sorted(timed, key=lambda item: item[0]):
            container.mux(stream.encode(frame))
        for stream in container.streams:
            container.mux(stream.encode())
    return settled(path)


def as_frame(rgb):
    return av.VideoFrame.from_ndarray(np.ascontiguousarray(rgb), "rgb24")


def sound_frames(sound, layout="mono"):
    samples = np.atleast_2d(sound).astype(np.float32)
    for start in range(0, samples.shape[1], 4800):
        frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(samples[:, start : start + 4800]), "fltp", layout)
        frame.sample_rate, frame.pts, frame.time_base = SAMPLE_RATE, start, Fraction(1, SAMPLE_RATE)
        yield frame


def read(path, **settings):
    """The timeline, all the sound, and each stretch's key picture."""
    chunks, pictures = [], []
    timeline = read_media(
        path, Settings(**settings), on_sound=chunks.append, on_stretch=lambda each: pictures.append(each.key_picture)
    )
    return timeline, np.concatenate([np.empty(0), *(chunk.samples for chunk in chunks)]), pictures


@dataclass
class Track:
    source: Path
    kind: str  # video, audio or subtitle
    keep: Callable[[float], bool] | None = None  # given a packet's time
    shift: float = 0
    disposition: int = 0
    metadata: dict = field(default_factory=dict)


def remux(path, *tracks, options=None):
    with ExitStack() as sources, av.open(str(path), "w", options=options or {}) as container:
        timed = []
        for track in tracks:
            source = sources.enter_context(av.open(str(track.source)))
            original = next(stream for stream in source.streams if stream.type == track.kind)
            stream = container.add_stream_from_template(original)
            stream.disposition = track.disposition
            stream.metadata.update(track.metadata)
            for packet in source.demux(original):
                if packet.size and (not track.keep or track.keep(float(packet.pts * packet.time_base))):
                    ticks = round(track.shift / packet.time_base)
                    packet.pts, packet.dts = packet.pts + ticks, packet.dts + ticks
                    timed.append((packet.dts * packet.time_base, stream, packet))
        for _, stream, packet in sorted(timed, key=lambda item: item[0]):
            packet.stream = stream
            container.mux(packet)
    return settled(path)


def settled(path):
    """A file that was written a moment ago is waited for, in case it is still growing."""
    os.utime(path, (past := time.time() - 2, past))
    return path


def looped(source, path, times):
    """A long video without the cost of encoding one."""
    with av.open(str(source)) as original, av.open(str(path), "w") as container:
        stream = container.add_stream_from_template(original.streams.video[0])
        length = original.streams.video[0].duration
        for lap in range(times):
            original.seek(0)
            for packet in original.demux(video=0):
                if packet.size:
                    packet.pts, packet.dts, packet.stream = packet.pts + lap * length, packet.dts + lap * length, stream
                    container.mux(packet)
    return path


def damaged(source, path, start, end=None):
    """Cut off at the share `start` of its bytes, or zeroed from there to `end`."""
    data = source.read_bytes()
    first, last = int(len(data) * start), int(len(data) * (end or 1))
    path.write_bytes(data[:first] + (bytes(last - first) + data[last:] if end else b""))
    return settled(path)


def letterboxed(frame, size):
    picture = cv2.resize(frame, (size[0], size[0] * frame.shape[0] // frame.shape[1]))
    bar = (size[1] - len(picture)) // 2
    return np.pad(picture, ((bar, bar), (0, 0), (0, 0)))
