"""Reports with chosen scores, for tests of what follows the analysis."""

from hypothesis import strategies as st

from fracas.analysis.outline import Outline
from fracas.analysis.report import ModelInfo, Report, Shot, Video, Window
from fracas.analysis.scenes import summarise
from fracas.jobs.catching_up import open_store
from fracas.jobs.rescoring import rescoring_job
from fracas.jobs.result import Result
from fracas.model.folder import load_model
from fracas.model.levels import Thresholds
from fracas.settings import Settings
from fracas.timeline.gaps import Gap

THRESHOLDS = Thresholds(low=0.2, medium=0.45, high=0.8)


def report_of(pieces, name="Film.mkv"):
    """One shot for each (seconds, score) or (seconds, score, severity); a score of None is a gap."""
    windows, gaps, time = [], [], 0.0
    for seconds, score, severity in ((*piece, None)[:3] for piece in pieces):
        start, time = time, round(time + seconds, 3)
        if score is None:
            gaps.append(Gap(start=start, end=time, reason="Damaged."))
        else:
            finding = {"score": score, "severity": severity, "cues": {"audio": score}, "reasons": ["fight"]}
            windows.append(Window(start=start, end=time, **finding))
    rates = any(len(piece) > 2 for piece in pieces)
    ranked = sorted(enumerate(windows), key=lambda pair: -pair[1].score)
    return Report(
        video=Video(name=name, duration=time, width=16, height=9, has_audio=True),
        model=ModelInfo(name="made-up", version="0", thresholds=THRESHOLDS, rates_severity=rates),
        summary=summarise(Outline.of(windows, rates_severity=rates), gaps, THRESHOLDS),
        shots=[
            Shot(rank=rank, index=index, level=THRESHOLDS.level(window.score), **window.model_dump())
            for rank, (index, window) in enumerate(ranked, 1)
        ],
        scenes=[],
        windows=windows,
        gaps=gaps,
    )


def rescore_as(server, title_id, pieces):
    """Gives a served title that report, as `fracas rescore` would with another model."""
    jobs = open_store(settings := Settings(data_dir=server.data))
    jobs.create(
        rescoring_job(jobs.storage, title_id, load_model("mm2013", settings), "low"), Result(report=report_of(pieces))
    )
    jobs.storage.database.engine.dispose()
    return server.title(title_id)


_pieces = st.lists(st.tuples(st.floats(0.01, 20), st.none() | st.floats(0, 1)), min_size=1, max_size=25)
any_report = _pieces.filter(lambda pieces: any(score is not None for _, score in pieces)).map(report_of)
