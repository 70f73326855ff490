"""Asks a model one question with a structured answer: back-off, retries and cost."""

import json
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from random import uniform
from typing import Generic, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    stop_after_attempt,
    wait_exponential,
)

from groundwatch_monitor.judges.llm.budget import Budget
from groundwatch_monitor.judges.llm.transport import ModelResponse, PassingOutage, Stop, Transport
from groundwatch_monitor.model.score import Usage

# Thinking counts against the limit. The second is for the retry of a cut-off reply.
MAX_TOKENS = (4_096, 16_000)
LONGEST_WAIT_SECONDS = 30
FAILURES: dict[Stop, str] = {
    "cut_off": "the reply was cut off",
    "refused": "the model refused",
    "too_long": "the turn is too long for the model",
    "malformed": "the reply did not follow the schema",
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
        self._transport = transport
        self._budget = budget
        self._sleep = sleep

    def ask(
        self,
        prompt: str,
        data: Mapping[str, object],
        shape: type[S],
        accept: Callable[[S], bool] = lambda _: True,
    ) -> Outcome[S]:
        """`prompt` names a file in prompts/. `data` goes as JSON, which no text in it can break out of."""
        text = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
        retrying = Retrying(
            retry=retry_if_exception_type(PassingOutage),
            stop=stop_after_attempt(4),
            wait=_back_off,
            sleep=self._sleep,
            reraise=True,
        )
        usage = Usage()
        for max_tokens in MAX_TOKENS:
            self._budget.check()
            reply = retrying(self._transport.complete, _instructions(prompt), text, shape, max_tokens)
            usage += self._budget.charge(reply.input_tokens, reply.output_tokens)
            if (value := _parse(reply, shape)) and accept(value):
                return Outcome(value, "done", usage)
            if reply.stop == "too_long":
                break
        return Outcome(None, "malformed" if reply.stop == "done" else reply.stop, usage)


def _parse(reply: ModelResponse, shape: type[S]) -> S | None:
    try:
        return shape.model_validate_json(reply.text) if reply.stop == "done" else None
    except ValidationError:
        return None


def _back_off(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    asked = error.retry_after if isinstance(error, PassingOutage) else 0
    return min(max(asked, wait_exponential(0.5)(state) * uniform(1, 1.5)), LONGEST_WAIT_SECONDS)


@cache
def _instructions(prompt: str) -> str:
    return (
        files("groundwatch_monitor.judges.llm")
        .joinpath("prompts", f"{prompt}.txt")
        .read_text(encoding="utf-8")
    )
