"""What an alert says about a fall: when it began, where it sits, and which half is the likelier cause."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np

from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.statistics.suspects import change_point, find_suspects
from groundwatch_monitor.store.days import Tag
from groundwatch_monitor.store.store import Store
from groundwatch_monitor.store.turns import JudgedTurn
from groundwatch_monitor.text.formatting import percent
from groundwatch_monitor.text.words import stems

LOOK_BACK = timedelta(days=3)
ANSWERS_READ = 60
#: Contexts are off topic when they hold less than this share of the question's content words.
ON_TOPIC = 0.25


@dataclass
class Diagnosis:
    began_at: datetime | None
    suspect: Tag | None
    lines: list[str]


def diagnose(
    store: Store, settings: Settings, until: datetime, most_answers: int, within: Tag | None = None
) -> Diagnosis:
    """From the latest scored answers up to `until`. `within` is a slice that raised the alarm by itself."""
    threshold = settings.threshold
    rows = store.watch.recent_scores(until - LOOK_BACK, until, most_answers)
    if not rows:
        return Diagnosis(None, within, [])
    bad = np.array([row.faithfulness is not None and row.faithfulness < threshold for row in rows])
    scope = np.flatnonzero([within is None or row.tags.get(within[0]) == within[1] for row in rows])
    change = change_point(bad[scope])
    onset = 0 if change is None else int(scope[change])
    began_at = None if change is None else rows[onset].at
    if change is None:
        lines = [
            f"It has no clear start: the share under {threshold:g} has been alike since {_clock(settings, rows[0].at)}."
        ]
    else:
        before, after = bad[scope[:change]], bad[scope[change:]]
        lines = [
            f"The fall began around {_clock(settings, rows[onset].at)}: since then {percent(after.mean())} of "
            f"{len(after):,} answers scored under {threshold:g}, against {percent(before.mean())} before."
        ]
    suspects = find_suspects(
        bad, [row.tags for row in rows], np.array([row.conversation for row in rows]), onset
    )
    lines += [
        f"{each.tag[:60]}={each.value[:80]}: {percent(each.share)} of {each.answers:,} answers under {threshold:g}, "
        f"against {percent(each.share_elsewhere)} elsewhere."
        for each in suspects
    ]
    if not suspects and within is None:
        lines.append("No tag value stands out.")
    failing = [rows[place].id for place in scope if place >= onset and bad[place]]
    passing = [rows[place].id for place in np.flatnonzero(~bad)]
    turns = store.turns
    lines += _likelier_cause(turns.get(failing[-ANSWERS_READ:]), turns.get(passing[-ANSWERS_READ:]))
    return Diagnosis(
        began_at, (suspects[0].tag, suspects[0].value) if suspects and not within else within, lines
    )


def _likelier_cause(failing: Sequence[JudgedTurn], passing: Sequence[JudgedTurn]) -> list[str]:
    if not failing:
        return []
    kinds = [_kind_of_failure(each) for each in failing]
    empty, off_topic, contradicted = (kinds.count(kind) for kind in ("empty", "off_topic", "contradicted"))
    # Word overlap can call good contexts off topic, as when they are in another language. We measure how often
    # on good answers, and discount that share.
    usual = sum(map(_is_off_topic, passing)) / len(passing) if passing else 0
    unusual = max(0, off_topic - usual * (len(failing) - empty - contradicted))
    retrieval, generation = empty + unusual, len(failing) - empty - off_topic
    cause = (
        "retrieval" if retrieval > 2 * generation else "generation" if generation > 2 * retrieval else None
    )
    if max(retrieval, generation) < len(failing) / 3:
        cause = None
    return [
        (f"Likelier cause: {cause}." if cause else "Retrieval and generation are about as likely a cause.")
        + f" Of {len(failing)} failing answers, {empty} had no passages, {off_topic} had off-topic ones, "
        f"{contradicted} contradicted their passages, and {kinds.count('added')} added to them."
    ]


def _kind_of_failure(judged: JudgedTurn) -> str:
    if not any(context.text.strip() for context in judged.turn.contexts or []):
        return "empty"
    verdicts = {claim.verdict for claim in judged.score.claims} if judged.score else set()
    if "contradicted" in verdicts:
        return "contradicted"
    return "off_topic" if "supported" not in verdicts and _is_off_topic(judged) else "added"


def _is_off_topic(judged: JudgedTurn) -> bool:
    known = stems(" ".join(context.text[:5_000] for context in judged.turn.contexts or []))
    asked = stems(judged.turn.question[:1_000], content_only=True)
    return len(asked & known) < ON_TOPIC * len(asked)


def _clock(settings: Settings, moment: datetime) -> str:
    return f"{moment.astimezone(settings.calendar.zone):%a %H:%M %Z}"
