"""Options that several commands share."""

from datetime import date, datetime
from pathlib import Path
from typing import TYPE_CHECKING

import click

if TYPE_CHECKING:
    from groundwatch_monitor.project.operations import Caller
    from groundwatch_monitor.settings.schema import Settings

FILE = click.Path(path_type=Path, allow_dash=True)


class _Date(click.ParamType):  # type: ignore[type-arg]
    name = "YYYY-MM-DD"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> date:
        try:
            day = datetime.fromisoformat(str(value)).date()
        except ValueError:
            day = date.min
        if not 1970 <= day.year < 9000:
            self.fail(f"{value!r} is not a date such as 2027-01-04.", param, ctx)
        return day


DATE = _Date()


def _remember_config(context: click.Context, _: click.Parameter, path: Path | None) -> None:
    if path:
        context.meta["config"] = path


def config_option(on_root: bool) -> click.Option:
    return click.Option(
        ["--config"],
        type=click.Path(path_type=Path),
        metavar="FILE",
        envvar="GROUNDWATCH_CONFIG" if on_root else None,
        expose_value=False,
        callback=_remember_config,
        help="Settings, in TOML.",
    )


as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
since = click.option("--since", type=DATE, help="From this day on.")
judge = click.option(
    "--judge",
    type=click.Choice(["local", "claude", "openai", "cascade"]),
    help="Instead of the judge in settings.",
)


def settings(overrides: dict[str, object] | None = None) -> "Settings":
    from groundwatch_monitor.settings.load import load_settings

    return load_settings(click.get_current_context().meta.get("config"), overrides)


def caller() -> "Caller":
    from groundwatch.runtime import folder

    return folder.caller(settings())
