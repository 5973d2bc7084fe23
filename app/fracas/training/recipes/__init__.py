"""The shipped recipes, and reading users' own."""

import tomllib
from pathlib import Path

from pydantic import ValidationError

from fracas.errors import TrainingError, describe_invalid
from fracas.model.recipe import Recipe

SHIPPED = {path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))}


def recipe_text(name_or_file: str) -> str:
    path = SHIPPED.get(name_or_file, Path(name_or_file))
    if not path.is_file():
        raise TrainingError(f"{name_or_file} is neither a recipe's name ({', '.join(SHIPPED)}) nor a file.")
    return path.read_text(encoding="utf-8-sig", errors="replace")


def read_recipe(name_or_file: str) -> Recipe:
    try:
        return Recipe.model_validate(tomllib.loads(recipe_text(name_or_file)))
    except tomllib.TOMLDecodeError as error:
        raise TrainingError(f"{name_or_file} is not valid TOML: {error}") from error
    except ValidationError as error:
        raise TrainingError(f"{name_or_file}: {describe_invalid(error)}") from error
