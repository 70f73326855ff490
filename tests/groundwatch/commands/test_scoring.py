import json
import stat

import pytest

from tests.support.program import wait_until, write_jsonl
from tests.support.timeline import FALSE, TRUE, day_of_turns, turn


def three_days(folder):
    rows = (
        day_of_turns("2026-03-01", 25) + day_of_turns("2026-03-02", 15, 10) + day_of_turns("2026-03-03", 25)
    )
    return write_jsonl(folder / "turns.jsonl", rows)


def test_score_gives_a_line_a_row_in_order_and_stores_nothing(llm_program, llm):
    rows = [
        turn(id="a", supported=5, reference="SECRET"),
        {"turn_id": "a", "rating": "up"},
        {"id": 2},
        {"answer": "Hi"},
    ]
    done = llm_program.run("score", "-", input="\n".join(map(json.dumps, rows)), status=1)
    scores = [json.loads(line) for line in done.stdout.splitlines()]
    assert [(score["status"], score["faithfulness"]) for score in scores] == [
        ("scored", 0.5),
        ("failed", None),
        ("no_context", None),
    ]
    assert [score["id"] for score in scores[:2]] == ["a", "2"]
    assert "standard input, line 3: the message has no answer field" in done.stderr
    assert "SECRET" not in str(llm.requests)
    assert not llm_program.data_dir.exists()


def test_replay_stores_days_and_alerts_without_telling_slack(llm_program, llm, slack):
    program, file = llm_program, three_days(llm_program.folder)
    program.environment["SLACK_WEBHOOK_URL"] = slack.webhook_url
    for _ in range(2):
        program.run("replay", file, "--sample-rate", 1)
    days = program.json("daily")
    assert [(day["date"], day["sampled"], day["p10"], day["breached"]) for day in days] == [
        ("2026-03-01", 25, 1, False),
        ("2026-03-02", 25, 0.2, True),
        ("2026-03-03", 25, 1, False),
    ]
    daily = [alert for alert in program.json("alerts") if alert["kind"] == "daily_p10"]
    assert [(alert["at"], alert["delivery"]) for alert in daily] == [("2026-03-02T23:59:59Z", "logged")]
    assert (slack.requests, len(llm.requests)) == ([], 75)
    assert f"not_found     {FALSE}" in program.run("worst", "2026-03-02").stdout
    assert stat.S_IMODE(program.data_dir.stat().st_mode) == 0o700
    assert {stat.S_IMODE(each.stat().st_mode) & 0o077 for each in program.data_dir.iterdir()} == {0}


def test_replay_notifies_when_asked(llm_program, slack):
    file = three_days(llm_program.folder)
    assert "SLACK_WEBHOOK_URL" in llm_program.run("replay", file, "--notify", status=2).stderr
    llm_program.environment["SLACK_WEBHOOK_URL"] = slack.webhook_url
    llm_program.run("replay", file, "--sample-rate", 1, "--notify")
    [text] = slack.texts()
    assert "breach on 2026-03-02" in text
    assert TRUE not in text


@pytest.mark.slow
def test_a_bad_key_leaves_turns_pending_and_failures_can_be_rescored(llm_program, llm):
    program, file = llm_program, write_jsonl(llm_program.folder / "one.jsonl", [turn()])
    llm.script.extend([llm.error(401)] * 20)
    assert "ANTHROPIC_API_KEY" in program.run("replay", file, "--sample-rate", 1, status=1).stderr
    assert [(day["pending"], day["failed"]) for day in program.json("daily")] == [(1, 0)]
    llm.script.clear()
    llm.script.extend([llm.reply("", "refused")] * 2)
    program.run("replay", file, "--sample-rate", 1, status=1)
    program.run("rescore", "--failed")
    assert [(day["scored"], day["failed"]) for day in program.json("daily")] == [(1, 0)]


@pytest.mark.slow
def test_at_the_cap_turns_wait_and_on_call_is_told(llm_program):
    llm_program.set(judge_daily_cap_usd=0.01, judge_concurrency=1)
    done = llm_program.run("replay", three_days(llm_program.folder), "--sample-rate", 1, status=1)
    assert "spending cap of $0.01" in done.stderr
    assert sum(day["pending"] for day in llm_program.json("daily")) == 75 - 4
    assert ["spending cap" in alert["title"] for alert in llm_program.json("alerts")] == [True]


@pytest.mark.slow
def test_listings_work_while_a_replay_owns_the_folder(llm_program, llm):
    llm.latency = 2
    replay = llm_program.start("replay", three_days(llm_program.folder), "--sample-rate", 1)
    wait_until(lambda: llm.requests)
    assert sum(day["pending"] for day in llm_program.json("daily")) > 0
    replay.kill()
    assert sum(day["sampled"] for day in llm_program.json("daily")) == 75


def test_bad_usage_exits_2_with_the_cause(program):
    (program.folder / "bad.toml").write_text("treshold = 0.5")
    for arguments in (("--config", "bad.toml", "daily"), ("daily", "--config", "bad.toml")):
        assert "Did you mean threshold?" in program.run(*arguments, status=2, cwd=program.folder).stderr
    assert "Cannot read absent.jsonl" in program.run("score", "absent.jsonl", status=2).stderr
    assert "kafka.topic" in program.run("run", status=2).stderr
    assert program.json("daily") == program.json("alerts") == []
