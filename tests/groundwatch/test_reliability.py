"""Quick runs of the fault and scale-out benchmarks, and the data folder's life cycle."""

import gzip
import json
from pathlib import Path

import pytest

from benchmarks import traffic
from benchmarks.faults import KINDS, run_with_faults
from benchmarks.rig import program_on
from benchmarks.scale_out import differences_from_one_process, start_workers
from tests.support.program import wait_until
from tests.support.timeline import day_of_turns

RELEASED = sorted(Path(__file__).with_name("released").iterdir())


def test_one_fault_of_each_kind_changes_nothing(tmp_path, own_broker):
    outcome = run_with_faults(tmp_path, own_broker, turns=6_000, faults=len(KINDS), sample_rate=0.05)
    assert (outcome["differing"], outcome["alerts lost"], outcome["process deaths"]) == ([], 0, 2)
    assert outcome["messages repeated"] <= outcome["process deaths"]
    assert min(outcome["alerts"], *outcome["rows compared"].values()) > 0


def test_three_workers_one_killed_equal_one_process(tmp_path, broker):
    differing, compared = differences_from_one_process(tmp_path, broker, turns=6_000, sample_rate=0.05)
    assert differing == []
    assert min(compared.values()) > 0


def test_the_spending_cap_holds_across_workers(tmp_path, broker, llm):
    topic, llm.latency = broker.new_topic(4), 0.3
    settings = {
        "sample_rate": 1,
        "judge_daily_cap_usd": 0.06,
        "judge_concurrency": 1,
        "kafka_results_topic": f"{topic}-results",
    }
    with program_on(tmp_path, broker, topic, llm, **settings) as program:
        start_workers(program, 2)
        program.start("run").dashboard()
        broker.produce(topic, traffic.turns(120, passages=1), linger_ms=0, batch_size=1)
        wait_until(lambda: any("spending cap" in alert["title"] for alert in program.json("alerts")))
        wait_until(lambda: sum(day["sampled"] for day in program.json("daily")) == 120)
        # The cap pays for 20 requests, and each of the three processes may have one under way.
        assert 20 <= len(llm.requests) <= 24


def test_a_backup_of_a_running_service_restores_and_catches_up(llm_program, broker, topic):
    program, backup = llm_program, llm_program.folder / "saved" / "backup.duckdb"
    program.set(sample_rate=1)

    def scored():
        return sum(day["scored"] for day in program.json("daily"))

    broker.produce(topic, day_of_turns("2026-03-02", 10))
    service = program.start("run")
    wait_until(lambda: scored() == 10)
    program.run("backup", backup)
    broker.produce(
        topic, day_of_turns("2026-03-02", 5, conversation_id="chat") + day_of_turns("2026-03-02", 3)
    )
    wait_until(lambda: scored() == 18)
    assert "Stop `groundwatch run` first" in program.run("restore", backup, "--replace", status=2).stderr
    assert "Erased 5 turns" in (said := program.run("forget", "chat").stdout)
    assert f"Kafka topics {topic}" in said
    assert scored() == 13
    service.stop()
    assert "--replace" in program.run("restore", backup, status=2).stderr
    assert "not a groundwatch backup" in program.run("restore", __file__, "--replace", status=2).stderr
    assert "stays erased" in program.run("restore", backup, "--replace").stdout
    service = program.start("run")
    # The erased turns are read and counted again, but only the others are stored.
    wait_until(lambda: sum(day["turns"] for day in program.json("daily")) == 18 and scored() == 13)
    assert sum(day["sampled"] for day in program.json("daily")) == 13
    service.stop()


@pytest.mark.parametrize("release", RELEASED, ids=lambda folder: folder.name)
def test_a_released_data_folder_opens_whole(program, release):
    """Later versions may add fields to a listing, but every stored value must still be there."""

    def holds(new, old):
        if isinstance(old, dict):
            return all(name in new and holds(new[name], value) for name, value in old.items())
        if isinstance(old, list):
            return len(new) == len(old) and all(map(holds, new, old))
        return new == old

    program.data_dir.mkdir()
    (program.data_dir / "groundwatch.duckdb").write_bytes(
        gzip.decompress((release / "groundwatch.duckdb.gz").read_bytes())
    )
    for command, listed in json.loads(gzip.decompress((release / "listings.json.gz").read_bytes())).items():
        assert listed, command
        assert holds(json.loads(program.run(*command.split()).stdout), listed), command
