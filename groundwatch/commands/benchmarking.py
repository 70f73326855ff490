"""Commands about the benchmark, the release gate and the weekly report."""

import logging
import sys
from contextlib import ExitStack
from datetime import date
from pathlib import Path
from typing import TYPE_CHECKING

import click

from groundwatch.commands import options
from groundwatch.commands.golden import version_or_file
from groundwatch.runtime.terminal import RowProblems, print_json, print_table, printable, progress
from groundwatch_monitor.model.errors import UsageError

if TYPE_CHECKING:
    from groundwatch_monitor.model.run import Run

log = logging.getLogger(__name__)


@click.command()
@click.option("--golden", metavar="FILE|VERSION", help="Instead of benchmark.golden.")
@click.option("--answers", type=options.FILE, help="Recorded turns, each with its golden question's id.")
@click.option("--sample", type=click.IntRange(1), help="Only this many questions, spread over the tags.")
@click.option("--seed", default=0, show_default=True, help="Of the sample.")
@click.option("--retrieval-only", is_flag=True, help="Load no judge.")
@click.option(
    "--label",
    "labels",
    multiple=True,
    metavar="NAME=VALUE",
    help="A version of the assistant, such as commit=4f2a.",
)
@click.option(
    "--fresh", is_flag=True, help="Ask every question again instead of resuming an interrupted run."
)
@options.judge
@options.as_json
def benchmark(
    golden: str | None,
    answers: Path | None,
    sample: int | None,
    seed: int,
    retrieval_only: bool,
    labels: tuple[str, ...],
    fresh: bool,
    judge: str | None,
    as_json: bool,
) -> None:
    """Put the golden questions to the assistant, and score retrieval and generation."""
    from groundwatch.runtime.folder import caller
    from groundwatch_monitor.benchmark.alerting import review_run
    from groundwatch_monitor.benchmark.assistants import build_assistant
    from groundwatch_monitor.benchmark.graders import grader_for
    from groundwatch_monitor.benchmark.runner import Runner
    from groundwatch_monitor.golden.sets import default_set
    from groundwatch_monitor.judges.build import build_judge
    from groundwatch_monitor.masking.masker import Masker
    from groundwatch_monitor.model.clock import SystemClock
    from groundwatch_monitor.project.spending import shared_budget

    if not all("=" in label for label in labels):
        raise UsageError("Write a label as NAME=VALUE.")
    settings = options.settings({"judge.kind": judge})
    tested = settings.assistant.model_copy(
        update={"labels": settings.assistant.labels | dict(label.split("=", 1) for label in labels)}
    )
    call = caller(settings)
    questions = version_or_file(call, golden) if golden else call(default_set, settings.benchmark.golden)
    assistant = build_assistant(tested, answers)
    count = min(sample or sys.maxsize, len(questions.questions))
    steps = (count if assistant.identity else 0) + (0 if retrieval_only else count)
    with ExitStack() as stack:
        judging = None
        if not retrieval_only:
            ledger = stack.enter_context(shared_budget(call))
            chosen = build_judge(settings, ledger)
            judging = chosen, grader_for(settings, chosen, ledger)
        show = stack.enter_context(progress("Benchmarking", steps))
        runner = Runner(call, SystemClock(), tested, assistant, judging, Masker(settings), on_progress=show)
        run = runner.run(questions, sample, seed, fresh=fresh)
    if as_json:
        print_json(run)
    else:
        _print_run(run)
    for line in call(review_run, run.run_id, False):
        log.info(line)
    problems = RowProblems()
    for result in run.results:
        if problem := result.error or result.judge_error:
            problems.report(f"Question {result.id}", problem)
    problems.exit_if_any()


@click.command()
@options.as_json
def runs(as_json: bool) -> None:
    """List benchmark runs, the latest first."""
    from groundwatch_monitor.benchmark.storage import list_runs

    found = options.caller()(list_runs)
    if as_json:
        print_json(found)
        return
    rows = [
        (
            run.run_id,
            run.golden,
            run.questions,
            run.errors,
            *(_figure(run.metrics[name]) for name in ("recall@5", "faithfulness")),
        )
        for run in found
    ]
    print_table(
        ["run_id", "golden", "questions", "errors", "recall@5", "faithfulness"],
        rows,
        "No run yet. Try `groundwatch benchmark`.",
    )


@click.command()
@click.argument("run")
@click.option("--baseline", metavar="RUN", help="Without one, only the floors apply.")
@click.option("--strict", is_flag=True, help="Also fail on falls that may be the judge's noise.")
@click.option("--retrieval-only", is_flag=True, help="Gate on retrieval alone.")
@click.option("--min-recall", type=float, help="Instead of benchmark.min_recall.")
@click.option("--min-faithfulness", type=float, help="Instead of benchmark.min_faithfulness.")
def gate(
    run: str,
    baseline: str | None,
    strict: bool,
    retrieval_only: bool,
    min_recall: float | None,
    min_faithfulness: float | None,
) -> None:
    """Exit 1 if RUN regressed. A run is a stored id, or a file saved from `benchmark --json`."""
    from groundwatch_dashboards.reports import gate_markdown
    from groundwatch_monitor.benchmark.gate import decide_gate

    settings = options.settings(
        {"benchmark.min_recall": min_recall, "benchmark.min_faithfulness": min_faithfulness}
    )
    new, old = _load_run(run), _load_run(baseline) if baseline else None
    decision = decide_gate(new, old, settings.benchmark, strict, retrieval_only)
    print(printable(gate_markdown(decision, new, old)))
    sys.exit(int(not decision.passed))


@click.command()
@click.option("--output", "-o", type=options.FILE, default="-", help="A file ending in .html or .md.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["markdown", "html"]),
    help="By default Markdown, unless the file ends in .html.",
)
@click.option("--until", type=options.DATE, help="The week's last day. By default, yesterday.")
@options.as_json
def report(output: Path, form: str | None, until: date | None, as_json: bool) -> None:
    """Write the weekly report."""
    from groundwatch_dashboards.reports import report_html, report_markdown
    from groundwatch_monitor.report.weekly import weekly_report

    found = options.caller()(weekly_report, until)
    as_html = form == "html" or (not form and output.suffix.lower() in (".html", ".htm"))
    text = (
        found.model_dump_json()
        if as_json
        else report_html(found)
        if as_html
        else printable(report_markdown(found))
    )
    with click.open_file(output, "w", encoding="utf-8") as file:
        file.write(text.rstrip() + "\n")


def _load_run(name: str) -> "Run":
    from pydantic import ValidationError

    from groundwatch_monitor.benchmark.storage import get_run
    from groundwatch_monitor.formats.files.rows import open_rows
    from groundwatch_monitor.model.run import Run

    if name != "-" and not Path(name).exists():
        return options.caller()(get_run, name)
    with open_rows(Path(name), {"run_id"}) as rows:
        try:
            return Run.model_validate(next((fields for _, fields in rows.objects()), None))
        except ValidationError:
            raise UsageError(f"{rows.name} is not the output of `groundwatch benchmark --json`.") from None


def _print_run(run: "Run") -> None:
    print(
        printable(
            f"Run {run.run_id}: {run.questions} questions of {run.golden}, judged by {run.judge or 'nothing'}\n"
        )
    )
    columns = {"value": run.metrics}
    if run.synthetic:
        columns["synthetic"] = run.synthetic.metrics
    rows = [(name, *(_figure(metrics[name]) for metrics in columns.values())) for name in run.metrics]
    print_table(["metric", *columns], rows, "")
    if run.slices:
        print()
        shown = ["recall@5", "mrr", "faithfulness"]
        rows = [
            (name, str(each["questions"]), *(_figure(each[metric]) for metric in shown))
            for name, each in run.slices.items()
        ]
        print_table(["slice", "questions", *shown], rows, "")


def _figure(value: float | None) -> str:
    return "not measured" if value is None else f"{value:.3f}"


COMMANDS = [benchmark, runs, gate, report]
