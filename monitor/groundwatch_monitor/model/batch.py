"""What a source hands over, and what is left of it after sampling."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from pydantic import BaseModel

from groundwatch_monitor.model.score import Score
from groundwatch_monitor.model.turn import Feedback, Turn

#: The prefix of a file's stream. It cannot clash with a Kafka topic, whose name holds no slash.
FILE_STREAM = "file/"
#: A position in its stream (an offset or a line), the bytes, and the time to use if they hold none.
Record = tuple[int, bytes, float]
#: The messages in which a fault can be found. Only sampled turns are read in full, and few messages are ratings.
Population = Literal["messages", "sampled turns", "ratings"]
#: This many conversations show that their ids vary.
VARIED = 10


class Chunk(NamedTuple):
    """All records of one stream (a partition or a file) from position `start` up to `end`."""

    stream: str
    start: int
    end: int
    records: list[Record]
    #: How many messages before `start` expired unread.
    lost: int = 0


class Reject(BaseModel, frozen=True):
    stream: str
    position: int
    reason: str
    detail: str
    excerpt: str = ""
    #: Its conversation or turn, if that much could be read.
    about: str | None = None
    among: Population = "messages"


@dataclass
class Batch:
    stream: str
    start: int
    end: int
    sample_rate: float
    lost: int = 0
    #: Sampled turns, and those that carry their own thumbs-down, by position.
    turns: dict[int, Turn] = field(default_factory=dict)
    #: The scores that a worker has given already, by turn id.
    scores: dict[str, Score] = field(default_factory=dict)
    feedback: dict[int, Feedback] = field(default_factory=dict)
    rejects: list[Reject] = field(default_factory=list)
    #: Hashes of the first `VARIED` conversations, sampled or not.
    conversations: set[int] = field(default_factory=set)
    # One entry for every turn, sampled or not.
    id_hashes: list[int] = field(default_factory=list)
    positions: list[int] = field(default_factory=list)
    times: list[float] = field(default_factory=list)
