"""Endpoints for orchestrators and Prometheus."""

from datetime import timedelta

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from groundwatch_dashboards.metrics import MonitorCollector
from groundwatch_dashboards.rendering import Owner

router = APIRouter()
KAFKA_SILENCE = timedelta(minutes=1)


@router.get("/healthz")
def alive(monitor: Owner) -> Response:
    monitor.store.turns.backlog()  # fails if the store does
    return PlainTextResponse("ok")


@router.get("/readyz")
def ready(monitor: Owner) -> Response:
    """Not tied to the judge: an outage of the judge is when on-call needs the dashboard."""
    heard_at = monitor.activity.kafka_answered_at
    if monitor.settings.kafka.topic and (not heard_at or monitor.clock.now() - heard_at > KAFKA_SILENCE):
        return PlainTextResponse("Kafka has not answered in the last minute", 503)
    return PlainTextResponse("ok")


@router.get("/metrics")
def metrics(monitor: Owner) -> Response:
    return Response(generate_latest(MonitorCollector(monitor)), media_type=CONTENT_TYPE_LATEST)
