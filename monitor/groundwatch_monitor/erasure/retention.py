"""Drops old text on a schedule, from the tables and then from the file's bytes."""

import logging
import shutil
from datetime import datetime, timedelta

from groundwatch_monitor.alerts.delivery.outbox import raise_alert
from groundwatch_monitor.erasure.set_aside import in_set_aside_stores
from groundwatch_monitor.model.alert import Alert
from groundwatch_monitor.model.errors import GroundwatchError
from groundwatch_monitor.project.project import Project

log = logging.getLogger(__name__)
EXCERPT_DAYS = 30
#: Writers wait while the file is rewritten, so a larger file is rewritten less often: an hour later for each of these.
BYTES_AN_HOUR = 100 * 10**6
#: The job runs hourly, so this keeps rewrites at most a day apart.
LONGEST_WAIT = timedelta(hours=23)


def apply_retention(project: Project) -> None:
    _drop_old_text(project)
    if not _rewrite_is_due(project):
        return
    try:
        _rewrite(project)
    except (GroundwatchError, OSError) as error:  # the store still works, so monitoring goes on
        raise_alert(
            project.store, project.clock, _not_rewritten(str(error), project.clock.now()), notify=True
        )
    if project.settings.privacy.retention_days:
        for file in in_set_aside_stores(project, _apply_to_set_aside):
            log.warning("Cannot drop old text from %s. Delete it once you no longer need it.", file)


def _apply_to_set_aside(project: Project) -> None:
    _drop_old_text(project)
    if project.store.erasure.owes_rewrite() or not project.store.erasure.rewritten_at():
        _rewrite(project)


def _drop_old_text(project: Project) -> None:
    now, days, erasure = project.clock.now(), project.settings.privacy.retention_days, project.store.erasure
    with project.store.transaction():
        excerpts = erasure.drop_excerpts_before(now - timedelta(days=min(EXCERPT_DAYS, days or EXCERPT_DAYS)))
        if days and erasure.drop_text_before(now - timedelta(days=days)) + excerpts:
            erasure.owe_rewrite()


def _rewrite_is_due(project: Project) -> bool:
    erasure = project.store.erasure
    last = erasure.rewritten_at()
    waited = project.clock.now() - last if last else LONGEST_WAIT
    if erasure.owes_rewrite():
        hours = project.store.database.path.stat().st_size // BYTES_AN_HOUR
        return waited >= min(LONGEST_WAIT, timedelta(hours=hours))
    # Other work leaves text in free blocks too, such as the turn of a thumbs-down that was taken back.
    return bool(project.settings.privacy.retention_days) and waited >= LONGEST_WAIT


def _rewrite(project: Project) -> None:
    file = project.store.database.path
    needed, free = file.stat().st_size, shutil.disk_usage(file.parent).free
    if free < needed:
        raise GroundwatchError(
            f"The copy needs up to {needed / 1e6:,.0f} MB, and {free / 1e6:,.0f} MB are free."
        )
    project.store.erasure.rewrite(project.clock.now())


def _not_rewritten(why: str, now: datetime) -> Alert:
    return Alert(
        key=f"not_rewritten:{now:%Y-%m-%d}",
        kind="health",
        at=now,
        level="possible",
        title="Deleted text is still in the database file, which could not be rewritten",
        lines=[why.partition("\n")[0], "Make room on the data folder's disk. It is tried again every hour."],
    )
