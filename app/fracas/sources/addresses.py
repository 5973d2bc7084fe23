"""Addresses: http(s)://, s3:// or a path. Those in a manifest pass the same checks as one that is submitted."""

import os
import posixpath
import re
from pathlib import Path
from urllib.parse import quote, unquote, urljoin, urlsplit

from fracas.errors import ForbiddenError, ManifestError, UnreadableFileError
from fracas.network.addresses import parse_url
from fracas.network.buckets import is_s3, parse_s3, readable_s3
from fracas.settings import Settings


def is_remote(address: str) -> bool:
    return bool(re.match(r"(?i)(https?|s3)://", address))


def check_remote(address: str, settings: Settings) -> None:
    """As far as can be told without calling anyone."""
    if is_s3(address):
        readable_s3(address, settings)
    else:
        parse_url(address, settings.allowed_hosts)


def resolve(base: str, reference: str) -> str:
    """From a remote base, the result is remote too."""
    reference = reference.strip()
    if is_remote(reference):
        return reference
    if re.match(r"(?i)(file|data):|[a-z][a-z0-9+.-]*:/", reference):
        raise ForbiddenError("The manifest names something other than an http, https or s3 address, or a relative one.")
    if is_remote(base) and not is_s3(base):
        try:
            return _join_url(base, reference)
        except ValueError:
            raise ManifestError("The manifest holds a malformed address.") from None
    if not reference:
        return base
    path = unquote(re.sub(r"[?#].*", "", reference), errors="surrogateescape")
    if "\0" in path:
        raise ManifestError("The manifest holds a malformed address.")
    if is_s3(base):
        bucket, key = parse_s3(base)
        joined = _join_url(f"http://s3/{quote(os.fsencode(key))}", quote(os.fsencode(re.sub(r"^/+", "/", path))))
        return f"s3://{bucket}{unquote(urlsplit(joined).path, errors='surrogateescape')}"
    literal = posixpath.join(posixpath.dirname(base), reference)  # FFmpeg writes names without escaping them
    return literal if path != reference and os.path.lexists(literal) else _join(base, path)


def _join_url(base: str, reference: str) -> str:
    """As a path from the root, since urljoin drops the empty part of `a//b` from a relative one."""
    if reference and reference[0] not in "/?#":
        reference = f"/.{urlsplit(base).path.rpartition('/')[0]}/{reference}"
    return urljoin(base, reference)


def _join(base: str, path: str) -> str:
    joined = posixpath.normpath(posixpath.join(posixpath.dirname(base), path))
    return f"{joined.rstrip('/')}/" if path.endswith(("/", "/.", "..")) or path == "." else joined


def inside_roots(path: str, settings: Settings) -> list[Path]:
    """With links followed, so that none can lead out. A relative path is looked for under each root."""
    roots = [root.resolve() for root in settings.media_roots]
    candidates = (Path(os.path.realpath(root / path)) for root in roots)
    if inside := [each for each in candidates if any(each.is_relative_to(root) for root in roots)]:
        return inside
    raise ForbiddenError("The path is not under a folder in FRACAS_MEDIA_ROOTS. Upload the file instead.")


def resolve_path(path: str, settings: Settings) -> Path:
    for candidate in inside_roots(path, settings):
        if os.path.isfile(candidate):  # noqa: PTH113 (Path.is_file raises on names that are too long)
            return candidate
    raise UnreadableFileError("There is no file at that path.")
