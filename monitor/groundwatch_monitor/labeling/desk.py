"""One labeler at one browser: the item in front of them, and what their decisions do."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import get_args

from groundwatch_monitor.model.errors import GroundwatchError, UsageError
from groundwatch_monitor.model.label import Decision, Label
from groundwatch_monitor.model.question import GoldenQuestion, Origin, WorkingQuestion
from groundwatch_monitor.model.score import Score
from groundwatch_monitor.model.turn import Feedback, Turn, text_key
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.store.queue import Lane, Reason

#: A blind item comes after this many others, so that a long list of thumbs-downs does not crowd them out.
BLIND_EVERY = 4
COMMENTS_SHOWN = 8


@dataclass
class Item:
    turn_id: str
    reasons: list[Reason]
    #: None for feedback whose turn is unknown.
    turn: Turn | None
    score: Score | None
    feedback: list[Feedback]
    reports: int
    #: How many other open turns ask the same question.
    repeats: int
    in_golden_set: WorkingQuestion | None

    @property
    def blind(self) -> bool:
        return self.reasons == ["random"]


class Desk:
    def __init__(self, project: Project, holder: str, labeler: str, lane: Lane | None = None) -> None:
        self._clock = project.clock
        self._lease_length = timedelta(minutes=project.settings.queue.lease_minutes)
        self._store = project.store
        self._holder = holder
        self._labeler = labeler
        self._lane = lane

    def current(self, turn_id: str = "") -> Item | None:
        """The group of repeats that this desk holds. It shows `turn_id` if that is in the group."""
        rows = self._store.queue.held_by(self._holder)
        if not rows:
            return None
        ids = list(dict.fromkeys(row["turn_id"] for row in rows))
        turn_id = turn_id if turn_id in ids else ids[0]
        own = [row for row in rows if row["turn_id"] == turn_id]
        reasons = [reason for reason in get_args(Reason) if any(row["reason"] == reason for row in own)]
        judged = next(iter(self._store.turns.get([turn_id])), None)
        proposal = own[0]["proposal"]
        turn = judged.turn if judged else Turn.model_validate_json(proposal) if proposal else None
        if reasons == ["random"]:
            return Item(turn_id, reasons, turn, None, [], 0, 0, None)
        feedback = self._store.feedback.thumbs_downs([turn_id, *ids[:COMMENTS_SHOWN]])
        known = self._store.golden.find(turn.question) if turn else None
        return Item(
            turn_id=turn_id,
            reasons=reasons,
            turn=turn,
            score=judged.score if judged else None,
            feedback=sorted(feedback.values(), key=lambda each: each.turn_id != turn_id),
            reports=sum(row["reason"] == "thumbs_down" for row in rows),
            repeats=len(ids) - 1,
            in_golden_set=known if known and not known.retired else None,
        )

    def take_next(self) -> Item | None:
        recent = self._store.labels.last_actions(self._holder, BLIND_EVERY)
        blind_first = len(recent) == BLIND_EVERY and not {"faithful", "unfaithful"} & set(recent)
        self._store.queue.hold_next(self._holder, self._lane, blind_first, *self._lease())
        return self.current()

    def resume(self) -> Item | None:
        """The item that this desk holds, as after a reload, or else the next one."""
        self.keep_holding()
        return self.current() or self.take_next()

    def keep_holding(self) -> None:
        self._store.queue.renew(self._holder, self._lease()[1])

    def decide(self, decision: Decision) -> Item | None:
        """Records the decision, and returns the next item."""
        with self._store.transaction():
            item = self.current(decision.turn_id)
            if item is None or item.turn_id != decision.turn_id:
                raise GroundwatchError(
                    "This item is no longer yours: its thumbs-down was withdrawn, or another labeler took it while "
                    "you were away. Copy what you need, then reload."
                )
            if decision.action != "skip" and item.blind != (decision.action in ("faithful", "unfaithful")):
                raise UsageError("The item has changed. Reload the page.")
            label = Label(**decision.model_dump(), labeler=self._labeler, at=self._clock.now())
            if item.score:
                label.claims, label.judge = item.score.claims, item.score.judge
            if item.blind and decision.action != "skip":
                return self._label_blind(label)
            if decision.action == "promote":
                self._promote(item, label)
            label_id = self._store.labels.add(label, self._holder)
            if decision.action == "skip":
                self._store.queue.count_skip(self._holder, +1)
            else:
                self._store.queue.close(
                    self._holder, label_id, None if decision.with_repeats else item.turn_id
                )
            return self.take_next()

    def undo(self) -> tuple[Item | None, Label]:
        """Takes back this desk's last decision. Returns its item, and what had been entered."""
        with self._store.transaction():
            if not (undone := self._store.labels.undo_last(self._holder)):
                raise UsageError("There is nothing to undo.")
            label_id, label = undone
            self._store.queue.reopen(label_id)
            if label.action == "unfaithful":
                self._store.queue.remove_open([label.turn_id], ["failed_check"])
            self._unpromote(label)
            self._store.queue.hold_turn(label.turn_id, self._holder, *self._lease())
            if label.action == "skip":
                self._store.queue.count_skip(self._holder, -1)
            return self.current(label.turn_id) or self.take_next(), label

    def _label_blind(self, label: Label) -> Item | None:
        """An answer that failed the check, or is queued for another reason, stays on for triage."""
        queue = self._store.queue
        if label.action == "unfaithful":
            queue.add_turns([label.turn_id], "failed_check")
        label.blind = not self._store.labels.was_revealed(label.turn_id)
        label.revealed = queue.has_other_reason(label.turn_id)
        queue.close(self._holder, self._store.labels.add(label, self._holder), label.turn_id)
        queue.hold_turn(label.turn_id, self._holder, *self._lease())
        return self.current(label.turn_id) or self.take_next()

    def _promote(self, item: Item, label: Label) -> None:
        text = label.question or (item.turn.question.strip() if item.turn else "")
        answerable = label.cause != "unanswerable"
        relevant_ids = list(dict.fromkeys(filter(None, label.relevant_ids)))
        if not text:
            raise UsageError("To promote it, write the question.")
        if answerable and not relevant_ids:
            raise UsageError("To promote it, tick or add a relevant passage, or choose “Not answerable”.")
        label.replaced = known = self._store.golden.find(text)
        question = known.question if known else GoldenQuestion(id=f"q-{text_key(text)}", question=text)
        synthetic = "synthetic" in item.reasons
        changes = {
            "answerable": answerable,
            "relevant_ids": relevant_ids if answerable else [],
            "reference_answer": label.reference_answer or (question.reference_answer if answerable else None),
            "key_facts": list(filter(None, label.key_facts)) or (question.key_facts if answerable else []),
            "tags": question.tags | {name: value for name, value in label.tags.items() if value},
            "synthetic": synthetic and (not known or question.synthetic),
            "origin": Origin(
                turn_id=None if synthetic else item.turn_id,
                conversation_id=item.turn.conversation_id if item.turn and not synthetic else None,
                labeler=label.labeler,
                at=label.at,
            ),
        }
        self._store.golden.put([question.model_copy(update=changes)], label.at)
        label.golden_id, label.question = question.id, text

    def _unpromote(self, label: Label) -> None:
        """Undoes a promotion, unless someone has changed the question since."""
        current = self._store.golden.find(label.question) if label.golden_id else None
        if current and current.changed_at == label.at:
            if label.replaced:
                self._store.golden.restore(label.replaced)
            else:
                self._store.golden.delete([current.question.id])

    def _lease(self) -> tuple[datetime, datetime]:
        now = self._clock.now()
        return now, now + self._lease_length
