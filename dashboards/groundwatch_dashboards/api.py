"""The JSON API: a POST route for each operation, with its arguments as the body."""

import inspect
from collections.abc import Callable
from typing import Any

from fastapi import APIRouter, Depends
from pydantic import BaseModel, create_model

from groundwatch_dashboards.access import require_command
from groundwatch_monitor.alerts import on_call as handling
from groundwatch_monitor.archive import backup, export
from groundwatch_monitor.benchmark import alerting, storage
from groundwatch_monitor.erasure import forgetting
from groundwatch_monitor.figures import daily as figures
from groundwatch_monitor.figures import status as pipeline
from groundwatch_monitor.golden import corpus, generate, health, sets
from groundwatch_monitor.ingest import batches as ingest
from groundwatch_monitor.ingest import replay, rescoring
from groundwatch_monitor.labeling import calibration, feedback, listing
from groundwatch_monitor.project import spending
from groundwatch_monitor.project.project import Monitor
from groundwatch_monitor.report import weekly

Operation = Callable[..., Any]

#: Open to whoever may see the pages.
READING: list[Operation] = [
    figures.daily_figures,
    figures.slice_figures,
    calibration.latest_calibration,
    health.golden_health,
    listing.list_labels,
    listing.list_queue,
    sets.golden_set,
    pipeline.pipeline_status,
    pipeline.turns_read,
    handling.list_incidents,
    figures.period_figures,
    figures.worst_slices,
    storage.get_run,
    storage.list_runs,
    weekly.weekly_report,
    sets.golden_versions,
    pipeline.judge_backlog,
    handling.list_alerts,
    pipeline.unreadable_messages,
    figures.worst_answers,
]
#: Only for commands, which prove that they can read the data folder.
COMMANDING: list[Operation] = [
    calibration.blind_labels,
    calibration.save_calibration,
    corpus.flag_outdated,
    feedback.attach_turns,
    feedback.wanted_turns,
    generate.queue_proposals,
    backup.back_up,
    forgetting.forget,
    ingest.store_batches,
    spending.record_spend,
    spending.spent_today,
    sets.default_set,
    sets.freeze,
    handling.resolve_incident,
    handling.silence,
    export.export_parquet,
    alerting.review_run,
    storage.keep_work,
    storage.recall_work,
    storage.save_run,
    sets.import_questions,
    sets.retire_questions,
    rescoring.count_failed,
    rescoring.requeue_turns,
    replay.begin_replay,
    replay.deliver_alerts,
    replay.finish_replay,
    replay.hold_days_open,
]


def api_router(monitor: Monitor) -> APIRouter:
    router = APIRouter(prefix="/api")
    for operation in READING + COMMANDING:
        public = operation in READING
        router.post(
            f"/{operation.__name__}",
            name=operation.__name__,
            operation_id=operation.__name__,
            description=inspect.getdoc(operation),
            response_model=inspect.signature(operation).return_annotation,
            dependencies=[] if public else [Depends(require_command)],
            include_in_schema=public,
        )(_endpoint(monitor, operation))
    return router


def _endpoint(monitor: Monitor, operation: Operation) -> Operation:
    fields: dict[str, Any] = {
        parameter.name: (
            parameter.annotation,
            ... if parameter.default is parameter.empty else parameter.default,
        )
        for parameter in list(inspect.signature(operation).parameters.values())[1:]
    }

    def endpoint(arguments: BaseModel) -> Any:
        return operation(monitor, **dict(arguments))

    endpoint.__annotations__["arguments"] = create_model(f"{operation.__name__}_arguments", **fields)
    return endpoint
