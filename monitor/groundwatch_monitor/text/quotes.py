"""Finds a quote in a text, allowing for differences of white space and Unicode form."""

import re
import unicodedata
from collections.abc import Sequence

from groundwatch_monitor.model.turn import Context

_LOOKALIKES = str.maketrans("‘’‚“”„‐‑‒–—−", "'''\"\"\"------", "\u00ad\u200b\ufeff")


def locate(quote: str, text: str, start: int = 0) -> tuple[int, int] | None:
    """The span of `text` that says `quote`: the first at or after `start`, or else the first of all."""
    quote = quote.strip()
    if not any(character.isalnum() for character in quote):
        return None
    if (index := text.find(quote, start)) >= 0:
        return index, index + len(quote)
    matches = locate_all(quote, text)
    return next((match for match in matches if match[0] >= start), matches[0] if matches else None)


def locate_all(quote: str, text: str) -> list[tuple[int, int]]:
    needle = _normalise(quote)[0].strip()
    haystack, spans = _normalise(text)
    hits = re.finditer(re.escape(needle), haystack) if needle else ()
    return [(spans[hit.start()][0], spans[hit.end() - 1][1]) for hit in hits]


def find_quote(quote: str, contexts: Sequence[Context]) -> tuple[str, str] | None:
    """The id of the first context that holds the quote, and the quote as that context spells it."""
    for context in sorted(contexts, key=lambda context: quote not in context.text):
        if span := locate(quote, context.text):
            return context.id, context.text[span[0] : span[1]]
    return None


def _normalise(text: str) -> tuple[str, list[tuple[int, int]]]:
    """The normal form, and for each of its characters the span of `text` that it came from."""
    characters: list[str] = []
    spans: list[tuple[int, int]] = []
    start = 0
    for end in range(1, len(text) + 1):
        if end < len(text) and unicodedata.combining(text[end]):
            continue  # marks are put in order together with their letter
        for character in unicodedata.normalize("NFKD", text[start:end]).translate(_LOOKALIKES):
            if not character.isspace():
                characters.append(character)
            elif characters[-1:] != [" "]:
                characters.append(" ")
            else:
                continue
            spans.append((start, end))
        start = end
    return "".join(characters), spans
