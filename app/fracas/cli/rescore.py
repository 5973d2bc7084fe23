"""fracas rescore"""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

import typer

from fracas.cli.service import existing_store
from fracas.cli.terminal import plain, results, show_error, show_notice, tracked
from fracas.errors import ConflictError, MeasurementsError, NotFoundError
from fracas.settings import load_settings

if TYPE_CHECKING:
    from fracas.jobs.store import JobStore
    from fracas.model.model import Model
    from fracas.storage.tables import TitleRow

SCORED, QUEUED, MISSING = "scored from measurements", "queued to be read again", "to be sent again"


def rescore(
    model: Annotated[str | None, typer.Option(help="A model's name or folder.", show_default="FRACAS_MODEL")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would happen.")] = False,
    read_again: Annotated[
        bool, typer.Option("--read-again", help="Also read the videos again whose reader had a known fault.")
    ] = False,
) -> None:
    """Score the service's titles that are on another model again. Prints those that must be sent again."""
    from fracas.jobs.rescoring import analysed_titles, reader_faults
    from fracas.model.folder import load_model

    settings = load_settings()
    loaded, jobs = load_model(model or settings.model, settings), existing_store(settings)
    titles, counts, known_faults = analysed_titles(jobs.storage, loaded), Counter[str](), dict[str, None]()
    for title, video_id in tracked(titles, "Scoring titles", len(titles)):
        faults, row = reader_faults(jobs.storage, video_id), _row(title)
        if faults and not read_again:
            known_faults |= dict.fromkeys(faults)
            show_notice(f"Read by an older reader: {row.expandtabs(2)}", "yellow")
        try:
            if title.model_version != loaded.version or (faults and read_again):
                counts[_rescore(jobs, title.id, loaded, dry_run, read_again=read_again and bool(faults))] += 1
        except NotFoundError:
            continue  # deleted meanwhile
        except (ConflictError, MeasurementsError) as error:
            if not counts[MISSING]:
                show_error(str(error))
            counts[MISSING] += 1
            print(row, file=results.file, flush=True)
    jobs.storage.database.flush()
    if known_faults:
        show_notice(
            f"Those readers could miss {'; '.join(known_faults)}. --read-again reads the videos again.", "yellow"
        )
    outcome = ", ".join(f"{count} {what}" for what, count in counts.items() if count)
    show_notice(f"{'Dry run. ' if dry_run else ''}Titles: {outcome or 'none is on another model'}.")
    if counts[MISSING]:
        raise typer.Exit(1)


def _row(title: "TitleRow") -> str:
    return "\t".join(plain(cell).replace("\n", "?") for cell in (title.id, title.reference or "", title.name))


def _rescore(jobs: "JobStore", title_id: str, model: "Model", dry_run: bool, *, read_again: bool) -> str:
    from fracas.analysis.scoring import score
    from fracas.jobs.rescoring import rescoring_job, usable_measurements
    from fracas.jobs.result import Result

    new = rescoring_job(jobs.storage, title_id, model, "low", read_again=read_again)
    if not dry_run:
        measured = usable_measurements(jobs.storage, new.row().video_id, model) if new.from_measurements else None
        jobs.create(new, Result(report=score(measured, model)) if measured else None)
    return SCORED if new.from_measurements else QUEUED
