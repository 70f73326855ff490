"""Asks a model one question with a structured answer, and asks again if the reply is unusable."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Generic, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from groundwatch_monitor.judges.llm.budget import Budget
from groundwatch_monitor.judges.llm.sender import MAX_TOKENS, Request, Sender
from groundwatch_monitor.judges.llm.transport import ModelResponse, Stop, Transport
from groundwatch_monitor.model.score import Usage

FAILURES: dict[Stop, str] = {
    "cut_off": "the reply was cut off",
    "refused": "the model refused",
    "too_long": "the turn is too long for the model",
    "malformed": "the reply did not follow the schema",
    "rejected": "the request kept failing while others were answered",
}


class Shape(BaseModel):
    """Base of structured answers. Strict structured output allows no other fields."""

    model_config = ConfigDict(json_schema_extra={"additionalProperties": False})


S = TypeVar("S", bound=Shape)


@dataclass
class Outcome(Generic[S]):
    value: S | None
    stop: Stop
    usage: Usage


class Llm:
    def __init__(
        self, model: str, transport: Transport, budget: Budget, sleep: Callable[[float], None] = time.sleep
    ) -> None:
        self.model = model
        self._sender = Sender(transport, budget, sleep)

    def ask(
        self,
        prompt: str,
        data: Mapping[str, object],
        shape: type[S],
        accept: Callable[[S], bool] = lambda _: True,
    ) -> Outcome[S]:
        """`prompt` names a file in prompts/. `data` goes as JSON, which no text in it can break out of."""
        text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
        charges: list[Usage] = []
        for max_tokens in MAX_TOKENS:
            reply = self._sender.send(Request(_instructions(prompt), text, shape, max_tokens), charges)
            if (value := _parse(reply, shape)) and accept(value):
                return Outcome(value, "done", sum(charges, Usage()))
            if reply.stop in ("too_long", "rejected"):
                break
        return Outcome(None, "malformed" if reply.stop == "done" else reply.stop, sum(charges, Usage()))


def _parse(reply: ModelResponse, shape: type[S]) -> S | None:
    try:
        return shape.model_validate_json(reply.text) if reply.stop == "done" else None
    except ValidationError:
        return None


@cache
def _instructions(prompt: str) -> str:
    return (
        files("groundwatch_monitor.judges.llm")
        .joinpath("prompts", f"{prompt}.txt")
        .read_text(encoding="utf-8")
    )
