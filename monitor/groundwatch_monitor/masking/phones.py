"""Finds phone numbers, and tells them from amounts, dates, ranges and order numbers."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from groundwatch_monitor.masking.digits import (
    CODE_MARK,
    LIKELY_REFERENCE,
    NAMED_REFERENCE,
    digits_of,
    words_before,
)
from groundwatch_monitor.masking.found import Found
from groundwatch_monitor.masking.numbering_plans import (
    has_international_length,
    is_international,
    national_patterns,
)

FEWEST_DIGITS, FEWEST_WITH_AREA_CODE, MOST_DIGITS = 7, 9, 17
#: A longer run of digits is a table, where many neighbours would make a phone number by chance.
LONGEST_RUN_CHARS = 100

_NORTH_AMERICAN = re.compile(r"(?:\+?1[ .-]?)?(?:\(\d{3}\)[ -]?|\d{3}[.-])\d{3}[ .-]\d{4}(?!\d|[.-]\d)")
# Where a number can begin without a word such as "call" before it.
_START = re.compile(
    r"(?<![\d+(])(?:\(?\+|\((?=\d)|0(?=\d)|\d(?=\d+[ .-]\d{3}|[ .-]?\(\d|[ .-]\d{3}[.-]\d{3}))"
)
_GROUP = re.compile(r"(?:\.|[ ()/+-]{0,4})(\d+)")
# In two or three groups, but not in thousands.
_GROUPED = re.compile(r"(?!\(?\d{1,3}(?:\D\d{3})+\Z)\(?(?:\d+\) ?)?\d{2,}(?:[ -]\d{3,}){1,2}")
_JOINED_BEFORE = re.compile(r"(?:[A-Za-z\d]|\d[.-]|\b0,)\Z")
_JOINED_AFTER = re.compile(r"%|[.:-]\d|,\d{1,3}(?![\d/ -])|(?!ext)[A-Za-z]{2}")
_DATE_OR_AMOUNT = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?\b.*|\d\d?[-/.]\d\d?[-/.]\d{4}\b.*|\d\d?\.\d\d ?-.*|\d{1,3}(?:\.\d{3})+|\d+\.\d+"
    r"|[1-9]\d{0,2}(?: ?\d00| ?\d50)?(?: ?000)+"
)
_CLOCK, _YEAR = r"(?:[01]?\d|2[0-4])[0-5][05]", r"(?:1[89]|20)\d\d"
_HOURS_OR_YEARS = re.compile(rf"(?:(?:{_CLOCK} ?- ?{_CLOCK}|{_YEAR} ?[-/] ?{_YEAR})[ /]*)+")
_RANGE = re.compile(r"\(?([1-9]\d*) ?- ?([1-9]\d*)")
_WORDS = (
    r"call(?:ing|ed)?|text|dial(?:l?ing)?|ring|reach|contact(?:ing)?|(?:cell)?phones?|t[eé]l(?:[eé]?(?:ph|f)\w*)?|mobi\w+|cell|fax"
    r"|whatsapp|bel|my number"
)
_ANNOUNCED = re.compile(
    rf"(?:\b(?:{_WORDS})\b|电话|電話|手机|致电)(?P<between>\D{{0,24}}| number\b[^\d.!?]{{0,40}})\Z", re.I
)
_LEADS_TO_A_NUMBER = re.compile(
    r"(?:\A|\b(?:at|on|me|us|op|au|al|unter|number|no|nr)|[:\u3000-\u9fff])\W*(?:is\W*)?\Z"
)
_NEXT_IN_A_LIST = re.compile(r" ?[,;/]? ?(?:or |and )?")


class _Reading(NamedTuple):
    """The digits from one start up to the end of one of their groups."""

    written: str
    digits: str


def find_phones(text: str, runs: list[re.Match[str]], regions: tuple[str, ...]) -> Iterator[Found]:
    read = 0
    for run in runs:
        is_long = run.end() - run.start() > LONGEST_RUN_CHARS
        others = (match.start() for match in _START.finditer(text, run.start() + 1, run.end()))
        for start in (run.start(), *others):
            if start < read:
                continue
            follows_another = bool(read and _NEXT_IN_A_LIST.fullmatch(text, read, start))
            is_in_a_table = is_long and start > run.start() and not follows_another
            if is_in_a_table and text[start] not in "+(" and not _NORTH_AMERICAN.match(text, start):
                continue
            if written := _phone_at(text, start, start == run.start(), follows_another, regions):
                read = start + len(written)
                # A bracket that the number does not close is the sentence's.
                opening = written.startswith("(") and ")" not in written
                yield Found(start + opening, read, "PHONE", phone_value(written))


def phone_value(written: str) -> str:
    """Of two spellings of one number, with or without its country and area, one's value ends the other's."""
    digits = digits_of(written.replace("(0)", ""))
    return digits.lstrip("0")[-10:].zfill(FEWEST_DIGITS)


def _phone_at(text: str, start: int, opens_run: bool, follows_another: bool, regions: tuple[str, ...]) -> str:
    """The number as it is written, or nothing."""
    if text.startswith(("+", "(+"), start):
        return _international(_readings(text, start))
    if text[start] != "(" and _JOINED_BEFORE.search(text, max(0, start - 2), start):
        return ""
    before = words_before(text, start)
    announcement = _ANNOUNCED.search(before) if opens_run else None
    if match := _NORTH_AMERICAN.match(text, start):
        written = match[0]
    else:
        readings = [each for each in _readings(text, start) if not _is_quantity(each.written)]
        written = _national(readings, regions, announced=bool(announcement) or follows_another)
        if announcement and not written:
            written = _any_length(readings, announcement["between"])
    return "" if written and _is_reference(written, before, announcement) else written


def _readings(text: str, start: int) -> list[_Reading]:
    """Longest first."""
    readings, digits, end = [], "", start
    while (group := _GROUP.match(text, end)) and len(digits := digits + group[1]) <= MOST_DIGITS:
        end = group.end()
        if len(digits) >= FEWEST_DIGITS and not _JOINED_AFTER.match(text, end):
            readings.append(_Reading(text[start:end], digits if digits.isascii() else digits_of(digits)))
    return readings[::-1]


def _international(readings: list[_Reading]) -> str:
    fitting = (
        each.written
        for fits in (is_international, has_international_length)
        for each in readings
        if fits(each.digits)
    )
    return next(fitting, "")


def _national(readings: list[_Reading], regions: tuple[str, ...], announced: bool) -> str:
    """Bare digits are usually an order or an amount, so they count only with a leading zero or an announcement."""
    candidates = [
        each
        for each in readings
        if len(each.digits) >= FEWEST_WITH_AREA_CODE
        and (announced or each.digits.startswith("0") or _GROUPED.fullmatch(each.written))
    ]
    for each in candidates:
        if each.digits.startswith("00") and is_international(each.digits[2:]):
            return each.written
    # Region by region, or one whose numbers vary in length would take in the digits that follow another's.
    for pattern in national_patterns(regions) if candidates else ():
        for each in candidates:
            if pattern.fullmatch(each.digits):
                return each.written
    return ""


def _any_length(readings: list[_Reading], since_announcement: str) -> str:
    """An announced number may be from any country. A short one must follow closely: "mobile" begins much else."""
    fewest = FEWEST_DIGITS if _LEADS_TO_A_NUMBER.search(since_announcement) else FEWEST_WITH_AREA_CODE
    return next((each.written for each in readings if len(each.digits) >= fewest), "")


def _is_quantity(written: str) -> bool:
    written = written.removeprefix("(")
    if _DATE_OR_AMOUNT.fullmatch(written) or _HOURS_OR_YEARS.fullmatch(written):
        return True
    if not (ends := _RANGE.fullmatch(written)):
        return False
    low, high = int(ends[1]), int(ends[2])
    step = 10 if len(ends[1] + ends[2]) < FEWEST_WITH_AREA_CODE else 100
    return low < high <= 100 * low and low % step == high % step == 0


def _is_reference(written: str, before: str, announcement: re.Match[str] | None) -> bool:
    """Words such as "order" overrule a number's form only if they leave no doubt, or it has no form."""
    if ")" in written:
        return False
    if NAMED_REFERENCE.search(before):
        return True
    if CODE_MARK.search(before[-2:]):
        return not (announcement and _LEADS_TO_A_NUMBER.search(announcement["between"]))
    if written.isdigit() and (likely := LIKELY_REFERENCE.search(before)):
        # "The phone on the order is 4155550134", but not "call about order 4155550134".
        return not (announcement and likely["link"].strip())
    return False
