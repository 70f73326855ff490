"""Which digits are a phone number, by libphonenumber's data.

We compile its patterns, because its parser is too slow to be asked about every id and every row of a table.
"""

import re
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from phonenumbers import PhoneMetadata


class _Country(NamedTuple):
    valid: re.Pattern[str]
    lengths: frozenset[int]


def is_international(digits: str) -> bool:
    """Whether a country code is followed by a number that the country gives out."""
    country, national = _split(digits)
    return bool(country and country.valid.fullmatch(national))


def has_international_length(digits: str) -> bool:
    country, national = _split(digits)
    return bool(country and len(national) in country.lengths)


@cache
def national_patterns(regions: tuple[str, ...]) -> list[re.Pattern[str]]:
    """Each region's numbers as people there write them: with the trunk prefix, unless it may be left out."""
    from phonenumbers import PhoneMetadata

    patterns = []
    for plan in filter(None, map(PhoneMetadata.metadata_for_region, regions or ("US",))):
        starts = [
            rf"(?={(form.leading_digits_pattern or [''])[-1]})(?=(?:{form.pattern})\Z)"
            for form in plan.number_format
            if not form.national_prefix_formatting_rule or form.national_prefix_optional_when_formatting
        ]
        prefix = "|".join([plan.national_prefix or "", *(starts if plan.number_format else [""])])
        patterns.append(re.compile(f"(?:{prefix})(?:{_valid(plan)})"))
    return patterns


def _split(digits: str) -> tuple[_Country | None, str]:
    for length in (1, 2, 3):
        if country := _country(digits[:length]):
            return country, digits[length:]
    return None, digits


@cache
def _country(code: str) -> _Country | None:
    from phonenumbers import PhoneMetadata, region_codes_for_country_code

    number = 0 if code.startswith("0") else int(code)
    plans = [
        plan
        for region in region_codes_for_country_code(number)
        if (plan := PhoneMetadata.metadata_for_region_or_calling_code(number, region))
    ]
    if not plans:
        return None
    lengths = (length for plan in plans if plan.general_desc for length in plan.general_desc.possible_length)
    # Many keep the leading zero after a country code.
    return _Country(re.compile(f"0?(?:{'|'.join(map(_valid, plans))})"), frozenset(lengths))


def _valid(plan: "PhoneMetadata") -> str:
    personal = (plan.fixed_line, plan.mobile, plan.voip, plan.personal_number)
    services = (plan.toll_free, plan.premium_rate, plan.shared_cost, plan.uan)
    patterns = (kind.national_number_pattern for kind in (*personal, *services) if kind)
    return "|".join(dict.fromkeys(filter(None, patterns)))
