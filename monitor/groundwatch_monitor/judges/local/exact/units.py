"""Units and number words, in the spellings of many languages."""

from functools import cache

from babel.units import format_unit
from unicode_rbnf import RbnfEngine

_LANGUAGES = ("en", "nl", "de", "fr", "es", "it", "pt", "pl", "sv", "da", "ru", "zh", "ja", "ko")
#: The size of each unit among those of its kind.
SIZES = {
    "duration": {
        "second": 1 / 60,
        "minute": 1,
        "hour": 60,
        "day": 1440,
        "week": 10080,
        "month": 43800,
        "year": 525600,
    },
    "length": {
        "millimeter": 0.1,
        "centimeter": 1,
        "meter": 100,
        "kilometer": 1e5,
        "inch": 2.54,
        "foot": 30.48,
        "mile": 160934,
    },
    "mass": {
        "microgram": 1e-6,
        "milligram": 1e-3,
        "gram": 1,
        "kilogram": 1e3,
        "ounce": 28.35,
        "pound": 453.6,
    },
    "digital": {"kilobyte": 1, "megabyte": 1e3, "gigabyte": 1e6, "terabyte": 1e9},
    "volume": {"milliliter": 1, "liter": 1e3, "gallon": 3785},
}
PERCENT = "concentr-percent"
_OTHER_UNITS = {
    PERCENT: "% percent prozent procent",
    "money-EUR": "€ eur euro euros 欧元 ユーロ",
    "money-USD": "$ usd dollar dollars dólares 美元 ドル",
    "money-GBP": "£ gbp",
    "money-CJK": "¥ 円 元 yen yuan jpy cny",
    "temperature-celsius": "°c celsius",
    "temperature-fahrenheit": "°f fahrenheit",
    "duration-day": "tagen werktage werktagen werkdagen 个工作日 営業日 日間",
    "duration-month": "monaten ヶ月 か月 カ月",
    "duration-year": "jahren",
    "mass-pound": "lbs",
}
_SCALES = {
    1e3: "thousand k 千 हज़ार हजार",
    1e4: "万 만",
    1e5: "lakh लाख",
    1e6: "million millions millionen miljoen millones millón milioni milhões",
    1e7: "crore करोड़",
    1e8: "亿 億 억",
    1e9: "billion bn miljard milliarde milliarden milliard milliards",
}
SCALES = {word: scale for scale, spellings in _SCALES.items() for word in spellings.split()}
# Each is a number or unit in one place and an everyday word in another.
_NOT_NUMBERS = "once cent sept due sei neuf seize otto fire to sex ni ti tre ett en"
_NOT_UNITS = "in second m mi ora an pound pounds"


@cache
def number_words() -> dict[str, float]:
    spelled = {"两": 2.0, "twice": 2.0, "dozen": 12.0}
    for language in ("en", "nl", "de", "fr", "es", "it", "pt", "pl", "sv", "da", "ru", "hi", "zh"):
        engine = RbnfEngine.for_language(language)
        for number in range(1 if language in ("en", "zh") else 2, 100):
            spelled.setdefault(engine.format_number(number).text.replace("\xad", ""), float(number))
    return {word: number for word, number in spelled.items() if word not in _NOT_NUMBERS.split()}


@cache
def unit_words() -> dict[str, str]:
    units = {}
    for language in reversed(_LANGUAGES):
        for unit in (f"{kind}-{name}" for kind, sizes in SIZES.items() for name in sizes):
            for count in (1, 2, 5):
                for length in ("long", "short") if language == "en" else ("long",):
                    written = format_unit(count, unit, length, locale=language)
                    units[written.replace(str(count), "").strip().lower()] = unit
    units |= {word: unit for unit, spellings in _OTHER_UNITS.items() for word in spellings.split()}
    return {word: unit for word, unit in units.items() if word not in _NOT_UNITS.split()}


def converted(value: float, unit: str, target: str) -> float | None:
    """None unless both units measure the same thing."""
    (kind, name), (target_kind, target_name) = unit.split("-"), target.split("-")
    if kind != target_kind or name == target_name or kind == "money":
        return None
    if kind == "temperature":
        return value * 1.8 + 32 if name == "celsius" else (value - 32) / 1.8
    return value * SIZES[kind][name] / SIZES[kind][target_name]
