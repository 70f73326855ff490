"""The Prometheus metrics. This list is the only place that names them."""

from collections.abc import Callable, Iterator, Mapping
from datetime import timedelta
from typing import NamedTuple

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from prometheus_client.metrics_core import Metric
from prometheus_client.registry import Collector

from groundwatch_monitor.figures.daily import DayFigures, daily_figures
from groundwatch_monitor.figures.status import PipelineStatus
from groundwatch_monitor.project.project import Project

STATUSES = ("scored", "no_claims", "no_context", "failed", "pending")


class Snapshot:
    def __init__(self, project: Project, pipeline: PipelineStatus) -> None:
        self.pipeline = pipeline
        self.threshold = project.settings.threshold
        self.open_incidents = sum(not each.resolved_at for each in project.store.incidents.recent(20))
        self.lanes = {str(lane): size for lane, size in project.store.queue.lane_sizes().items()}
        today = project.today()
        days = {
            day.date: day
            for day in daily_figures(project.store, project.settings, today - timedelta(days=1), today)
        }
        self.days = {
            name: days[day]
            for name, day in (("today", today), ("yesterday", today - timedelta(days=1)))
            if day in days
        }
        self.today = days.get(today) or DayFigures(date=today)
        self.benchmark = next(
            (run.metrics for run in project.store.runs.summaries() if run.sample is None), {}
        )

    def by_day(self, figure: str) -> dict[str, float | None]:
        return {name: getattr(day, figure) for name, day in self.days.items()}


class Definition(NamedTuple):
    name: str
    label: str | None
    meaning: str
    read: Callable[[Snapshot], float | Mapping[str, float | None] | None]


METRICS = [
    Definition("groundwatch_p10", "day", "p10 of faithfulness", lambda now: now.by_day("p10")),
    Definition(
        "groundwatch_p10_low", "day", "Lower end of its 95% interval", lambda now: now.by_day("p10_low")
    ),
    Definition(
        "groundwatch_p10_high", "day", "Upper end of its 95% interval", lambda now: now.by_day("p10_high")
    ),
    Definition("groundwatch_mean", "day", "Mean faithfulness", lambda now: now.by_day("mean")),
    Definition(
        "groundwatch_thumbs_down",
        "day",
        "Thumbs-downs on the day's turns",
        lambda now: now.by_day("thumbs_down"),
    ),
    Definition("groundwatch_threshold", None, "The alert threshold", lambda now: now.threshold),
    Definition(
        "groundwatch_sampled_today",
        "status",
        "Today's sampled turns",
        lambda now: {name: getattr(now.today, name) for name in STATUSES},
    ),
    Definition(
        "groundwatch_turns_read_total",
        None,
        "Turns read, sampled or not",
        lambda now: now.pipeline.turns_read,
    ),
    Definition(
        "groundwatch_unreadable_last_day",
        "reason",
        "Unreadable messages in 24 hours",
        lambda now: now.pipeline.unreadable,
    ),
    Definition("groundwatch_kafka_lag", None, "Messages not read yet", lambda now: now.pipeline.lag),
    Definition(
        "groundwatch_kafka_behind_seconds",
        None,
        "Since Kafka was last read to its end",
        lambda now: now.pipeline.seconds_behind,
    ),
    Definition(
        "groundwatch_judge_backlog", None, "Turns that wait for the judge", lambda now: now.pipeline.pending
    ),
    Definition(
        "groundwatch_judge_up",
        None,
        "0 during an outage of the judge",
        lambda now: not now.pipeline.judge_outage,
    ),
    Definition(
        "groundwatch_spend_today_dollars", None, "LLM spend today", lambda now: now.pipeline.spent_today
    ),
    Definition(
        "groundwatch_alerts_undelivered",
        None,
        "Alerts that wait for Slack",
        lambda now: now.pipeline.alerts_undelivered,
    ),
    Definition(
        "groundwatch_incidents_open",
        None,
        "Open incidents",
        lambda now: now.open_incidents,
    ),
    Definition(
        "groundwatch_queue_open",
        "lane",
        "Open labeling items",
        lambda now: now.lanes,
    ),
    Definition(
        "groundwatch_benchmark", "metric", "The latest whole benchmark run", lambda now: now.benchmark
    ),
]


class SnapshotCollector(Collector):
    def __init__(self, snapshot: Snapshot) -> None:
        self._snapshot = snapshot

    def collect(self) -> Iterator[Metric]:
        for name, label, meaning, read in METRICS:
            kind = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
            family, values = kind(name, meaning, labels=[label] if label else []), read(self._snapshot)
            for key, value in values.items() if isinstance(values, Mapping) else [("", values)]:
                if value is not None:
                    family.add_metric([key] if label else [], float(value))
            yield family
