"""The transport to OpenAI's Chat Completions API, and to servers that speak it."""

import os

import openai
from openai.types.chat import ChatCompletion
from pydantic import BaseModel

from groundwatch_monitor.judges.llm.transport import ModelResponse, PassingOutage, Stop, response_for_error
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.settings.schema import OpenAiSettings

_STOPS: dict[str, Stop] = {"stop": "done", "length": "cut_off", "content_filter": "refused"}
_CHARS_PER_TOKEN = 3


class OpenAiTransport:
    def __init__(self, settings: OpenAiSettings) -> None:
        base_url = settings.base_url or os.environ.get("OPENAI_BASE_URL")
        key = os.environ.get("OPENAI_API_KEY", "").strip()
        if not key and not base_url:
            raise UsageError("Set OPENAI_API_KEY, or set judge.openai.base_url to a server of your own.")
        self._model = settings.model
        self._client = openai.OpenAI(
            api_key=key or "none", base_url=base_url, timeout=settings.timeout_seconds, max_retries=0
        )

    def complete(
        self, instructions: str, data: str, shape: type[BaseModel], max_tokens: int
    ) -> ModelResponse:
        try:
            completion = self._client.chat.completions.create(
                model=self._model,
                max_completion_tokens=max_tokens,
                messages=[{"role": "system", "content": instructions}, {"role": "user", "content": data}],
                response_format={
                    "type": "json_schema",
                    "json_schema": {
                        "name": shape.__name__,
                        "schema": shape.model_json_schema(),
                        "strict": True,
                    },
                },
            )
        except openai.APIStatusError as error:
            retry_after = error.response.headers.get("retry-after")
            return response_for_error(
                "The OpenAI endpoint", "OPENAI_API_KEY", error.status_code, error.message, retry_after
            )
        except (openai.APIError, ValueError) as error:
            raise PassingOutage(
                f"The OpenAI endpoint gave no usable reply ({type(error).__name__})"
            ) from None
        if not isinstance(completion, ChatCompletion) or not completion.choices:
            raise PassingOutage("The reply is not a chat completion; check judge.openai.base_url")
        choice, usage = completion.choices[0], completion.usage
        text = choice.message.content or ""
        # If the server reports no usage we estimate it, so that the spending cap still holds.
        return ModelResponse(
            "refused" if choice.message.refusal else _STOPS.get(choice.finish_reason, "malformed"),
            text,
            usage.prompt_tokens if usage else len(instructions + data) // _CHARS_PER_TOKEN,
            usage.completion_tokens if usage else len(text) // _CHARS_PER_TOKEN,
        )
