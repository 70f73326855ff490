"""Finds email addresses, phone numbers, card numbers, IBANs and API keys in text."""

import re
import string
from collections.abc import Iterator
from functools import cache
from typing import get_args

from groundwatch_monitor.masking.cards import find_cards
from groundwatch_monitor.masking.digits import RUN
from groundwatch_monitor.masking.found import Found, Kind, without
from groundwatch_monitor.masking.phones import find_phones

#: What masking puts in a value's place, such as [PHONE_2].
PLACEHOLDER = re.compile(rf"\[({'|'.join(get_args(Kind))})_(\d{{1,6}})\]")

_EMAIL_DOMAIN = re.compile(
    r"(?:@|%40)(?:[A-Za-z0-9À-ž-]{1,63}\.){1,8}(?!png|jpe?g|svg|webp|gif)[A-Za-z]{2,24}(?![A-Za-z])"
)
# Scraped text loses the space after an address, as in "help@example.org.Then" and "help@example.orghttps://".
_NEXT_WORD = re.compile(r"(\.[a-z]{2,24}?)(?:\.?[A-Z][a-z]+|https?)\Z")
_EMAIL_NAME = re.compile(r"[A-Za-z0-9À-ž][A-Za-z0-9À-ž._%+'-]*\Z")
_KEY = re.compile(
    r"(?<![A-Za-z0-9])(?:(?:[srp]k|gsk|pplx|xai)[-_](?=[\w-]{0,200}\d)[\w-]{16,}|gh[opsur]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}"
    r"|xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|(?:hf|npm|whsec)_\w{24,}|SG\.[\w-]{16,}\.[\w-]{16,}"
    r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}|hooks\.slack\.com/services/[\w/]{20,})"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s+/=\\]*(?:-----END [A-Z ]*PRIVATE KEY-----)?"
    r"|(?i:key|secret|token|password|bearer)(?:\\?[\"']?\s?[:=]\s?\\?[\"']?|(?: is)? )"
    r"(?P<named>(?=[\w+/-]{0,200}\d)(?=[\w+/-]{0,200}[A-Za-z])[\w+/-]{20,}(?:\.[\w-]{8,}){0,4}=*)",
    re.ASCII,
)
# Every key holds a long unbroken run, and most prose holds none.
_KEY_CHARACTERS = bytes.maketrans((string.ascii_letters + string.digits + "_+/-").encode(), b"k" * 66)
_LONG_RUN = b"k" * 15
# It starts at the check digits, because a pattern that starts at any letter is far slower.
_IBAN_START = re.compile(r"[0-9](?<=[A-Za-z]{2}.)(?:(?<![A-Za-z0-9]...)|(?<=IBAN...))[0-9]")
_IBAN_CHARACTERS = {"n": "[0-9]", "a": "[A-Za-z]", "c": "[A-Za-z0-9]"}


def find_sensitive(text: str, regions: tuple[str, ...]) -> list[Found]:
    """The values in a `searchable` text, without overlaps. `regions` are the countries of national phone numbers."""
    found: list[Found] = []
    # The surest kinds come first, so that the digits of an IBAN or a card are never read as a phone number.
    for find in (_keys, _emails, _ibans):
        if more := list(find(text)):
            found, text = found + more, without(text, more)
    if runs := list(RUN.finditer(text)):
        if cards := [card for run in runs for card in find_cards(text, *run.span())]:
            found, text = found + cards, without(text, cards)
            runs = list(RUN.finditer(text))
        found += find_phones(text, runs, regions)
    return found


def _keys(text: str) -> Iterator[Found]:
    if _LONG_RUN in text.encode(errors="replace").translate(_KEY_CHARACTERS):
        for match in _KEY.finditer(text):
            part = "named" if match["named"] else 0
            yield Found(match.start(part), match.end(part), "KEY", match[part])


def _emails(text: str) -> Iterator[Found]:
    read = 0
    for match in _EMAIL_DOMAIN.finditer(text) if "@" in text or "%40" in text else ():
        if name := _EMAIL_NAME.search(text, max(read, match.start() - 64), match.start()):
            address = name[0] + _NEXT_WORD.sub(r"\1", match[0])
            read = name.start() + len(address)
            yield Found(name.start(), read, "EMAIL", address.casefold().replace("%40", "@"))


def _ibans(text: str) -> Iterator[Found]:
    read = 0
    for check_digits in _IBAN_START.finditer(text):
        start = check_digits.start() - 2
        form = _account_form(text[start : start + 2].upper())
        if start >= read and form and (account := form.match(text, check_digits.end())):
            from stdnum import iban

            number = re.sub(r"\W", "", text[start : account.end()]).upper()
            if iban.is_valid(number, check_country=False):
                read = account.end()
                yield Found(start, read, "IBAN", number)


@cache
def _account_form(country: str) -> re.Pattern[str] | None:
    """What follows the check digits. Its length is fixed, so a match never runs on into the next words."""
    from stdnum import numdb

    parts = re.findall(r"(\d+)!([nac])", numdb.get("iban").info(country)[0][1].get("bban", ""))
    form = "".join(rf"(?:[\s.-]?{_IBAN_CHARACTERS[kind]}){{{count}}}" for count, kind in parts)
    return re.compile(form) if form else None
