"""MediaEval and XD-Violence annotation files. Both list violent frames; all other time is non-violent."""

import math
import re
from collections import defaultdict
from pathlib import Path

from fracas.errors import MediaError
from fracas.media.demux.container import open_container
from fracas.media.demux.file import open_file
from fracas.media.demux.tracks import choose_tracks
from fracas.media.library import media_files
from fracas.settings import load_settings
from fracas.timeline.spans import Span, merge, subtract
from fracas.training.labels.label import Label, parse_class

MEDIAEVAL_RATE = 25.0
MEDIAEVAL_LINE = re.compile(r"(\d+)\s+(\d+)(\s+\D.*)?")


def looks_like_annotations(text: str, path: Path) -> bool:
    if re.search(r"(?im)^(?=.*\bfile\b)(?=.*\blabel\b)", text[:100_000]):
        return False
    return path.suffix.lower() != ".csv" and "\0" not in text


def read_annotations(text: str, path: Path, problems: list[str]) -> list[Label]:
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(number, line) for number, line in lines if line and not line.startswith("#")]
    videos = defaultdict(list)
    for video in media_files(path.parent):
        for key in (video.name, video.stem):
            videos[key.casefold()].append(video.resolve())

    def find(*names: str) -> Path:
        found = next((videos[name.casefold()] for name in names if videos[name.casefold()]), [])
        if len(found) != 1:
            raise ValueError(f"{len(found) or 'no'} videos named {names[-1]} lie in or below {path.parent}.")
        return found[0]

    marked: dict[Path, list[tuple[Span, str]]] = {}
    mediaeval = not lines or any(MEDIAEVAL_LINE.fullmatch(line) for _, line in lines)
    if mediaeval:
        try:
            film = find(path.stem, re.sub(r"(?i)[_-]violence.*", "", path.stem))
        except ValueError as error:
            problems.append(f"{path}: {error}")
            return []
        marked[film] = []
    for number, line in lines:
        origin = f"{path}, line {number}"
        try:
            if mediaeval:
                if not (match := MEDIAEVAL_LINE.fullmatch(line)):
                    raise ValueError("expected a start frame and an end frame.")
                if parse_class(match[3] or "") is False:
                    raise ValueError("an annotation file lists violent stretches only. Remove this line.")
                spans = _spans([match[1], match[2]], MEDIAEVAL_RATE)
            else:
                name, *frames = line.split()
                film = find(name)
                spans = _spans(frames, _frame_rate(film))
            marked.setdefault(film, []).extend((span, origin) for span in spans)
        except (ValueError, MediaError) as error:
            problems.append(f"{origin}: {error}")

    rows = []
    for film, violent in marked.items():
        rows += [Label(film, span, True, str(film), origin) for span, origin in violent]
        rest = subtract([Span(0.0, math.inf)], merge(span for span, _ in violent))
        rows += [Label(film, span, False, str(film), str(path), implied=True) for span in rest]
    return rows


def _spans(frames: list[str], rate: float) -> list[Span]:
    if len(frames) % 2 or not all(frame.isdecimal() for frame in frames):
        raise ValueError("expected a video's name and then pairs of start and end frames.")
    pairs = [(int(first), int(last)) for first, last in zip(frames[::2], frames[1::2], strict=True)]
    if any(last < first for first, last in pairs):
        raise ValueError("an end frame comes before its start frame.")
    return [Span(first / rate, max(last, first + 1) / rate) for first, last in pairs]


def _frame_rate(film: Path) -> float:
    with open_file(film) as file, open_container(file, load_settings()) as container:
        picture = choose_tracks(container, file).picture
        stream = next((stream for stream in container.streams.video if stream.index == picture), None)
        if not stream or not (rate := stream.average_rate or stream.guessed_rate):
            raise ValueError(f"{film.name} has no frame rate to count frames by.")
        return float(rate)
