"""The events, once read."""

import re
import unicodedata
from datetime import UTC, datetime
from typing import Literal

from pydantic import AwareDatetime, BaseModel, Field
from xxhash import xxh3_64_hexdigest

# A placeholder's number differs between turns, so a passage's hash leaves it out.
_PLACEHOLDER_NUMBER = re.compile(r"(?<=[A-Z]_)\d+(?=\])")
_PUNCTUATION = re.compile(r"""[?!¿¡。、"“”]|[.,:;](?!\d)""")


def text_key(text: str) -> str:
    """The same for texts that differ only in case, spacing and sentence punctuation."""
    words = _PUNCTUATION.sub(" ", unicodedata.normalize("NFKC", text).casefold()).split()
    return xxh3_64_hexdigest(" ".join(words).encode())


class Context(BaseModel, frozen=True):
    """A retrieved passage. Without an id of its own, `id` is its position from 1."""

    id: str
    text: str
    document_id: str | None = None
    section_id: str | None = None
    has_id: bool = True

    @property
    def labels(self) -> list[str]:
        """The relevant ids that this passage matches. The first is the likeliest to survive re-chunking."""
        own = [self.section_id, self.document_id, self.id if self.has_id else None]
        return [*filter(None, own), f"text:{text_key(_PLACEHOLDER_NUMBER.sub('', self.text))}"]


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

    @property
    def question_key(self) -> str:
        """The same for repeats of one question. It includes earlier questions, which give a follow-up its meaning."""
        earlier = [message.content for message in self.history if message.role == "user"]
        return text_key(" ".join([*earlier, self.question])) if self.question.strip() else self.id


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
