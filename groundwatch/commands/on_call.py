"""Commands about incidents."""

import re
from datetime import timedelta

import click

from groundwatch.commands import options
from groundwatch.runtime.terminal import print_json, print_table
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.settings.user import local_user

_UNITS = {"m": "minutes", "h": "hours", "d": "days"}


@click.command()
@options.as_json
def incidents(as_json: bool) -> None:
    """List incidents, the open ones first."""
    from groundwatch_monitor.alerts.on_call import list_incidents

    found, zone = options.caller()(list_incidents), options.settings().timezone
    if as_json:
        print_json(found)
        return
    rows = [
        (
            each.id,
            f"{each.opened_at.astimezone(zone):%Y-%m-%d %H:%M}",
            f"{each.resolved_at.astimezone(zone):%Y-%m-%d %H:%M}" if each.resolved_at else "open",
            each.title,
        )
        for each in found
    ]
    print_table(["incident", "opened", "resolved", "title"], rows, "There has been no incident.")


@click.command()
@click.argument("duration")
@click.option("--incident", type=int, help="Only this incident, instead of every alert.")
def silence(duration: str, incident: int | None) -> None:
    """Hold back alerts for DURATION (30m, 2h, 1d). "off" ends the silence."""
    from groundwatch_monitor.alerts import on_call

    if not (match := re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?([mhd])", "0m" if duration == "off" else duration)):
        raise UsageError('Write the duration like 30m, 2h or 1d, or "off".')
    length = timedelta(**{_UNITS[match[2]]: float(match[1])})
    until = options.caller()(on_call.silence, length, incident, local_user()).until
    print(
        f"Silenced until {until.astimezone(options.settings().timezone):%Y-%m-%d %H:%M %Z}."
        if length
        else "The silence has ended."
    )


@click.command()
@click.argument("incident", type=int)
def resolve(incident: int) -> None:
    """Close INCIDENT by hand. Its tests start afresh, so a problem that persists opens it again."""
    from groundwatch_monitor.alerts.on_call import resolve_incident

    options.caller()(resolve_incident, incident, local_user())
    print(f"Incident {incident} is resolved.")


COMMANDS = [incidents, silence, resolve]
