"""Links, addresses, options and masked values: text that is right only if the evidence has it to the letter."""

import re

from groundwatch_monitor.masking.sensitive import PLACEHOLDER

_LINK = re.compile(r"https?://(?:www\.)?([^\s<>\"'`()\[\]{}|*，。、）]+)")
_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+")
_OPTION = re.compile(r"(?<![\w-])--[a-z][\w-]+")
#: Names in code: snake_case, camelCase, dotted and called ones. An example may make up its own.
CODE_NAME = re.compile(r"\b(?:[A-Za-z]\w*_\w+|[a-z]+[A-Z]\w*|(?<=\w\.)[a-z]{2,}|[a-z]\w+(?=[(=]))")


def has_invented_identifier(written: str, known: str, is_code: bool) -> bool:
    """`known` is in lower case. Code has example values in its links, so those are left to the model."""
    found = [match[0] for pattern in (_OPTION, PLACEHOLDER) for match in pattern.finditer(written)]
    if not is_code:
        found += [link.rstrip(".,;:!?").partition("#")[0].rstrip("/") for link in _LINK.findall(written)]
        found += _EMAIL.findall(written)
    return any(identifier.lower() not in known for identifier in found)
