"""Fits the local judge's parameters: python -m benchmarks.local_judge.fit DATA"""

from pathlib import Path

import click
import torch
from threadpoolctl import threadpool_limits

from benchmarks.local_judge.cut_offs import with_cut_offs
from benchmarks.local_judge.examples import Examples
from benchmarks.local_judge.network import Network
from benchmarks.local_judge.training import FIRST_STAGE, SECOND_STAGE, train
from groundwatch_monitor.judges.local.model.download import model_folder
from groundwatch_monitor.judges.local.model.parameters import SHIPPED, Parameters
from groundwatch_monitor.judges.local.model.vocabulary import Vocabulary

MODEL = "MoritzLaurer/mDeBERTa-v3-base-xnli-multilingual-nli-2mil7"
REVISION = "b5113eb38ab63efdd7f280f8c144ea8b13f978ce"
STEPS = ("first", "second", "cut-offs")


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--output",
    default=SHIPPED,
    type=click.Path(dir_okay=False, path_type=Path),
    help="Instead of the shipped file.",
)
@click.option("--only", type=click.Choice(STEPS), help="Run one step, from what the output file holds.")
def main(data: Path, output: Path, only: str | None) -> None:
    """DATA is the folder of labelled sets."""
    torch.manual_seed(0)
    folder = model_folder(MODEL, REVISION, None)
    vocabulary, network = Vocabulary(folder), Network(folder)
    examples = Examples(vocabulary)
    stages = {
        "first": (FIRST_STAGE, examples.for_first_stage),
        "second": (SECOND_STAGE, examples.for_second_stage),
    }
    for step in [only] if only else STEPS:
        if step == "cut-offs":
            fitted = with_cut_offs(Parameters.load(output), folder, data)
            click.echo(f"Threshold {fitted.threshold}, settles under {fitted.settle_under}")
            fitted.save(output)
            continue
        if step == "second":
            network.resume(Parameters.load(output).arrays)
        stage, examples_of = stages[step]
        with threadpool_limits(1):
            made = examples_of(data)
        click.echo(f"{len(made)} examples, {sum(len(example.tokens) for example in made)} tokens")
        for _ in train(network, made, vocabulary, stage):
            Parameters(MODEL, REVISION, network.arrays(), threshold=0.5, settle_under=0).save(output)


if __name__ == "__main__":
    main()
