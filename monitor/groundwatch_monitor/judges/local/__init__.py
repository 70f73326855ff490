"""The judge that runs on a CPU with no key. docs/local-judge.md says how it works."""

from groundwatch_monitor.judges.local.judge import LocalJudge

__all__ = ["LocalJudge"]
