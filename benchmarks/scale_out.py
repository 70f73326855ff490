"""Workers against one process, for sameness and for throughput: python -m benchmarks.scale_out"""

import time
from itertools import islice
from pathlib import Path

from benchmarks import traffic
from benchmarks.rig import ask, program_on, scratch_broker, stored, wait_until_settled
from tests.support.broker import Broker
from tests.support.loopback import Llm
from tests.support.program import wait_until


def start_workers(program, count: int) -> list:
    workers = [program.start("worker") for _ in range(count)]
    for worker in workers:
        worker.wait_for("Sampling")
    return workers


def differences_from_one_process(
    folder: Path, broker: Broker, turns: int, sample_rate: float
) -> tuple[list[str], dict[str, int]]:
    """Three workers, one of them killed part-way. Returns what differs, and how many rows were compared."""
    topic = broker.new_topic(6)
    events = traffic.with_feedback(
        traffic.turns(turns, passages=1, bad_on_last_day=0.3), share=sample_rate / 4
    )
    outcomes = []
    with Llm() as llm:
        llm.latency = 0.02
        for scaled_out in (True, False):
            with program_on(folder, broker, topic, llm, sample_rate=sample_rate) as program:
                workers = []
                if scaled_out:
                    program.set(kafka_results_topic=f"{topic}-results")
                    workers = start_workers(program, 3)
                    broker.produce(topic, islice(events, turns // 2))
                    wait_until(lambda: len(llm.requests) > turns * sample_rate / 8, pause=0.01)
                    workers.pop().kill()
                    broker.produce(topic, events)
                owner = program.start("run")
                wait_until_settled(program, turns)
                for process in (*workers, owner):
                    process.stop()
                outcomes.append(stored(program))
    return [name for name in outcomes[0] if outcomes[0][name] != outcomes[1][name]], {
        name: len(rows) for name, rows in outcomes[0].items()
    }


def answers_a_second(
    folder: Path, broker: Broker, workers: int, latency: float = 1.0, each: int = 320
) -> float:
    """From the first message being produced until the owner has stored the last score."""
    topic, count = broker.new_topic(4), each * workers
    with (
        Llm() as llm,
        program_on(
            folder, broker, topic, llm, sample_rate=1, kafka_results_topic=f"{topic}-results"
        ) as program,
    ):
        llm.latency = latency
        start_workers(program, workers)
        address = program.start("run").dashboard()
        time.sleep(10)  # for the group to settle
        started = time.monotonic()
        for partition in range(4):
            broker.produce(topic, traffic.turns(count // 4, seed=partition), partition=partition)
        wait_until(lambda: sum(day["scored"] for day in ask(address, "daily_figures")) == count, 600)
        return count / (time.monotonic() - started)


if __name__ == "__main__":
    with scratch_broker() as (scratch, kafka):
        differing, compared = differences_from_one_process(scratch, kafka, 200_000, 0.01)
        print(
            f"Three workers, one killed, against one process: {differing or 'nothing'} differs in {compared}",
            flush=True,
        )
        one, four = (answers_a_second(scratch, kafka, count) for count in (1, 4))
    print(f"With 1 s of judge latency: 1 worker {one:.1f} answers/s, 4 workers {four:.1f}: {four / one:.2f}×")
    raise SystemExit(bool(differing))
