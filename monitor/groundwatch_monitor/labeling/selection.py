"""Chooses the sampled answers that go to the queue: each day's worst, and each week's random ones."""

import math
from datetime import datetime, timedelta

from groundwatch_monitor.project.project import Project


def refill_queue(project: Project) -> None:
    store, settings = project.store, project.settings
    with store.transaction():
        now, last = project.clock.now(), store.database.fact("queue_filled_at")
        days = store.turns.days_scored_since(datetime.fromisoformat(last) if last else None)
        for day in days:
            store.queue.choose_low_scores(day, settings.threshold, settings.queue.low_scores_per_day)
        for monday in {day - timedelta(days=day.weekday()) for day in days}:
            # The quota grows through the week, or a quick labeler would use it all on Monday's answers.
            elapsed = (now - project.calendar.start_of(monday)) / timedelta(days=7)
            quota = math.ceil(settings.queue.random_per_week * (elapsed if 0 < elapsed < 1 else 1))
            store.queue.choose_random(monday, monday + timedelta(days=6), quota)
        if days:
            store.database.set_fact("queue_filled_at", now.isoformat())
