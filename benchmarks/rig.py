"""The real command, set up against a broker and loopback servers, and what it has stored."""

import subprocess
import sys
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb
import httpx2

from tests.support.broker import Broker
from tests.support.program import Program, wait_until

_client = httpx2.Client(timeout=120)
_STORED = {
    "turns": "SELECT id, conversation_id, happened_at, turn FROM turns",
    "scores": "SELECT id, status, faithfulness, judge, score -> 'claims' FROM turns",
    "feedback": "SELECT turn_id, rating, comment FROM feedback",
    "unreadable": "SELECT reason, sum(messages) FROM reject_counts GROUP BY reason",
    "breaches": "SELECT day, breach_reported FROM days",
}


@contextmanager
def scratch_broker() -> Iterator[tuple[Path, Broker]]:
    with tempfile.TemporaryDirectory() as folder, Broker(folder, heap="1g") as broker:
        yield Path(folder), broker


def program_on(folder: Path, broker: Broker, topic: str, llm=None, slack=None, **settings: object) -> Program:
    """In a data folder and a consumer group of its own, reading from the start."""
    name = uuid.uuid4().hex[:8]
    (folder / name).mkdir()
    program = Program(folder / name)
    program.set(
        kafka_bootstrap_servers=broker.address, kafka_topic=topic, kafka_group_id=name, kafka_start="earliest"
    )
    if llm:
        program.environment |= llm.environment()
        program.set(judge_kind="claude", judge_daily_cap_usd=10_000)
    if slack:
        program.environment["SLACK_WEBHOOK_URL"] = slack.webhook_url
    program.set(**settings)
    return program


def ask(address: str, operation: str, **arguments: object):
    """Through the service's API, which costs the machine far less than starting a command."""
    return _client.post(f"{address}/api/{operation}", json=arguments).raise_for_status().json()


def wait_until_settled(program: Program, turns: int, seconds: float = 900) -> None:
    """Until every turn is read and judged, every day closed, and nothing has changed for a few looks."""
    looks = []

    def is_settled() -> bool:
        days = program.json("daily")
        looks.append((days, program.json("queue", "list"), program.json("alerts", "--all")))
        done = sum(day["turns"] for day in days) == turns and all(
            day["state"] != "open" and not day["pending"] for day in days
        )
        return (
            done
            and looks[-3:] == [looks[-1]] * 3
            and all(alert["delivery"] != "pending" for alert in looks[-1][2])
        )

    wait_until(is_settled, seconds, pause=1)


def stored(program: Program) -> dict[str, object]:
    """Of a service that has stopped, once failed and waiting turns are judged."""
    program.run("rescore", "--failed")
    found = {"daily figures": program.json("daily"), "queue": program.json("queue", "list")}
    with duckdb.connect(program.data_dir / "groundwatch.duckdb", read_only=True) as database:
        return found | {
            name: database.execute(f"{sql} ORDER BY ALL").fetchall() for name, sql in _STORED.items()
        }


def throwaway_python(folder: Path, *requirements: str) -> Path:
    subprocess.run([sys.executable, "-m", "venv", folder], check=True)
    python = folder / "bin/python"
    subprocess.run([python, "-m", "pip", "install", "--quiet", *requirements], check=True)
    return python
