"""The parts of the project that a request is about. A page names those that it uses."""

from typing import Annotated, Any

from fastapi import Depends, Request

from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.project.live import JudgeStatus, ReadProgress
from groundwatch_monitor.project.parts import Parts
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.store.store import Store


def parts_of(request: Request) -> Parts:
    parts: Parts = request.app.state.parts
    return parts


def _supplied(kind: type) -> Any:
    async def supply(request: Request) -> Any:
        return parts_of(request).get(kind)

    return Depends(supply)


CurrentProject = Annotated[Project, _supplied(Project)]
CurrentStore = Annotated[Store, _supplied(Store)]
CurrentSettings = Annotated[Settings, _supplied(Settings)]
CurrentClock = Annotated[Clock, _supplied(Clock)]
CurrentProgress = Annotated[ReadProgress, _supplied(ReadProgress)]
CurrentJudge = Annotated[JudgeStatus, _supplied(JudgeStatus)]
