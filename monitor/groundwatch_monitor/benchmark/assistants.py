"""The assistant under test: an HTTP endpoint, a Python callable, or a file of recorded answers."""

import asyncio
import inspect
import os
import pkgutil
import re
import sys
import threading
from collections.abc import Callable, Mapping
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from string import Template
from typing import Any, Protocol
from urllib.parse import quote

import jmespath

from groundwatch_monitor.formats.events.envelope import MessageOpener, encode_objects
from groundwatch_monitor.formats.events.turns import NAMES, first_of, read_turn
from groundwatch_monitor.formats.events.values import read_id, read_tags, read_text
from groundwatch_monitor.formats.files.rows import open_rows
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.model.question import GoldenQuestion
from groundwatch_monitor.model.turn import Turn, Unreadable, text_key
from groundwatch_monitor.settings.schema import AssistantSettings, MappingSettings


class AssistantError(Exception):
    """The assistant gave no answer to one question."""


class Assistant(Protocol):
    #: Keys the answers that are kept for resuming a run. None if asking again costs nothing.
    identity: str | None

    def ask(self, question: GoldenQuestion) -> Turn:
        """The turn's tags are the assistant's version labels. Raises AssistantError."""


def build_assistant(settings: AssistantSettings, answers: Path | None = None) -> Assistant:
    if file := answers or settings.answers:
        return RecordedAssistant(settings, file)
    if settings.url:
        return HttpAssistant(settings, settings.url)
    if settings.callable:
        return CallableAssistant(settings, _import(settings.callable))
    raise UsageError(
        "There is no assistant to ask. Set assistant.url or assistant.callable, or pass --answers FILE."
    )


class _ResponseParser:
    def __init__(self, settings: AssistantSettings) -> None:
        self.opener = MessageOpener(MappingSettings(answer=settings.answer, contexts=settings.contexts))
        self._versions = jmespath.compile(settings.versions or "versions")

    def read(self, question: GoldenQuestion, payload: bytes) -> Turn:
        try:
            fields = self.opener.fields(payload)
            if not any(name in fields for name in (*NAMES["answer"], *NAMES["contexts"])):
                raise AssistantError(
                    "the reply has no answer or contexts; set assistant.answer and assistant.contexts"
                )
            turn = read_turn(
                fields | {"question": question.question}, question.id, question.id, datetime.now(UTC)
            )
            versions = self._versions.search(fields)
            return turn.model_copy(
                update={"tags": read_tags(versions if isinstance(versions, dict) else {"version": versions})}
            )
        except Unreadable as error:
            raise AssistantError(
                f"the reply cannot be read: {error}".replace("mapping.", "assistant.")
            ) from None


class HttpAssistant:
    def __init__(self, settings: AssistantSettings, url: str) -> None:
        import httpx2

        self.identity: str | None = settings.model_dump_json()
        self._settings, self._url, self._parser = settings, url, _ResponseParser(settings)
        try:
            headers = {
                name: Template(value.get_secret_value()).substitute(os.environ)
                for name, value in settings.headers.items()
            }
        except (KeyError, ValueError) as error:
            raise UsageError(
                f"assistant.headers needs a variable that is not set, or $$ for a dollar: {error}"
            ) from None
        self._client = httpx2.Client(headers=headers, timeout=settings.timeout_seconds)

    def ask(self, question: GoldenQuestion) -> Turn:
        import httpx2

        values = {"question": question.question, "id": question.id}
        url = _filled(self._url, {name: quote(value, safe="") for name, value in values.items()})
        body = _filled(self._settings.body, values) if self._settings.method == "POST" else None
        try:
            response = self._client.request(self._settings.method, url, json=body)
        except httpx2.HTTPError as error:
            raise AssistantError(type(error).__name__) from None  # its text may hold a key
        if not response.is_success:
            raise AssistantError(f"HTTP {response.status_code}")
        return self._parser.read(question, response.content)


class CallableAssistant:
    def __init__(self, settings: AssistantSettings, function: Callable[[str], Any]) -> None:
        self.identity: str | None = settings.model_dump_json()
        self._function, self._parser = function, _ResponseParser(settings)
        self._loop = _event_loop()

    def ask(self, question: GoldenQuestion) -> Turn:
        try:
            reply = self._function(question.question)
            if inspect.iscoroutine(reply):
                reply = asyncio.run_coroutine_threadsafe(reply, self._loop).result()
            if isinstance(reply, str | tuple):
                reply = dict(
                    zip(("answer", "contexts"), [reply] if isinstance(reply, str) else reply, strict=False)
                )
            payload = encode_objects(reply)
        except Exception as error:
            raise AssistantError(f"{type(error).__name__}: {str(error)[:200]}") from None
        return self._parser.read(question, payload)


class RecordedAssistant:
    """Rows are matched by id or, if they have none, by their question."""

    identity: str | None = None

    def __init__(self, settings: AssistantSettings, path: Path) -> None:
        self._parser = _ResponseParser(settings)
        self._replies: dict[str, bytes] = {}
        with open_rows(path, {"id", *(name for names in NAMES.values() for name in names)}) as rows:
            for number, payload in rows:
                with rows.blaming(number):
                    fields = self._parser.opener.fields(payload)
                    question = read_text(first_of(fields, *NAMES["question"]), "question")
                    if not (key := read_id(fields.get("id")) or (question and text_key(question))):
                        raise Unreadable("no_id", "the row needs the id of its golden question")
                    if self._replies.setdefault(key, payload) != payload:
                        raise Unreadable("repeated_id", "an earlier row answers the same question")

    def ask(self, question: GoldenQuestion) -> Turn:
        if not (payload := self._replies.get(question.id) or self._replies.get(text_key(question.question))):
            raise AssistantError("no recorded answer has this id")
        return self._parser.read(question, payload)


def _filled(template: Any, values: Mapping[str, str]) -> Any:
    """Fills in strings of the parsed template, so a question can never change the request's shape."""
    if isinstance(template, str):
        return re.sub(r"\{(question|id)\}", lambda match: values[match[1]], template)
    if isinstance(template, dict):
        return {name: _filled(value, values) for name, value in template.items()}
    return [_filled(item, values) for item in template] if isinstance(template, list) else template


def _import(name: str) -> Callable[[str], Any]:
    sys.path.append(str(Path.cwd()))
    try:
        function: Callable[[str], Any] = pkgutil.resolve_name(name)
    except Exception as error:
        raise UsageError(
            f"assistant.callable: cannot import {name} ({type(error).__name__}: {error})."
        ) from None
    return function


@cache
def _event_loop() -> asyncio.AbstractEventLoop:
    """One loop for all calls, since async clients are bound to the loop that first used them."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return loop
