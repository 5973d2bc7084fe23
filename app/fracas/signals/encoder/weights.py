"""Finding SigLIP's weights and converting them, once."""

import hashlib
import logging
from pathlib import Path
from typing import TYPE_CHECKING

from fracas.errors import ModelError
from fracas.files import write_atomically
from fracas.settings import Settings

if TYPE_CHECKING:
    from fracas.signals.encoder.graph import Tensors

REPOSITORY = "google/siglip-base-patch16-224"
REVISION = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
CHECKSUMS = {
    "model.safetensors": "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
    "tokenizer.json": "c6e405cb7c670d56636a9402c81023a55bc6c3c53d89cf02b92f5c5005bfe920",
}
GRAPH_VERSION = 2

log = logging.getLogger(__name__)


def encoder_folder(settings: Settings) -> Path:
    return settings.cache_dir / f"siglip-{REVISION[:8]}"


def published_file(name: str, settings: Settings) -> Path:
    """One of the publisher's files, verified: from FRACAS_ENCODER_DIR if set, else downloaded on first use."""
    path = (settings.encoder_dir or encoder_folder(settings) / "download") / name
    if not path.is_file():
        if settings.encoder_dir:
            raise ModelError(f"FRACAS_ENCODER_DIR has no {name}. Copy it there from huggingface.co/{REPOSITORY}.")
        _download(path)
    with path.open("rb") as file:
        if hashlib.file_digest(file, "sha256").hexdigest() != CHECKSUMS[name]:
            raise ModelError(f"{path} is not the file of {REPOSITORY} at {REVISION}. Delete it and get it again.")
    return path


def _download(path: Path) -> None:
    from huggingface_hub import constants, hf_hub_download

    log.info("Downloading %s of the picture encoder %s", path.name, REPOSITORY)
    try:
        hf_hub_download(REPOSITORY, path.name, revision=REVISION, local_dir=path.parent)
    except Exception as error:  # the hub's client raises its own, its HTTP library's and the system's errors
        remedy = "with HF_HUB_OFFLINE=0" if constants.HF_HUB_OFFLINE else "with network access"
        raise ModelError(
            f"The picture encoder could not be downloaded from huggingface.co ({type(error).__name__}). Run this "
            f"again, or `fracas models fetch --training`, {remedy}; or put {' and '.join(CHECKSUMS)} of {REPOSITORY} "
            "in a folder and set FRACAS_ENCODER_DIR to it; or choose the weaker model that needs none with "
            "FRACAS_MODEL=mm2013."
        ) from error


def open_tensors(settings: Settings) -> "Tensors":
    from safetensors import safe_open

    return safe_open(published_file("model.safetensors", settings), "numpy").get_tensor


def vision_graph(settings: Settings) -> Path:
    """The converted vision tower."""
    folder = encoder_folder(settings)
    path = folder / f"vision-{GRAPH_VERSION}.onnx"
    if not path.is_file():
        try:
            _convert(path, settings)
        except OSError as error:
            raise ModelError(
                f"The picture encoder cannot be stored in {folder}: {error.strerror}. "
                "Set FRACAS_CACHE_DIR to a writable folder with 1 GB free."
            ) from error
    return path


def _convert(path: Path, settings: Settings) -> None:
    from filelock import FileLock

    from fracas.signals.encoder.graph import vision_tower

    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name("convert.lock")):
        if not path.is_file():
            published_file("tokenizer.json", settings)  # so that training needs no network later
            tensors = open_tensors(settings)
            log.info("Converting the picture encoder")
            write_atomically(path, vision_tower(tensors))
