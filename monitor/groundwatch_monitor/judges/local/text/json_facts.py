"""Words a JSON context as short sentences, each tied to its slice of the JSON."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from groundwatch_monitor.judges.local.text.sentences import sentence_spans

Flag = Literal["yes", "no", "unknown"]

_STRING = r'"(?:[^"\\]|\\.)*"'
_TOKEN = re.compile(rf'(?P<key>{_STRING})\s*:|{_STRING}|[\[\]{{}}]|[^\s,:\[\]{{}}"]+')
_CHARACTER = re.compile(r"\\u[dD][89abAB]..\\u[dD][c-fC-F]..|\\u....|\\.|.", re.DOTALL)
_FLAGS: dict[str, Flag] = {
    **dict.fromkeys(("true", "yes"), "yes"),
    **dict.fromkeys(("false", "no"), "no"),
    **dict.fromkeys(("null", "none", ""), "unknown"),
}
_TIME_RANGE = re.compile(r"(\d\d?):(\d\d?) ?- ?(\d\d?):(\d\d?)")
_LONGEST_VALUE = 60


@dataclass(frozen=True)
class Fact:
    start: int
    end: int
    #: The record that it is about: the first short text in its object, or in one around it.
    subject: str
    #: The key of the object that holds it, and its own key, as words. Empty for a sentence of running text.
    group: str
    name: str
    value: str
    flag: Flag | None = None

    @property
    def text(self) -> str:
        if self.flag in ("yes", "no"):  # the model reads "waterproof: no" as being waterproof
            return f"It has {'no ' if self.flag == 'no' else ''}{self.name}."
        label = f"{self.group} {self.name}".strip()
        stop = "" if self.value.endswith((".", "!", "?", "。")) else "."
        return f"{label}: {self.value}{stop}" if label else self.value


@dataclass
class _Container:
    name: str
    subject: str
    is_list: bool
    has_own_subject: bool = False


def json_facts(source: str, longest: int) -> list[Fact] | None:
    """None unless `source` is a JSON object or array."""
    try:
        if not isinstance(json.loads(source, strict=False), dict | list):
            return None
    except (ValueError, RecursionError):
        return None
    facts: list[Fact] = []
    for fact in _leaves(source, longest):
        last = facts[-1] if facts else None
        repeats = last and (last.subject, last.group, last.value) == (fact.subject, fact.group, fact.value)
        if last and repeats and fact.group and not fact.flag and fact.end - last.start <= longest:
            facts[-1] = replace(last, end=fact.end, name=f"{last.name}, {fact.name}")
        else:
            facts.append(fact)
    return facts


def _leaves(source: str, longest: int) -> Iterator[Fact]:
    path = [_Container("", "", is_list=True)]
    name, start = "", None
    for token in _TOKEN.finditer(source):
        inside = path[-1]
        if token["key"]:
            name, start = _key_words(json.loads(token["key"], strict=False))[:longest], token.start()
            continue
        if inside.is_list:
            name, start = inside.name, None
        if token[0] in ("{", "["):
            path.append(_Container(name, inside.subject, is_list=token[0] == "["))
        elif token[0] in ("}", "]"):
            path.pop()
        else:
            is_text = token[0].startswith('"')
            value = json.loads(token[0], strict=False) if is_text else token[0]
            if len(value) > _LONGEST_VALUE:
                yield from _sentences(token, value, name, inside.subject, longest)
                continue
            flag = _FLAGS.get(value.lower())
            if (
                is_text
                and not flag
                and not inside.is_list
                and not inside.has_own_subject
                and value[0].isalpha()
            ):
                inside.subject, inside.has_own_subject = value, True
            group = "" if inside.is_list else inside.name
            first = token.start() if start is None else start
            yield Fact(first, token.end(), inside.subject, group, name, flag or _worded(value), flag)


def _sentences(token: re.Match[str], value: str, name: str, subject: str, longest: int) -> Iterator[Fact]:
    # Escapes make the written string longer than the value.
    offsets = [token.start() + character.start() for character in _CHARACTER.finditer(token[0], 1)]
    for start, end in sentence_spans(value, longest):
        yield Fact(offsets[start], offsets[end], subject, "", name if start == 0 else "", value[start:end])


def _key_words(key: str) -> str:
    return re.sub(r"(?<=[a-z])(?<!^[A-Z][a-z])(?=[A-Z])|[_\s]+", " ", key).strip()


def _worded(value: str) -> str:
    if hours := _TIME_RANGE.fullmatch(value):
        if hours.group(1, 2) == hours.group(3, 4):
            return "none"
        opens, closes = (
            f"{int(hour) % 12 or 12}:{int(minute):02} {'am' if int(hour) % 24 < 12 else 'pm'}"
            for hour, minute in (hours.group(1, 2), hours.group(3, 4))
        )
        return f"{opens} to {closes}"
    return re.sub(r"^(\d+)\.0$", r"\1", value)
