"""Builds a turn from the fields of a message."""

import json
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from groundwatch_monitor.formats.events.values import read_id, read_tags, read_text
from groundwatch_monitor.model.turn import Context, Message, Turn, Unreadable

# Our name first, then Ragas's and DeepEval's.
NAMES = {
    "question": ("question", "user_input", "input"),
    "answer": ("answer", "response", "actual_output"),
    "contexts": ("contexts", "retrieved_contexts", "retrieval_context"),
}
MAX_ANSWER_CHARS = 100_000
MAX_CONTEXTS = 2_000
MAX_CONTEXT_CHARS = 2_000_000
_PASSAGE_TEXT = ("text", "page_content", "pageContent", "content", "text_resource")
_ROLES = {"human": "user", "ai": "assistant", "bot": "assistant", "model": "assistant"}


def first_of(fields: Mapping[str, Any], *names: str) -> Any:
    return next((fields[name] for name in names if fields.get(name) is not None), None)


def read_turn(fields: Mapping[str, Any], turn_id: str, conversation_id: str, timestamp: datetime) -> Turn:
    answer = read_text(first_of(fields, *NAMES["answer"]), "answer")
    _limit(len(answer), MAX_ANSWER_CHARS, "characters in its answer")
    return Turn(
        id=turn_id,
        conversation_id=conversation_id,
        timestamp=timestamp,
        question=read_text(first_of(fields, *NAMES["question"]), "question"),
        answer=answer,
        contexts=read_contexts(first_of(fields, *NAMES["contexts"])),
        history=_read_history(fields.get("history")),
        tags=read_tags(fields.get("tags")),
    )


def read_contexts(value: object) -> list[Context] | None:
    if value is None:
        return None
    items = value if isinstance(value, list) else [value]
    _limit(len(items), MAX_CONTEXTS, "contexts")
    contexts = [read_context(item, str(place)) for place, item in enumerate(items, 1) if item is not None]
    _limit(sum(len(context.text) for context in contexts), MAX_CONTEXT_CHARS, "characters in its contexts")
    return contexts


def read_context(item: Any, default_id: str) -> Context:
    match item:
        case str():
            return Context(id=default_id, text=item, has_id=False)
        # LlamaIndex's scored node, LangChain's serialised document, and its (document, score) pair.
        case {"node": dict(inner)} | {"lc": _, "kwargs": dict(inner)} | [dict(inner), int() | float()]:
            return read_context(inner, default_id)
        case dict():
            labels = item["metadata"] | item if isinstance(item.get("metadata"), dict) else item
            holds_text = any(name in item for name in _PASSAGE_TEXT)
            own_id = read_id(first_of(labels, "id", "id_", "_id", "node_id", "chunk_id"))
            return Context(
                id=own_id or default_id,
                has_id=own_id is not None,
                text=_passage_text(first_of(item, *_PASSAGE_TEXT) if holds_text else item),
                document_id=read_id(first_of(labels, "document_id", "doc_id", "ref_doc_id")),
                section_id=read_id(labels.get("section_id")),
            )
    return Context(id=default_id, text=_passage_text(item), has_id=False)


def _passage_text(value: Any) -> str:
    """A record without a text field is still evidence, so we keep it as JSON."""
    match value:
        case None | str() | {"text": str()} | [{"text": str()}, *_]:
            return read_text(value, "contexts")
    return json.dumps(value, ensure_ascii=False)


def _read_history(value: object) -> list[Message]:
    messages = []
    for item in value if isinstance(value, list) else [value]:
        match item:
            case {"question": question, "answer": answer}:
                messages += [_message("user", question), _message("assistant", answer)]
            case dict():
                role = first_of(item, "role", "type", "speaker")
                messages.append(_message(role, first_of(item, "content", "text", "message")))
            case [str(role), content] if role in ("user", "assistant", "system", *_ROLES):
                messages.append(_message(role, content))
            case [question, answer]:
                messages += [_message("user", question), _message("assistant", answer)]
            case _ if item:
                messages.append(_message(None, item))
    return messages


def _message(role: object, content: object) -> Message:
    name = str(role or "user").casefold()
    return Message(role=_ROLES.get(name, name), content=read_text(content, "history"))


def _limit(count: int, limit: int, what: str) -> None:
    if count > limit:
        raise Unreadable("too_large", f"the turn has {count:,} {what}; the limit is {limit:,}")
