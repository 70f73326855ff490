"""Ingest beside a bare poll loop and Quix Streams, and its memory: python -m benchmarks.ingest"""

import argparse
import re
import subprocess
import time
import uuid
from contextlib import closing
from pathlib import Path
from statistics import median

from kafka import KafkaConsumer

from benchmarks import traffic
from benchmarks.rig import ask, program_on, scratch_broker, throwaway_python
from groundwatch_consumers.kafka.client import GROUP_OPTIONS
from tests.support.loopback import Llm


def bare_loop(broker, topic: str, total: int) -> float:
    options = {
        "auto_offset_reset": "earliest",
        "check_crcs": True,
        "max_poll_records": 5_000,
        "fetch_max_bytes": GROUP_OPTIONS["fetch_max_bytes"],
    }
    with closing(
        KafkaConsumer(topic, bootstrap_servers=broker.address, group_id=uuid.uuid4().hex, **options)
    ) as consumer:
        seen, started = 0, None
        while seen < total:
            seen += sum(map(len, consumer.poll(200).values()))
            started = started or (time.monotonic() if seen else None)
        return total / (time.monotonic() - started)


def groundwatch(folder: Path, broker, topic: str, total: int, **settings) -> tuple[float, list[int]]:
    """The real service, with a spending cap of zero so that nothing is judged. Also gives its memory, in MB."""
    with Llm() as llm, program_on(folder, broker, topic, llm, judge_daily_cap_usd=0, **settings) as program:
        service, memory, first = program.start("run"), [], None
        address = service.dashboard()
        while True:
            read = ask(address, "turns_read")
            first = first or (read and (time.monotonic(), read))
            status = Path(f"/proc/{service.process.pid}/status").read_text()
            memory.append(int(re.search(r"VmRSS:\s*(\d+)", status)[1]) // 1024)
            if read >= total:
                return (total - first[1]) / (time.monotonic() - first[0]), memory
            time.sleep(0.2)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=500_000)
    parser.add_argument("--memory", action="store_true", help="measure only memory; try --turns 5000000")
    arguments = parser.parse_args()
    with scratch_broker() as (folder, broker):
        topic, total = broker.new_topic(4), arguments.turns
        broker.produce(topic, traffic.turns(total), compression_type="lz4" if arguments.memory else None)
        if arguments.memory:
            memory = groundwatch(folder, broker, topic, total)[1]
            print(
                "Peak MB in each fifth of the run:",
                [max(memory[part * len(memory) // 5 : (part + 1) * len(memory) // 5]) for part in range(5)],
            )
            return
        quix = [
            throwaway_python(folder / "quix", "quixstreams", "xxhash"),
            "benchmarks/peers/quix_sampler.py",
            broker.address,
            topic,
            str(total),
        ]
        contenders = {
            "bare kafka-python loop": lambda: bare_loop(broker, topic, total),
            "Quix Streams": lambda: float(subprocess.check_output(quix)),
            "groundwatch": lambda: groundwatch(folder, broker, topic, total)[0],
            "groundwatch[fast]": lambda: groundwatch(
                folder, broker, topic, total, kafka_client="confluent-kafka"
            )[0],
        }
        rounds = [{name: measure() for name, measure in contenders.items()} for _ in range(3)]
    for name in contenders:
        print(f"{name}: {median(each[name] for each in rounds):,.0f} turns/s")


if __name__ == "__main__":
    main()
