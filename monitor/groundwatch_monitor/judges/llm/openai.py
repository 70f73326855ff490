"""The transport to OpenAI's Chat Completions API, and to servers that speak it."""

import os

import openai
from openai.types.chat import ChatCompletion
from pydantic import BaseModel

from groundwatch_monitor.judges.llm.transport import (
    CHARS_PER_TOKEN,
    ModelResponse,
    PassingOutage,
    Stop,
    outage_for_timeout,
    overflows_window,
    response_for_error,
)
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.settings.schema import OpenAiSettings

_STOPS: dict[str, Stop] = {"stop": "done", "length": "cut_off", "content_filter": "refused"}
_SERVICE = "The OpenAI endpoint"


class OpenAiTransport:
    def __init__(self, settings: OpenAiSettings) -> None:
        base_url = settings.base_url or os.environ.get("OPENAI_BASE_URL")
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not key and not base_url:
            raise UsageError("Set OPENAI_API_KEY, or set judge.openai.base_url to a server of your own.")
        self._model = settings.model
        # Ollama knows only the older name of the reply's limit, and OpenAI's own models only the newer.
        self._takes_max_tokens = bool(base_url)
        self._client = openai.OpenAI(
            api_key=key or "none", base_url=base_url, timeout=settings.timeout_seconds, max_retries=0
        )

    def complete(
        self, instructions: str, data: str, shape: type[BaseModel], max_tokens: int
    ) -> ModelResponse:
        try:
            return self._complete_within_window(instructions, data, shape, max_tokens)
        except openai.APIStatusError as error:
            retry_after = error.response.headers.get("retry-after")
            return response_for_error(
                _SERVICE, "OPENAI_API_KEY", error.status_code, error.message, retry_after
            )
        except openai.APITimeoutError as error:
            raise outage_for_timeout(_SERVICE, error) from None
        except (openai.APIError, ValueError) as error:
            raise PassingOutage(f"{_SERVICE} gave no usable reply ({type(error).__name__})") from None

    def _complete_within_window(
        self, instructions: str, data: str, shape: type[BaseModel], max_tokens: int
    ) -> ModelResponse:
        sent_max_tokens = self._takes_max_tokens
        try:
            return self._request(instructions, data, shape, max_tokens, sent_max_tokens)
        except openai.BadRequestError as error:
            if not overflows_window(error.status_code, error.message):
                if not (sent_max_tokens and "max_completion_tokens" in error.message):
                    raise
                self._takes_max_tokens = False  # a gateway to OpenAI's models, which asks for the newer name
                return self._complete_within_window(instructions, data, shape, max_tokens)
        # vLLM wants room for the prompt and the whole limit. With no limit, the reply gets the rest of the window.
        reply = self._request(instructions, data, shape, openai.omit, sent_max_tokens)
        return reply._replace(stop="too_long") if reply.stop == "cut_off" else reply

    def _request(
        self,
        instructions: str,
        data: str,
        shape: type[BaseModel],
        limit: int | openai.Omit,
        as_max_tokens: bool,
    ) -> ModelResponse:
        completion = self._client.chat.completions.create(
            model=self._model,
            max_tokens=limit if as_max_tokens else openai.omit,
            max_completion_tokens=openai.omit if as_max_tokens else limit,
            messages=[{"role": "system", "content": instructions}, {"role": "user", "content": data}],
            response_format={
                "type": "json_schema",
                "json_schema": {"name": shape.__name__, "schema": shape.model_json_schema(), "strict": True},
            },
        )
        if not isinstance(completion, ChatCompletion) or not completion.choices:
            raise PassingOutage("The reply is not a chat completion; check judge.openai.base_url")
        choice, usage = completion.choices[0], completion.usage
        text = choice.message.content or ""
        # If the server reports no usage we estimate it, so that the spending cap still holds.
        return ModelResponse(
            "refused" if choice.message.refusal else _STOPS.get(choice.finish_reason, "malformed"),
            text,
            usage.prompt_tokens if usage else len(instructions + data) // CHARS_PER_TOKEN,
            usage.completion_tokens if usage else len(text) // CHARS_PER_TOKEN,
        )
