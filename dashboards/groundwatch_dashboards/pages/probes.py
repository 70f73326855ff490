"""Endpoints for orchestrators and Prometheus."""

from datetime import timedelta

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from groundwatch_dashboards.current import (
    CurrentClock,
    CurrentJudge,
    CurrentProgress,
    CurrentProject,
    CurrentSettings,
    CurrentStore,
)
from groundwatch_dashboards.metrics import Snapshot, SnapshotCollector
from groundwatch_monitor.figures.status import pipeline_status

router = APIRouter()
KAFKA_SILENCE = timedelta(minutes=1)


@router.get("/healthz")
def alive(store: CurrentStore) -> Response:
    store.turns.backlog()  # fails if the store does
    return PlainTextResponse("ok")


@router.get("/readyz")
def ready(settings: CurrentSettings, clock: CurrentClock, progress: CurrentProgress) -> Response:
    """Ignores the judge, because on-call needs the dashboard during an outage of the judge."""
    heard_at = progress.answered_at
    if settings.kafka.topic and (not heard_at or clock.now() - heard_at > KAFKA_SILENCE):
        return PlainTextResponse("Kafka has not answered in the last minute", 503)
    return PlainTextResponse("ok")


@router.get("/metrics")
def metrics(project: CurrentProject, progress: CurrentProgress, judge: CurrentJudge) -> Response:
    snapshot = Snapshot(project, pipeline_status(project, progress, judge))
    return Response(generate_latest(SnapshotCollector(snapshot)), media_type=CONTENT_TYPE_LATEST)
