"""The words of the alerts about groundwatch's own pipeline."""

from datetime import datetime

from groundwatch_monitor.model.alert import Alert
from groundwatch_monitor.model.batch import Batch
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.text.formatting import percent

_STATUS_WORDS = {
    "failed": (
        "turns that the judge fails on",
        "Run `groundwatch check`, then `groundwatch rescore --failed`.",
    ),
    "no_context": (
        "turns without contexts",
        "The producer may have renamed the field. Run `groundwatch check`.",
    ),
    "no_claims": (
        "refusals and empty answers",
        "Check the latest prompt release, and whether retrieval finds anything.",
    ),
}


def gap(batch: Batch, now: datetime) -> Alert:
    return Alert(
        key=f"gap:{batch.stream}:{batch.start}",
        kind="health",
        at=now,
        level="possible",
        title=f"{batch.lost:,} messages of {batch.stream} expired before they were read",
        lines=[
            f"Reading resumed at offset {batch.start}. The figures of the days in the gap are partial. "
            "Keep the topic's retention longer than any downtime."
        ],
        digest=f"gap:{now:%Y-%m-%dT%H}",
    )


def cap_reached(project: Project) -> Alert:
    return Alert(
        key=f"cap:{project.today()}",
        kind="health",
        at=project.clock.now(),
        level="confirmed",
        title=f"The judge has reached its daily spending cap of ${project.settings.judge.daily_cap_usd:g}",
        lines=[
            f"Turns wait until tomorrow ({project.store.turns.backlog():,} so far), and nothing is watched until then. "
            "Today is reported as incomplete unless they are judged in time.",
            "Raise judge.daily_cap_usd, lower sample_rate, or use the cascade judge.",
        ],
    )


def status_jump(status: str, usual: float | None, at: datetime) -> Alert:
    what, advice = _STATUS_WORDS[status]
    level = (
        "Most turns have had this status from the start"
        if usual is None
        else f"The usual share is {percent(usual)}"
    )
    lines = [f"{level}. These turns have no score, so p10 does not show them.", advice]
    return Alert(
        key=f"{status}:{at.isoformat()}",
        kind="health",
        at=at,
        level="confirmed",
        title=f"A jump in {what} ({status})",
        lines=lines,
    )
