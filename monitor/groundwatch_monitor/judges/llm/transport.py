"""What a transport does: one request for structured output, and its outcome in common words."""

from typing import Literal, NamedTuple, Protocol

from pydantic import BaseModel

from groundwatch_monitor.model.errors import JudgeUnavailable

Stop = Literal["done", "cut_off", "refused", "too_long", "malformed"]
_TOO_LONG = ("too long", "context length", "context_length", "context window", "context size")
_FILTERED = ("content_filter", "content filter")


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


class Transport(Protocol):
    def complete(
        self, instructions: str, data: str, shape: type[BaseModel], max_tokens: int
    ) -> ModelResponse:
        """Raises JudgeUnavailable for whatever is not this request's own fault."""


def response_for_error(
    service: str, key_name: str, status: int, message: str, retry_after: str | None
) -> ModelResponse:
    """Sorts an HTTP error into the request's own fault, which is returned, and an outage, which is raised."""
    if status == 413 or (status == 400 and any(words in message.lower() for words in _TOO_LONG)):
        return ModelResponse("too_long")
    if status == 400 and any(words in message.lower() for words in _FILTERED):
        return ModelResponse("refused")
    if status in (401, 403):  # without the message, which may echo the key
        raise JudgeUnavailable(f"{service} refused the key ({status}). Check {key_name}.")
    reason = f"{service} answered {status}: {message[:200]}"
    if status in (408, 409, 429) or status >= 500:
        raise PassingOutage(reason, int(retry_after) if retry_after and retry_after.isdigit() else 0)
    raise JudgeUnavailable(reason)
