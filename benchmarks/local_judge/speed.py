"""Times the local judge against plain transformers: python -m benchmarks.local_judge.speed DATA"""

import json
import random
import resource
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

import click

from benchmarks.local_judge.labelled import public_set
from groundwatch_monitor.judges.local import LocalJudge
from groundwatch_monitor.judges.local.model.download import model_folder
from groundwatch_monitor.judges.local.model.parameters import SHIPPED, Parameters
from groundwatch_monitor.judges.local.text.sentences import sentence_spans
from groundwatch_monitor.model.turn import Turn
from groundwatch_monitor.settings.schema import JudgeSettings

BASELINE = Path(__file__).with_name("baseline.py")


@click.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--answers", default=30, type=click.IntRange(1), help="How many answers both sides judge.")
@click.option(
    "--baseline-python", help="A Python that has torch and transformers. Without it, one is made and removed."
)
def main(data: Path, answers: int, baseline_python: str | None) -> None:
    """DATA is the folder that holds ragtruth.jsonl.gz."""
    turns = [row.turn for row in public_set(data, "ragtruth") if row.task == "qa"]
    random.Random(0).shuffle(turns)
    sample, rest = turns[:answers], turns[answers:]
    judge = LocalJudge(JudgeSettings())
    judge.score(rest[-1:])
    ours = _rate(judge, sample)
    click.echo(f"Local judge: {ours:.2f} answers/s on {len(sample)} RAGTruth QA answers")
    click.echo(f"Local judge: {_rate(judge, rest[:256]):.2f} answers/s on {len(rest[:256])} more")
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    click.echo(f"Local judge: {peak / 1e9:.2f} GB resident at most")
    with tempfile.TemporaryDirectory() as folder:
        theirs = _baseline_rate(baseline_python or _environment(Path(folder)), sample)
    click.echo(f"Baseline: {theirs:.3f} answers/s on the same {len(sample)}; speed-up {ours / theirs:.1f}x")


def _rate(judge: LocalJudge, turns: list[Turn]) -> float:
    started = time.perf_counter()
    judge.score(turns)
    return len(turns) / (time.perf_counter() - started)


def _baseline_rate(python: str, turns: list[Turn]) -> float:
    pairs = [
        ("\n".join(context.text for context in turn.contexts or []), turn.answer[start:end])
        for turn in turns
        for start, end in sentence_spans(turn.answer, len(turn.answer))
    ]
    shipped = Parameters.load(SHIPPED)
    job = json.dumps({"model": str(model_folder(shipped.model, shipped.revision, None)), "pairs": pairs})
    done = subprocess.run([python, "-I", BASELINE], input=job, stdout=subprocess.PIPE, text=True, check=True)
    return len(turns) / float(json.loads(done.stdout)["seconds"])


def _environment(folder: Path) -> str:
    click.echo("Installing torch and transformers for the baseline (several GB)", err=True)
    venv.create(folder, with_pip=True)
    python = str(folder / "bin" / "python")
    subprocess.run(
        [python, "-m", "pip", "install", "--quiet", "--no-compile", "torch", "transformers"], check=True
    )
    return python


if __name__ == "__main__":
    main()
