"""All that scoring needs of a video, and its stored form: a zip of NumPy arrays and a JSON header."""

import io
import json
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Literal, Protocol

import numpy as np
from pydantic import BaseModel

from fracas.errors import MeasurementsError
from fracas.files import write_atomically
from fracas.media.reader import READER_VERSION
from fracas.signals.base import Series
from fracas.timeline.timeline import Timeline

FORMAT_VERSION = 1
HEADER = "header.json"
DAMAGE = (OSError, ValueError, KeyError, TypeError, zipfile.BadZipFile, zlib.error)


class Stored(Protocol):
    """A path, or an object in a bucket."""

    def open(self, mode: Literal["rb"], /) -> IO[bytes]: ...


@dataclass(frozen=True)
class Measurements:
    timeline: Timeline
    series: Mapping[str, Series]  # by signal name
    editions: Mapping[str, str]  # each signal's version and settings, and its encoder's
    reader_version: int = READER_VERSION
    stage_seconds: Mapping[str, float] = field(default_factory=dict)  # spent on, or waiting for, each; not stored

    def only(self, names: Iterable[str]) -> "Measurements":
        return replace(self, series={name: self.series[name] for name in names})


class _Header(BaseModel):
    format_version: int
    reader_version: int
    editions: dict[str, str]
    row_types: dict[str, str]
    timeline: Timeline


@dataclass(frozen=True)
class _StoredSeries(Mapping[str, Series]):
    """Reads a series when it is asked for, so that a whole corpus is never in memory."""

    places: dict[str, tuple[Stored, str]]  # each one's file and the type of its rows

    def __getitem__(self, name: str) -> Series:
        path, row_type = self.places[name]
        try:
            with path.open("rb") as file, zipfile.ZipFile(file) as archive:
                return Series(_read(archive, f"{name}.spans.npy", "<f8"), _read(archive, f"{name}.rows.npy", row_type))
        except DAMAGE as error:
            raise _damaged(path) from error

    def __iter__(self) -> Iterator[str]:
        return iter(self.places)

    def __len__(self) -> int:
        return len(self.places)


def save_measurements(measurements: Measurements, path: Path) -> None:
    packed, row_types = io.BytesIO(), {}
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, series in measurements.series.items():
            _write(archive, f"{name}.spans.npy", series.spans.astype("<f8"))
            _write(archive, f"{name}.rows.npy", series.rows)
            row_types[name] = series.rows.dtype.str
        header = _Header(
            format_version=FORMAT_VERSION,
            reader_version=measurements.reader_version,
            editions={name: measurements.editions[name] for name in row_types},
            row_types=row_types,
            timeline=measurements.timeline,
        )
        archive.writestr(HEADER, header.model_dump_json())
    write_atomically(path, packed.getvalue())


def load_measurements(*paths: Stored) -> Measurements:
    """Several files must hold different signals of one video, from one reader."""
    headers = {path: _read_header(path) for path in paths}
    places = {name: (path, kind) for path, header in headers.items() for name, kind in header.row_types.items()}
    editions = {name: edition for header in headers.values() for name, edition in header.editions.items()}
    first = headers[paths[0]]
    return Measurements(first.timeline, _StoredSeries(places), editions, first.reader_version)


def _read_header(path: Stored) -> _Header:
    try:
        with path.open("rb") as file, zipfile.ZipFile(file) as archive:
            content = json.loads(archive.read(HEADER))
        if content["format_version"] > FORMAT_VERSION:
            raise MeasurementsError(f"The measurements in {path} were made by a newer Fracas. Upgrade Fracas.")
        return _Header.model_validate(content)
    except DAMAGE as error:
        raise _damaged(path) from error


def _damaged(path: Stored) -> MeasurementsError:
    return MeasurementsError(f"The measurements in {path} are damaged. Delete them and analyse the video again.")


def _write(archive: zipfile.ZipFile, name: str, array: np.ndarray) -> None:
    """Transposed, so that the same byte of the same column runs on through time, which compresses far better."""
    with archive.open(name, "w", force_zip64=True) as member:
        np.save(member, np.ascontiguousarray(np.ascontiguousarray(array)[..., None].view(np.uint8).T))


def _read(archive: zipfile.ZipFile, name: str, dtype: str) -> np.ndarray:
    return np.ascontiguousarray(np.load(io.BytesIO(archive.read(name))).T).view(dtype)[..., 0]
