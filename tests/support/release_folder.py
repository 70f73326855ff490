"""Writes this version's data folder fixture: python -m tests.support.release_folder

Run it when a migration is added. Never write over the fixture of a released format.
"""

import gzip
import json
import tempfile
from pathlib import Path

from groundwatch_monitor.benchmark.assistants import CallableAssistant
from groundwatch_monitor.benchmark.runner import Runner
from groundwatch_monitor.erasure.forgetting import forget
from groundwatch_monitor.golden import sets
from groundwatch_monitor.labeling.desk import Desk
from groundwatch_monitor.labeling.selection import refill_queue
from groundwatch_monitor.masking.masker import Masker
from groundwatch_monitor.model.label import Decision
from groundwatch_monitor.store.database import MIGRATIONS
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
    project = timeline.project
    timeline.feed(
        [*day_of_turns("2026-03-02", 15, 15, tags={"topic": "returns"}), bad := turn(question="Is it free?")]
    )
    timeline.feed([rating(bad, comment="Wrong"), rating({"id": "absent"}), b"junk"])
    timeline.judge()
    timeline.match_feedback()
    desk = Desk(project, "first", "first", "thumbs_down")
    desk.decide(Decision(turn_id=desk.resume().turn_id, action="promote", relevant_ids=["returns#opened"]))
    sets.freeze(project.store, project.clock)
    timeline.at("2026-03-10T01:00")
    refill_queue(project)
    settings = project.settings
    assistant = CallableAssistant(
        settings.assistant, lambda _: (TRUE, [{"id": "returns#opened", "text": TRUE}])
    )
    Runner(timeline.call, timeline.clock, settings.assistant, assistant, None, Masker(settings)).run(
        sets.golden_set(project.store, "v1")
    )
    timeline.feed([turn("2026-03-10T00:30")])
    forget(project, ["erased"], [])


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
