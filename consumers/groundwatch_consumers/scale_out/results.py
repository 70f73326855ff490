"""What workers publish and the owner reads: batches, as JSON, on the results topic."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import Any

from kafka import KafkaProducer
from kafka.errors import MessageSizeTooLargeError
from pydantic import TypeAdapter, ValidationError

from groundwatch_monitor.model.batch import Batch, Chunk, Reject

#: Well under a broker's usual limit of 1 MB.
MESSAGE_BYTES = 400_000
_BATCH = TypeAdapter(Batch)


def publish(producer: KafkaProducer, topic: str, batches: Sequence[Batch]) -> None:
    """Returns once the broker has acknowledged them all. Raises KafkaError."""

    def send(part: Batch) -> Any:
        return producer.send(topic, _BATCH.dump_json(part), key=part.stream.encode())

    for part, sent in [(part, send(part)) for batch in batches for part in _split(batch)]:
        try:
            sent.get()
        except MessageSizeTooLargeError:
            detail = f"the turn is too large for {topic}; raise its max.message.bytes"
            refused = [
                Reject(
                    stream=part.stream,
                    position=position,
                    reason="too_large",
                    detail=detail,
                    among="sampled turns",
                )
                for position in part.turns
            ]
            send(replace(part, turns={}, scores={}, rejects=part.rejects + refused)).get()


def read_results(chunk: Chunk) -> list[Batch]:
    """The published batches, and then one that marks the chunk itself as read."""
    batches, own = [], Batch(chunk.stream, chunk.start, chunk.end, sample_rate=1, lost=chunk.lost)
    for position, payload, _ in chunk.records:
        try:
            batches.append(_BATCH.validate_json(payload))
        except ValidationError:
            detail = (
                "it is not a worker's result; only workers of this version may write to kafka.results_topic"
            )
            own.rejects.append(
                Reject(stream=chunk.stream, position=position, reason="not_a_result", detail=detail)
            )
    return [*batches, own]


def _split(batch: Batch) -> Iterator[Batch]:
    """Consecutive spans of the batch, each small enough for a message."""
    sizes = dict.fromkeys(batch.positions, 50)
    sizes |= {reject.position: 50 + len(reject.model_dump_json().encode()) for reject in batch.rejects}
    sizes |= {
        position: 100 + len(each.model_dump_json().encode()) for position, each in batch.feedback.items()
    }
    for position, turn in batch.turns.items():
        score = batch.scores.get(turn.id)
        sizes[position] = sizes.get(position, 0) + len(
            (turn.model_dump_json() + (score.model_dump_json() if score else "")).encode()
        )
    edges, room = [batch.start], MESSAGE_BYTES
    for position in sorted(sizes):
        if sizes[position] > room and position > edges[-1]:
            edges.append(position)
            room = MESSAGE_BYTES
        room -= sizes[position]
    for start, end in pairwise([*edges, batch.end]):
        turns = {position: turn for position, turn in batch.turns.items() if start <= position < end}
        entries = slice(bisect_left(batch.positions, start), bisect_left(batch.positions, end))
        yield Batch(
            stream=batch.stream,
            start=start,
            end=end,
            sample_rate=batch.sample_rate,
            lost=batch.lost if start == batch.start else 0,
            turns=turns,
            scores={turn.id: batch.scores[turn.id] for turn in turns.values() if turn.id in batch.scores},
            feedback={position: each for position, each in batch.feedback.items() if start <= position < end},
            rejects=[reject for reject in batch.rejects if start <= reject.position < end],
            conversations=batch.conversations,
            id_hashes=batch.id_hashes[entries],
            positions=batch.positions[entries],
            times=batch.times[entries],
        )
