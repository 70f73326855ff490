"""The events, once read."""

from datetime import UTC, datetime
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field


class Context(BaseModel, frozen=True):
    """A retrieved passage. Without an id of its own, `id` is its position from 1."""

    id: str
    text: str
    document_id: str | None = None
    section_id: str | None = None


class Message(BaseModel, frozen=True):
    role: str
    content: str


class Turn(BaseModel, frozen=True):
    id: str
    conversation_id: str
    timestamp: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    question: str = ""
    answer: str
    # None means the event had no contexts field; an empty list means that retrieval found nothing.
    contexts: list[Context] | None = None
    history: list[Message] = []
    tags: dict[str, str] = {}


class Feedback(BaseModel, frozen=True):
    turn_id: str
    timestamp: AwareDatetime
    # "none" is a rating that the user took back.
    rating: Literal["up", "down", "none"]
    category: str | None = None
    comment: str | None = None


class Unreadable(ValueError):
    """A message that cannot be read. `reason` is one of a few fixed words, by which they are counted."""

    def __init__(self, reason: str, detail: str) -> None:
        super().__init__(detail)
        self.reason = reason
