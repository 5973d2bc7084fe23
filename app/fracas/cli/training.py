"""fracas train, adapt and evaluate"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from fracas.cli.service import existing_store
from fracas.cli.terminal import results, show_notice, tracked
from fracas.settings import load_settings

LABELS_HELP = "Label files, or folders with violent/ and nonviolent/ inside."
Labels = Annotated[list[Path], typer.Argument(help=LABELS_HELP)]
Out = Annotated[Path, typer.Option(help="The folder to write the model to.")]
Overwrite = Annotated[bool, typer.Option("--overwrite", help="Replace a model that is already in that folder.")]


def train(
    labels: Labels,
    recipe: Annotated[str, typer.Option(help="default, mm2013, mediaeval2014, or a TOML file.")],
    out: Out,
    calibrate_on: Annotated[
        list[Path] | None, typer.Option(help="Labels that fit only fusion, thresholds and severity.")
    ] = None,
    credit: Annotated[list[str] | None, typer.Option(help="A credit for the data, kept in the model.")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Train a model from a recipe and labelled files."""
    from fracas.model.folder import check_destination, save_model
    from fracas.training import trainer
    from fracas.training.labels import read_label_sets
    from fracas.training.recipes import read_recipe

    settings = load_settings()
    check_destination(out, overwrite=overwrite)
    chosen = read_recipe(recipe)
    sets = read_label_sets([*labels, *(calibrate_on or [])], settings)
    model = trainer.train(sets[: len(labels)], sets[len(labels) :], chosen, settings, tracked)
    save_model(replace(model, credits=credit or []), out, overwrite=overwrite)
    show_notice(f"Wrote {out}. Use it with --model {out}.")


def adapt(
    out: Out,
    labels: Annotated[list[Path] | None, typer.Argument(help=LABELS_HELP)] = None,
    verdicts: Annotated[
        bool, typer.Option("--verdicts", help="Learn from the service's verdicts; needs no videos.")
    ] = False,
    model: Annotated[str | None, typer.Option(help="The model to start from.", show_default="FRACAS_MODEL")] = None,
    overwrite: Overwrite = False,
) -> None:
    """Refit a model's fusion, thresholds and severity to a few dozen of your own labels."""
    from fracas.cli.figures import show_figures
    from fracas.jobs.learning import verdict_labels
    from fracas.model.folder import check_destination, load_model, save_model
    from fracas.training import adaptation
    from fracas.training.labels import read_label_sets
    from fracas.training.outcomes import figures

    if not labels and not verdicts:
        raise typer.BadParameter("give label files, --verdicts, or both.")
    settings = load_settings()
    check_destination(out, overwrite=overwrite)
    base = load_model(model or settings.model, settings)
    sets = read_label_sets(labels or [], settings)
    if verdicts:
        sets.append(verdict_labels(existing_store(settings).storage, base))
    result = adaptation.adapt(base, sets, settings, tracked)
    columns = {"before": result.before, "after (cross-validated)": result.after}
    show_figures([(name, figures(outcomes)) for name, outcomes in columns.items() if outcomes], brief=True)
    results.print(result.conclusion, style="bold", soft_wrap=True)
    save_model(result.model, out, overwrite=overwrite)
    show_notice(f"Wrote {out}. Serve it with FRACAS_MODEL={out}.")


def evaluate(
    labels: Labels,
    model: Annotated[list[str] | None, typer.Option(help="Repeat to compare.", show_default="FRACAS_MODEL")] = None,
    cross_validate: Annotated[
        bool, typer.Option("--cross-validate", help="Refit fusion, thresholds and severity per fold.")
    ] = False,
    retrain: Annotated[bool, typer.Option("--retrain", help="Cross-validate, retraining the cues too.")] = False,
    mute: Annotated[bool, typer.Option("--mute", help="Test as if the videos had no sound.")] = False,
    by: Annotated[list[str] | None, typer.Option(help="Break the figures down by this label column.")] = None,
    format: Annotated[Literal["table", "json"], typer.Option(case_sensitive=False)] = "table",
    plot: Annotated[Path | None, typer.Option(help="Draw precision-recall and calibration curves here.")] = None,
) -> None:
    """Measure models on labelled files, with 95% intervals."""
    from fracas.cli.figures import print_json, show_tables
    from fracas.model.folder import load_model
    from fracas.training import breakdown, evaluation
    from fracas.training.labels import read_label_sets

    settings = load_settings()
    if plot:
        from fracas.training import plots

        plots.check_plot_path(plot)
    models = [load_model(each, settings) for each in model or [settings.model]]
    sets = read_label_sets(labels, settings)
    columns = list(dict.fromkeys(map(breakdown.column_name, by or [])))
    for column in columns:
        breakdown.check_column(sets, column)
    refit: evaluation.Refit = "cues" if retrain else "fusion" if cross_validate else "nothing"
    by_model = [evaluation.evaluate(each, sets, settings, refit=refit, mute=mute, progress=tracked) for each in models]
    by_set = [list(side_by_side) for side_by_side in zip(*by_model, strict=True)]
    (print_json if format == "json" else show_tables)(by_set, columns)
    if plot:
        plots.plot_curves([each for side_by_side in by_set for each in side_by_side], plot)
