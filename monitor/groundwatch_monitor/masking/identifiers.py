"""Finds the phone and card numbers in ids, where no word announces them."""

import re

from groundwatch_monitor.masking.cards import is_card
from groundwatch_monitor.masking.digits import digits_of
from groundwatch_monitor.masking.found import Found
from groundwatch_monitor.masking.numbering_plans import is_international, national_patterns
from groundwatch_monitor.masking.phones import phone_value

_DIGITS_TO_ZERO, _SEPARATORS = bytes.maketrans(b"123456789", b"0" * 9), b" ().-"
_SHORTEST_NUMBER = b"0" * 9
_NUMBER = re.compile(
    r"(?<![A-Za-z0-9])(?:[0-9]{9,16}|(?P<american>[0-9]{3}\)?[ .-][0-9]{3}[ .-][0-9]{4})"
    r"|(?<![^:(])0[1-9][0-9]{0,3}\)?(?:[ -][0-9]{2,8}){1,4}\Z)(?![A-Za-z0-9])"
)
_UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)


def may_hold_a_value(name: str) -> bool:
    """Every message's ids are tested, so this turns most away in a fraction of a pattern's time."""
    if "@" in name or "+" in name or "%" in name:
        return True
    if len(name) < 9 or (len(name) == 36 and name[8:24:5] == "----"):  # too short, or a UUID
        return False
    return name.encode("utf-8", "replace").translate(_DIGITS_TO_ZERO, _SEPARATORS).count(_SHORTEST_NUMBER) > 0


def numbers_in_id(name: str, regions: tuple[str, ...]) -> list[Found]:
    found = []
    for match in _NUMBER.finditer(_UUID.sub("_" * 36, name) if len(name) >= 36 else name):
        digits = match[0] if match[0].isdigit() else digits_of(match[0])
        if match["american"] or _is_phone(digits, regions):
            found.append(Found(*match.span(), "PHONE", phone_value(digits)))
        elif is_card(digits):
            found.append(Found(*match.span(), "CARD", digits))
    return found


def _is_phone(digits: str, regions: tuple[str, ...]) -> bool:
    return len(digits) >= 9 and (
        any(pattern.fullmatch(digits) for pattern in national_patterns(regions))
        or (len(digits) >= 10 and is_international(digits.removeprefix("00")))
    )
