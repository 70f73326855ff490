"""Makes the judge that settings ask for. Each one's libraries are slow to import, so they load on demand."""

from typing import TYPE_CHECKING

from groundwatch_monitor.judges.cascade import CascadeJudge
from groundwatch_monitor.judges.grounds import Grounds
from groundwatch_monitor.judges.judge import Judge
from groundwatch_monitor.judges.llm.budget import Budget, Ledger, price_of
from groundwatch_monitor.judges.llm.client import Llm
from groundwatch_monitor.judges.llm.judge import LlmJudge
from groundwatch_monitor.judges.llm.transport import Transport
from groundwatch_monitor.masking.masker import Masker
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.settings.schema import JudgeSettings, LlmSettings, Settings

if TYPE_CHECKING:
    from groundwatch_monitor.judges.local import LocalJudge


def build_judge(settings: Settings, ledger: Ledger) -> Judge:
    match settings.judge.kind:
        case "local":
            return local_judge(settings.judge)
        case "cascade":
            local = local_judge(settings.judge)
            return CascadeJudge(
                local, llm_judge(settings, ledger), local.settle_under, settings.judge.audit_share
            )
    return llm_judge(settings, ledger)


def local_judge(settings: JudgeSettings) -> "LocalJudge":
    from groundwatch_monitor.judges.local import LocalJudge

    return LocalJudge(settings)


def llm_settings(settings: JudgeSettings) -> tuple[str, LlmSettings]:
    kind = settings.kind if settings.kind in ("claude", "openai") else settings.llm
    return kind, settings.claude if kind == "claude" else settings.openai


def llm_judge(settings: Settings, ledger: Ledger) -> LlmJudge:
    kind, chosen = llm_settings(settings.judge)
    budget = Budget(ledger, price_of(chosen), settings.judge.daily_cap_usd)
    llm = Llm(chosen.model, _transport(kind, settings.judge), budget)
    grounds = Grounds(settings.judge.facts, settings.judge.ignore)
    return LlmJudge(
        kind, llm, settings.judge.concurrency, chosen.max_context_chars, grounds, Masker(settings)
    )


def _transport(kind: str, settings: JudgeSettings) -> Transport:
    if kind == "claude":
        from groundwatch_monitor.judges.llm.claude import ClaudeTransport

        return ClaudeTransport(settings.claude)
    try:
        from groundwatch_monitor.judges.llm.openai import OpenAiTransport
    except ModuleNotFoundError:
        raise UsageError(
            'The openai judge is an extra. In your clone, run: pip install ".[openai]"'
        ) from None
    return OpenAiTransport(settings.openai)
