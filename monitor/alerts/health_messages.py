"""The words of the alerts about groundwatch's own pipeline."""

from monitor.alerts.alert import Alert
from monitor.events.batch import Batch
from monitor.state import Monitor


def gap(monitor: Monitor, batch: Batch) -> Alert:
    now = monitor.clock.now()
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


def cap_reached(monitor: Monitor) -> Alert:
    return Alert(
        key=f"cap:{monitor.today()}",
        kind="health",
        at=monitor.clock.now(),
        level="confirmed",
        title=f"The judge has reached its daily spending cap of ${monitor.settings.judge.daily_cap_usd:g}",
        lines=[
            f"Turns wait until tomorrow ({monitor.store.turns.backlog():,} so far), and nothing is watched until then. "
            "Today is reported as incomplete unless they are judged in time.",
            "Raise judge.daily_cap_usd, lower sample_rate, or use the cascade judge.",
        ],
    )
