"""Finds the numbers and times of day in a text, however they are written."""

from collections.abc import Iterator
from dataclasses import dataclass

import regex

from groundwatch_monitor.judges.local.exact.units import SCALES, number_words, unit_words
from groundwatch_monitor.text.words import UNSPACED

_LETTER = rf"(?:(?![{UNSPACED}])[\p{{L}}\p{{M}}])"
_TOKEN = regex.compile(
    r"(?P<hour>[01]?\d|2[0-4])(?:"
    r"(?:[:h](?P<minute>[0-5]?\d)(?::\d\d)?|\.(?P<minute>[0-5]\d)(?= ?(?:[ap]\.?m|uur|uhr)))"
    r"(?!\d) ?(?:(?P<half>[ap])\.?m\b)?| ?(?P<half>[ap])\.?m\b)"
    r"|(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*)"
    r"|[一二两三四五六七八九十]{1,3}(?=[天年]|个(?!月)|(?<!一)个|小时|分钟)"
    rf"|{_LETTER}+(?:(?<=ty)-{_LETTER}+)?",
    regex.IGNORECASE,
)
_GROUPED = regex.compile(r"([1-9]\d{0,2}([.,])(?:\d{2,3}\2)*\d{3})(?:(?!\2)[.,](\d+))?")
_FOLLOWING = regex.compile(
    rf"[ -]?(?:(?:working|business|calendar|degrees) )?"
    rf"(?:(?P<word>°? ?{_LETTER}+|[%€$£¥])|(?P<unspaced>[{UNSPACED}]{{1,4}}))"
)
# A number that points at a passage or step asserts nothing.
_POINTER = regex.compile(
    r"\b(?:passages?|steps?|documents?|sources?)(?: \d+(?:,| and|, and| to))* $", regex.I
)


@dataclass(frozen=True)
class Figure:
    start: int
    end: int
    #: The same for every way to write the same figure.
    key: str
    #: The keys of the figures that this one is evidence for.
    backs: frozenset[str]
    #: None for a time of day, a version or a dotted date.
    value: float | None = None
    unit: str | None = None


def find_figures(text: str) -> Iterator[Figure]:
    for match in _TOKEN.finditer(text):
        if match["hour"]:
            yield _time(match)
        elif match["digits"]:
            if not _POINTER.search(text, max(0, match.start() - 30), match.start()):
                yield _in_digits(match, text)
        elif value := number_words().get(match[0].lower()):
            figure = _number(value, text, *match.span())
            if figure.value != 1 or figure.unit:  # "one" is more often a pronoun
                yield figure


def _in_digits(match: regex.Match[str], text: str) -> Figure:
    """Reads 1,234.5 and 1.234,5 alike."""
    digits = regex.sub(r"[ '’]", "", match[0])
    if grouped := _GROUPED.fullmatch(digits):
        digits = f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    parts = regex.split("[.,]", digits)
    if len(parts) > 2 or len(digits) > 15:
        return Figure(
            match.start(), match.end(), digits, frozenset([digits, *(part.lstrip("0") for part in parts)])
        )
    return _number(float(".".join(parts)), text, *match.span())


def _number(value: float, text: str, start: int, end: int) -> Figure:
    backs = {_key(value)}
    after = _words_after(text, end)
    if scale := next((word for word in after if word in SCALES), None):
        value *= SCALES[scale]
        after = _words_after(text, end + text[end : end + 30].lower().find(scale) + len(scale))
    before = text[max(0, start - 2) : start].strip()[-1:]
    spellings = [before] if before and before in "€$£¥" else after
    unit = next((unit_words()[word] for word in spellings if word in unit_words()), None)
    if unit in (None, "duration-hour") and value.is_integer() and value <= 24:
        backs |= {f"{value:.0f}:00", f"{value + 12:.0f}:00"}
    return Figure(start, end, _key(value), frozenset([*backs, _key(value)]), value, unit)


def _words_after(text: str, position: int) -> list[str]:
    """What the next word may be. In a script without spaces, the longest guess comes first."""
    match = _FOLLOWING.match(text, position)
    if not match:
        return []
    if match["word"]:
        return [match["word"].lower().replace(" ", "")]
    return [match["unspaced"][:length] for length in (4, 3, 2, 1)]


def _time(match: regex.Match[str]) -> Figure:
    hour, minute, half = int(match["hour"]), int(match["minute"] or 0), (match["half"] or "").lower()
    hour = hour % 12 + (12 if half == "p" else 0) if half else hour % 24
    exact = f"{hour}:{minute:02}"
    # "9:30" could be in the morning or the evening, so it has a key that either of them backs.
    either = f"{hour % 12 or 12}" + (f"h{minute}" if minute else "")
    backs = frozenset([exact, either, str(hour), *([str(minute)] if minute else [])])
    return Figure(match.start(), match.end(), exact if half or not 0 < hour <= 12 else either, backs)


def _key(value: float) -> str:
    return f"{value:.14g}"
