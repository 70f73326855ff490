"""The example assistant on CLAPnq: a baseline, a damaged slice, and an unchanged rerun, all on the schedule.

    python -m benchmarks.damaged_slice clapnq-corpus.jsonl.gz clapnq-golden.jsonl.gz report.html

The questions and their labels are CLAPnq's (IBM Research); the five topics are drawn at random.
"""

import argparse
import gzip
import json
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from random import Random

import httpx2

from benchmarks.rig import ask, program_on, scratch_broker
from tests.support.broker import free_port
from tests.support.loopback import Slack
from tests.support.program import wait_until, write_jsonl

TOPICS = ["invoices", "returns", "shipping", "accounts", "warranty"]


@contextmanager
def assistant(corpus: Path, port: int, without: list[str]):
    def is_up() -> bool:
        try:
            return httpx2.get(f"http://127.0.0.1:{port}/openapi.json").is_success
        except httpx2.TransportError:
            return False

    command = [
        sys.executable,
        "examples/bm25_assistant.py",
        corpus,
        "--port",
        str(port),
        "--without",
        *without,
    ]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as process:
        try:
            wait_until(is_up)
            yield
        finally:
            process.terminate()


def scheduled_run(program) -> str:
    """Lets the service make exactly one run, on a schedule of every minute."""
    known, service = len(program.json("runs")), program.start("run")
    address = service.dashboard()
    runs = wait_until(lambda: len(runs := ask(address, "list_runs")) > known and runs, 3_600, pause=0.5)
    time.sleep(4)  # for the outbox
    service.stop()
    return runs[-known - 1]["run_id"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    for name in ("corpus", "golden", "report"):
        parser.add_argument(name, type=Path)
    arguments, chance, port = parser.parse_args(), Random(0), free_port()
    with gzip.open(arguments.golden) as lines:
        questions = [row | {"tags": {"topic": chance.choice(TOPICS)}} for row in map(json.loads, lines)]
    lost = [name for row in questions if row["tags"]["topic"] == "invoices" for name in row["relevant_ids"]][
        ::2
    ]
    settings = {"assistant_url": f"http://127.0.0.1:{port}/ask", "benchmark_schedule": "* * * * *"}
    with (
        scratch_broker() as (folder, broker),
        Slack() as slack,
        program_on(folder, broker, broker.new_topic(), slack=slack, **settings) as program,
    ):
        program.run("golden", "import", write_jsonl(folder / "golden.jsonl", questions))
        program.run("golden", "freeze")
        with assistant(arguments.corpus, port, []):
            baseline, again = scheduled_run(program), scheduled_run(program)
        assert not slack.messages
        with assistant(arguments.corpus, port, lost):
            damaged = scheduled_run(program)
        print("Slack heard:", *slack.texts(), sep="\n")
        passed, failed = (
            program.run("gate", run, "--baseline", baseline, status=None) for run in (again, damaged)
        )
        print(f"\nUnchanged: exit {passed.returncode}\n{passed.stdout}")
        print(f"Damaged: exit {failed.returncode}\n{failed.stdout}")
        program.run("report", "--output", arguments.report)
        verdict = program.json("report")["benchmark"]["verdict"]
    print("The report:", verdict)
    named = all("topic=invoices" in text for text in (failed.stdout, verdict, "".join(slack.texts())))
    raise SystemExit(
        (passed.returncode, failed.returncode) != (0, 1) or not named or "fix is retrieval" not in verdict
    )


if __name__ == "__main__":
    main()
