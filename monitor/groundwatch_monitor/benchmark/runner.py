"""Runs a benchmark: asks, grades and stores, keeping its work as it goes."""

import hashlib
import json
import random
import secrets
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import TypeVar

from pydantic import BaseModel

from groundwatch_monitor.benchmark.assistants import Assistant, AssistantError
from groundwatch_monitor.benchmark.graders import Grader
from groundwatch_monitor.benchmark.grading import Judged, grade_error, grade_generation, grade_retrieval
from groundwatch_monitor.benchmark.metrics import needs_contexts
from groundwatch_monitor.benchmark.storage import keep_work, recall_work, save_run
from groundwatch_monitor.judges.judge import Judge, score_turns
from groundwatch_monitor.masking.masker import Masker
from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.model.errors import Stopped, UsageError
from groundwatch_monitor.model.question import GoldenQuestion, GoldenSet, content_hash
from groundwatch_monitor.model.run import Result, Run, Totals, headline
from groundwatch_monitor.model.turn import Turn
from groundwatch_monitor.project.operations import Caller
from groundwatch_monitor.settings.schema import AssistantSettings

ANSWERS_LAST, JUDGEMENTS_LAST = timedelta(hours=6), timedelta(days=60)
KEEP_EVERY_SECONDS = 2
M = TypeVar("M", bound=BaseModel)


class AssistantAnswer(BaseModel):
    #: The turn and the question are masked with the same placeholders.
    turn: Turn | None = None
    question: GoldenQuestion | None = None
    failure: str | None = None


@dataclass
class Runner:
    call: Caller
    clock: Clock
    settings: AssistantSettings
    assistant: Assistant
    #: None for a retrieval-only run.
    judging: tuple[Judge, Grader] | None
    masker: Masker
    stop: threading.Event = field(default_factory=threading.Event)
    on_progress: Callable[[int], None] = lambda done: None
    # A question that two runs of this runner share is asked once.
    _answers: dict[str, AssistantAnswer] = field(default_factory=dict)
    _done: int = 0

    def run(
        self,
        golden: GoldenSet,
        sample: int | None = None,
        seed: int = 0,
        scheduled: bool = False,
        fresh: bool = False,
    ) -> Run:
        questions = stratified_sample(golden.questions, sample, seed) if sample else golden.questions
        if not questions:
            raise UsageError(
                "The golden set is empty. Promote questions from the queue, or run `golden import`."
            )
        prefix = f"answer:{_digest(self.assistant.identity, self.settings.labels)}:"
        answers = self._ask_all(questions, prefix, fresh)
        turns = {question.id: turn for question in questions if (turn := answers[question.id].turn)}
        judged = self._judge_all([answer.question for answer in answers.values() if answer.question], turns)
        # If the assistant never returns contexts, we leave retrieval unmeasured rather than score it 0.
        shows_contexts = not turns or any(turn.contexts is not None for turn in turns.values())
        results = [
            self._result(question, answers[question.id], judged.get(question.id, Judged()), shows_contexts)
            for question in questions
        ]
        synthetic = [result for result in results if result.synthetic]
        now = self.clock.now()
        run = Run(
            **dict(Totals.of(headline(results))),
            run_id=f"{now:%Y%m%d-%H%M}-{secrets.token_hex(3)}",
            at=now,
            golden=golden.name,
            golden_hash=golden.hash,
            judge=self.judging and f"{self.judging[0].name}+{self.judging[1].name}",
            assistant=_version_labels(list(turns.values())) | self.settings.labels,
            scheduled=scheduled,
            sample=len(questions) if len(questions) < len(golden.questions) else None,
            answered=len(turns),
            errors=len(questions) - len(turns),
            judge_errors=sum(result.judge_error is not None for result in results),
            synthetic=Totals.of(synthetic) if synthetic else None,
            results=results,
        )
        self.call(save_run, run, prefix)
        return run

    def _ask_all(
        self, questions: Sequence[GoldenQuestion], prefix: str, fresh: bool
    ) -> dict[str, AssistantAnswer]:
        if self.assistant.identity is None:
            return {question.id: self._ask(question) for question in questions}
        by_key = {prefix + _digest(question.content): question for question in questions}
        if not fresh:
            self._answers = self._recall(list(by_key), AssistantAnswer) | self._answers
        tasks = [
            partial(self._ask_in_time, key, question)
            for key, question in by_key.items()
            if key not in self._answers
        ]
        self._done += len(by_key) - len(tasks)
        self._answers |= self._work_through(tasks, self.settings.concurrency, ANSWERS_LAST)
        return {question.id: self._answers[key] for key, question in by_key.items()}

    def _ask(self, question: GoldenQuestion) -> AssistantAnswer:
        try:
            turn = self.assistant.ask(question)
        except AssistantError as error:
            return AssistantAnswer(failure=self.masker.text(str(error)))
        turn, (reference, *facts) = self.masker.turn_with(
            turn, [question.reference_answer or "", *question.key_facts]
        )
        changes = {"question": turn.question, "reference_answer": reference or None, "key_facts": facts}
        ids = {"relevant_ids": [self.masker.passage_id(name) for name in question.relevant_ids]}
        return AssistantAnswer(turn=turn, question=question.model_copy(update=changes | ids))

    def _ask_in_time(self, key: str, question: GoldenQuestion) -> dict[str, AssistantAnswer]:
        """Asks on a thread of its own, which we abandon if the assistant hangs."""
        answer = Future[AssistantAnswer]()
        threading.Thread(target=lambda: answer.set_result(self._ask(question)), daemon=True).start()
        try:
            return {key: answer.result(self.settings.timeout_seconds)}
        except TimeoutError:
            return {key: AssistantAnswer(failure=f"no answer within {self.settings.timeout_seconds:g} s")}

    def _judge_all(self, questions: Sequence[GoldenQuestion], turns: Mapping[str, Turn]) -> dict[str, Judged]:
        if not self.judging:
            return {}
        judge, grader = self.judging
        by_key = {
            "judged:"
            + _digest(
                judge.name,
                grader.name,
                question.content,
                turns[question.id].model_dump(include={"answer", "contexts"}),
            ): question
            for question in questions
        }
        judged = self._recall(list(by_key), Judged)
        self._done += len(judged)

        def grade(keys: list[str]) -> dict[str, Judged]:
            batch = [turns[by_key[key].id] for key in keys]
            return {
                key: grade_generation(grader, by_key[key], turn, score)
                for key, turn, score in zip(keys, batch, score_turns(judge, batch), strict=True)
            }

        # Small batches, so that the service's own turns are not kept waiting.
        new, size = [key for key in by_key if key not in judged], min(judge.batch_size, 8)
        tasks = [partial(grade, new[start : start + size]) for start in range(0, len(new), size)]
        judged |= self._work_through(tasks, judge.concurrency, JUDGEMENTS_LAST)
        return {question.id: judged[key] for key, question in by_key.items()}

    def _recall(self, keys: list[str], shape: type[M]) -> dict[str, M]:
        return {key: shape.model_validate_json(value) for key, value in self.call(recall_work, keys).items()}

    def _work_through(
        self, tasks: Sequence[Callable[[], dict[str, M]]], concurrency: int, lifetime: timedelta
    ) -> dict[str, M]:
        """Keeps each success in the store, so that an interrupted run resumes."""
        results: dict[str, M] = {}
        unsaved: dict[str, str] = {}
        saved_at = time.monotonic()
        pool = ThreadPoolExecutor(concurrency)
        try:
            for future in as_completed([pool.submit(task) for task in tasks]):
                results |= (done := future.result())
                unsaved |= {
                    key: value.model_dump_json() for key, value in done.items() if not dict(value)["failure"]
                }
                self._done += len(done)
                self.on_progress(self._done)
                if self.stop.is_set():
                    raise Stopped
                if time.monotonic() - saved_at > KEEP_EVERY_SECONDS:
                    self.call(keep_work, unsaved, lifetime)
                    unsaved, saved_at = {}, time.monotonic()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            if unsaved:
                self.call(keep_work, unsaved, lifetime)
        return results

    def _result(
        self, question: GoldenQuestion, answer: AssistantAnswer, judged: Judged, shows_contexts: bool
    ) -> Result:
        turn = answer.turn
        metrics = (
            grade_retrieval(answer.question or question, turn) | judged.metrics
            if turn
            else grade_error(question, self.judging and self.judging[1])
        )
        return Result(
            id=question.id,
            question=question.question,
            content_hash=content_hash([question]),
            slices=question.slices,
            synthetic=question.synthetic,
            answer=turn and turn.answer,
            retrieved=[context.id for context in (turn and turn.contexts) or []],
            unsupported_claims=judged.unsupported_claims,
            error=answer.failure,
            judge_error=judged.failure,
            metrics={
                name: value for name, value in metrics.items() if shows_contexts or not needs_contexts(name)
            },
        )


def stratified_sample(questions: Sequence[GoldenQuestion], size: int, seed: int) -> list[GoldenQuestion]:
    """Evenly spaced through the questions sorted by their tags, so each combination gets its share."""
    if size >= len(questions):
        return list(questions)
    chance, ordered = random.Random(seed), sorted(questions, key=lambda question: question.id)
    chance.shuffle(ordered)
    ordered.sort(key=lambda question: (question.synthetic, question.answerable, sorted(question.slices)))
    offset = chance.random()
    return [ordered[int((place + offset) * len(ordered) / size)] for place in range(size)]


def _version_labels(turns: Sequence[Turn]) -> dict[str, str]:
    """A label that changed during the run shows each of its values."""
    values = defaultdict(set)
    for turn in turns:
        for name, value in turn.tags.items():
            values[name].add(value)
    return {name: ", ".join(sorted(seen)[:5]) for name, seen in values.items()}


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:32]
