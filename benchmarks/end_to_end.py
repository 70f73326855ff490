"""200,000 RAGTruth turns through Kafka, the local judge and Slack; only the third day is bad.

    python -m benchmarks.end_to_end ragtruth.jsonl.gz held-out-parameters.npz

The parameters come from the local judge's fit script with some sources left out (see docs/local-judge.md),
and only those sources are used. The labels are those of RAGTruth's annotators.
"""

import argparse
import gzip
import json
import time
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path
from random import Random

from sentencex import get_sentence_boundaries

from benchmarks.rig import program_on, scratch_broker, wait_until_settled
from benchmarks.traffic import midnight
from groundwatch_monitor.judges.local import LocalJudge
from tests.support.loopback import Slack

TURNS = 200_000


def peoples_faithfulness(row: dict) -> float:
    """The share of sentences that no span touches."""
    sentences = [each for each in get_sentence_boundaries("en", row["answer"]) if each["text"].strip()]
    spans = row["unfaithful_spans"]
    touched = sum(
        any(span["start"] < each["end_index"] and each["start_index"] < span["end"] for span in spans)
        for each in sentences
    )
    return 1 - touched / len(sentences)


def three_days(rows: list[dict]) -> Iterator[dict]:
    chance, start = Random(0), midnight(3)
    from_gpt = [row for row in rows if row["generator"].startswith("gpt")]
    bad, fine = (
        [row for row in rows if (peoples_faithfulness(row) < 0.7) == wanted] for wanted in (True, False)
    )
    print(f"{len(rows)} held-out answers: {len(from_gpt)} by GPT, {len(bad)} under 0.7 by people's labels")
    for number in range(TURNS):
        row = chance.choice(from_gpt if 3 * number < 2 * TURNS else bad if chance.random() < 0.3 else fine)
        yield {name: row[name] for name in ("question", "answer", "contexts")} | {
            "id": f"turn-{number}",
            "conversation_id": f"chat-{number}",
            "timestamp": (start + timedelta(days=3 * number / TURNS)).isoformat(),
            "tags": {"model": row["generator"]},
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("ragtruth", type=Path)
    parser.add_argument("parameters", type=Path)
    arguments = parser.parse_args()
    held_out = set(LocalJudge(parameters=arguments.parameters).held_out_sources)
    with gzip.open(arguments.ragtruth) as lines:
        rows = [
            row
            for row in map(json.loads, lines)
            if row["task"].lower() == "qa" and row["source_id"] in held_out
        ]
    with scratch_broker() as (folder, broker), Slack() as slack:
        broker.produce(topic := broker.new_topic(3), three_days(rows), compression_type="lz4")
        with program_on(
            folder, broker, topic, slack=slack, judge_local_parameters=arguments.parameters.resolve()
        ) as program:
            started, service = time.monotonic(), program.start("run")
            service.wait_for("reach on", seconds=3_600)
            wait_until_settled(program, TURNS)
            print(f"Settled after {time.monotonic() - started:.0f} s\n{program.run('daily').stdout}")
            breached = [alert["day"] for alert in program.json("alerts") if alert["kind"] == "daily_p10"]
            service.stop()
    print(f"Slack heard {len(slack.messages)} message(s):", *slack.texts(), sep="\n\n")
    third_day = str(midnight(1).date())
    raise SystemExit(
        breached != [third_day] or [f"breach on {third_day}" in text for text in slack.texts()] != [True]
    )


if __name__ == "__main__":
    main()
