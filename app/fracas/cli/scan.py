"""fracas scan"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from fracas.cli.search import describe_left_out, find_videos
from fracas.cli.terminal import new_table, plain, results, show_error, show_notice
from fracas.errors import FracasError
from fracas.settings import load_settings

if TYPE_CHECKING:
    from fracas.analysis.report import Report
    from fracas.exports.formats import View

TABLE_ROWS = 10
ONE_FILM_FORMATS = ("edl", "mpv", "mcf", "vtt")


def scan(
    paths: Annotated[list[str], typer.Argument(help="Videos, manifests, URLs, or folders to search.")],
    model: Annotated[str | None, typer.Option(help="A model's name or folder.", show_default="FRACAS_MODEL")] = None,
    format: Annotated[
        Literal["table", "json", "csv", "edl", "mpv", "mcf", "vtt", "etf"], typer.Option(case_sensitive=False)
    ] = "table",
    min_level: Annotated[
        Literal["low", "medium", "high"] | None,
        typer.Option(case_sensitive=False, help="The lowest level that is flagged.", show_default="medium"),
    ] = None,
    policy: Annotated[
        str | None, typer.Option(help="Flag what is unsuitable under this policy, and show decisions.")
    ] = None,
    decisions: Annotated[
        bool, typer.Option("--decisions", help="Add each policy's decision to a table or JSON.")
    ] = False,
    top: Annotated[
        int | None, typer.Option(min=1, help="Shots to show.", show_default="10 in a table, else all")
    ] = None,
    padding: Annotated[float, typer.Option(min=0, max=60, help="Seconds added to both ends of each skip.")] = 0.5,
    sidecar: Annotated[bool, typer.Option("--sidecar", help="Write a file beside each film instead.")] = False,
    audio_language: Annotated[str | None, typer.Option(help="Prefer this language's sound, such as de.")] = None,
    expected_duration: Annotated[
        float | None, typer.Option(help="Seconds. What is missing against it is a gap.")
    ] = None,
) -> None:
    """Analyse videos and print their ranked shots, or write skip files."""
    from fracas.cli.scanning import allowing, analyse_with_bar, analyser
    from fracas.exports.formats import View, render_for_file
    from fracas.exports.sidecars import RECORDS_FOLDER, Sidecars
    from fracas.media.demux.footage import Expectations
    from fracas.media.demux.limits import check_expectations
    from fracas.model.folder import load_model
    from fracas.sources.addresses import is_remote
    from fracas.sources.source import Source
    from fracas.titles.decisions import with_decisions
    from fracas.titles.policies import load_policies, policy_named

    if policy and min_level:
        raise typer.BadParameter("it sets --min-level, so give only one of the two.", param_hint="--policy")
    if decisions and (sidecar or format not in ("table", "json")):
        raise typer.BadParameter("they are printed in a table or in JSON only.", param_hint="--decisions")
    if sidecar and format == "table":
        raise typer.BadParameter("choose what to write, such as --format edl.", param_hint="--sidecar")
    addresses = list(filter(is_remote, paths))
    if sidecar and (addresses or expected_duration):
        raise typer.BadParameter("it takes neither URLs nor --expected-duration.", param_hint="--sidecar")
    found = find_videos([Path(each) for each in paths if not is_remote(each)])
    expectations = Expectations(expected_duration=expected_duration, audio_language=audio_language)
    videos = {
        Source(kind="file", location=str(path.absolute()), expectations=expectations): path for path in found.videos
    }
    settings = allowing(addresses, load_settings())
    check_expectations(expected_duration, audio_language, settings)
    for address in addresses:
        remote = Source(kind="url", location=address, expectations=expectations)
        videos[remote] = Path(remote.name)  # for messages, so without its signature
    if format in ONE_FILM_FORMATS and len(videos) > 1 and not sidecar:
        raise typer.BadParameter(f"{format} holds one film. Add --sidecar for a file each.", param_hint="--format")
    for problem in found.problems:
        show_error(problem)
    if left_out := describe_left_out([path for path in found.left_out if path.name != RECORDS_FOLDER]):
        show_notice(left_out)
    model = model or settings.model
    loaded = load_model(model, settings)
    policies = load_policies(settings) if decisions or policy else {}
    chosen = policy_named(policies, policy) if policy else None
    view = View(
        format="json" if format == "table" else format,
        min_level=chosen.level if chosen else min_level or "medium",
        max_severity=chosen.max_severity if chosen else "none",
        top=top,
        padding=padding,
    )

    records = {video.parent / RECORDS_FOLDER for video in found.videos}
    records |= {path for path in found.left_out if path.name == RECORDS_FOLDER}  # a film may have moved out of there
    sidecars = Sidecars(loaded, view, records, audio_language) if sidecar else None

    failures, printed = len(found.problems), 0
    with analyser(loaded, model, settings, isolated=len(videos) > 1) as analyse:
        for number, (source, video) in enumerate(videos.items(), 1):
            try:
                beside = sidecars and sidecars.beside(video)
                if sidecars and beside and sidecars.is_current(beside):
                    show_notice(f"{beside.path}: up to date")
                    continue
                report = analyse_with_bar(analyse, source, f"{number}/{len(videos)} {plain(video.name)[:40]}")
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
                _show_table(report, view)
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


def _show_table(report: "Report", view: "View") -> None:
    from fracas.analysis.scenes import at_level
    from fracas.exports.skip_lists import clock

    def when(seconds: float) -> str:
        return clock(seconds).removeprefix("00:")[:-2]

    summary = at_level(report, view.min_level, max_severity=view.max_severity).summary
    worst = f"{summary.severity} at worst, " if summary.severity else ""
    worse = "" if view.max_severity == "none" else f" and worse than {view.max_severity}"
    results.print(plain(report.video.name), style="bold", soft_wrap=True)
    results.print(
        f"{when(report.video.duration)} long, {len(report.shots)} shots, level {summary.level}, {worst}"
        f"{summary.flagged_seconds:.1f} s flagged at {view.min_level} or above{worse}"
    )
    for gap in report.gaps:
        results.print(f"NOT ANALYSED {when(gap.start)} to {when(gap.end)}: {gap.reason}", style="bold yellow")
    if report.advisory and report.decisions:
        results.print(report.advisory.text)
        for name, each in report.decisions.items():
            results.print(f"{name}: {each.decision} with skips, {each.uncut} uncut. {each.because}")
    rated = report.model.rates_severity
    table = new_table("#", "start", "end", "score", "level", *["severity"] * rated, *report.shots[0].cues, "reasons")
    for shot in report.shots[: view.top or TABLE_ROWS]:
        cues = ("-" if score is None else f"{score:.2f}" for score in shot.cues.values())
        times = when(shot.start), when(shot.end)
        finding = f"{shot.score:.2f}", shot.level, *[shot.severity or ""] * rated
        table.add_row(str(shot.rank), *times, *finding, *cues, ", ".join(shot.reasons))
    results.print(table)
    results.print()
