"""Measures the local judge on held-out rows: python -m benchmarks.local_judge.evaluate DATA"""

import random
from collections.abc import Iterator
from pathlib import Path

import click
from sklearn.metrics import roc_auc_score

from benchmarks.local_judge import measures
from benchmarks.local_judge.alterations import ALTERATIONS, altered
from benchmarks.local_judge.corpus import written_answers
from benchmarks.local_judge.labelled import public_set, ragtruth
from benchmarks.local_judge.measures import judged, share
from groundwatch_monitor.judges.local import LocalJudge
from groundwatch_monitor.settings.schema import JudgeSettings

SETS = (
    "written",
    "corpus",
    "mtrag",
    "memerag",
    "ragtruth",
    "altered",
    "begin-wow",
    "expertqa",
    "wice",
    "sick-nl",
    "uhgeval",
)
LONG_ANSWER = 400
ALTERED_PER_KIND = 40


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(SETS))
def main(data: Path, names: tuple[str, ...]) -> None:
    """DATA is the folder of labelled sets. Without NAMES, all are measured."""
    judge = LocalJudge(JudgeSettings())
    click.echo(judge.name)
    for name in names or SETS:
        report = {"corpus": _corpus, "ragtruth": _ragtruth, "altered": _altered}.get(name)
        click.echo("\n  ".join([name, *(report(judge, data) if report else _public(judge, data, name))]))


def _public(judge: LocalJudge, data: Path, name: str) -> Iterator[str]:
    rows = public_set(data, name)
    outcomes = judged(judge, rows)
    yield from (
        measures.detection(outcomes),
        measures.paging(outcomes),
        measures.cascade(outcomes, judge.settle_under),
    )
    if peer := [(not row.faithful, -row.ragas) for row in rows if row.ragas is not None]:
        yield f"its Ragas-based score: AUROC {roc_auc_score(*zip(*peer, strict=True)):.3f}"


def _corpus(judge: LocalJudge, data: Path) -> Iterator[str]:
    answers = written_answers("test", data)
    rows = [answer.good for answer in answers if answer.good.turn.answer]
    outcomes = judged(judge, rows + [answer.bad for answer in answers if answer.twins])
    yield from (
        measures.detection(outcomes),
        measures.paging(outcomes),
        measures.cascade(outcomes, judge.settle_under),
    )


def _ragtruth(judge: LocalJudge, data: Path) -> Iterator[str]:
    outcomes = judged(judge, ragtruth(data, "test"))
    by_task = {
        task: [one for one in outcomes if one.row.task == task] for task in ("qa", "summary", "data2txt")
    }
    yield from (
        f"{task}: {measures.detection(group)}" for task, group in (by_task | {"all": outcomes}).items()
    )
    yield from (measures.paging(outcomes), f"p10: {measures.p10_error(outcomes)}")
    yield f"QA: {measures.cascade(by_task['qa'], judge.settle_under)}"


def _altered(judge: LocalJudge, data: Path) -> Iterator[str]:
    chance = random.Random(0)
    rows = [row for row in ragtruth(data, "test") if row.faithful and len(row.turn.answer) >= LONG_ANSWER]
    for kind in ALTERATIONS:
        changed = [twin for row in rows if (twin := altered(row, kind, chance))]
        outcomes = judged(judge, chance.sample(changed, ALTERED_PER_KIND))
        yield f"one {kind} changed, and caught: {share(outcome.caught for outcome in outcomes)}"


if __name__ == "__main__":
    main()
