"""Finds payment card numbers."""

import re
from collections.abc import Iterator

from groundwatch_monitor.masking.digits import (
    CODE_MARK,
    LIKELY_REFERENCE,
    NAMED_REFERENCE,
    digits_of,
    words_before,
)
from groundwatch_monitor.masking.found import Found

_GAP = r"(?: ?[ .-] ?)"
# A lookahead, so that a reading which fails the checksum does not use up the start of the real number.
_CARD = re.compile(
    rf"(?<!\d)(?=(?P<usual>\d{{13,19}}|\d{{4}}{_GAP}(?:\d{{4}}{_GAP}(?:\d{{4}}{_GAP}\d{{3,4}}|\d{{5}})|\d{{6}}{_GAP}\d{{4,6}}))"
    rf"(?!\d)(?P<more>{_GAP}\d{{3}}(?!\d))?)"
)
_CARD_WORD = re.compile(
    r"\b(?:(?:credit|debit|master)?card|visa|amex|maestro|cc|carte|tarjeta|\w*kaart|\w*karte)(?:s|n|number)?(?![a-z])|卡|カード",
    re.I,
)
_FRACTION_OR_PHONE_BEFORE = re.compile(r"(?:\d\.|\b0,|\+)\Z")
_JOINED_BEFORE = re.compile(r"(?:[A-Za-z]|\d-)\Z")
_JOINED_AFTER = re.compile(r"[A-Za-z%]|\.\d")


def find_cards(text: str, start: int, end: int) -> Iterator[Found]:
    read = start
    for match in _CARD.finditer(text, start, end):
        if match.start() < read:
            continue
        # Three more digits are more often a security code than the end of a long number.
        for last in (match.end("usual"), match.end("more"))[: 2 if match["more"] else 1]:
            digits = digits_of(text[match.start() : last])
            if is_card(digits) and not _is_something_else(text, match.start(), last):
                yield Found(match.start(), last, "CARD", digits)
                read = last
                break


def is_card(digits: str) -> bool:
    if not (13 <= len(digits) <= 19 and "22" <= digits[:2] <= "69"):
        return False
    from stdnum import luhn

    return bool(luhn.checksum(digits) == 0)


def _is_something_else(text: str, start: int, end: int) -> bool:
    """A tenth of all numbers pass the checksum. Words overrule it only if nothing else speaks for a card."""
    before = words_before(text, start)
    if _FRACTION_OR_PHONE_BEFORE.search(before[-3:]):
        return True
    if not text[start:end].isdigit() or _CARD_WORD.search(before):
        return False
    doubts = (NAMED_REFERENCE, LIKELY_REFERENCE, CODE_MARK, _JOINED_BEFORE)
    return bool(_JOINED_AFTER.match(text, end)) or any(doubt.search(before) for doubt in doubts)
