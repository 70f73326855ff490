"""`rescore` and `replay` on a service's folder."""

import pytest

from groundwatch.runtime.folder import OwnerAddress, locked, publishing_address
from groundwatch_dashboards.server import serving
from groundwatch_monitor.ingest.replay import claim_folder
from tests.support.program import write_jsonl
from tests.support.timeline import day_of_turns, turn


@pytest.fixture
def beside_a_paid_judge(program, timeline):
    """The timeline owns the folder, and answers commands as `run` does."""
    timeline.restart(judge={"kind": "claude"})
    claim_folder(timeline.project, "service")
    program.set(data_dir=(folder := timeline.settings.data_dir))
    with (
        locked(folder, accept=lambda _: False),
        serving(timeline.parts, "token", pages=False) as addresses,
        publishing_address(folder, OwnerAddress(url=addresses.commands, token="token", command="run")),
    ):
        yield program


def test_another_judge_than_the_services_is_refused(beside_a_paid_judge, timeline):
    program = beside_a_paid_judge
    timeline.feed([turn()])
    timeline.judge()
    file = write_jsonl(program.folder / "more.jsonl", [turn()])
    for command in (["rescore"], ["replay", file, "--into-service", "--sample-rate", 1]):
        assert "judge.kind is claude, not local" in program.run(*command, "--judge", "local", status=2).stderr
    for options in ([], ["--judge", "claude"]):
        assert "Judged 0 turns again" in program.run("rescore", "--failed", *options).stdout
    program.set(judge_claude_model="claude-haiku-5-5")
    assert "not claude-haiku-5-5" in program.run("rescore", status=2).stderr
    assert timeline.store.turns.backlog() == 0


def test_a_replay_through_the_service_reports_its_own_days(beside_a_paid_judge, timeline):
    program = beside_a_paid_judge
    timeline.at("2026-03-02T12:00")
    file = write_jsonl(program.folder / "old.jsonl", day_of_turns("2026-02-20", 3))
    program.run("replay", file, "--into-service", "--sample-rate", 1e-9)
    assert [(day["turns"], day["state"]) for day in program.json("daily")] == [(3, "closed")]


def test_rescoring_while_the_service_is_stopped_swallows_no_warning(llm_program, timeline):
    claim_folder(timeline.project, "service")
    timeline.feed(day_of_turns("2026-03-02", 0, 12))
    timeline.store.close()
    llm_program.set(data_dir=timeline.settings.data_dir)
    llm_program.run("rescore", "--failed")
    timeline.restart()
    assert [alert.kind for alert in timeline.at("2026-03-02T12:01")] == ["early_warning"]
