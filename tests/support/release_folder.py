"""Writes this version's data folder fixture: python -m tests.support.release_folder

Run it when a migration is added. Never write over the fixture of a released format.
"""

import gzip
import json
import tempfile
from pathlib import Path

from monitor.benchmark.assistants import CallableAssistant
from monitor.benchmark.runner import Runner
from monitor.golden import sets
from monitor.labeling.desk import Desk
from monitor.labeling.label import Decision
from monitor.labeling.selection import refill_queue
from monitor.operations import local_caller
from monitor.privacy.forgetting import forget
from monitor.privacy.masking import Masker
from monitor.store.database import MIGRATIONS
from tests.support.program import Program
from tests.support.timeline import TRUE, Timeline, day_of_turns, rating, turn

LISTINGS = [
    "daily",
    "daily --by topic",
    "alerts --all",
    "incidents",
    "worst 2026-03-02",
    "queue list",
    "queue labels",
    "golden list",
    "runs",
]


def fill(timeline):
    monitor = timeline.monitor
    timeline.feed(
        [*day_of_turns("2026-03-02", 15, 15, tags={"topic": "returns"}), bad := turn(question="Is it free?")]
    )
    timeline.feed([rating(bad, comment="Wrong"), rating({"id": "absent"}), b"junk"])
    timeline.judge()
    timeline.match_feedback()
    desk = Desk(monitor, "first", "first", "thumbs_down")
    desk.decide(Decision(turn_id=desk.resume().turn_id, action="promote", relevant_ids=["returns#opened"]))
    sets.freeze(monitor)
    timeline.at("2026-03-10T01:00")
    refill_queue(monitor)
    settings = monitor.settings
    assistant = CallableAssistant(
        settings.assistant, lambda _: (TRUE, [{"id": "returns#opened", "text": TRUE}])
    )
    Runner(
        local_caller(monitor), timeline.clock, settings.assistant, assistant, None, Masker(settings.privacy)
    ).run(sets.golden_set(monitor, "v1"))
    timeline.feed([turn("2026-03-10T00:30")])
    forget(monitor, ["erased"], [])


if __name__ == "__main__":
    target = Path(__file__).parents[1] / "groundwatch/released" / f"format-{len(MIGRATIONS)}"
    target.mkdir(parents=True)
    with tempfile.TemporaryDirectory() as scratch:
        program = Program(scratch)
        program.data_dir.mkdir()
        fill(timeline := Timeline(program.data_dir))
        timeline.store.close()
        (target / "groundwatch.duckdb.gz").write_bytes(
            gzip.compress(timeline.store.database.path.read_bytes())
        )
        commands = [f"{listing} --json" for listing in LISTINGS] + [
            "golden export --version v1 --format json"
        ]
        listed = {command: json.loads(program.run(*command.split()).stdout) for command in commands}
        (target / "listings.json.gz").write_bytes(gzip.compress(json.dumps(listed).encode()))
