"""Month names in the main European languages."""

import unicodedata
from collections import defaultdict
from functools import cache

LANGUAGES = ("de", "de_AT", "fr", "es", "pt", "it", "nl", "pl", "cs", "sv", "da", "nb", "fi", "ro", "el", "ru", "tr")


def _unaccented(word: str) -> str:
    return "".join(filter(str.isalpha, unicodedata.normalize("NFKD", word.casefold())))


@cache
def _beginnings(languages: tuple[str, ...]) -> dict[str, int]:
    """Each way to shorten a name, to three letters or more, that fits one month alone."""
    from babel.dates import get_month_names  # only files with month names pay for the import

    months = defaultdict(set, mrz={3})  # as German spreadsheets have it
    for language in languages:
        for width in ("wide", "abbreviated"):
            for context in ("format", "stand-alone"):
                for month, name in get_month_names(width, context, language).items():
                    for end in range(3, len(name) + 1):
                        months[_unaccented(name)[:end]].add(month)
    return {word: found.pop() for word, found in months.items() if len(found) == 1}


def month_called(word: str) -> int | None:
    word = _unaccented(word)
    return _beginnings(("en",)).get(word) or _beginnings(LANGUAGES).get(word)
