"""What a transport does: one request for structured output, and its outcome in common words."""

from typing import Literal, NamedTuple, Protocol

import httpx2
from pydantic import BaseModel

from groundwatch_monitor.model.errors import JudgeUnavailable

Stop = Literal["done", "cut_off", "refused", "too_long", "malformed", "rejected"]
#: For a request whose tokens nobody reported.
CHARS_PER_TOKEN = 3
_OVER_WINDOW = (
    "too long",
    "context length",
    "context_length",
    "context window",
    "context size",
    "max_model_len",
    "maximum model length",
)
_FILTERED = ("content_filter", "content filter", "invalid_prompt")


class ModelResponse(NamedTuple):
    stop: Stop
    text: str = ""
    input_tokens: int = 0
    output_tokens: int = 0


class PassingOutage(JudgeUnavailable):
    """An outage that may be over within seconds, so the request is tried again."""

    def __init__(self, reason: str, retry_after: float = 0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Busy(PassingOutage):
    """A rate limit or an overload. A small request may get through, but the larger one is not at fault."""


class TimedOut(PassingOutage):
    """We or a gateway gave up waiting. The model may have finished the request, and billed it."""


class Rejected(JudgeUnavailable):
    """An error that waiting does not mend. Either the settings or this one request caused it."""


class Transport(Protocol):
    def complete(
        self, instructions: str, data: str, shape: type[BaseModel], max_tokens: int
    ) -> ModelResponse:
        """Raises JudgeUnavailable unless there is a reply, or the request is plainly at fault."""


def overflows_window(status: int, message: str) -> bool:
    return status == 400 and any(words in message.lower() for words in _OVER_WINDOW)


def response_for_error(
    service: str, key_name: str, status: int, message: str, retry_after: str | None
) -> ModelResponse:
    """Returns what is plainly the request's own fault, and raises the rest."""
    # This 429 is for a request that is larger than a whole minute's allowance, so no wait would help.
    over_allowance = status == 429 and "request too large" in message.lower()
    if status == 413 or over_allowance or overflows_window(status, message):
        return ModelResponse("too_long")
    if status == 400 and any(words in message.lower() for words in _FILTERED):
        return ModelResponse("refused")
    if status in (401, 403):  # without the message, which may echo the key
        reason = f"{service} refused the key ({status}). Check {key_name}."
    else:
        reason = f"{service} answered {status}: {message[:200]}"
    wait = int(retry_after) if retry_after and retry_after.isdigit() else 0
    if status in (401, 404):
        raise JudgeUnavailable(reason)
    if status in (429, 503, 529):
        raise Busy(reason, wait)
    if status in (504, 524):
        raise TimedOut(reason, wait)
    if status in (408, 409) or status >= 500:
        raise PassingOutage(reason, wait)
    raise Rejected(reason)  # 403 too, which a firewall gives for text that it dislikes


def outage_for_timeout(service: str, error: Exception) -> PassingOutage:
    if isinstance(error.__cause__, httpx2.ConnectTimeout | httpx2.PoolTimeout):  # nothing was sent
        return PassingOutage(f"{service} could not be reached in time")
    return TimedOut(f"{service} did not answer within timeout_seconds")
