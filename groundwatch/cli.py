"""The command line."""

import io
import os
import sys

import click

from groundwatch.commands import benchmarking, data, golden, labeling, listing, on_call, running, scoring
from groundwatch.commands.options import config_option
from groundwatch.runtime.terminal import printable, set_up_logging
from groundwatch_monitor.model.errors import GroundwatchError

INTERRUPTED = 130


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="groundwatch")
def groundwatch() -> None:
    """Watch a RAG assistant's faithfulness in production. Start with `groundwatch demo`."""


def _accept_config(command: click.Command) -> None:
    command.params.append(config_option(on_root=command is groundwatch))
    for subcommand in getattr(command, "commands", {}).values():
        _accept_config(subcommand)


for _module in (running, scoring, listing, labeling, golden, benchmarking, on_call, data):
    for _command in _module.COMMANDS:
        groundwatch.add_command(_command)
_accept_config(groundwatch)


def main(arguments: list[str] | None = None) -> None:
    os.umask(0o077)  # stored conversations are private, and so are exports of them
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    set_up_logging()
    try:
        sys.exit(groundwatch.main(arguments, standalone_mode=False, prog_name="groundwatch"))
    except click.ClickException as error:
        error.show()
        sys.exit(error.exit_code)
    except click.Abort:
        click.echo("Interrupted.", err=True)
        sys.stdout.flush()
        os._exit(INTERRUPTED)  # without waiting for requests that are in flight
    except GroundwatchError as error:
        click.echo(printable(str(error)), err=True)
        sys.exit(error.exit_status)
    except OSError as error:
        click.echo(f"{error.filename or 'Error'}: {error.strerror or error}", err=True)
        sys.exit(1)
