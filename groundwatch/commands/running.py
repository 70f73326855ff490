"""Commands that start or test the pipeline."""

import sys

import click

from groundwatch.commands import options
from groundwatch.runtime.terminal import printable, set_up_logging


@click.command()
def run() -> None:
    """Run the service: sample Kafka, judge, alert, and serve the dashboard."""
    settings = options.settings()
    set_up_logging(timestamps=True, as_json=settings.log_format == "json")
    from groundwatch.runtime.service import run_service

    run_service(settings)


@click.command()
def worker() -> None:
    """Run a scale-out worker: sample and judge a share of the topic, and publish the results."""
    settings = options.settings()
    set_up_logging(timestamps=True, as_json=settings.log_format == "json")
    from groundwatch.runtime.worker import run_worker

    run_worker(settings)


@click.command()
@click.option("--serve/--no-serve", default=True, help="Serve the dashboard afterwards, or exit.")
@click.option("--port", type=int, help="Instead of web.port.")
def demo(serve: bool, port: int | None) -> None:
    """Run the whole pipeline on bundled traffic, with no broker or key."""
    from groundwatch.demo.show import run_demo

    run_demo(options.settings({"web.port": port}), serve)


@click.command()
def check() -> None:
    """Test settings, Kafka, the field mapping, the judge and Slack."""
    from groundwatch.tasks.checks import run_checks

    failed = False
    for result in run_checks(options.settings()):
        failed |= result.status == "FAIL"
        text = printable(result.text).replace("\n", "\n" + " " * 16)
        print(f"{result.status:5} {result.part:9} {text}", flush=True)
    sys.exit(int(failed))


COMMANDS = [run, worker, demo, check]
