"""The transport to Anthropic's Messages API."""

import os

import anthropic
from anthropic.types import Message, OutputConfigParam
from pydantic import BaseModel

from groundwatch_monitor.judges.llm.transport import (
    ModelResponse,
    PassingOutage,
    Stop,
    outage_for_timeout,
    response_for_error,
)
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.settings.schema import ClaudeSettings

_STOPS: dict[str | None, Stop] = {
    "end_turn": "done",
    "max_tokens": "cut_off",
    "refusal": "refused",
    "model_context_window_exceeded": "too_long",
}


class ClaudeTransport:
    def __init__(self, settings: ClaudeSettings) -> None:
        if not (key := os.environ.get("ANTHROPIC_API_KEY", "").strip()):
            raise UsageError("Claude needs a key: set ANTHROPIC_API_KEY, or use the local judge.")
        self._settings = settings
        self._client = anthropic.Anthropic(
            api_key=key, timeout=settings.timeout_seconds, max_retries=0, open_telemetry=False
        )

    def complete(
        self, instructions: str, data: str, shape: type[BaseModel], max_tokens: int
    ) -> ModelResponse:
        output: OutputConfigParam = {
            "format": {"type": "json_schema", "schema": anthropic.transform_schema(shape)}
        }
        if self._settings.effort != "default":
            output["effort"] = self._settings.effort
        try:
            # Not `parse`, which loses the stop reason and the billed tokens of a cut-off reply.
            message = self._client.messages.create(
                model=self._settings.model,
                max_tokens=max_tokens,
                system=instructions,
                messages=[{"role": "user", "content": data}],
                output_config=output,
            )
        except anthropic.APIStatusError as error:
            retry_after = error.response.headers.get("retry-after")
            return response_for_error(
                "Anthropic", "ANTHROPIC_API_KEY", error.status_code, error.message, retry_after
            )
        except anthropic.APITimeoutError as error:
            raise outage_for_timeout("Anthropic", error) from None
        except (anthropic.APIError, ValueError) as error:
            raise PassingOutage(f"Anthropic gave no usable reply ({type(error).__name__})") from None
        if not isinstance(message, Message) or not message.usage:
            raise PassingOutage("The reply did not come from the Messages API; check ANTHROPIC_BASE_URL")
        return ModelResponse(
            _STOPS.get(message.stop_reason, "malformed"),
            "".join(block.text for block in message.content or [] if block.type == "text"),
            message.usage.input_tokens,
            message.usage.output_tokens,
        )
