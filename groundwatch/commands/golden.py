"""Commands about the golden set."""

import gzip
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from groundwatch.commands import options
from groundwatch.runtime.terminal import print_json, print_table, printable, progress
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.text.formatting import counted

if TYPE_CHECKING:
    from groundwatch_monitor.golden.files import Format, Names
    from groundwatch_monitor.model.question import GoldenSet
    from groundwatch_monitor.project.operations import Caller

_FORMATS = ["jsonl", "json", "csv"]


@click.group()
def golden() -> None:
    """The golden set: a working set, and frozen versions of it."""


@golden.command("import")
@click.argument("file", type=options.FILE)
@click.option("--replace", is_flag=True, help="Let a row reword the question that has its id.")
def import_file(file: Path, replace: bool) -> None:
    """Add FILE's questions to the working set: JSON Lines, JSON or CSV; our, Ragas's or DeepEval's names."""
    from groundwatch_monitor.golden.files import read_golden_file
    from groundwatch_monitor.golden.sets import import_questions

    result = options.caller()(import_questions, read_golden_file(file), replace)
    counts = result.model_dump() | {"duplicates": len(result.duplicates)}
    print(", ".join(f"{count} {outcome}" for outcome, count in counts.items()) + ".")
    for row, owner in result.duplicates.items():
        click.echo(printable(f"{row} was left out: {owner} asks the same."), err=True)


@golden.command()
@click.argument("file", type=options.FILE, default="-")
@click.option(
    "--version", default="working", show_default=True, help="Or a frozen version's name, or latest."
)
@click.option("--format", "form", type=click.Choice(_FORMATS), help="By default, what FILE's name says.")
@click.option(
    "--names",
    type=click.Choice(["groundwatch", "ragas", "ragas-old", "deepeval"]),
    default="groundwatch",
    help="Whose field names.",
)
def export(file: Path, version: str, form: "Format | None", names: "Names") -> None:
    """Write the questions to FILE, or to standard output."""
    from groundwatch_monitor.golden.files import write_golden_file
    from groundwatch_monitor.golden.sets import golden_set

    suffix = Path(file.name.lower().removesuffix(".gz")).suffix[1:]
    if not form and str(file) != "-" and suffix not in _FORMATS:
        raise UsageError(
            f"End the file's name in .jsonl, .json or .csv, or pass --format. For a version: --version {file}"
        )
    questions = options.caller()(golden_set, version).questions
    by_name: Format = "csv" if suffix == "csv" else "json" if suffix == "json" else "jsonl"
    content = write_golden_file(questions, form or by_name, names).encode()
    with click.open_file(file, "wb") as output:
        output.write(gzip.compress(content) if file.suffix == ".gz" else content)


@golden.command()
@click.argument("name", required=False)
@options.as_json
def freeze(name: str | None, as_json: bool) -> None:
    """Freeze the working set as a version that never changes (v1, v2 and so on, or NAME)."""
    from groundwatch_monitor.golden import sets

    version = options.caller()(sets.freeze, name)
    if as_json:
        print_json(version)
    else:
        print(f"{version.name}: {counted(version.size, 'question')}, hash {version.hash}")


@golden.command("list")
@options.as_json
def list_versions(as_json: bool) -> None:
    """List the frozen versions."""
    from groundwatch_monitor.golden.sets import WORKING, golden_set, golden_versions

    call = options.caller()
    versions = call(golden_versions)
    if as_json:
        print_json(versions)
        return
    working = call(golden_set, WORKING)
    rows = [
        (each.name, each.size, each.hash, f"{each.frozen_at:%Y-%m-%d %H:%M}", each.replaces)
        for each in versions
    ]
    rows.append((WORKING, len(working.questions), working.hash, "", None))
    print_table(["version", "questions", "hash", "frozen", "replaces"], rows, "")


@golden.command()
@click.argument("old", default="latest")
@click.argument("new", default="working")
@options.as_json
def diff(old: str, new: str, as_json: bool) -> None:
    """Compare two versions or files (by default, the latest version with the working set)."""
    from groundwatch_monitor.golden.sets import differences

    call = options.caller()
    found = differences(version_or_file(call, old), version_or_file(call, new))
    if as_json:
        print_json(found)
        return
    rows = [(each.change, each.id, ", ".join(each.fields), each.question[:80]) for each in found]
    print_table(["change", "id", "fields", "question"], rows, "They are the same.")


@golden.command()
@click.argument("ids", nargs=-1, required=True)
def retire(ids: tuple[str, ...]) -> None:
    """Take questions out of the working set. Frozen versions keep them."""
    from groundwatch_monitor.golden.sets import retire_questions

    options.caller()(retire_questions, list(ids))
    print(f"Retired {counted(len(ids), 'question')}.")


@golden.command()
@options.as_json
def health(as_json: bool) -> None:
    """Show whether the working set is large, broad and fresh enough."""
    from groundwatch_monitor.golden.health import golden_health

    result = options.caller()(golden_health)
    if as_json:
        print_json(result)
    else:
        print_table(
            ["measure", "value", "advice"],
            [(each.name, each.value, each.advice) for each in result.measures],
            "",
        )


@golden.command()
@click.argument("corpus", type=options.FILE)
@click.option("--count", type=click.IntRange(1), default=20, show_default=True)
@click.option("--seed", default=0, show_default=True, help="Another seed draws other passages.")
@click.option("--judge", type=click.Choice(["claude", "openai"]), help="The LLM that writes the questions.")
def generate(corpus: Path, count: int, seed: int, judge: str | None) -> None:
    """Have an LLM write questions for CORPUS's passages, and queue them for review."""
    from concurrent.futures import ThreadPoolExecutor

    from groundwatch.runtime.folder import caller
    from groundwatch_monitor.golden.corpus import passage_hashes, read_corpus
    from groundwatch_monitor.golden.generate import draw_passages, queue_proposals, write_question
    from groundwatch_monitor.judges.build import llm_judge
    from groundwatch_monitor.masking.masker import Masker
    from groundwatch_monitor.model.clock import SystemClock
    from groundwatch_monitor.project.spending import shared_budget

    settings = options.settings({"judge.kind": judge})
    if settings.judge.kind == "local":
        raise UsageError(
            "Writing questions takes an LLM, which is sent the passages. Pass --judge claude or openai."
        )
    call, passages = caller(settings), read_corpus(corpus)
    drawn, written = draw_passages(passages, count, seed), []
    with shared_budget(call) as ledger, ThreadPoolExecutor(settings.judge.concurrency) as pool:
        llm = llm_judge(settings, ledger).llm
        try:
            with progress("Writing", len(drawn)) as show:
                for turn in pool.map(
                    lambda passage: write_question(llm, Masker(settings), passage, SystemClock().now()),
                    drawn,
                ):
                    written.append(turn)
                    show(len(written))
        finally:  # what was paid for is kept, even after an outage
            hashes = passage_hashes(passages, {passage.context.labels[0] for passage in drawn})
            added = call(queue_proposals, list(filter(None, written)), hashes)
            print(
                f"Queued {counted(added, 'synthetic question')} for review, from {counted(len(written), 'passage')}."
            )


@golden.command()
@click.argument("corpus", type=options.FILE)
@click.option(
    "--accept", is_flag=True, help="The changed passages are reviewed: take them as the new baseline."
)
def check(corpus: Path, accept: bool) -> None:
    """Flag the questions whose passages changed in CORPUS, or are gone from it."""
    from groundwatch_monitor.golden.corpus import flag_outdated, passage_hashes, read_corpus
    from groundwatch_monitor.golden.sets import WORKING, golden_set
    from groundwatch_monitor.masking.masker import Masker

    call = options.caller()
    labels = {label for question in call(golden_set, WORKING).questions for label in question.relevant_ids}
    hashes = passage_hashes(read_corpus(corpus), labels, Masker(options.settings()).passage_id)
    flags = call(flag_outdated, hashes, accept)
    print_table(["question", "problem"], flags.items(), "No passage has changed since it was first seen.")
    sys.exit(int(bool(flags)))


def version_or_file(call: "Caller", name: str) -> "GoldenSet":
    from groundwatch_monitor.golden.files import read_golden_file
    from groundwatch_monitor.golden.sets import golden_set
    from groundwatch_monitor.model.question import GoldenSet

    if name == "-" or Path(name).is_file():
        return GoldenSet(name=Path(name).name, questions=read_golden_file(Path(name)))
    return call(golden_set, name)


COMMANDS = [golden]
