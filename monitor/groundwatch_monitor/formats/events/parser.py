"""Reads turns and feedback from records, and samples them."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

from msgspec import UNSET

from groundwatch_monitor.formats.events.envelope import Envelope, MessageOpener, as_unreadable
from groundwatch_monitor.formats.events.turns import read_turn
from groundwatch_monitor.formats.events.values import (
    NO_ID,
    read_conversation_id,
    read_id,
    read_rating,
    read_text,
    read_time,
)
from groundwatch_monitor.masking.masker import Masker
from groundwatch_monitor.model.batch import VARIED, Batch, Chunk, Population, Record, Reject
from groundwatch_monitor.model.turn import Feedback, Turn, Unreadable
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.statistics.sampling import id_hash, point_of

EXCERPT_CHARS, COMMENT_CHARS = 300, 10_000
MAX_ID_CHARS = 1_000
# Escapes in raw JSON would hide where a number or key begins.
_ESCAPE = re.compile(r"\\[nrt]")
FURTHEST_AHEAD_SECONDS = 365 * 86_400


class EventParser:
    def __init__(self, settings: Settings) -> None:
        self.opener = MessageOpener(settings.mapping)
        self._masker = Masker(settings)
        self._sample_rate = settings.sample_rate
        self._down_at_or_below = settings.feedback.down_at_or_below

    def sample(self, chunk: Chunk, now: datetime) -> Batch:
        """All text in the batch is masked."""
        batch = Batch(chunk.stream, chunk.start, chunk.end, self._sample_rate, chunk.lost)
        latest = now.timestamp() + FURTHEST_AHEAD_SECONDS
        for record in chunk.records:
            try:
                self._add(batch, record, latest)
            except Exception as error:
                batch.rejects.append(self._reject(chunk.stream, record, error))
        return batch

    def turn_to_store(self, stream: str, record: Record) -> Turn | None:
        """The record's turn, masked, or None if it is feedback."""
        with _raising_unreadable():
            envelope = self.opener.envelope(record[1])
            turn = self._turn(envelope, stream, record, _event_time(envelope, record[2]))
            return turn and self._masker.turn(turn).model_copy(
                update={
                    "id": self._id_to_store(turn.id),
                    "conversation_id": self._id_to_store(turn.conversation_id),
                }
            )

    def turn_as_given(self, stream: str, record: Record) -> Turn | None:
        """The record's turn, unmasked. It is only for scoring, so its timestamp is not read."""
        with _raising_unreadable():
            return self._turn(self.opener.envelope(record[1]), stream, record, record[2])

    def is_feedback(self, record: Record) -> bool:
        try:
            return _turn_id(self.opener.envelope(record[1]), "", record[0]) is None
        except Exception:
            return False

    def id_of(self, stream: str, record: Record) -> str:
        """The best name for a record that may not be readable."""
        return self._first_id(record, "id") or f"{stream}:{record[0]}"

    def _add(self, batch: Batch, record: Record, latest: float) -> None:
        position, payload, record_time = record
        envelope = self.opener.envelope(payload)
        turn_id = _turn_id(envelope, batch.stream, position)
        seconds = _event_time(envelope, record_time)
        if seconds > latest:
            raise Unreadable(
                "future_timestamp", "the timestamp is over a year ahead; check the producer's clock"
            )
        if turn_id is None:
            batch.feedback[position] = self._feedback(
                str(read_id(envelope.turn_id)), envelope, payload, seconds
            )
            return
        conversation_id = self._masker.id(read_conversation_id(envelope.conversation_id, turn_id))
        is_sampled = point_of(conversation_id) < batch.sample_rate
        if is_sampled and not self._keep_turn(batch, record):
            return
        if len(batch.conversations) < VARIED:
            batch.conversations.add(id_hash(conversation_id))
        batch.id_hashes.append(id_hash(self._masker.id(turn_id)))
        batch.positions.append(position)
        batch.times.append(seconds)
        # The rating is read last, so that the turn is kept even if its rating is unreadable.
        if envelope.rating not in (UNSET, None, ""):
            try:
                feedback = self._feedback(turn_id, envelope, payload, seconds)
            except Exception as error:
                batch.rejects.append(self._reject(batch.stream, record, error, "ratings"))
                return
            if is_sampled or feedback.rating != "down" or self._keep_turn(batch, record):
                batch.feedback[position] = feedback

    def _keep_turn(self, batch: Batch, record: Record) -> bool:
        """Reads the turn in full. Returns whether it could."""
        try:
            if turn := self.turn_to_store(batch.stream, record):
                batch.turns[record[0]] = turn
        except Unreadable as error:
            batch.rejects.append(self._reject(batch.stream, record, error, "sampled turns"))
            return False
        return True

    def _id_to_store(self, name: str) -> str:
        if len(name) > MAX_ID_CHARS:
            raise Unreadable("bad_id", f"an id has {len(name):,} characters; the limit is {MAX_ID_CHARS:,}")
        return self._masker.id(name)

    def _turn(self, envelope: Envelope, stream: str, record: Record, seconds: float) -> Turn | None:
        if not (turn_id := _turn_id(envelope, stream, record[0])):
            return None
        conversation_id = read_conversation_id(envelope.conversation_id, turn_id)
        return read_turn(self.opener.fields(record[1]), turn_id, conversation_id, _moment(seconds))

    def _feedback(self, turn_id: str, envelope: Envelope, payload: bytes, seconds: float) -> Feedback:
        if envelope.rating is UNSET:
            raise Unreadable(
                "no_rating", "the message has a turn_id, but no rating or answer; set mapping.rating"
            )
        rating = read_rating(envelope.rating, self._down_at_or_below)
        fields = self.opener.fields(payload) if rating == "down" else {}
        category, comment = (
            self._masker.text(read_text(fields.get(name), name).strip()[:COMMENT_CHARS])
            for name in ("category", "comment")
        )
        return Feedback(
            turn_id=self._id_to_store(turn_id),
            timestamp=_moment(seconds),
            rating=rating,
            category=category or None,
            comment=comment or None,
        )

    def _reject(
        self, stream: str, record: Record, error: Exception, among: Population | None = None
    ) -> Reject:
        fault = as_unreadable(error)
        detail, excerpt = fault.reason, ""
        about: str | None = None
        # The text that broke the reading may break these too. Nothing is then kept of it.
        with suppress(Exception):
            detail = self._masker.text(str(fault))
            if name := self._first_id(record, "conversation_id", "turn_id", "id"):
                about = self._masker.id(name[:MAX_ID_CHARS])
            # Masked before it is cut, or the cut could leave half of an address unrecognised.
            start = _ESCAPE.sub(" ", record[1][: 5 * EXCERPT_CHARS].decode(errors="replace"))
            excerpt = self._masker.raw_message(start)[:EXCERPT_CHARS]
        return Reject(
            stream=stream,
            position=record[0],
            reason=fault.reason,
            detail=detail,
            excerpt=excerpt,
            about=about,
            among=among or ("ratings" if self._was_meant_as_rating(record) else "messages"),
        )

    def _was_meant_as_rating(self, record: Record) -> bool:
        try:
            envelope = self.opener.envelope(record[1])
        except Exception:
            return False
        has_answer = envelope.answer or envelope.response or envelope.actual_output
        return self.is_feedback(record) or (envelope.rating not in (UNSET, None, "") and not has_answer)

    def _first_id(self, record: Record, *names: str) -> str | None:
        try:
            envelope = self.opener.envelope(record[1])
            ids = (read_id(getattr(envelope, name)) for name in names)
            return next((each for each in ids if each and each not in NO_ID), None)
        except Exception:
            return None


@contextmanager
def _raising_unreadable() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise as_unreadable(error) from None


def _turn_id(envelope: Envelope, stream: str, position: int) -> str | None:
    """None for feedback, which names a turn and has no answer (tables give it a null one)."""
    answer = envelope.answer or envelope.response or envelope.actual_output
    if envelope.turn_id is not None and (about := read_id(envelope.turn_id)):
        if not answer or (envelope.rating is not UNSET and bytes(answer) in (b"null", b'""')):
            return None
        return read_id(envelope.id) or about
    if not answer:
        raise Unreadable("no_answer", "the message has no answer field (nor turn_id); set mapping.answer")
    return read_id(envelope.id) or f"{stream}:{position}"


def _event_time(envelope: Envelope, record_time: float) -> float:
    return record_time if envelope.timestamp in (None, "") else read_time(envelope.timestamp)


def _moment(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
