"""Time and memory for turns of the usual size, and of 10 and 100 times that: python -m benchmarks.proportion"""

import json
import time
import tracemalloc

from benchmarks import traffic
from groundwatch_monitor.formats.events.parser import EventParser
from groundwatch_monitor.judges.build import local_judge
from groundwatch_monitor.settings.schema import Settings

TURNS = 8


def grown(factor: int, part: str) -> list[bytes]:
    payloads = []
    for event in traffic.turns(TURNS, passages=5 * (factor if part == "contexts" else 1), seed=factor):
        sentences = " ".join(context["text"] for context in event["contexts"][:5]).split(". ")
        count = 3 * (factor if part == "answer" else 1)
        claims = (
            f"In offer {number}, {sentences[number % len(sentences)].rstrip('.')}." for number in range(count)
        )
        payloads.append(json.dumps(event | {"answer": " ".join(claims)}).encode())
    return payloads


if __name__ == "__main__":
    settings = Settings()
    parser, judge = EventParser(settings), local_judge(settings.judge)
    judge.score([parser.turn_to_store("warm-up", (0, grown(1, "answer")[0], 0))])
    print("| Turn | Read and mask | Local judge | Peak Python memory |\n|---|--:|--:|--:|")
    for part, factor in (("usual", 1), ("contexts", 10), ("contexts", 100), ("answer", 10), ("answer", 100)):
        payloads = grown(factor, part)
        started = time.monotonic()
        turns = [parser.turn_to_store("grown", (0, payload, 0)) for payload in payloads]
        read = time.monotonic()
        judge.score(turns[1:])
        judged = time.monotonic()
        tracemalloc.start()
        judge.score([parser.turn_to_store("grown", (0, payloads[0], 0))])
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        times = f"{(read - started) / TURNS * 1000:.1f} ms | {(judged - read) / (TURNS - 1):.2f} s"
        print(f"| {part} × {factor} | {times} | {peak / 1e6:.1f} MB |", flush=True)
