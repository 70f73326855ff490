"""Reads settings from a TOML file, then from the environment, which wins."""

import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.settings.schema import Section, Settings

PREFIX = "GROUNDWATCH_"
CONFIG_VARIABLE = "GROUNDWATCH_CONFIG"
SECRETS = {"SLACK_WEBHOOK_URL": "slack.webhook_url", "SLACK_BOT_TOKEN": "slack.bot_token"}
# Kubernetes gives every pod such NAME=value pairs for each Service, as for one named groundwatch-web.
_SERVICE_LINK = re.compile(
    r"""\w+_SERVICE_(HOST|PORT(_\w+)?)=
      | \w+_PORT_\d+_(TCP|UDP|SCTP)(_PROTO|_PORT|_ADDR)?=
      | \w+_PORT=(tcp|udp|sctp)://""",
    re.VERBOSE,
)


def load_settings(
    file: Path | None = None,
    overrides: Mapping[str, object] | None = None,
    environment: Mapping[str, str] = os.environ,
) -> Settings:
    """`overrides` holds command-line options by dotted key; those that are None were not given."""
    values = _read_file(file) if file else {}
    given = {key: value for key, value in (overrides or {}).items() if value is not None}
    for key, value in (_read_environment(environment) | given).items():
        _set(values, key, value)
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        raise UsageError("Bad settings:\n" + "\n".join(map(_explain, error.errors()))) from None


def setting_keys(section: type[BaseModel] = Settings, prefix: str = "") -> Iterator[str]:
    for name, field in section.model_fields.items():
        if isinstance(field.default, Section):
            yield from setting_keys(type(field.default), f"{prefix}{name}.")
        else:
            yield prefix + name


def _read_file(file: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(file.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"Cannot read the settings file {file}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise UsageError(f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{file} is not valid TOML: {error}") from None


def _read_environment(environment: Mapping[str, str]) -> dict[str, object]:
    keys = {PREFIX + key.replace(".", "_").upper(): key for key in setting_keys()}
    found: dict[str, object] = {
        key: environment[name] for name, key in SECRETS.items() if environment.get(name)
    }
    for name, value in environment.items():
        if not name.startswith(PREFIX) or name == CONFIG_VARIABLE or _SERVICE_LINK.match(f"{name}={value}"):
            continue
        if not (key := keys.get(name.replace("__", "_"))):
            raise UsageError(f"{name} is not a setting.{_suggest(name, list(keys))}")
        if value:
            found[key] = value
    return found


def _set(values: dict[str, Any], key: str, value: object) -> None:
    *sections, name = key.split(".")
    for section in sections:
        values = values.setdefault(section, {})
        if not isinstance(values, dict):
            raise UsageError(f"Bad settings: {section} must be a section, written [{section}].")
    values[name] = value


def _explain(problem: ErrorDetails) -> str:
    """Never repeats the value, which may be a secret."""
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        known = list(setting_keys())
        return (
            f"  {key} is not a setting.{_suggest(key, known + [name.rpartition('.')[0] for name in known])}"
        )
    if problem["type"] == "model_type":
        return f"  {key} must be a section, written [{key}]."
    return f"  {key}: {problem['msg'].removeprefix('Value error, ')}"


def _suggest(name: str, known: list[str]) -> str:
    in_other_section = [key for key in known if key.rpartition(".")[2] == name.rpartition(".")[2]]
    close = in_other_section or get_close_matches(name, known, n=1)
    return f" Did you mean {close[0]}?" if close else ""
