"""`groundwatch run` and `check`, against real Kafka."""

import json
from datetime import UTC, datetime, timedelta

import httpx2

from groundwatch.demo import traffic
from tests.support.program import wait_until, write_jsonl
from tests.support.timeline import day_of_turns


def test_a_bad_day_reaches_slack_and_good_days_do_not(program, broker, topic, slack):
    """The demo shop's traffic, sampled at the default 1% and judged by the real local model."""
    third_day = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(days=2)
    start = third_day - timedelta(days=traffic.RELEASE.days)
    first_day = (third_day - timedelta(days=2)).isoformat()
    events = traffic.events(start, third_day + timedelta(days=1))
    broker.produce(
        topic,
        [b"junk", *(event for event in events if event["timestamp"] >= first_day and "answer" in event)],
    )
    program.environment["SLACK_WEBHOOK_URL"] = slack.webhook_url
    program.set(public_url="https://watch.example")
    service = program.start("run")
    wait_until(lambda: any("breach" in text for text in slack.texts()), 240)
    days = program.json("daily")
    assert [(day["state"], day["breached"]) for day in days] == [
        ("closed", False),
        ("closed", False),
        ("closed", True),
    ]
    assert all(0.005 < day["sampled"] / day["turns"] < 0.015 for day in days)
    [text] = slack.texts()
    assert f"breach on {third_day.date()}" in text
    assert f"https://watch.example/days/{third_day.date()}" in text
    assert "Worst answers" in httpx2.get(f"{service.dashboard()}/days/{third_day.date()}").text
    assert [each["reason"] for each in program.json("unreadable")] == ["not_json"]
    service.stop()
    assert program.json("daily") == days


def test_a_dead_judge_and_a_kill_lose_no_turn(llm_program, llm, broker, topic):
    program = llm_program
    program.set(sample_rate=1)
    llm.script.extend([llm.error(401)] * 1000)
    broker.produce(topic, day_of_turns("2026-03-02", 30))
    service = program.start("run")
    service.wait_for("Turns are waiting for the judge")
    broker.produce(topic, day_of_turns("2026-03-02", 10))
    wait_until(lambda: [day["pending"] for day in program.json("daily")] == [40])
    assert "already runs" in program.run("run", status=2).stderr
    service.kill()
    llm.script.clear()
    service = program.start("run")
    file = write_jsonl(program.folder / "more.jsonl", day_of_turns("2026-03-01", 5))
    service.dashboard()
    assert "--into-service" in program.run("replay", file, status=2).stderr
    program.run("replay", file, "--into-service")
    assert [(day["turns"], day["scored"]) for day in program.json("daily")] == [(5, 5), (40, 40)]
    service.stop()


def test_check_suggests_a_mapping_that_then_passes(llm_program, broker, topic, slack):
    program = llm_program
    program.environment["SLACK_WEBHOOK_URL"] = slack.webhook_url
    event = {
        "session": "s1",
        "in": {"query": "Open?"},
        "out": {"reply": "It is open."},
        "passages": ["It is open."],
    }
    broker.produce(topic, [event] * 20)
    report = program.run("check", status=1).stdout
    assert "FAIL  mapping   20 unreadable" in report
    suggested = [line.strip() for line in report.splitlines() if " = '" in line]
    (config := program.folder / "mapped.toml").write_text("\n".join(["[mapping]", *suggested]))
    report = program.run("check", "--config", config).stdout
    for part in (
        "Read 20 turns",
        "'It is open.'",
        "claude-sonnet-5@faithfulness-2 works",
        "under a cap of $10",
        "for 7 days",
    ):
        assert part in report
    assert "Test" in json.dumps(slack.messages)
    program.set(sample_rate=1, judge_daily_cap_usd=0.05)
    assert "FAIL  capacity" in program.run("check", "--config", config, status=1).stdout
