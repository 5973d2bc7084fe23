"""fracas scan"""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from fracas.cli.search import describe_left_out, find_videos
from fracas.cli.terminal import new_table, plain, progress_bar, results, show_error, show_notice
from fracas.errors import FracasError
from fracas.files import printable
from fracas.settings import Settings, load_settings

if TYPE_CHECKING:
    from fracas.analysis.report import Report
    from fracas.model.model import Model

Analyse = Callable[[Path, Callable[[float], None]], "Report"]
TABLE_ROWS = 10
ONE_FILM_FORMATS = ("edl", "mpv", "mcf", "vtt")


def scan(
    paths: Annotated[list[Path], typer.Argument(help="Videos, or folders to search for videos.")],
    model: Annotated[str | None, typer.Option(help="A model's name or folder.", show_default="FRACAS_MODEL")] = None,
    format: Annotated[
        Literal["table", "json", "csv", "edl", "mpv", "mcf", "vtt", "etf"], typer.Option(case_sensitive=False)
    ] = "table",
    min_level: Annotated[
        Literal["low", "medium", "high"] | None,
        typer.Option(case_sensitive=False, help="The lowest level that is flagged.", show_default="medium"),
    ] = None,
    policy: Annotated[str | None, typer.Option(help="Take the level from this policy, and show decisions.")] = None,
    decisions: Annotated[
        bool, typer.Option("--decisions", help="Add each policy's decision to a table or JSON.")
    ] = False,
    top: Annotated[
        int | None, typer.Option(min=1, help="Shots to show.", show_default="10 in a table, else all")
    ] = None,
    padding: Annotated[float, typer.Option(min=0, max=60, help="Seconds added to both ends of each skip.")] = 0.5,
    sidecar: Annotated[bool, typer.Option("--sidecar", help="Write a file beside each film instead.")] = False,
) -> None:
    """Analyse videos and print their ranked shots, or write skip files."""
    from fracas.exports.formats import View, render_for_file
    from fracas.exports.sidecars import RECORDS_FOLDER, Sidecars
    from fracas.model.folder import load_model
    from fracas.titles.decisions import with_decisions
    from fracas.titles.policies import load_policies, policy_named

    if policy and min_level:
        raise typer.BadParameter("it sets --min-level, so give only one of the two.", param_hint="--policy")
    if decisions and (sidecar or format not in ("table", "json")):
        raise typer.BadParameter("they are printed in a table or in JSON only.", param_hint="--decisions")
    if sidecar and format == "table":
        raise typer.BadParameter("choose what to write, such as --format edl.", param_hint="--sidecar")
    found = find_videos(paths)
    videos = found.videos
    if format in ONE_FILM_FORMATS and len(videos) > 1 and not sidecar:
        raise typer.BadParameter(f"{format} holds one film. Add --sidecar for a file each.", param_hint="--format")
    for problem in found.problems:
        show_error(problem)
    if left_out := describe_left_out([path for path in found.left_out if path.name != RECORDS_FOLDER]):
        show_notice(left_out)
    settings = load_settings()
    source = model or settings.model
    loaded = load_model(source, settings)
    policies = load_policies(settings) if decisions or policy else {}
    min_level = policy_named(policies, policy).level if policy else min_level or "medium"
    view = View(format="json" if format == "table" else format, min_level=min_level, top=top, padding=padding)

    records = {video.parent / RECORDS_FOLDER for video in videos}
    records |= {path for path in found.left_out if path.name == RECORDS_FOLDER}  # a film may have moved out of there
    sidecars = Sidecars(loaded, view, records) if sidecar else None

    failures, printed = len(found.problems), 0
    with _analyser(loaded, source, settings, isolated=len(videos) > 1) as analyse:
        for number, video in enumerate(videos, 1):
            try:
                beside = sidecars and sidecars.beside(video)
                if sidecars and beside and sidecars.is_current(beside):
                    show_notice(f"{beside.path}: up to date")
                    continue
                report = _analyse_with_bar(analyse, video, f"{number}/{len(videos)} {plain(video.name)[:40]}")
                report = with_decisions(report, policies) if policies and not sidecar else report
                content = render_for_file(report, view, video)
                if sidecars and beside:
                    sidecars.write(beside, content)
                    show_notice(f"{beside.path}: written")
                    for stale in sidecars.stale(video):
                        show_notice(f"{stale}: out of date. Scan again in that format.", "yellow")
            except (FracasError, OSError) as error:
                show_error(f"{video}: {error.strerror if isinstance(error, OSError) else error}")
                for stale in sidecars.stale(video) if sidecars else []:
                    _remove(stale)
                failures += 1
                continue
            if not report.summary.complete:
                show_notice(f"{video}: incomplete. {report.gaps[0].reason}", "yellow")
            if format == "table":
                _show_table(report, min_level, top or TABLE_ROWS)
            elif not sidecar:
                sys.stdout.buffer.write(content.partition(b"\n")[2] if format == "csv" and printed else content)
                sys.stdout.flush()
            printed += 1
    if failures:
        raise typer.Exit(1)


def _remove(stale: Path) -> None:
    try:
        stale.unlink()
    except OSError as error:
        show_error(f"{stale} was made for another video, and cannot be removed: {error.strerror}")
    else:
        show_notice(f"{stale}: removed, since it was made for another video", "yellow")


@contextmanager
def _analyser(model: "Model", source: str, settings: Settings, *, isolated: bool) -> Iterator[Analyse]:
    """Several videos go to a child process, so that one that crashes the decoder does not stop the rest."""
    if not isolated:
        from fracas.analysis.analyzer import Analyzer

        analyzer = Analyzer(model, settings)
        yield lambda path, on_progress: analyzer.analyze(path, on_progress=on_progress)
        return
    from fracas.jobs.analysis_process import AnalysisProcess
    from fracas.sources.local import LocalFile

    process = AnalysisProcess(settings)
    try:
        process.load(source)
        yield lambda path, notify: process.analyze(LocalFile(location=str(path)), source, on_progress=notify).report
    finally:
        process.stop()


def _analyse_with_bar(analyse: Analyse, video: Path, description: str) -> "Report":
    with progress_bar() as bar:
        task = bar.add_task(description, total=1)
        report = analyse(video, lambda share: bar.update(task, completed=share))
    report.video.path = printable(video.absolute())
    return report


def _show_table(report: "Report", min_level: Literal["low", "medium", "high"], rows: int) -> None:
    from fracas.analysis.scenes import at_level
    from fracas.exports.skip_lists import clock

    def when(seconds: float) -> str:
        return clock(seconds).removeprefix("00:")[:-2]

    summary = at_level(report, min_level).summary
    results.print(plain(report.video.name), style="bold", soft_wrap=True)
    results.print(
        f"{when(report.video.duration)} long, {len(report.shots)} shots, level {summary.level}, "
        f"{summary.flagged_seconds:.1f} s flagged at {min_level} or above"
    )
    for gap in report.gaps:
        results.print(f"NOT ANALYSED {when(gap.start)} to {when(gap.end)}: {gap.reason}", style="bold yellow")
    if report.advisory and report.decisions:
        results.print(report.advisory.text)
        for name, each in report.decisions.items():
            results.print(f"{name}: {each.decision}. {each.because}")
    table = new_table("#", "start", "end", "score", "level", *report.shots[0].cues, "reasons")
    for shot in report.shots[:rows]:
        cues = ("-" if score is None else f"{score:.2f}" for score in shot.cues.values())
        times = when(shot.start), when(shot.end)
        table.add_row(str(shot.rank), *times, f"{shot.score:.2f}", shot.level, *cues, ", ".join(shot.reasons))
    results.print(table)
    results.print()
