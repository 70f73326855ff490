"""The queue and the labels, as commands list them."""

from datetime import datetime
from typing import get_args

from pydantic import BaseModel

from groundwatch_monitor.labeling.selection import refill_queue
from groundwatch_monitor.model.label import Label
from groundwatch_monitor.project.operations import public_operation
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.store.queue import Reason
from groundwatch_monitor.store.store import Store


class QueueRow(BaseModel):
    turn_id: str
    reason: Reason
    reasons: list[Reason]
    #: Open thumbs-downs on this question, in all its repeats.
    reports: int
    at: datetime
    question: str | None
    answer: str | None
    category: str | None
    comment: str | None


@public_operation
def list_queue(project: Project, /, most: int | None = None) -> list[QueueRow]:
    """The open items, the most reported first."""
    refill_queue(project)
    rows = project.store.queue.open_items(most)
    order = get_args(Reason)
    for row in rows:
        row["reasons"].sort(key=order.index)
    return [QueueRow(reason=row["reasons"][0], **row) for row in rows]


@public_operation
def list_labels(store: Store, /) -> list[Label]:
    """Every decision that was not a skip or undone, oldest first."""
    return store.labels.all()
