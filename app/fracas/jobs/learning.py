"""The service's verdicts and measurements as training data."""

import logging
from pathlib import Path

from fracas.jobs.rescoring import usable_measurements
from fracas.model.model import Model
from fracas.storage.storage import Storage
from fracas.titles.labels import judged_titles, judged_videos
from fracas.training.labels import Label, LabelSet

log = logging.getLogger(__name__)


def verdict_labels(storage: Storage, model: Model) -> LabelSet:
    """A title is one group, and so are titles that show the same picture."""
    with storage.database.reading() as session:
        titles = [judged_videos(session, title) for title in judged_titles(session)]
    labels, measured = [], {}
    for videos in titles:
        for video in videos:
            group = (videos[0].job and videos[0].job.picture_digest) or video.title.id
            if measurements := usable_measurements(storage, video.video_id, model):
                measured[path := Path(video.video_id)] = measurements
                labels += [
                    Label(path, each.span, each.verdict == "violent", group, video.file, severity=each.severity)
                    for each in video.rulings
                ]
            else:
                log.info("%s is left out: it has no measurements that %s can use.", video.file, model.name)
    return LabelSet(Path("verdicts"), labels, measured)
