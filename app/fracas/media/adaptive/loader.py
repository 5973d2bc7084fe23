"""Segments as a demuxer takes them: fetched, decrypted, and with their initialization section."""

from collections.abc import Generator, Sequence
from contextlib import closing

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
from cryptography.hazmat.primitives.padding import PKCS7

from fracas.errors import EncryptedError
from fracas.media.adaptive.ladder import Key, MissingPartError, Part, Segment, SegmentSource
from fracas.media.demux.boxes import boxes
from fracas.media.demux.file import MediaFile

AES_BYTES = 16
Loaded = tuple[bytes, bytes]  # the initialization section and the segment


class SegmentLoader:
    def __init__(self, source: SegmentSource) -> None:
        self._source = source
        self._keys: dict[Part | bytes, bytes] = {}
        self._headers: dict[Part | None, bytes | MissingPartError] = {None: b""}

    def load_ahead(self, segments: Sequence[Segment]) -> Generator[Loaded | MissingPartError, None, None]:
        with closing(self._source.fetch_ahead([each.part for each in segments if each.part])) as fetched:
            for segment in segments:
                content = next(fetched) if segment.part else MissingPartError("the manifest has a hole")
                header = self._header(segment)
                if isinstance(header, MissingPartError):
                    yield header
                elif isinstance(content, MissingPartError):
                    yield content
                else:
                    try:
                        yield header, self._decrypted(content, segment.key)
                    except MissingPartError as error:
                        yield error

    def _header(self, segment: Segment) -> bytes | MissingPartError:
        if segment.header and segment.header not in self._headers:
            try:
                header = self._source.fetch(segment.header)
                is_plain = header[4:8] in (b"ftyp", b"moov") or len(header) % AES_BYTES
                self._headers[segment.header] = _without_index(
                    self._decrypted(header, None if is_plain else segment.key)
                )
            except MissingPartError as error:
                self._headers[segment.header] = MissingPartError(f"its header is missing: {error}")
        return self._headers[segment.header]

    def _decrypted(self, content: bytes, key: Key | None) -> bytes:
        if not key:
            return content
        decryptor = Cipher(algorithms.AES(self._key(key.source)), modes.CBC(key.iv)).decryptor()
        unpadder = PKCS7(8 * AES_BYTES).unpadder()
        try:
            return unpadder.update(decryptor.update(content) + decryptor.finalize()) + unpadder.finalize()
        except ValueError:
            raise MissingPartError("it is cut short, or its key is wrong") from None

    def _key(self, part: Part | bytes) -> bytes:
        if part not in self._keys:
            try:
                self._keys[part] = part if isinstance(part, bytes) else self._source.fetch(part)
            except MissingPartError as error:
                raise EncryptedError(f"The stream is encrypted, and its key cannot be fetched: {error}.") from None
            if len(self._keys[part]) != AES_BYTES:
                raise EncryptedError("The stream is encrypted, and its key's address gives something other than a key.")
        return self._keys[part]


def _without_index(header: bytes) -> bytes:
    """An index of all the segments would mislead a demuxer that gets only some."""
    parts = list(boxes(MediaFile.of(header)))
    if not any(box.kind == b"moov" for box in parts):
        return header
    return b"".join(header[box.start : box.end] for box in parts if box.kind in (b"ftyp", b"moov"))
