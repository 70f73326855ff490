"""Runs of digits, and the words before them that say that they are an order number or the like."""

import re

#: Seven digits or so, with what may stand between those of one number. A run may hold several numbers.
RUN = re.compile(r"[+(\d](?:[ ().\-/]{0,4}\d){6}[\d ().\-/]*")
_NOT_DIGITS = re.compile(r"\D+")
_BUSINESS = (
    r"order|invoice|tracking|ticket|case|ref(?:erence)?|bestel\w*|factuur\w*|rechnung\w*|commande|pedido"
)
_PRODUCT = r"serial|sku|isbn(?:-1[03])?|ean|imei"
#: "Order number" says what follows.
NAMED_REFERENCE = re.compile(
    rf"(?:\b(?:{_BUSINESS})\W*(?:(?:number|num|no|nr|id|code)\b|#)|\b(?:{_PRODUCT})\b|订单号)"
    r"\W*(?:(?:number|no|is|was)\b\W*){0,2}\Z|[$€£¥] ?\Z",
    re.I,
)
#: "Order" alone only suggests it, as in "the card for the order is".
LIKELY_REFERENCE = re.compile(rf"(?:\b(?:{_BUSINESS})\b|订单)(?P<link>\W*(?:(?:is|was)\b\W*)?)\Z", re.I)
#: As in #4417290 and ORD-4417290.
CODE_MARK = re.compile(r"(?:#|[A-Za-z]-)\Z")


def digits_of(written: str) -> str:
    digits = _NOT_DIGITS.sub("", written)
    return digits if digits.isascii() else "".join(str(int(digit)) for digit in digits)


def words_before(text: str, start: int) -> str:
    return text[max(0, start - 60) : start]
