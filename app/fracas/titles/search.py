"""Finding a title by the words that people type for it."""

import re
import unicodedata

ACCENTS = re.compile("[\u0300-\u036f]")
BETWEEN_WORDS = ".,:;_-"


def searchable(text: str) -> str:
    return unicodedata.normalize("NFC", ACCENTS.sub("", unicodedata.normalize("NFKD", text.casefold())).casefold())


def search_words(query: str) -> set[str]:
    """Each is looked for by itself, since a file's name may have anything between them."""
    return {word.strip(BETWEEN_WORDS) or word for word in searchable(query).split()}
