"""Commands that put turns before a judge."""

import logging
import sys
from datetime import date
from pathlib import Path

import click

from groundwatch.commands import options

log = logging.getLogger(__name__)


@click.command()
@click.argument("file", type=options.FILE)
@options.judge
def score(file: Path, judge: str | None) -> None:
    """Score every row of FILE, one JSON line each. Stores nothing."""
    from groundwatch.tasks.scoring import score_file

    score_file(options.settings({"judge.kind": judge}), file)


@click.command()
@click.argument("file", type=options.FILE)
@click.option("--sample-rate", type=float, help="Instead of sample_rate; 1 takes every conversation.")
@click.option("--notify", is_flag=True, help="Send the alerts to Slack.")
@click.option("--into-service", is_flag=True, help="Allow a data folder that `run` writes.")
@options.judge
def replay(
    file: Path, sample_rate: float | None, notify: bool, into_service: bool, judge: str | None
) -> None:
    """Feed FILE through the pipeline in event time."""
    from groundwatch.runtime.process import judging_owner
    from groundwatch.tasks.day_table import print_days
    from groundwatch.tasks.replaying import replay_file, send_alerts
    from groundwatch_monitor.alerts.delivery.slack import slack_notifier
    from groundwatch_monitor.figures.daily import daily_figures
    from groundwatch_monitor.ingest.replay import begin_replay
    from groundwatch_monitor.model.errors import UsageError

    settings = options.settings({"sample_rate": sample_rate, "judge.kind": judge})
    if notify and not slack_notifier(settings):
        raise UsageError("--notify needs Slack: set SLACK_WEBHOOK_URL, or SLACK_BOT_TOKEN and slack.channel.")
    with judging_owner(settings, "replay", notify) as (call, threads):
        call(begin_replay, into_service)
        result = replay_file(settings, call, threads, file, notify)
        days = [day for day in call(daily_figures) if day.date in result.days]
        print_days(days)
        log.info("Read %s turns; %s were sampled or rated down.", f"{result.turns:,}", f"{result.kept:,}")
        if result.kept < min(result.turns, settings.alerts.min_conversations):
            log.info(
                "The sample rate is %g. To judge every turn, pass --sample-rate 1.", settings.sample_rate
            )
        if notify:
            send_alerts(call)
    if failed := sum(day.failed for day in days):
        log.error("The judge failed on %d turns. `groundwatch rescore --failed` tries them again.", failed)
    result.problems.exit_if_any()
    sys.exit(int(bool(failed)))


@click.command()
@click.option("--failed", is_flag=True, help="Only turns that the judge failed on.")
@options.since
@options.judge
def rescore(failed: bool, since: date | None, judge: str | None) -> None:
    """Judge stored turns again."""
    from groundwatch.runtime.process import judging_owner
    from groundwatch.tasks.replaying import wait_for_judge
    from groundwatch_monitor.ingest.replay import finish_replay
    from groundwatch_monitor.ingest.rescoring import count_failed, requeue_turns

    with judging_owner(options.settings({"judge.kind": judge}), "rescore", notify=False) as (call, threads):
        count = call(requeue_turns, failed, since)
        wait_for_judge(call, threads, days_to_hold=set())
        call(finish_replay, set(), False)
        still_failed = call(count_failed, since)
    print(f"Judged {count:,} turns again; {still_failed:,} failed.")
    sys.exit(int(bool(still_failed)))


COMMANDS = [score, replay, rescore]
