"""Reads turns and feedback from records, and samples them."""

from datetime import UTC, datetime

from msgspec import UNSET

from monitor.events.batch import Batch, Chunk, Record, Reject
from monitor.events.envelope import Envelope, MessageOpener
from monitor.events.model import Feedback, Turn, Unreadable
from monitor.events.turns import first_of, read_turn
from monitor.events.values import read_id, read_rating, read_text, read_time
from monitor.sampling import id_hash, point_of
from monitor.settings.schema import Settings

EXCERPT_BYTES = 300
FURTHEST_AHEAD_SECONDS = 365 * 86_400


class EventReader:
    def __init__(self, settings: Settings) -> None:
        self.opener = MessageOpener(settings.mapping)
        self._sample_rate = settings.sample_rate
        self._down_at_or_below = settings.feedback.down_at_or_below

    def sample(self, chunk: Chunk, now: datetime) -> Batch:
        batch = Batch(chunk.stream, chunk.start, chunk.end, self._sample_rate, chunk.lost)
        latest = now.timestamp() + FURTHEST_AHEAD_SECONDS
        for record in chunk.records:
            try:
                self._add(batch, record, latest)
            except Unreadable as error:
                excerpt = record[1][:EXCERPT_BYTES].decode(errors="replace")
                batch.rejects.append(
                    Reject(position=record[0], reason=error.reason, detail=str(error), excerpt=excerpt)
                )
        return batch

    def turn(self, stream: str, record: Record, *, timed: bool = True) -> Turn | None:
        """The record's turn, or None if it is feedback. Unless `timed`, its timestamp is ignored."""
        position, payload, record_time = record
        envelope = self.opener.envelope(payload)
        if not (turn_id := _turn_id(envelope, stream, position)):
            return None
        seconds = _event_time(envelope, record_time) if timed else record_time
        conversation_id = read_id(envelope.conversation_id) or turn_id
        return read_turn(self.opener.fields(payload), turn_id, conversation_id, _moment(seconds))

    def is_feedback(self, record: Record) -> bool:
        try:
            return _turn_id(self.opener.envelope(record[1]), "", record[0]) is None
        except Unreadable:
            return False

    def id_of(self, stream: str, record: Record) -> str:
        """The best name for a record that may not be readable."""
        try:
            own = read_id(self.opener.envelope(record[1]).id)
        except Unreadable:
            own = None
        return own or f"{stream}:{record[0]}"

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
        conversation_id = read_id(envelope.conversation_id) or turn_id
        if point_of(conversation_id) < batch.sample_rate:
            batch.turns[position] = read_turn(
                self.opener.fields(payload), turn_id, conversation_id, _moment(seconds)
            )
        batch.id_hashes.append(id_hash(turn_id))
        batch.positions.append(position)
        batch.times.append(seconds)
        # Last, so that a rating which cannot be read does not cost the turn.
        if envelope.rating not in (UNSET, None, ""):
            feedback = self._feedback(turn_id, envelope, payload, seconds)
            if feedback.rating == "down" and (turn := self.turn(batch.stream, record)):
                batch.turns[position] = turn
            batch.feedback[position] = feedback

    def _feedback(self, turn_id: str, envelope: Envelope, payload: bytes, seconds: float) -> Feedback:
        if envelope.rating is UNSET:
            raise Unreadable(
                "no_rating", "the message has a turn_id, but no rating or answer; set mapping.rating"
            )
        fields = self.opener.fields(payload)
        return Feedback(
            turn_id=turn_id,
            timestamp=_moment(seconds),
            rating=read_rating(envelope.rating, self._down_at_or_below),
            category=read_text(first_of(fields, "category"), "category").strip() or None,
            comment=read_text(first_of(fields, "comment"), "comment").strip() or None,
        )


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
