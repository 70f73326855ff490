"""Finds email addresses, phone numbers, card numbers, IBANs and API keys in text."""

import re
import string
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Literal, NamedTuple, get_args

if TYPE_CHECKING:
    from phonenumbers import PhoneNumber

Kind = Literal["EMAIL", "PHONE", "CARD", "IBAN", "KEY"]
#: What masking puts in a value's place, such as [PHONE_2].
PLACEHOLDER = re.compile(rf"\[({'|'.join(get_args(Kind))})_(\d{{1,4}})\]")

_EMAIL_DOMAIN = re.compile(
    r"(?:@|%40)(?:[A-Za-z0-9À-ž-]{1,63}\.){1,8}(?!png|jpe?g|svg|webp|gif)[A-Za-z]{2,24}(?![A-Za-z])"
)
_EMAIL_NAME = re.compile(r"[A-Za-z0-9À-ž_][A-Za-z0-9À-ž._%+'-]*\Z")
_KEY = re.compile(
    r"(?<![A-Za-z0-9])(?:(?:[srp]k|gsk|pplx|xai)[-_](?=[\w-]*\d)[\w-]{16,}|gh[opsur]_\w{20,}|github_pat_\w{20,}|glpat-[\w-]{16,}"
    r"|xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|(?:hf|npm|whsec)_\w{24,}|SG\.[\w-]{16,}\.[\w-]{16,}"
    r"|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]{8,}|hooks\.slack\.com/services/[\w/]{20,})"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s+/=\\]*(?:-----END [A-Z ]*PRIVATE KEY-----)?"
    r"|(?i:key|secret|token|password|bearer)(?:\\?[\"']?\s?[:=]\s?\\?[\"']?|(?: is)? )"
    r"(?P<named>(?=[\w+/-]*\d)(?=[\w+/-]*[A-Za-z])[\w+/-]{20,}=*)",
    re.ASCII,
)
# Every key holds a long unbroken run, and most prose holds none.
_KEY_CHARACTERS = bytes.maketrans((string.ascii_letters + string.digits + "_+/-").encode(), b"k" * 66)
_LONG_RUN = b"k" * 15
# A quick test before _IBAN, which is far slower because it starts at any letter.
_IBAN_START = re.compile(r"[0-9](?<=[A-Za-z]{2}.)[0-9]")
_IBAN = re.compile(r"(?<![A-Za-z0-9])[A-Za-z]{2}\d\d(?:[ \u00a0-]?[A-Za-z0-9]){11,30}")
_DIGITS = re.compile(r"[+(\d][\d \u00a0\u2011().\-/]{5,60}\d")
_DATE_OR_AMOUNT = re.compile(
    r"\d{4}[-/.]\d\d?[-/.]\d\d?\b.*|\d\d?[-/.]\d\d?[-/.]\d{4}\b.*|\d\d?\.\d\d ?-.*|\d{1,3}(?:\.\d{3})+|\d+\.\d+"
)
_REFERENCE_BEFORE = re.compile(
    r"(?:\b(?:order|invoice|tracking|ticket|case|ref(?:erence)?|serial|sku|isbn|ean|imei|bestel\w*|factuur\w*|rechnung\w*"
    r"|commande|pedido)\b\W*(?:(?:number|num|no|nr|id|code|is|was)\b\W*){0,3}|#|订单号?\W*|[$€£¥] ?|[A-Za-z]-)\Z",
    re.I,
)
_PHONE_BEFORE = re.compile(
    r"(?:\b(?:call|text|dial|ring|reach|contact|phone|t[eé]l\w*|mobi\w+|cell|fax|whatsapp|bel|my number)\b"
    r"|电话|電話|手机|致电)\D{0,24}\Z",
    re.I,
)
_NORTH_AMERICAN = re.compile(r"(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[.-])\d{3}[ .-]\d{4}")


class Found(NamedTuple):
    start: int
    end: int
    kind: Kind
    #: The same however the value is spelt.
    value: str
    #: False for digits that count only if the same number is certain elsewhere in the turn.
    certain: bool = True


def find_sensitive(text: str, regions: Sequence[str]) -> list[Found]:
    """In order and without overlaps. `regions` are the countries whose national phone numbers are known."""
    found: list[Found] = []
    candidates = [*_keys(text), *_emails(text), *_ibans(text), *_numbers(text, tuple(regions))]
    for each in sorted(candidates, key=lambda each: (each.start, -each.end)):
        if found and each.start < found[-1].end:
            if not each.certain or found[-1].certain:
                continue
            found.pop()
        found.append(each)
    return found


def _keys(text: str) -> Iterator[Found]:
    if _LONG_RUN in text.encode(errors="replace").translate(_KEY_CHARACTERS):
        for match in _KEY.finditer(text):
            part = "named" if match["named"] else 0
            yield Found(match.start(part), match.end(part), "KEY", match[part])


def _emails(text: str) -> Iterator[Found]:
    if "@" in text or "%40" in text:
        for domain in _EMAIL_DOMAIN.finditer(text):
            if name := _EMAIL_NAME.search(text, max(0, domain.start() - 64), domain.start()):
                yield Found(
                    name.start(), domain.end(), "EMAIL", (name[0] + domain[0]).casefold().replace("%40", "@")
                )


def _ibans(text: str) -> Iterator[Found]:
    for match in _IBAN.finditer(text) if _IBAN_START.search(text) else ():
        from stdnum import iban

        # The pattern runs on into the words that follow, so each shorter ending is tried.
        for end in range(len(match[0]), 14, -1):
            number = re.sub(r"\W", "", match[0][:end]).upper()
            if match[0][end - 1].isalnum() and iban.is_valid(number, check_country=False):
                yield Found(match.start(), match.start() + end, "IBAN", number)
                break


def _numbers(text: str, regions: tuple[str, ...]) -> Iterator[Found]:
    for run in _DIGITS.finditer(text):
        if sum(map(str.isdigit, run[0])) < 7:
            continue
        # A run may hold more than one number, as a card does with its expiry date. The longest reading wins.
        groups = [
            (run.start() + each.start(), run.start() + each.end())
            for each in re.finditer(r"[+(]{0,2}\d+", run[0])
        ]
        first = 0
        while first < len(groups):
            readings = (
                (last, _number(text, groups[first][0], groups[last][1], regions))
                for last in range(len(groups) - 1, first - 1, -1)
            )
            last, number = next(
                ((last, number) for last, number in readings if number and number.certain), (first, None)
            )
            if number := number or (_number(text, run.start(), run.end(), regions) if not first else None):
                yield number
            first = last + 1


def _number(text: str, start: int, end: int, regions: tuple[str, ...]) -> Found | None:
    written, before = text[start:end], text[max(0, start - 40) : start]
    digits = "".join(str(int(character)) for character in written if character.isdecimal())
    is_part_of_more = re.search(r"(?:[A-Za-z\d]|\d[.,\-/])\Z", before[-2:]) or re.match(
        r"[\d%]|[.,:\-]\d|[A-Za-z]{2}", text[end : end + 2]
    )
    if not 7 <= len(digits) <= 19 or (is_part_of_more and written[0] != "+"):
        return None
    if written[0] != "+" and _REFERENCE_BEFORE.search(before):
        return None
    if _is_card(written, digits):
        return Found(start, end, "CARD", digits)
    if _DATE_OR_AMOUNT.fullmatch(written):
        return None
    # The last digits are what a number's national and international spellings share.
    return Found(
        start, end, "PHONE", digits[-9:], _is_phone(written, bool(_PHONE_BEFORE.search(before)), regions)
    )


def _is_card(written: str, digits: str) -> bool:
    if (
        len(digits) < 13
        or digits[0] not in "23456"
        or not re.fullmatch(r"\d{13,}|\d{4}(?:[ \u00a0.-]\d{3,6}){2,4}", written)
    ):
        return False
    from stdnum import luhn

    return bool(luhn.is_valid(digits))


@lru_cache(maxsize=4096)
def _is_phone(written: str, announced: bool, regions: tuple[str, ...]) -> bool:
    """Bare digits are usually an order or an amount, so they count only with a leading zero or a word like "call"."""
    if _NORTH_AMERICAN.fullmatch(written):
        return True
    is_grouped = re.fullmatch(
        r"(?:\(\d+\) ?)?\d{2,}(?:[ \u00a0\u2011-]\d{3,}){1,2}", written
    ) and not re.fullmatch(r"\d{1,3}(?:\D\d{3})+|\d{4} ?- ?\d{4}", written)
    if not (announced or is_grouped or written.startswith(("+", "0", "(0", "(+"))):
        return False
    import phonenumbers

    for region in regions or ("US",):
        try:
            number = phonenumbers.parse(written, region)
        except phonenumbers.NumberParseException:
            continue
        if announced or "+" in written:
            if phonenumbers.is_possible_number(number):
                return True
        elif phonenumbers.is_valid_number(number) and _is_written_nationally(written, number):
            return True
    return False


def _is_written_nationally(written: str, number: "PhoneNumber") -> bool:
    """With its country's trunk prefix, if that has one, and at full length."""
    import phonenumbers

    usual = re.sub(r"\D", "", phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.NATIONAL))
    digits = re.sub(r"\D", "", written)
    return len(digits) >= 9 and (digits == usual or digits.startswith("00"))
