"""Cuts JSON into segments: its running text as sentences, and its other fields as short records."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from groundwatch_monitor.judges.local.text.markdown import markdown_segments
from groundwatch_monitor.judges.local.text.segment import Segment

_STRING = r'"(?:[^"\\]|\\.)*"'
_TOKEN = re.compile(rf'(?P<key>{_STRING})\s*:|{_STRING}|[\[\]{{}}]|[^\s,:\[\]{{}}"]+')
_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.", re.DOTALL)
_WORD_BREAK = re.compile(r"(?<=[a-z])(?<!^[A-Z][a-z])(?=[A-Z])|[_\s]+")
# The model reads "sso: false" as having SSO.
_CONSTANTS = {"true": "{}: yes", "false": "no {}", "null": "{}: unknown"}
_RECORD_OPENING = re.compile(r'(?:\[\s*)?\{\s*"|\A\["')
_MOST_RECORDS = 300
_LONGEST_VALUE = 60
_LONGEST_RECORD = 130


@dataclass(frozen=True)
class Field:
    """A value that is no object or array."""

    start: int
    end: int
    #: The keys that lead to it, as words.
    keys: tuple[str, ...]
    #: As the JSON spells it.
    written: str
    #: Where the object that holds it starts, and that object's first short text, which usually names it.
    holder: int
    subject: str

    @property
    def value(self) -> str:
        return str(json.loads(self.written, strict=False)) if self.written[0] == '"' else self.written

    def sentences(self, longest: int) -> Iterator[Segment]:
        # Escapes make the written string longer than the value.
        first = self.end - len(self.written)
        offsets = [first + character.start() for character in _CHARACTER.finditer(self.written, 1)]
        for segment in markdown_segments(self.value, longest):
            yield replace(segment, start=offsets[segment.start], end=offsets[segment.end])


@dataclass
class _Container:
    start: int
    keys: tuple[str, ...]
    is_list: bool
    subject: str
    has_own_subject: bool = False


def json_fields(source: str) -> list[Field] | None:
    """None unless `source` is a JSON object or array."""
    try:
        if not isinstance(json.loads(source, strict=False), dict | list):
            return None
    except (ValueError, RecursionError):
        return None
    fields = []
    path = [_Container(0, (), True, "")]
    key, key_start = "", 0
    for token in _TOKEN.finditer(source):
        inside = path[-1]
        keys = inside.keys if inside.is_list else (*inside.keys[-3:], key)
        if token["key"]:
            key = _WORD_BREAK.sub(" ", json.loads(token["key"], strict=False)).strip()[:_LONGEST_VALUE]
            key_start = token.start()
        elif token[0] in ("{", "["):
            path.append(_Container(token.start(), keys, token[0] == "[", inside.subject))
        elif token[0] in ("}", "]"):
            path.pop()
        else:
            is_name = token[0][0] == '"' and token[0][1].isalpha() and len(token[0]) < _LONGEST_VALUE
            if is_name and not inside.is_list and not inside.has_own_subject:
                inside.subject, inside.has_own_subject = json.loads(token[0], strict=False), True
            start = token.start() if inside.is_list else key_start
            fields.append(Field(start, token.end(), keys, token[0], inside.start, inside.subject))
    return fields


def embedded_json(source: str) -> Iterator[tuple[int, int]]:
    """Where a text has JSON records: as the whole of it, one to a line, or after a label."""
    position = 0
    for _ in range(_MOST_RECORDS):
        if not (opening := _RECORD_OPENING.search(source, position)):
            return
        try:
            position = json.JSONDecoder(strict=False).raw_decode(source, opening.start())[1]
        except (ValueError, RecursionError):
            position = opening.end()
        else:
            yield opening.start(), position


def field_segments(fields: list[Field], longest: int) -> list[Segment]:
    """Neighbouring fields of one object share a segment, under the object's name."""
    segments: list[Segment] = []
    last: Field | None = None
    for field in fields:
        *groups, name = field.keys or ("",)
        value = field.value
        if len(value) > _LONGEST_VALUE:
            lead = f"{field.subject} {name}".strip()
            segments += [replace(sentence, lead=lead) for sentence in field.sentences(longest)]
            last = None
            continue
        text = _CONSTANTS[field.written].format(name) if field.written in _CONSTANTS else f"{name}: {value}"
        if last and last.holder == field.holder and len(segments[-1].text) + len(text) < _LONGEST_RECORD:
            text = value if last.keys == field.keys else text
            segments[-1] = replace(segments[-1], end=field.end, text=f"{segments[-1].text[:-1]}, {text}.")
        else:
            lead = " ".join([field.subject, *groups[-1:]]).strip()
            segments.append(Segment(field.start, field.end, f"{text.lstrip(': ')}.", "row", lead))
        last = field
    return segments
