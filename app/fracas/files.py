"""Writing files so that a reader sees the whole of one or nothing."""

import os
import uuid
from pathlib import Path


def write_atomically(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def printable(name: str | Path) -> str:
    """A name or message as valid text, even if it quotes a file name whose bytes are not UTF-8."""
    return str(name).encode(errors="surrogateescape").decode(errors="replace")
