"""Guesses a field mapping from the messages of an unfamiliar topic."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

# Words that producers use in the path to each field, the most telling first.
_WORDS = {
    "answer": "answer|completion|reply|response|output|generation|assistant|bot|result",
    "question": "question|query|prompt|utterance|input|request|user",
    "contexts": "context|passage|chunk|doc|source|retriev|hit|snippet|evidence|node",
    "conversation_id": "conversation|session|thread|chat|dialog",
    "id": "turn|message|msg|event|request|trace|uuid|^id$",
    "timestamp": "timestamp|created|time|^ts$|date|_at$",
}
_ID = re.compile(r"(id|uuid|key)$", re.I)


def suggest_mapping(messages: Sequence[Mapping[str, Any]], missing: Sequence[str]) -> dict[str, str]:
    """A JMESPath expression for each missing field that has a likely source."""
    leaves = [leaf for message in messages for leaf in _leaves(message, ())]
    suggestions: dict[str, str] = {}
    for name in filter(missing.__contains__, _WORDS):
        votes = Counter[str]()
        for path, value in leaves:
            expression = _expression(name, path, value)
            if expression and expression not in suggestions.values():
                words = _WORDS[name].split("|")
                found = [
                    rank for rank, word in enumerate(words) if any(re.search(word, key, re.I) for key in path)
                ]
                if found:
                    is_prose = isinstance(value, str) and " " in value
                    votes[expression] += len(words) - found[0]
                    if is_prose and name in ("answer", "question"):
                        votes[expression] += 10
        if votes:
            suggestions[name] = votes.most_common(1)[0][0]
    return suggestions


def _leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, Mapping) and len(path) < 6:
        for key, inner in value.items():
            yield from _leaves(inner, (*path, key))
    elif path:
        yield path, value


def _expression(name: str, path: tuple[str, ...], value: Any) -> str | None:
    expression = ".".join(key if key.isascii() and key.isidentifier() else json.dumps(key) for key in path)
    is_id = bool(_ID.search(path[-1]))
    match name, value:
        case "contexts", [str(), *_]:
            return expression
        case "contexts", [dict(passage), *_]:
            texts = {key: len(text) for key, text in passage.items() if isinstance(text, str)}
            if not texts or {"text", "content", "page_content"} & set(texts):
                return expression
            parts = {"id": next(filter(_ID.search, passage), None), "text": max(texts, key=texts.__getitem__)}
            return f"{expression}[].{{{', '.join(f'{part}: {json.dumps(key)}' for part, key in parts.items() if key)}}}"
        case "answer" | "question", str() if not is_id:
            return expression
        case "conversation_id", str() | int() if " " not in str(value):
            return expression
        case "id", str() | int() if is_id:
            return expression
        case "timestamp", str() | int() | float() if re.match(r"\d{4}-\d\d-|\d{10}", str(value)):
            return expression
    return None
