"""Tells the team when a run fell behind the one before."""

from itertools import groupby

from groundwatch_monitor.alerts.delivery.outbox import raise_alert
from groundwatch_monitor.benchmark.comparison import compare
from groundwatch_monitor.benchmark.storage import get_run, previous_run
from groundwatch_monitor.model.alert import Alert
from groundwatch_monitor.project.operations import operation
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.text.formatting import counted

SLICES_SHOWN, OTHERS_SHOWN, IDS_SHOWN = 12, 3, 5


@operation
def review_run(project: Project, /, run_id: str, notify: bool) -> list[str]:
    """Raises an alert if need be. Returns what there is to say about the comparison."""
    run = get_run(project.store, run_id)
    if not (baseline := previous_run(project.store, run)):
        return ["There is no earlier run on this golden version with this judge to compare with."]
    falls = [change for change in compare(baseline, run) if change.is_alarming(project.settings.benchmark)]
    against = f"Against run {baseline.run_id} of {baseline.at:%Y-%m-%d}, on golden set {run.golden}"
    if not falls:
        return [f"{against}: nothing fell."]
    groups = [list(group) for _, group in groupby(falls, key=lambda change: change.slice)]
    groups.sort(key=lambda group: (all(change.within_noise for change in group), -group[0].drop))
    lines = [f"{against}:"]
    for group in groups[:SLICES_SHOWN]:
        group.sort(key=lambda change: change.within_noise)
        lead, worse = group[0], group[0].worse
        more = f" and {len(worse) - IDS_SHOWN} more" if len(worse) > IDS_SHOWN else ""
        others = [
            f"{each.metric} {each.before:.2f} → {each.after:.2f} ({each.interval})" for each in group[1:]
        ]
        also = "; ".join(others[:OTHERS_SHOWN])
        if len(others) > OTHERS_SHOWN:
            also += f"; and {len(others) - OTHERS_SHOWN} more"
        lines.append(
            f"{lead.text} (95% interval of the change {lead.interval}). Worse: {', '.join(worse[:IDS_SHOWN])}{more}."
            + (also and f" Also: {also}.")
        )
    if len(groups) > SLICES_SHOWN:
        lines.append(f"{counted(len(groups) - SLICES_SHOWN, 'more slice')} fell too.")
    if run.errors:
        lines.append(f"The assistant gave no answer to {counted(run.errors, 'question')}, each counted as 0.")
    lead = groups[0][0]
    alert = Alert(
        key=f"benchmark:{run.run_id}",
        kind="benchmark",
        at=run.at,
        level="possible" if lead.within_noise else "confirmed",
        title=f"Benchmark: {lead.text}" + (" (within noise)" if lead.within_noise else ""),
        lines=lines,
        path=f"/runs/{run.run_id}",
    )
    if run.sample is None:
        raise_alert(project.store, project.clock, alert, notify)
    return lines
