"""Applies faults at random moments, and compares the outcome with an undisturbed run: python -m benchmarks.faults"""

import argparse
import resource
import time
from collections import Counter
from contextlib import closing
from itertools import islice
from pathlib import Path
from random import Random

from kafka import KafkaConsumer

from benchmarks import traffic
from benchmarks.rig import program_on, scratch_broker, stored, wait_until_settled
from tests.support.broker import Broker
from tests.support.loopback import Llm, Reply, Slack

KINDS = ("kill -9", "broker restart", "rebalance", "judge", "Slack down", "full disk")


class Saboteur:
    def __init__(self, program, broker: Broker, llm: Llm, slack: Slack) -> None:
        self._program, self._broker, self._llm, self._slack = program, broker, llm, slack
        self.deaths = 0
        self._start()

    def apply(self, kind: str) -> None:
        llm, environment = self._llm, self._program.environment
        if kind == "kill -9":
            self.service.kill()
        elif kind == "broker restart":
            self._broker.stop()
            self._broker.start()
        elif kind == "rebalance":
            options = {
                "bootstrap_servers": self._broker.address,
                "group_id": environment["GROUNDWATCH_KAFKA_GROUP_ID"],
            }
            with closing(
                KafkaConsumer(environment["GROUNDWATCH_KAFKA_TOPIC"], enable_auto_commit=False, **options)
            ) as intruder:
                deadline = time.monotonic() + 20
                while not intruder.assignment() and time.monotonic() < deadline:
                    intruder.poll(200)
        elif kind == "judge":
            silence = [lambda request: time.sleep(3) or llm.error(500)]
            garbage = [llm.reply("garbage")] * 20 + [Reply(200, "<html>")] * 3
            llm.script.extend(
                [llm.error(429, retry_after="1")] * 8 + [llm.error(500)] * 8 + garbage + silence * 4
            )
        elif kind == "Slack down":
            if not self._slack.script:
                self._slack.script.extend([Reply(503, "down")] * 2)
        else:  # every write now fails, as on a full disk
            resource.prlimit(self.service.process.pid, resource.RLIMIT_FSIZE, (0, 0))
            self.disk_is_full = True

    def revive(self, wait: float = 0) -> None:
        """As a supervisor would."""
        deadline = time.monotonic() + (60 if self.disk_is_full else wait)
        while self.service.process.poll() is None and time.monotonic() < deadline:
            time.sleep(0.05)
        if self.service.process.poll() is not None:
            assert self.disk_is_full or self.service.process.returncode == -9, self.service.log()
            self.deaths += 1
            self._start()

    def _start(self) -> None:
        self.service, self.disk_is_full = self._program.start("run"), False
        self.service.dashboard()


def is_lost(alert: dict, heard: list[str]) -> bool:
    """Slack is set up, so only a notice, such as the end of an incident that paged nobody, may be just logged."""
    if alert["delivery"] == "logged":
        return not alert["notice"]
    return not any(alert["title"] in text for text in heard)


def run_with_faults(
    folder: Path, broker: Broker, turns: int, faults: int, sample_rate: float
) -> dict[str, object]:
    chance, topic = Random(0), broker.new_topic(4)
    plan = [KINDS[number % len(KINDS)] for number in range(faults)]
    chance.shuffle(plan)
    events = traffic.with_feedback(
        traffic.turns(turns, passages=1, bad_on_last_day=0.3), share=sample_rate / 4
    )
    settings = {"sample_rate": sample_rate, "judge_claude_timeout_seconds": 2}
    with Llm() as llm, Slack() as slack, program_on(folder, broker, topic, llm, slack, **settings) as program:
        saboteur = Saboteur(program, broker, llm, slack)
        for kind in plan:
            for _ in range(2):
                broker.produce(topic, islice(events, turns // (2 * faults + 1)), compression_type="lz4")
                if kind:
                    time.sleep(chance.random() / 2)
                    saboteur.apply(kind)
                kind = None
            saboteur.revive(wait=chance.random())
        broker.produce(topic, events)
        wait_until_settled(program, turns)
        llm.script.clear()
        program.run("rescore", "--failed")
        wait_until_settled(program, turns)
        saboteur.service.stop()
        alerts, disturbed = program.json("alerts", "--all"), stored(program)
        with program_on(folder, broker, topic, llm, **settings) as reference:
            service = reference.start("run")
            wait_until_settled(reference, turns)
            service.stop()
            undisturbed = stored(reference)
    heard = slack.texts()
    return {
        "faults": dict(Counter(plan)),
        "process deaths": saboteur.deaths,
        "rows compared": {name: len(rows) for name, rows in undisturbed.items()},
        "differing": [name for name in undisturbed if undisturbed[name] != disturbed[name]],
        "alerts": len(alerts),
        "alerts lost": sum(is_lost(alert, heard) for alert in alerts),
        "messages repeated": len(heard) - len(set(heard)),
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=1_000_000)
    parser.add_argument("--faults", type=int, default=54)
    arguments = parser.parse_args()
    with scratch_broker() as (scratch, kafka):
        outcome = run_with_faults(scratch, kafka, arguments.turns, arguments.faults, sample_rate=0.01)
    print(*(f"{name}: {value}" for name, value in outcome.items()), sep="\n")
    raise SystemExit(bool(outcome["differing"] or outcome["alerts lost"]))
