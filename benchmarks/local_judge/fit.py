"""Fits the local judge's parameters: python -m benchmarks.local_judge.fit DATA"""

from dataclasses import replace
from pathlib import Path

import click
from platformdirs import user_cache_path

from benchmarks.local_judge.cached_reader import CachedReader
from benchmarks.local_judge.examples import MODEL, fit_chatter, prepare, training_rows
from benchmarks.local_judge.labelled import Labelled
from benchmarks.local_judge.training import Trainer
from groundwatch_monitor.judges.local.parameters import SHIPPED

data_argument = click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
cache_option = click.option(
    "--cache",
    type=click.Path(file_okay=False, path_type=Path),
    default=user_cache_path("groundwatch") / "fitting",
    help="Where the model's outputs are kept between runs (about 3 GB).",
)


@click.command()
@data_argument
@cache_option
@click.option(
    "--output", type=click.Path(dir_okay=False, path_type=Path), help="Instead of the shipped file."
)
@click.option("--exclude", multiple=True, metavar="SOURCE_ID", help="Leave this source out. Repeatable.")
@click.option(
    "--exclude-half-of-qa", is_flag=True, help="Leave out every other QA source of ragtruth.jsonl.gz."
)
def main(
    data: Path, cache: Path, output: Path | None, exclude: tuple[str, ...], exclude_half_of_qa: bool
) -> None:
    """DATA is the folder that holds ragtruth.jsonl.gz and ragtruth-train.jsonl.gz."""
    rows = training_rows(data)
    excluded = {*exclude, *(_qa_sources(rows)[::2] if exclude_half_of_qa else [])}
    if unknown := excluded - {row.source for row in rows}:
        raise click.UsageError(f"No row has the source {', '.join(sorted(unknown))}.")
    if excluded and not output:
        raise click.UsageError("The shipped parameters are fitted on every source: give --output.")
    rows = [row for row in rows if row.source not in excluded]
    reader = CachedReader(MODEL, cache)
    chatter = fit_chatter(rows, reader)
    parameters = Trainer(prepare(rows, reader, chatter), chatter).fit()
    parameters = replace(parameters, held_out_sources=sorted(excluded))
    parameters.save(output or SHIPPED)
    click.echo(
        f"{parameters.version}: threshold {parameters.threshold}, settles under {parameters.settle_under}"
    )


def _qa_sources(rows: list[Labelled]) -> list[str]:
    return sorted({row.source for row in rows if row.dataset == "ragtruth" and row.task == "qa"})


if __name__ == "__main__":
    main()
