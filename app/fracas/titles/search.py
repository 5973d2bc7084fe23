"""Finding a title by the words that people type for it."""

import re
import unicodedata

IGNORED = re.compile("[\u0300-\u036f'\u2019]")  # accents and apostrophes
STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "æ": "ae", "œ": "oe", "\u0131": "i"})
BETWEEN_WORDS = re.compile(r"[\s.,:;_-]+")


def searchable(text: str) -> str:
    """As it is written, and again with spaces for whatever a file's name has between its words."""
    folded = _folded(text)
    return f"{folded}\n{BETWEEN_WORDS.sub(' ', folded)}"


def search_words(query: str) -> set[str]:
    return {BETWEEN_WORDS.sub(" ", word).strip() or word for word in _folded(query).split()}


def _folded(text: str) -> str:
    plain = IGNORED.sub("", unicodedata.normalize("NFKD", text.casefold()))
    return unicodedata.normalize("NFC", plain.casefold().translate(STROKED))
