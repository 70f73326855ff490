import inspect
import re

import pytest
from anthropic.types import model as anthropic_models
from openai.types.shared import chat_model as openai_models

from groundwatch_monitor.judges.llm.budget import LIST_PRICES, price_of
from groundwatch_monitor.settings.schema import ClaudeSettings, OpenAiSettings


def current_models(module):
    """An SDK lists its models in a type, and names the deprecated ones only in the docstring below it."""
    listed, _, notes = inspect.getsource(module).partition('"""')
    return {name for name in re.findall(r'"(.+?)"', listed) if f'"{name}"' not in notes}


@pytest.mark.parametrize(
    ("settings", "module"), [(ClaudeSettings(), anthropic_models), (OpenAiSettings(), openai_models)]
)
def test_a_default_model_is_current_in_its_sdk_and_has_a_price(settings, module):
    assert settings.model in current_models(module)
    assert settings.model in LIST_PRICES


def test_a_model_with_a_shutdown_date_is_not_current():
    assert "gpt-5-mini" not in current_models(openai_models)


def test_an_unknown_model_is_assumed_to_be_as_dear_as_any():
    assumed = price_of(OpenAiSettings(model="next-year"))
    for dearest_input, dearest_output in [(10, 50), *LIST_PRICES.values()]:
        assert assumed.input >= dearest_input
        assert assumed.output >= dearest_output
