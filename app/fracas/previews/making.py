"""Stills for all of a video and clips of its best scenes, within limits on size and time."""

import logging
import math
import time
import zipfile
from collections.abc import Iterator
from pathlib import Path

from fracas.analysis.grades import STRONG
from fracas.analysis.outline import Outline
from fracas.analysis.report import Report, Timed
from fracas.media.adaptive.ladder import Ladder
from fracas.media.demux.footage import Footage
from fracas.media.excerpts import excerpting
from fracas.previews.clips import SOUND_BITS_PER_SECOND, Clip, ClipForm, clip_size, cut_clip
from fracas.previews.index import INDEX, Previews
from fracas.previews.stills import Stills
from fracas.settings import Settings
from fracas.timeline.spans import Span, merge, split, subtract
from fracas.timeline.timeline import Timeline

BYTES_PER_SECOND = 40e6 / 3600
MIN_BUDGET_SECONDS = 300  # a shorter video gets as many bytes as one of this length
STILLS_SHARE = 0.6  # of the budget, at most
ENTRY_BYTES = 160  # of a file in the zip and in its index
TIME_SHARE, MIN_TIME_SECONDS = 0.12, 4.0  # of the analysis, for the clips
MARGIN_SECONDS = 2.0
CLIP_SECONDS = 30.0  # a longer scene has several
MIN_BITS_PER_SECOND, MAX_BITS_PER_SECOND = 150_000, 450_000

log = logging.getLogger(__name__)


class PreviewMaker:
    """Make it just before the analysis, whose time sets that for the clips."""

    def __init__(self, settings: Settings, *, with_clips: bool) -> None:
        self.stills = Stills()
        self._settings, self._with_clips, self._started = settings, with_clips, time.monotonic()

    def save(self, video: Footage | Ladder, timeline: Timeline, report: Report, path: Path) -> None:
        seconds = sum(shot.seconds for shot in timeline.shots)
        budget = BYTES_PER_SECOND * max(seconds, MIN_BUDGET_SECONDS) - ENTRY_BYTES
        deadline = (now := time.monotonic()) + max(TIME_SHARE * (now - self._started), MIN_TIME_SECONDS)
        self.stills.fit_into(STILLS_SHARE * budget, ENTRY_BYTES)
        budget -= sum(len(image) + ENTRY_BYTES for image in self.stills.images)
        clips: list[Clip] = []
        try:
            for clip in self._clips(video, timeline, report, budget, deadline) if self._with_clips else ():
                clips.append(clip)
        except Exception:  # the analysis is worth more than its clips
            log.exception("some preview clips could not be made")
        clips.sort(key=lambda clip: clip.span)
        index = Previews(
            clips=[Timed(**clip.span._asdict()) for clip in clips],
            stills=[Timed(**span._asdict()) for span in self.stills.spans],
        )
        with zipfile.ZipFile(path, "w") as archive:
            archive.writestr(INDEX, index.model_dump_json())
            for number, image in enumerate(self.stills.images):
                archive.writestr(f"stills/{number}.webp", image)
            for number, clip in enumerate(clips):
                archive.writestr(f"clips/{number}.mp4", clip.content)

    def _clips(
        self, video: Footage | Ladder, timeline: Timeline, report: Report, budget: float, deadline: float
    ) -> Iterator[Clip]:
        if not (wanted := _best_first(report, timeline)):
            return
        affordable = 8 * budget / sum(span.seconds for span in wanted) - SOUND_BITS_PER_SECOND
        form = ClipForm(
            size=clip_size(self.stills.aspect, min(timeline.width, timeline.height)),
            bits_per_second=round(min(max(affordable, MIN_BITS_PER_SECOND), MAX_BITS_PER_SECOND)),
            sound_tracks=int(timeline.has_audio) if isinstance(video, Ladder) else len(timeline.tracks) - 1,
        )
        with excerpting(video, timeline, self._settings) as excerpt:
            for span in wanted:
                if time.monotonic() > deadline:
                    return
                if clip := cut_clip(excerpt(span), span, form, deadline):
                    if (budget := budget - len(clip.content) - ENTRY_BYTES) < 0:
                        return
                    yield clip


def _best_first(report: Report, timeline: Timeline) -> list[Span]:
    outline, (first, last) = Outline.of_report(report), timeline.picture
    scenes = outline.spans(outline.flagged(report.model.thresholds.low))
    around = merge(Span(start - MARGIN_SECONDS, end + MARGIN_SECONDS) for start, end in scenes)
    unseen = [Span(-math.inf, first), *subtract([Span(first, last)], timeline.shots), Span(last, math.inf)]
    pieces = [piece for span in subtract(around, unseen) for piece in split(span, CLIP_SECONDS)]

    def urgency(span: Span) -> tuple[bool, float]:
        inside = outline.inside(span)
        return STRONG in outline.grades[inside], outline.scores[inside].max(initial=0)

    return sorted(pieces, key=urgency, reverse=True)
