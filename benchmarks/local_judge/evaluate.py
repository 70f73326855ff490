"""Measures the local judge on rows it was not fitted on: python -m benchmarks.local_judge.evaluate DATA"""

from pathlib import Path

import click
from sklearn.metrics import roc_auc_score

from benchmarks.local_judge import measures
from benchmarks.local_judge.cached_reader import CachedReader
from benchmarks.local_judge.examples import FOLDS, MODEL, fit_chatter, fold_of, prepare, training_rows
from benchmarks.local_judge.fit import cache_option, data_argument
from benchmarks.local_judge.labelled import Labelled, chatter_cases, make_turn, public_set, support_cases
from benchmarks.local_judge.measures import Outcome
from benchmarks.local_judge.training import Trainer
from groundwatch_monitor.judges.local.model.reader import Reader
from groundwatch_monitor.judges.local.parameters import SHIPPED, Parameters
from groundwatch_monitor.judges.local.scoring import Scorer

OTHER_SETS = ("mtrag", "begin-wow", "expertqa", "wice", "sick-nl", "uhgeval")


@click.command()
@data_argument
@cache_option
def main(data: Path, cache: Path) -> None:
    """DATA is the folder of labelled sets."""
    reader = CachedReader(MODEL, cache)
    report_cross_validation(cross_validate(training_rows(data), reader))
    shipped = Parameters.load(SHIPPED)
    click.echo(f"Shipped parameters ({shipped.version}), on sets that they were not fitted on")
    for name in OTHER_SETS:
        rows = public_set(data, name)
        click.echo(f"  {name}: {measures.detection(judged(rows, reader, shipped))}")
        if peer := [(not row.faithful, -row.ragas) for row in rows if row.ragas is not None]:
            click.echo(f"    its Ragas-based score: AUROC {roc_auc_score(*zip(*peer, strict=True)):.3f}")
    report_cases("held-out", judged(support_cases("held-out"), reader, shipped))
    for texts, status in zip(chatter_cases("held-out"), ("no_claims", "scored"), strict=True):
        turns = [make_turn("", "", text, ["Orders leave the warehouse daily."]) for text in texts]
        scores = Scorer(reader, shipped, shipped.threshold, "").score(turns)
        click.echo(f"  held-out, should be {status}: {measures.share([s.status == status for s in scores])}")


def judged(rows: list[Labelled], reader: Reader, parameters: Parameters) -> list[Outcome]:
    scores = Scorer(reader, parameters, parameters.threshold, "").score([row.turn for row in rows])
    return [Outcome(row, score, parameters.settle_under) for row, score in zip(rows, scores, strict=True)]


def cross_validate(rows: list[Labelled], reader: Reader) -> list[Outcome]:
    """Each row is scored by a whole fit, cut-offs included, that never saw its source."""
    chatter = fit_chatter(rows, reader)
    trainer = Trainer(prepare(rows, reader, chatter), chatter)
    outcomes = []
    for fold in range(FOLDS):
        unseen = [row for row in rows if fold_of(row) == fold and row.dataset != "ragtruth-train"]
        outcomes += judged(unseen, reader, trainer.fit(set(range(FOLDS)) - {fold}))
    return outcomes


def report_cross_validation(outcomes: list[Outcome]) -> None:
    ragtruth = [outcome for outcome in outcomes if outcome.row.dataset == "ragtruth"]
    by_task = {task: [o for o in ragtruth if o.row.task == task] for task in ("qa", "summary", "data2txt")}
    click.echo("RAGTruth, cross-validated by source")
    for name, group in {**by_task, "overall": ragtruth}.items():
        click.echo(f"  {name}: {measures.detection(group)}")
    click.echo(f"  p10: {measures.p10_error(ragtruth)}")
    click.echo(f"  Put under 0.7: {measures.paging(ragtruth)}")
    click.echo(f"  Put under 0.7, QA only: {measures.paging(by_task['qa'])}")
    click.echo(f"  Cascade on QA: {measures.cascade(by_task['qa'])}")
    caught = [
        any(
            claim.verdict != "supported" and o.row.touches(claim.start, claim.end) for claim in o.score.claims
        )
        for o in outcomes
        if o.row.dataset == "falsified"
    ]
    click.echo(f"  Falsified claims caught: {measures.share(caught)}")
    report_cases("fitting (cross-validated)", [o for o in outcomes if o.row.dataset == "fitting"])


def report_cases(name: str, outcomes: list[Outcome]) -> None:
    for form in ("single", "buried", "joined"):
        click.echo(f"  {name} cases, {form}: {measures.cases([o for o in outcomes if o.row.task == form])}")


if __name__ == "__main__":
    main()
