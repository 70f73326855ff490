"""From a Kafka record to its stored score, and pages while the judge is busy: python -m benchmarks.latency"""

import json
import time
from contextlib import closing
from datetime import UTC, datetime
from itertools import islice
from statistics import quantiles

import duckdb
import httpx2

from benchmarks import traffic
from benchmarks.rig import ask, program_on, scratch_broker
from tests.support.program import wait_until

LIGHT, BURST = 100, 3_000


def main() -> None:
    events = (
        event | {"answer": f"{event['answer']} {event['contexts'][1]['text'][:120]}."}
        for event in traffic.turns(1 + LIGHT + BURST)
    )
    with (
        scratch_broker() as (folder, broker),
        program_on(folder, broker, topic := broker.new_topic(), sample_rate=1) as program,
    ):
        service = program.start("run")
        address = service.dashboard()
        broker.produce(topic, islice(events, 1))
        wait_until(
            lambda: sum(day["scored"] for day in ask(address, "daily_figures")), 600
        )  # the model is loaded
        with closing(broker.producer()) as producer:
            for event in islice(events, LIGHT):
                event |= {"timestamp": datetime.now(UTC).isoformat(), "tags": {"load": "light"}}
                producer.send(topic, json.dumps(event).encode()).get()
                time.sleep(0.7)
        broker.produce(topic, events)
        pages = []
        with httpx2.Client(base_url=address) as browser:
            for path in ["/", "/queue", "/incidents"] * 20:
                time.sleep(0.2)
                pages.append(browser.get(path).raise_for_status().elapsed.total_seconds())
        assert ask(address, "judge_backlog")["pending"], "the judge was not busy throughout"
        service.stop()
        with duckdb.connect(program.data_dir / "groundwatch.duckdb") as database:
            delays = [
                row[0]
                for row in database.execute(
                    "SELECT epoch(scored_at - happened_at) FROM turns WHERE tags['load'] = 'light'"
                ).fetchall()
            ]
    for name, seconds in (("Record to stored score", delays), ("A page while the judge is busy", pages)):
        cuts = quantiles(seconds, n=20)
        print(f"{name}: median {cuts[9]:.2f} s, p95 {cuts[18]:.2f} s")


if __name__ == "__main__":
    main()
