"""A model on disk: manifest.json and arrays.safetensors. Nothing in it is executed."""

import hashlib
import json
import os
import shutil
import uuid
from dataclasses import asdict
from pathlib import Path

import numpy as np
import safetensors.numpy
from pydantic import BaseModel, ValidationError

from fracas.cues.base import Arrays
from fracas.errors import ModelError, UnknownModelError, describe_invalid
from fracas.files import printable, write_atomically
from fracas.model.classifier import Classifier
from fracas.model.fusion import Fusion
from fracas.model.levels import Thresholds
from fracas.model.migration import FORMAT_VERSION, migrate
from fracas.model.model import DataSource, Model, TrainedCue
from fracas.model.recipe import Recipe
from fracas.model.severity import Rater
from fracas.settings import Settings

MANIFEST, ARRAYS = "manifest.json", "arrays.safetensors"
_PACKAGE = Path(__file__).parents[1]
# The wheel carries the models inside the package; a checkout keeps them at its top.
SHIPPED = _PACKAGE / "models" if (_PACKAGE / "models").is_dir() else _PACKAGE.parents[1] / "models"


class Manifest(BaseModel):
    format_version: int
    arrays_sha256: str
    thresholds: Thresholds
    cue_versions: dict[str, int]
    signal_versions: dict[str, int]
    recipe: Recipe
    credits: list[str]
    data: list[DataSource]


def model_folders(settings: Settings) -> dict[str, Path]:
    """Every model on offer, by name. The operator's replace shipped ones of the same name."""
    folders = []
    for parent in filter(None, (SHIPPED, settings.models_dir)):
        if not parent.is_dir():
            raise ModelError(f"{parent} is not a folder. Check FRACAS_MODELS_DIR.")
        holders = {file.parent for name in (MANIFEST, ARRAYS) for file in parent.glob(f"[!.]*/{name}")}
        folders += sorted(holders)
    if "/" in settings.model or (settings.model not in {f.name for f in folders} and Path(settings.model).is_dir()):
        folders.append(Path(settings.model).resolve())
    return {folder.name: folder for folder in folders}


def load_model(name_or_folder: str | os.PathLike[str], settings: Settings) -> Model:
    folders = model_folders(settings)
    folder = folders.get(os.fspath(name_or_folder)) or Path(name_or_folder).resolve()
    if not folder.is_dir():
        raise UnknownModelError(f"{name_or_folder} is neither a model's name ({', '.join(folders)}) nor a folder.")
    try:
        return _read(folder)
    except (OSError, ValueError, KeyError, TypeError, safetensors.SafetensorError) as error:
        cause = describe_invalid(error) if isinstance(error, ValidationError) else str(error)
        raise ModelError(f"The model in {folder} is damaged ({cause}). Restore it or train it again.") from error


def _read(folder: Path) -> Model:
    content = json.loads((folder / MANIFEST).read_bytes())
    version = hashlib.sha256(json.dumps(content).encode()).hexdigest()[:12]
    if content["format_version"] > FORMAT_VERSION:
        raise ModelError(f"The model in {folder} was made by a newer Fracas. Upgrade Fracas to use it.")
    migrate(content)
    manifest = Manifest.model_validate(content)
    _check_versions(manifest, folder)
    packed = (folder / ARRAYS).read_bytes()
    if hashlib.sha256(packed).hexdigest() != manifest.arrays_sha256:
        raise ValueError(f"{ARRAYS} does not match its checksum")
    arrays = safetensors.numpy.load(packed)

    def under(prefix: str) -> Arrays:
        return {key.removeprefix(prefix): value for key, value in arrays.items() if key.startswith(prefix)}

    cues = {}
    for name, cue in manifest.recipe.cues.items():
        cues[name] = TrainedCue(cue.features, under(f"cue.{name}.learned."), Classifier(**under(f"cue.{name}.svm.")))
    fusion = Fusion(arrays["fusion.centres"], arrays["fusion.spreads"], Classifier(**under("fusion.svm.")))
    rater, name = Rater(**under("severity.")) if under("severity.") else None, printable(folder.name)
    return Model(
        manifest.recipe, cues, fusion, manifest.thresholds, rater, manifest.data, manifest.credits, name, version
    )


def _check_versions(manifest: Manifest, folder: Path) -> None:
    recipe = manifest.recipe
    parts = [(f"signal {each.name}", manifest.signal_versions[each.name], each.version) for each in recipe.used_signals]
    parts += [(f"cue {name}", manifest.cue_versions[name], cue.features.version) for name, cue in recipe.cues.items()]
    for part, trained_on, ours in parts:
        if trained_on != ours:
            remedy = "It needs a newer Fracas." if trained_on > ours else "Train it again."
            raise ModelError(
                f"The model in {folder} was trained on version {trained_on} of the {part}, not {ours}. {remedy}"
            )


def check_destination(folder: Path, *, overwrite: bool) -> None:
    """Call before long work too, so that it is not lost to a bad destination."""
    if folder.exists():
        if not folder.is_dir() or {file.name for file in folder.iterdir()} - {MANIFEST, ARRAYS}:
            raise ModelError(f"{folder} holds something other than a model. Choose a new folder.")
        if any(folder.iterdir()) and not overwrite:
            raise ModelError(f"{folder} already holds a model. Choose another folder or pass --overwrite.")
    parent = next(parent for parent in folder.resolve().parents if parent.exists())
    if not parent.is_dir() or not os.access(parent, os.W_OK):
        raise ModelError(f"{parent} is not a folder that can be written to. Choose another.")


def save_model(model: Model, folder: Path, *, overwrite: bool = False) -> None:
    check_destination(folder, overwrite=overwrite)
    groups = {"fusion.": {"centres": model.fusion.centres, "spreads": model.fusion.spreads}}
    groups["fusion.svm."] = asdict(model.fusion.combiner)
    groups["severity."] = asdict(model.rater) if model.rater else {}
    for name, cue in model.cues.items():
        groups |= {f"cue.{name}.learned.": cue.learned, f"cue.{name}.svm.": asdict(cue.classifier)}
    packed = safetensors.numpy.save(
        {prefix + key: np.ascontiguousarray(array) for prefix, group in groups.items() for key, array in group.items()}
    )
    manifest = Manifest(
        format_version=FORMAT_VERSION,
        arrays_sha256=hashlib.sha256(packed).hexdigest(),
        thresholds=model.thresholds,
        cue_versions={name: cue.cue.version for name, cue in model.cues.items()},
        signal_versions={signal.name: signal.version for signal in model.recipe.used_signals},
        recipe=model.recipe,
        credits=model.credits,
        data=model.data,
    )
    folder = folder.resolve()
    draft, replaced = (folder.with_name(f".{folder.name}.{uuid.uuid4().hex}") for _ in range(2))
    try:
        draft.mkdir(parents=True)
        write_atomically(draft / ARRAYS, packed)
        write_atomically(draft / MANIFEST, manifest.model_dump_json(indent=1).encode() + b"\n")
        if folder.exists():
            folder.rename(replaced)
        draft.rename(folder)
    finally:
        if replaced.exists() and not folder.exists():
            replaced.rename(folder)
        for leftover in (draft, replaced):
            shutil.rmtree(leftover, ignore_errors=True)
