"""fracas models"""

import sys
from typing import Annotated

import typer

from fracas.cli.terminal import new_table, plain, results, show_notice
from fracas.settings import load_settings

app = typer.Typer()


@app.callback(invoke_without_command=True)
def models(context: typer.Context) -> None:
    """List the models, fetch the picture encoder, or print a recipe."""
    if context.invoked_subcommand:
        return
    from fracas.model.folder import load_model, model_folders

    settings = load_settings()
    table = new_table("name", "version", "fused cues", "low", "medium", "high")
    for folder in model_folders(settings).values():
        model = load_model(folder, settings)
        thresholds = (f"{threshold:.2f}" for threshold in model.thresholds.model_dump().values())
        table.add_row(plain(model.name), model.version, ", ".join(model.recipe.fusion.cues), *thresholds)
    results.print(table)


@app.command()
def fetch(
    training: Annotated[bool, typer.Option("--training", help="Also make sure of what `fracas train` needs.")] = False,
) -> None:
    """Download and convert the picture encoder, so that nothing needs the network later."""
    from fracas.signals.encoder.towers import picture_tower
    from fracas.signals.encoder.weights import CHECKSUMS, encoder_folder, published_file

    settings = load_settings()
    for name in CHECKSUMS if training else []:
        published_file(name, settings)
    picture_tower(settings)
    uses = "analysis and training" if training else "analysis"
    show_notice(f"The picture encoder is ready for {uses} in {encoder_folder(settings)}.")


@app.command()
def recipe(name: Annotated[str, typer.Argument(help="default, mm2013 or mediaeval2014.")]) -> None:
    """Print a shipped recipe, to copy and change."""
    from fracas.training.recipes import recipe_text

    sys.stdout.write(recipe_text(name))
