"""Damages a film at random, and counts the copies that pass as complete though they plainly differ from it."""

import argparse
import os
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import av
import numpy as np
from measuring import ffmpeg

from fracas.errors import MediaError
from fracas.media.reader import read_media
from fracas.settings import Settings

SECONDS, RATE, SAMPLE_RATE = 20, 24, 4800
PLAIN_GREY_LEVELS = 10  # on average over a picture
PLAIN_SOUND_SHARE, AUDIBLE = 0.5, 0.003  # of a moment's level; -50 dB
ALLOWED_SECONDS = 0.5
KINDS = ("zeros", "noise", "bytes removed", "cut short", "bits flipped", "packets dropped")


def damage(source: Path, target: Path, kind: str, random: np.random.Generator) -> None:
    data = bytearray(source.read_bytes())
    start, size = int(random.integers(len(data))), int(10 ** random.uniform(1, 5.3))
    if kind == "packets dropped":
        first = random.uniform(0, SECONDS)
        drop_packets(source, target, first, first + 10 ** random.uniform(-0.7, 0.7), sound_too=random.random() < 0.5)
        return
    if kind == "bits flipped":
        for place in random.integers(len(data), size=random.integers(1, 20)):
            data[place] ^= 1 << int(random.integers(8))
    elif kind == "cut short":
        del data[start:]
    else:
        size = len(data[start : start + size])
        data[start : start + size] = {"zeros": bytes(size), "noise": random.bytes(size), "bytes removed": b""}[kind]
    target.write_bytes(data)


def drop_packets(source: Path, target: Path, start: float, end: float, *, sound_too: bool) -> None:
    with av.open(str(source)) as original, av.open(str(target), "w") as container:
        streams = [container.add_stream_from_template(stream) for stream in original.streams]
        for packet in (packet for packet in original.demux() if packet.size):
            time = packet.pts * packet.time_base - original.start_time / av.time_base
            if not (start <= time < end and (sound_too or packet.stream.type == "video")):
                packet.stream = streams[packet.stream_index]
                container.mux(packet)


def play(path: Path, origin: float) -> tuple[np.ndarray, np.ndarray]:
    """What a forgiving player shows and sounds at each frame's time."""
    count = SECONDS * RATE
    pictures, shown = np.zeros((count, 36, 64)), np.zeros(count, bool)
    sound = np.zeros(SECONDS * SAMPLE_RATE)
    with suppress(av.FFmpegError, IndexError), av.open(str(path), metadata_errors="ignore") as container:
        for packet in container.demux():
            with suppress(av.FFmpegError):
                for frame in (frame for frame in packet.decode() if frame.time is not None):
                    if isinstance(frame, av.AudioFrame):
                        samples = np.nan_to_num(frame.to_ndarray()[0, :: 48_000 // SAMPLE_RATE]).clip(-1, 1)
                        if (first := round((frame.time - origin) * SAMPLE_RATE)) >= 0:
                            sound[first : first + len(samples)] = samples[: len(sound[first:])]
                    elif 0 <= (index := round((frame.time - origin) * RATE)) < count:
                        pictures[index], shown[index] = frame.reformat(64, 36, "gray").to_ndarray(), True
    return pictures[np.maximum.accumulate(np.where(shown, np.arange(count), 0))], sound.reshape(count, -1).std(axis=1)


def differing_seconds(clean: tuple[np.ndarray, np.ndarray], damaged: tuple[np.ndarray, np.ndarray]) -> float:
    picture = np.abs(clean[0] - damaged[0]).mean(axis=(1, 2)) > PLAIN_GREY_LEVELS
    sound = np.abs(clean[1] - damaged[1]) > PLAIN_SOUND_SHARE * np.maximum(clean[1], damaged[1]) + AUDIBLE
    return np.count_nonzero(picture | sound) / RATE


def verdict(path: Path) -> str:
    os.utime(path, (0, 0))  # a file written a moment ago is waited for
    try:
        timeline = read_media(path, Settings(), on_sound=lambda _: None, on_stretch=lambda _: None)
    except MediaError:
        return "refused"
    return "gap" if timeline.gaps else "complete"


def main(film: Path, count: int, seed: int, encoder: str, height: int, scratch: Path) -> None:
    sources = [scratch / f"clean{suffix}" for suffix in (".mp4", ".mkv", ".ts")]
    picture = ["-vf", f"scale=-2:{height}", "-r", RATE, "-c:v", encoder, "-g", 2 * RATE, "-threads", 1]
    ffmpeg("-ss", 100, "-t", SECONDS, "-i", film, *picture, "-ar", 48_000, "-movflags", "faststart", sources[0])
    for source in sources[1:]:
        ffmpeg("-i", sources[0], "-c", "copy", source)
    clean = {source: play(source, origin_of(source)) for source in sources}
    counts = Counter()
    for number in range(count):
        source, kind = sources[number % len(sources)], KINDS[number // len(sources) % len(KINDS)]
        damage(source, copy := source.with_stem("damaged"), kind, np.random.default_rng([seed, number]))
        if (result := verdict(copy)) == "complete":
            origin = origin_of(copy if kind == "packets dropped" else source)  # a remux shifts the clock
            if (seconds := differing_seconds(clean[source], play(copy, origin))) > ALLOWED_SECONDS:
                result = "missed"
                print(f"Missed: number {number}, {kind} in {source.suffix}, {seconds:.2f} s differ", flush=True)
        counts[kind, result] += 1
    print("| Damage | Refused | A gap | Complete, and alike | Complete, but different |\n|---|---|---|---|---|")
    for kind in KINDS:
        print(f"| {kind} |", *(f"{counts[kind, result]} |" for result in ("refused", "gap", "complete", "missed")))


def origin_of(path: Path) -> float:
    with av.open(str(path)) as container:
        return container.start_time / av.time_base


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("film", type=Path, help="two minutes or more, with sound")
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--encoder", default="libx264")
    parser.add_argument("--height", type=int, default=270, help="from 720, frames are skipped")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        main(arguments.film, arguments.count, arguments.seed, arguments.encoder, arguments.height, Path(folder))
