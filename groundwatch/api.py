"""The public Python API. Nothing here stores anything."""

import time
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path

from groundwatch.tasks.scoring import score_records
from groundwatch_monitor.formats.events.envelope import encode_objects
from groundwatch_monitor.formats.events.parser import EventParser
from groundwatch_monitor.judges.build import build_judge
from groundwatch_monitor.judges.judge import Judge
from groundwatch_monitor.judges.llm.budget import RunLedger
from groundwatch_monitor.model.errors import GroundwatchError
from groundwatch_monitor.model.score import Claim, Score
from groundwatch_monitor.settings.load import load_settings
from groundwatch_monitor.settings.schema import JudgeKind, JudgeSettings, PrivacySettings, Settings

__all__ = ["Claim", "GroundwatchError", "Score", "score", "score_many"]


def score(
    answer: str | Mapping[str, object],
    contexts: Sequence[object] | None = None,
    question: str = "",
    *,
    history: Sequence[Mapping[str, str]] = (),
    judge: JudgeKind | None = None,
    config: str | Path | None = None,
) -> Score:
    """Checks each claim of an answer against its contexts: strings, dicts or document objects.

    The first argument may instead be a whole turn, in any shape that `groundwatch score` reads.
    """
    parts = {"id": "1", "question": question, "answer": answer, "contexts": contexts, "history": history}
    return score_many([answer if isinstance(answer, Mapping) else parts], judge=judge, config=config)[0]


def score_many(
    turns: Iterable[Mapping[str, object]], *, judge: JudgeKind | None = None, config: str | Path | None = None
) -> list[Score]:
    """One score a turn, in order, batched or concurrent as suits the judge.

    A turn that cannot be read or judged gets the status "failed". Bad settings and an unreachable judge
    raise GroundwatchError.
    """
    settings = load_settings(Path(config) if config else None, {"judge.kind": judge})
    records = ((number, encode_objects(dict(turn)), time.time()) for number, turn in enumerate(turns, 1))
    return list(
        score_records(_judge(settings.judge, settings.privacy), EventParser(settings), "turn", records)
    )


@cache
def _judge(judge: JudgeSettings, privacy: PrivacySettings) -> Judge:
    return build_judge(Settings(judge=judge, privacy=privacy), RunLedger())
