"""`groundwatch check`: tries each part for real, and says how to fix what fails."""

import time
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from textwrap import shorten
from typing import Literal, NamedTuple

from groundwatch.runtime.folder import caller
from groundwatch_consumers.kafka.probe import probe_topic
from groundwatch_dashboards.access import Access
from groundwatch_monitor.alerts.delivery.slack import slack_notifier
from groundwatch_monitor.figures.status import judge_backlog
from groundwatch_monitor.formats.events.parser import EventParser
from groundwatch_monitor.formats.events.suggest import suggest_mapping
from groundwatch_monitor.formats.events.turns import NAMES, first_of
from groundwatch_monitor.judges.build import build_judge, llm_judge, llm_settings
from groundwatch_monitor.judges.judge import score_stream
from groundwatch_monitor.judges.llm.budget import ASSUMED_PRICE, RunLedger, price_of
from groundwatch_monitor.model.alert import Alert
from groundwatch_monitor.model.batch import Chunk
from groundwatch_monitor.model.clock import SystemClock
from groundwatch_monitor.model.errors import GroundwatchError
from groundwatch_monitor.model.turn import Context, Turn, Unreadable
from groundwatch_monitor.settings.schema import Settings

TURNS_TIMED = 8
_TRIAL = Turn(
    id="check",
    conversation_id="check",
    question="When is the desk open?",
    answer="The help desk opens at nine.",
    contexts=[Context(id="1", text="The help desk opens at nine and closes at five.")],
)
_WITHOUT = {
    "contexts": "no turn can be scored",
    "question": "short answers are judged without it",
    "id": "feedback cannot find its turn",
    "conversation_id": "turns are sampled one by one",
    "timestamp": "the Kafka record's time is used",
}


class CheckResult(NamedTuple):
    status: Literal["ok", "warn", "FAIL"]
    part: str
    text: str


@dataclass
class _Seen:
    """What the Kafka check passes on to the judge's."""

    turns: list[Turn] = field(default_factory=list)
    turns_a_day: float = 0


def run_checks(settings: Settings) -> Iterator[CheckResult]:
    seen = _Seen()
    checks = {
        "settings": _check_settings(settings),
        "kafka": _check_kafka(settings, seen),
        "judge": _check_judge(settings, seen),
        "slack": _check_slack(settings),
    }
    for part, results in checks.items():
        try:
            yield from results
        except GroundwatchError as error:
            yield CheckResult("FAIL", part, str(error))


def _check_settings(settings: Settings) -> Iterator[CheckResult]:
    Access(settings, "", serves_pages=True)
    pending = caller(settings)(judge_backlog).pending
    yield CheckResult(
        "ok", "settings", f"Data is in {settings.data_dir}; {pending:,} turns wait for the judge."
    )


def _check_kafka(settings: Settings, seen: _Seen) -> Iterator[CheckResult]:
    settings.kafka.require_topic()
    for topic in settings.kafka.topics:
        probe = probe_topic(settings.kafka, topic, SystemClock())
        yield CheckResult(
            "ok",
            "kafka",
            f"{topic}: {probe.partitions} partitions, {probe.messages_last_day:,} messages in the last day.",
        )
        holds_turns, window = topic == settings.kafka.topic, settings.feedback.index_days
        if holds_turns and probe.retention_days is not None and probe.retention_days < window:
            yield CheckResult(
                "warn",
                "kafka",
                f"{topic} keeps messages for {probe.retention_days:.3g} days, so a later thumbs-down cannot find its "
                f"turn. Raise retention.ms, or lower feedback.index_days from {window:g}.",
            )
        if count := sum(len(chunk.records) for chunk in probe.recent):
            turns: list[Turn] = []
            yield from _check_mapping(settings, probe.recent, turns, holds_turns)
            seen.turns += turns
            seen.turns_a_day += probe.messages_last_day * len(turns) / count
        else:
            yield CheckResult(
                "warn",
                "mapping",
                f"{topic} is empty, so the mapping is untested. Check again once it has messages.",
            )


def _check_mapping(
    settings: Settings, chunks: list[Chunk], turns: list[Turn], holds_turns: bool
) -> Iterator[CheckResult]:
    parser = EventParser(settings.model_copy(update={"sample_rate": 1.0}))
    batches = [parser.sample(chunk, SystemClock().now()) for chunk in chunks]
    turns += [turn for batch in batches for turn in batch.turns.values()]
    records = [record for chunk in chunks for record in chunk.records]
    ratings = sum(len(batch.feedback) for batch in batches)
    text = f"Read {len(turns)} turns and {ratings} ratings from the last {len(records)} messages."
    if turns:
        turn = turns[-1]
        contexts = "no field" if turn.contexts is None else f"{len(turn.contexts)}"
        contexts += f", from {shorten(turn.contexts[0].text, 70)!r}" if turn.contexts else ""
        text += (
            f" The last:\nid {turn.id}, conversation {turn.conversation_id}, at {turn.timestamp:%Y-%m-%d %H:%M} UTC"
            f"\nquestion  {shorten(turn.question, 80)!r}\nanswer    {shorten(turn.answer, 80)!r}"
            f"\ncontexts  {contexts}\ntags      {', '.join(turn.tags) or 'none'}"
        )
    yield CheckResult("ok" if (turns if holds_turns else ratings) else "FAIL", "mapping", text)
    rejects = [reject for batch in batches for reject in batch.rejects]
    for reason, count in Counter(reject.reason for reject in rejects).items():
        detail = next(reject.detail for reject in rejects if reject.reason == reason)
        yield CheckResult(
            "FAIL" if count > len(records) / 10 else "warn", "mapping", f"{count} unreadable: {detail}."
        )
    messages = []
    for record in records:
        with suppress(Unreadable):
            messages += [] if parser.is_feedback(record) else [parser.opener.fields(record[1])]
    if not (holds_turns and messages):
        return
    missing = [
        name
        for name in ("answer", *_WITHOUT)
        if all(first_of(message, *NAMES.get(name, (name,))) is None for message in messages)
        or (name in NAMES and not turns)
    ]
    for name in filter(_WITHOUT.__contains__, missing if turns else []):
        yield CheckResult(
            "FAIL" if name == "contexts" else "warn", "mapping", f"No message has {name}: {_WITHOUT[name]}."
        )
    if suggestions := suggest_mapping(messages, missing):
        lines = "\n".join(f"{name} = '{expression}'" for name, expression in suggestions.items())
        yield CheckResult(
            "warn",
            "mapping",
            f"These look like the missing fields. Add to your settings:\n[mapping]\n{lines}",
        )
    elif not turns:
        yield CheckResult("warn", "mapping", f"The messages have these fields: {', '.join(messages[-1])}.")


def _check_judge(settings: Settings, seen: _Seen) -> Iterator[CheckResult]:
    ledger = RunLedger()
    judge = build_judge(settings, ledger)
    # The cascade would settle the trial locally, and leave its LLM untested.
    for tried in [judge] + ([llm_judge(settings, ledger)] if settings.judge.kind == "cascade" else []):
        [trial] = score_stream(tried, [_TRIAL])
        if trial.status == "failed":
            raise GroundwatchError(f"{tried.name} failed on a trial answer: {trial.reason}.")
    yield CheckResult("ok", "judge", f"{judge.name} works.")
    llm = llm_settings(settings.judge)[1]
    if settings.judge.kind != "local" and price_of(llm) == ASSUMED_PRICE:
        yield CheckResult(
            "warn",
            "judge",
            f"The price of {llm.model} is not known, so a high one is assumed. Set input_usd_per_million and "
            "output_usd_per_million beside the model (0 for a server of your own).",
        )
    if turns := [turn for turn in seen.turns if turn.contexts][-TURNS_TIMED:]:
        started, spent = time.monotonic(), ledger.spent_today()
        list(score_stream(judge, turns))
        # Fewer turns than the judge takes at once would understate its speed.
        parallel = max(1, judge.concurrency / len(turns)) if settings.judge.kind != "cascade" else 1
        a_day = len(turns) * parallel / (time.monotonic() - started) * 86_400
        yield from _check_capacity(
            settings, seen.turns_a_day, a_day, (ledger.spent_today() - spent) / len(turns)
        )


def _check_capacity(
    settings: Settings, turns_a_day: float, judged_a_day: float, cost_each: float
) -> Iterator[CheckResult]:
    sampled, cap = turns_a_day * settings.sample_rate, settings.judge.daily_cap_usd
    text = f"About {sampled:,.0f} turns a day are sampled, and the judge manages about {judged_a_day:,.0f}."
    if cost_each:
        text += f" They cost about ${sampled * cost_each:,.2f} a day, under a cap of ${cap:g}."
    if sampled > judged_a_day:
        yield CheckResult("FAIL", "capacity", f"{text} Lower sample_rate, or add cores or judge.concurrency.")
    elif sampled * cost_each > cap:
        yield CheckResult(
            "FAIL", "capacity", f"{text} Lower sample_rate, raise judge.daily_cap_usd or use the cascade."
        )
    elif sampled < 2 * settings.alerts.min_conversations:
        yield CheckResult("warn", "capacity", f"{text} That is too few for a daily p10: raise sample_rate.")
    else:
        yield CheckResult("ok", "capacity", text)


def _check_slack(settings: Settings) -> Iterator[CheckResult]:
    if not (notifier := slack_notifier(settings)):
        yield CheckResult(
            "warn", "slack", "Not set up, so alerts are only logged and stored. Set SLACK_WEBHOOK_URL."
        )
        return
    test = Alert(
        key="check",
        kind="health",
        at=SystemClock().now(),
        level="info",
        title="Test: groundwatch can post here",
    )
    try:
        notifier.send(test)
    except GroundwatchError as error:
        raise GroundwatchError(
            f"{error}. Check SLACK_WEBHOOK_URL, or that the bot has chat:write and is in slack.channel."
        ) from None
    yield CheckResult("ok", "slack", "Posted a test message.")
