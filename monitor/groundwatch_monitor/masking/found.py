"""A sensitive value's place in a text, and the copy of the text in which we look for it."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

Kind = Literal["EMAIL", "PHONE", "CARD", "IBAN", "KEY"]

# JSON's escapes would join a letter to the value after them, and "24/7" would lengthen a phone number.
_NO_PART_OF_A_VALUE = re.compile(r"\\[nrt]|\b24/7\b")
_TYPOGRAPHIC = dict.fromkeys("\u00a0\u2009\u202f", " ") | dict.fromkeys("\u2010\u2011\u2012\u2013", "-")


class Found(NamedTuple):
    start: int
    end: int
    kind: Kind
    #: The value without its spacing and case.
    value: str


def searchable(text: str) -> str:
    """The text with plain spaces and hyphens. Positions hold."""
    if "\\" in text or "24/7" in text:
        text = _NO_PART_OF_A_VALUE.sub(lambda match: "\n" * len(match[0]), text)
    if not text.isascii():
        for typographic, plain in _TYPOGRAPHIC.items():
            text = text.replace(typographic, plain)
    return text


def without(text: str, found: Iterable[Found]) -> str:
    """Blanks out values that do not overlap, so that a later search finds no part of them. Positions hold."""
    pieces, read = [], 0
    for each in sorted(found):
        pieces += [text[read : each.start], "\0" * (each.end - each.start)]
        read = each.end
    return "".join([*pieces, text[read:]])
