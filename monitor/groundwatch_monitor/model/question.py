"""A golden question, and the sets that hold them."""

import hashlib
import json
from collections.abc import Iterable
from datetime import datetime

from pydantic import BaseModel


class Origin(BaseModel, frozen=True):
    turn_id: str | None = None
    conversation_id: str | None = None
    labeler: str
    at: datetime


class GoldenQuestion(BaseModel, frozen=True):
    id: str
    question: str
    relevant_ids: list[str] = []
    reference_answer: str | None = None
    key_facts: list[str] = []
    answerable: bool = True
    #: A tag that came as a bare string has the value "true".
    tags: dict[str, str] = {}
    synthetic: bool = False
    #: Passages that Ragas or DeepEval files give as text. They are kept for export.
    reference_contexts: list[str] = []
    origin: Origin | None = None

    @property
    def slices(self) -> list[str]:
        return [name if value == "true" else f"{name}={value}" for name, value in self.tags.items()]

    @property
    def content(self) -> dict[str, object]:
        """What a benchmark depends on. Fields at their default are left out, so adding one changes no hash."""
        return self.model_dump(exclude={"origin"}, exclude_defaults=True)


class WorkingQuestion(BaseModel):
    question: GoldenQuestion
    added_at: datetime
    changed_at: datetime
    retired: bool
    #: What the last corpus check found wrong with its passages.
    flag: str | None


class GoldenVersion(BaseModel):
    name: str
    number: int
    hash: str
    frozen_at: datetime
    size: int
    #: The version that this one succeeded when a conversation was erased from it.
    replaces: str | None = None


class GoldenSet(BaseModel):
    name: str
    questions: list[GoldenQuestion]

    @property
    def hash(self) -> str:
        return content_hash(self.questions)


def content_hash(questions: Iterable[GoldenQuestion]) -> str:
    contents = [question.content for question in sorted(questions, key=lambda question: question.id)]
    return hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()[:16]
