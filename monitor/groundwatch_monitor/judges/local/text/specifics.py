"""Numbers, times, weekdays, months and names: the details that an answer gets wrong by one word."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Literal

import regex
from babel.dates import get_day_names, get_month_names
from babel.units import format_unit
from unicode_rbnf import RbnfEngine

from groundwatch_monitor.judges.local.text.words import UNSPACED, words
from groundwatch_monitor.masking.sensitive import PLACEHOLDER

Kind = Literal["number", "weekday", "month", "name"]
#: The unit of a placeholder, which stands for one exact value as a number does.
MASKED = "masked"

_LANGUAGES = ("en", "nl", "de", "fr", "es", "it", "pt", "pl", "sv", "ru", "zh", "ja", "ko")
_UNITS = (
    *(f"duration-{unit}" for unit in ("second", "minute", "hour", "day", "week", "month", "year")),
    *(
        f"length-{unit}"
        for unit in ("millimeter", "centimeter", "meter", "kilometer", "inch", "foot", "mile")
    ),
    *(f"mass-{unit}" for unit in ("microgram", "milligram", "gram", "kilogram", "ounce")),
    *(f"digital-{unit}" for unit in ("kilobyte", "megabyte", "gigabyte", "terabyte")),
    *("volume-milliliter", "volume-liter", "concentr-percent"),
)
_OTHER_UNITS = {
    "EUR": "€ eur euro euros 欧元 ユーロ",
    "USD": "$ usd dollar dollars dólares 美元 ドル",
    "GBP": "£ gbp",
    "CJK": "¥ 円 元 yen yuan jpy cny",
    "celsius": "°c celsius",
    "fahrenheit": "°f fahrenheit",
    "duration-day": "tagen werktage werktagen werkdagen 个工作日 営業日 日間",
    "duration-month": "monaten ヶ月 か月 カ月",
    "duration-year": "jahren",
}
_SCALES = {
    1e3: "thousand k 千",
    1e4: "万",
    1e6: "million millions millionen miljoen millones milioni",
    1e8: "亿 億",
    1e9: "billion bn miljard milliarde milliarden milliard milliards",
}
_SCALE = {word: scale for scale, spellings in _SCALES.items() for word in spellings.split()}
# Each is a number, day or month in one language and an everyday word in another.
_AMBIGUOUS = frozenset(
    ("once", "cent", "sept", "due", "sei", "neuf", "seize", "otto", "may", "march", "mars", "marco", "julio")
)
_EQUIVALENTS = {
    ("duration-day", "duration-week"): 7,
    ("duration-month", "duration-year"): 12,
    ("duration-hour", "duration-day"): 24,
    ("duration-minute", "duration-hour"): 60,
    ("duration-second", "duration-minute"): 60,
    ("mass-gram", "mass-kilogram"): 1000,
    ("length-meter", "length-kilometer"): 1000,
}

_LETTER = rf"(?:(?![{UNSPACED}])\p{{L}})"
_TOKEN = regex.compile(
    rf"(?P<masked>(?-i:{PLACEHOLDER.pattern}))"
    r"|(?P<hour>[01]?\d|2[0-4])(?:"
    r"(?:[:h](?P<minute>[0-5]?\d)(?::\d\d)?|\.(?P<minute>[0-5]\d)(?= ?(?:[ap]\.?m|uur|uhr)))"
    r"(?!\d) ?(?:(?P<half>[ap])\.?m\b)?| ?(?P<half>[ap])\.?m\b)"
    r"|(?P<digits>\d{1,3}(?:[ '’]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*)"
    r"|(?P<day>(?:星期|周)[一二三四五六日天]|[月火水木金土日]曜)"
    r"|(?P<han>[一二两三四五六七八九十]{1,3})(?=[天年]|个(?!月)|(?<!一)个|小时|分钟)"
    rf"|(?P<word>{_LETTER}+(?:(?<=ty|\bwi)-{_LETTER}+)?)",
    regex.IGNORECASE,
)
_FOLLOWING = regex.compile(
    rf"[ -]?(?:(?:working|business|calendar|degrees) )?"
    rf"(?:(?P<word>°? ?{_LETTER}+|[%€$£¥])|(?P<unspaced>[{UNSPACED}]{{1,4}}))"
)
# Numbers that point at something, or give the scale of a rating, assert nothing.
_POINTER = regex.compile(
    r"\b(?:(?:passages?|steps?)(?: \d+(?:,| and|, and| to))* (?:\d+-)?|out of )$", regex.I
)
_BOUND = regex.compile(
    r"\b(?:(?P<lower>at least|minimum(?: of)?|more than|over|above|older than|mindestens|minstens|au moins)"
    r"|up to|at most|maximum(?: of)?|less than|under|below|younger than|höchstens|bis zu|maxima+l) \p{Sc}?$",
    regex.IGNORECASE,
)
# German gives every noun a capital.
_GERMAN = regex.compile(
    r"\b(?:und|ist|sind|Sie|nicht|eine?[mnr]?|für|Ihre?[mnr]?|wird|werden|können|kostet|bei|zum?)\b"
)
_GERMAN_TITLE = regex.compile(r"(?:Herrn?|Frau|Dr\.) $")
_SENTENCE_START = regex.compile(r"(?:^|[.:!?\"“(¿¡]\s*)$")


@dataclass(frozen=True)
class Specific:
    kind: Kind
    #: The same for every way to write the same thing.
    key: str
    #: The keys of the specifics that this one is evidence for.
    backs: frozenset[str]
    unit: str | None = None
    #: 1 after "at least" and its like, -1 after "up to" and its like.
    bound: int = 0


def specifics(text: str, opens_sentence: bool = True) -> list[Specific]:
    return list(_find(unicodedata.normalize("NFKC", text), opens_sentence))


def _find(text: str, opens_sentence: bool) -> Iterator[Specific]:
    capitals_mark_names = not _GERMAN.search(text)
    for match in _TOKEN.finditer(text):
        written = match[0].lower()
        if match["digits"] and _POINTER.search(text, max(0, match.start() - 24), match.start()):
            continue
        if match["masked"]:
            yield Specific("number", written, frozenset([written]), MASKED)
        elif match["hour"]:
            yield _time(int(match["hour"]), int(match["minute"] or 0), (match["half"] or "").lower())
        elif match["digits"]:
            yield _number(_value(written), text, *match.span())
        elif written in _spelled_numbers():
            number = _number(_spelled_numbers()[written], text, *match.span())
            if number.key != "1" or number.unit:  # "one" is more often a pronoun
                yield number
        elif known := _calendar().get(written) or (match[0] == "March" and _calendar()["maart"]):
            yield known
        elif match["word"] and match[0][0].isupper() and (word := words(written)[0]).weight > 0.3:
            if not capitals_mark_names and not _GERMAN_TITLE.search(
                text, max(0, match.start() - 7), match.start()
            ):
                continue
            before = text[max(0, match.start() - 3) : match.start()]
            if not _SENTENCE_START.search(before) or not (before or opens_sentence) or match[0].isupper():
                yield Specific("name", word.stem, frozenset([word.stem]))


def _value(digits: str) -> float | str:
    """Reads 1,234.5 and 1.234,5 alike. Versions and dotted dates stay text."""
    digits = regex.sub(r"[ '’]", "", digits)
    grouped = regex.fullmatch(r"([1-9]\d{0,2}(?:([.,])\d{3})(?:\2\d{3})*)(?:(?!\2)[.,](\d+))?", digits)
    if grouped:
        digits = f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    try:
        return float(digits.replace(",", ".")) if len(digits) < 15 else digits
    except ValueError:
        return digits


def _number(value: float | str, text: str, start: int, end: int) -> Specific:
    if isinstance(value, str):
        return Specific(
            "number", value, frozenset([value, *(part.lstrip("0") for part in regex.split("[.,]", value))])
        )
    backs = {_key(value)}
    after = _word_after(text, end)
    if scale := next((word for word in after if word in _SCALE), None):
        value *= _SCALE[scale]
        after = _word_after(text, text.lower().find(scale, end, end + 30) + len(scale))
    before = text[max(0, start - 2) : start].strip()[-1:]
    spellings = [before] if before and before in "€$£¥" else after
    unit = next((_units()[word] for word in spellings if word in _units()), None)
    backs.add(_key(value))
    if unit is None and value in range(25):
        backs |= {f"{value:.0f}:00", f"{value + 12:.0f}:00"}
    for (small, large), ratio in _EQUIVALENTS.items():
        if unit in (small, large):
            backs.add(f"{_key(value / ratio)} {large}" if unit == small else f"{_key(value * ratio)} {small}")
    bound = _BOUND.search(text, max(0, start - 16), start)
    return Specific(
        "number", _key(value), frozenset(backs), unit, 0 if not bound else 1 if bound["lower"] else -1
    )


def _word_after(text: str, position: int) -> list[str]:
    """What the next word may be: without spaces, the longest guess comes first."""
    match = _FOLLOWING.match(text, max(position, 0))
    if not match:
        return []
    if match["word"]:
        return [match["word"].lower().replace(" ", "")]
    return [match["unspaced"][:length] for length in (4, 3, 2, 1)]


def _time(hour: int, minute: int, half: str) -> Specific:
    if half:
        hour = hour % 12 + (12 if half == "p" else 0)
    hour %= 24
    exact = f"{hour}:{minute:02}"
    # "9:30" could be the morning or the evening, so it has a key that either of them backs.
    either = f"{hour % 12 or 12}" + (f"h{minute}" if minute else "")
    backs = frozenset([exact, either, str(hour), *([str(minute)] if minute else [])])
    return Specific("number", exact if half or not 0 < hour <= 12 else either, backs, "time")


def _key(value: float) -> str:
    return f"{value:.14g}"


@cache
def _spelled_numbers() -> dict[str, float]:
    spelled = {"两": 2.0, "twice": 2.0, "dozen": 12.0}
    for language in ("en", "nl", "de", "fr", "es", "it", "zh"):
        engine = RbnfEngine.for_language(language)
        for number in range(1 if language in ("en", "zh") else 2, 100):
            spelled[engine.format_number(number).text.replace("\xad", "")] = float(number)
    return {word: number for word, number in spelled.items() if word not in _AMBIGUOUS}


@cache
def _calendar() -> dict[str, Specific]:
    names: dict[str, Specific] = {}
    for language in _LANGUAGES:
        for day, name in get_day_names(locale=language).items():
            weekday = Specific("weekday", f"weekday {day}", frozenset([f"weekday {day}"]))
            name = name.lower().removesuffix("-feira").replace("曜日", "曜")
            names |= dict.fromkeys([name, f"{name}s", name.replace("星期", "周")], weekday)
        for month, name in get_month_names(locale=language).items():
            names[name.lower()] = Specific(
                "month", f"month {month}", frozenset([f"month {month}", str(month)])
            )
    return {name: known for name, known in names.items() if name not in _AMBIGUOUS}


@cache
def _units() -> dict[str, str]:
    units = {}
    for language in reversed(_LANGUAGES):
        for unit in _UNITS:
            for count in (1, 2, 5):
                for length in ("long", "short") if language == "en" else ("long",):
                    written = format_unit(count, unit, length, locale=language)
                    units[written.replace(str(count), "").strip().lower()] = unit
    units |= {word: unit for unit, spellings in _OTHER_UNITS.items() for word in spellings.split()}
    # "in" and "second" are rarely units after a number, and 18 "uur" or "heures" may be a time of day.
    return {
        word: unit for word, unit in units.items() if word not in ("in", "second", "m", "mi", "ora", "an")
    }
