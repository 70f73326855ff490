"""An alert, and the state of its delivery."""

from datetime import date, datetime
from typing import Literal

from pydantic import BaseModel

Kind = Literal["daily_p10", "early_warning", "health", "benchmark"]
Level = Literal["confirmed", "possible", "info"]
#: "logged" means that Slack is not set up, or that the command was not asked to notify.
#: "silenced" alerts are sent when the silence ends, unless their incident is over by then.
Delivery = Literal["pending", "sent", "logged", "silenced"]


class Alert(BaseModel):
    #: An alert is raised once for each key.
    key: str
    kind: Kind
    #: Event time. For a day, its last second.
    at: datetime
    level: Level
    #: The title and lines are plain text, and may hold anything that users typed.
    title: str
    lines: list[str] = []
    #: The page with the evidence, below `public_url`.
    path: str | None = None
    day: date | None = None
    #: News rather than an alarm, such as the weekly report or the end of an incident.
    notice: bool = False
    #: Alerts that share a digest go out as one message.
    digest: str | None = None
    incident: int | None = None
    #: The turns that the lines name or quote. Erasing one of them also erases those lines.
    quoted: list[str] = []
    #: Mentions nobody, because on-call was paged for this already.
    quiet: bool = False

    @property
    def mentions(self) -> bool:
        return self.level == "confirmed" and not self.quiet


class StoredAlert(Alert):
    id: int
    delivery: Delivery
    attempts: int
    due_at: datetime
    sent_at: datetime | None
    error: str | None
    message_id: str | None
