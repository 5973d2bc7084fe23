"""Language tags, which files and manifests write in several ways."""

from contextlib import suppress

import langcodes


def is_language(text: str) -> bool:
    return langcodes.tag_is_valid(text)


def language_match(tag: str | None, wanted: str | None) -> int:
    """2 for the same tag, 1 for the same language, else 0. `de`, `deu` and `ger` are the same."""
    with suppress(ValueError):
        if tag and wanted:
            ours, theirs = langcodes.get(tag), langcodes.get(wanted)
            return (ours.language == theirs.language) + (ours == theirs)
    return 0
