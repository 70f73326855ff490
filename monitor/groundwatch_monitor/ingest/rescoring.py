"""Puts stored turns before the judge again."""

from datetime import date
from operator import attrgetter
from pathlib import Path

from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.project.operations import operation
from groundwatch_monitor.settings.schema import JudgeSettings, Settings
from groundwatch_monitor.store.store import Store

#: The settings under [judge] that choose which judge gives the scores.
JUDGE_CHOICES = (
    *("kind", "llm", "facts", "ignore", "claude.model", "openai.model"),
    *("local.model", "local.parameters", "local.threshold"),
)


def judge_asked_for(judge: JudgeSettings) -> dict[str, str]:
    """The choices that an option, a variable or a file makes. Defaults ask for nothing."""
    given = judge.model_dump(exclude_unset=True)
    return {
        key: _choice(judge, key)
        for key in JUDGE_CHOICES
        if key in given or key.partition(".")[2] in given.get(key.partition(".")[0], {})
    }


@operation
def require_judge(settings: Settings, /, asked_for: dict[str, str]) -> None:
    for key, value in asked_for.items():
        if (own := _choice(settings.judge, key)) != value:
            raise UsageError(
                f"The running service does the judging, and its judge.{key} is {own}, not {value}. "
                "Nothing was judged. Stop the service and run this again, or restart it with that judge."
            )


@operation
def requeue_turns(store: Store, /, only_failed: bool, since: date | None) -> int:
    return store.turns.requeue(only_failed, since)


@operation
def count_failed(store: Store, /, since: date | None) -> int:
    return store.turns.count_failed(since)


def _choice(judge: JudgeSettings, key: str) -> str:
    value: object = attrgetter(key)(judge)
    return str(value.resolve() if isinstance(value, Path) else value)
