"""A request's body streamed to disk, raw or multipart, without ever being held or spooled."""

import asyncio
import hashlib
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import anyio
from fastapi import Request
from fastapi.concurrency import run_in_threadpool
from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser, parse_options_header

from fracas.api.bodies import paced_body
from fracas.errors import EmptyFileError, InvalidRequestError, OutageError
from fracas.settings import Settings
from fracas.sources.disk_space import check_disk_space
from fracas.storage.file_store import FileStore
from fracas.storage.uploads import accept_upload

BATCH_BYTES = 2**20
MAX_FORM_BYTES = 2**16  # everything in a multipart body but the file
CHECK_SECONDS = 1


@dataclass
class Upload:
    file: BinaryIO
    folder: Path
    settings: Settings
    size: int = 0
    name: str | None = None
    fields: list[tuple[str, str]] = field(default_factory=list)
    digest: "hashlib._Hash" = field(default_factory=hashlib.sha256)

    def write(self, data: bytes) -> None:
        check_disk_space(self.folder, self.settings, stored=self.size, coming=len(data))
        self.size += len(data)
        self.digest.update(data)
        self.file.write(data)


class _Form:
    """Sends the part named `file` to the upload and keeps the others as fields."""

    def __init__(self, upload: Upload, boundary: bytes) -> None:
        self.upload = upload
        self.has_file = self.ended = False
        self._headers = b""
        self._field: str | None = None
        self._value = b""
        self._received = 0
        self._parser = MultipartParser(
            boundary,
            {
                "on_header_field": self._on_header,
                "on_header_value": self._on_header,
                "on_header_end": lambda: self._on_header(b"\n", 0, 1),
                "on_headers_finished": self._on_headers_finished,
                "on_part_data": self._on_data,
                "on_part_end": self._on_part_end,
                "on_end": lambda: setattr(self, "ended", True),
            },
        )

    def write(self, data: bytes) -> None:
        self._received += len(data)
        self._parser.write(data)
        if self._received - self.upload.size > MAX_FORM_BYTES:
            raise InvalidRequestError("The video must be in the multipart field named `file`, as in -F file=@film.mp4.")

    def _on_header(self, data: bytes, start: int, end: int) -> None:
        self._headers += data[start:end]

    def _on_headers_finished(self) -> None:
        wanted = b"content-disposition"
        line = next((line for line in self._headers.split(b"\n") if line.lower().startswith(wanted)), wanted)
        options = parse_options_header(line[len(wanted) :])[1]
        self._headers, self._value, self._field = b"", b"", options.get(b"name", b"").decode(errors="replace")
        if self._field == "file":
            if self.has_file:
                raise InvalidRequestError("The request has several files. Send one video at a time.")
            self.has_file, self._field = True, None
            self.upload.name = options.get(b"filename", b"").decode(errors="replace")

    def _on_data(self, data: bytes, start: int, end: int) -> None:
        if self._field is None:
            self.upload.write(data[start:end])
        else:
            self._value += data[start:end]

    def _on_part_end(self) -> None:
        if self._field:
            self.upload.fields.append((self._field, self._value.decode(errors="replace")))


async def receive_upload(request: Request, path: Path, settings: Settings) -> Upload:
    """The caller removes `path` if this raises."""
    kind, options = parse_options_header(request.headers.get("content-type"))
    multipart = kind.lower() == b"multipart/form-data"
    declared = int(request.headers.get("content-length", 0))
    least_size = max(declared - MAX_FORM_BYTES, 0) if multipart else declared
    await run_in_threadpool(check_disk_space, path.parent, settings, coming=least_size)
    try:
        with path.open("xb") as file:
            upload = Upload(file, path.parent, settings)
            form = _Form(upload, options.get(b"boundary", b"")) if multipart else None
            batch = bytearray()
            async for chunk in paced_body(request, settings):
                batch += chunk
                if len(batch) >= BATCH_BYTES or not chunk:
                    await run_in_threadpool((form or upload).write, bytes(batch))
                    batch.clear()
            file.flush()
            await run_in_threadpool(os.fsync, file.fileno())  # an accepted job must survive a power cut
    except FormParserError as error:
        raise InvalidRequestError("The multipart body is malformed. Check its boundary.") from error
    if form and not (form.has_file and form.ended):
        raise InvalidRequestError(
            "The multipart body is cut short or has no field named `file`. Send -F file=@film.mp4."
        )
    if not upload.size:
        raise EmptyFileError("The file is empty. Check that it was copied in full.")
    return upload


async def store_upload(files: FileStore, path: Path) -> None:
    """A film may take minutes to reach a bucket, but nobody is kept waiting for one that hangs."""
    storing = asyncio.ensure_future(_on_own_thread(accept_upload, files, path))
    try:
        while not (await asyncio.wait([storing], timeout=CHECK_SECONDS))[0]:
            await _on_own_thread(files.check_answers)
    except OutageError:
        if storing.cancel():  # should it still arrive, a worker's sweep removes it
            raise
    await storing


async def _on_own_thread(work: Callable[..., None], *arguments: object) -> None:
    await anyio.to_thread.run_sync(work, *arguments, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1))
