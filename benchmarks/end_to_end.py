"""Held-out answers through Kafka, the local judge and Slack, under default settings.

    python -m benchmarks.end_to_end DATA [week] [ragtruth]

week      Seven days of the corpus's held-out good answers, then a release that makes a quarter of them bad.
          Slack must hear nothing before the release, and hear within 60 judged answers of it.
ragtruth  Three days of RAGTruth's held-out answers. Only the third is bad, by its annotators' labels.
"""

import argparse
import time
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from random import Random

import duckdb

from benchmarks.local_judge.corpus import written_answers
from benchmarks.local_judge.labelled import Labelled, ragtruth
from benchmarks.rig import program_on, scratch_broker, wait_until_settled
from benchmarks.traffic import midnight
from tests.support.loopback import Slack
from tests.support.program import wait_until

WEEK_TURNS_A_DAY, TURNS_AFTER_RELEASE = 15_000, 15_000
HEARD_WITHIN = 60
RAGTRUTH_TURNS = 200_000


def event(number: int, row: Labelled, at: datetime, **tags: str) -> dict:
    return row.turn.model_dump(include={"question", "answer", "history"}) | {
        "id": f"turn-{number}",
        "conversation_id": f"chat-{number}",
        "timestamp": at.isoformat(),
        "contexts": [context.text for context in row.turn.contexts or []],
        "tags": tags,
    }


def play_week(data: Path) -> bool:
    answers = [one for one in written_answers("test", data) if not one.domain.startswith("one-liners")]
    good, bad = [one.good for one in answers], [one.bad for one in answers if one.twins]
    print(f"{len(good)} held-out good answers, and {len(bad)} bad twins")
    chance, healthy = Random(0), 7 * WEEK_TURNS_A_DAY
    with scratch_broker() as (folder, broker), Slack() as slack:
        week = (
            event(
                number,
                chance.choice(good),
                midnight(7) + timedelta(days=number / WEEK_TURNS_A_DAY),
                release="v1",
            )
            for number in range(healthy)
        )
        broker.produce(topic := broker.new_topic(3), week, compression_type="lz4")
        with program_on(folder, broker, topic, slack=slack) as program:
            service = program.start("run")
            wait_until_settled(program, healthy, seconds=3_600)
            print(
                f"{program.run('daily').stdout}\nSlack heard {len(slack.messages)} message(s) in that week."
            )
            was_quiet, released = not slack.messages, datetime.now(UTC)
            release = (
                event(
                    number,
                    chance.choice(bad if chance.random() < 0.25 else good),
                    datetime.now(UTC),
                    release="v2",
                )
                for number in range(healthy, healthy + TURNS_AFTER_RELEASE)
            )
            broker.produce(topic, release, compression_type="lz4")
            wait_until(lambda: slack.messages, 600)
            warned_at = next(
                alert["at"] for alert in program.json("alerts") if alert["kind"] == "early_warning"
            )
            service.stop()
            with duckdb.connect(program.data_dir / "groundwatch.duckdb", read_only=True) as database:
                [(judged,)] = database.execute(
                    "SELECT count(*) FROM turns WHERE happened_at BETWEEN ? AND ?::TIMESTAMPTZ",
                    [released, warned_at],
                ).fetchall()
    print(f"The warning came {judged} judged answers after the release:", *slack.texts(), sep="\n\n")
    return was_quiet and judged <= HEARD_WITHIN


def three_days(rows: list[Labelled]) -> Iterator[dict]:
    chance, start = Random(0), midnight(3)
    from_gpt = [row for row in rows if row.generator.startswith("gpt")]
    bad, fine = ([row for row in rows if (row.faithfulness < 0.7) == wanted] for wanted in (True, False))
    print(f"{len(rows)} held-out answers: {len(from_gpt)} by GPT, {len(bad)} under 0.7 by people's labels")
    for number in range(RAGTRUTH_TURNS):
        elapsed = timedelta(days=3 * number / RAGTRUTH_TURNS)
        row = chance.choice(from_gpt if elapsed.days < 2 else bad if chance.random() < 0.3 else fine)
        yield event(number, row, start + elapsed, model=row.generator)


def play_ragtruth(data: Path) -> bool:
    rows = [row for row in ragtruth(data, "test") if row.task == "qa"]
    with scratch_broker() as (folder, broker), Slack() as slack:
        broker.produce(topic := broker.new_topic(3), three_days(rows), compression_type="lz4")
        with program_on(folder, broker, topic, slack=slack) as program:
            started, service = time.monotonic(), program.start("run")
            service.wait_for("reach on", seconds=3_600)
            wait_until_settled(program, RAGTRUTH_TURNS)
            print(f"Settled after {time.monotonic() - started:.0f} s\n{program.run('daily').stdout}")
            breached = [alert["day"] for alert in program.json("alerts") if alert["kind"] == "daily_p10"]
            service.stop()
    print(f"Slack heard {len(slack.messages)} message(s):", *slack.texts(), sep="\n\n")
    third_day = str(midnight(1).date())
    return breached == [third_day] and [f"breach on {third_day}" in text for text in slack.texts()] == [True]


PLAYS = {"week": play_week, "ragtruth": play_ragtruth}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("plays", nargs="*", choices=[*PLAYS, []], metavar="PLAY")
    arguments = parser.parse_args()
    passed = [PLAYS[name](arguments.data) for name in arguments.plays or PLAYS]
    raise SystemExit(not all(passed))


if __name__ == "__main__":
    main()
