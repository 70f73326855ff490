"""`replay` without its judging, beside a plain json.loads loop: python -m benchmarks.replay"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks import traffic

PLAIN_LOOP = "import json, sys\nfor line in open(sys.argv[1], 'rb'): json.loads(line)"
# What the command does before it waits for the judge.
REPLAY = """
import sys, tempfile, threading
from pathlib import Path
from groundwatch.runtime.folder import reach
from groundwatch.tasks.replaying import read_file
from groundwatch_monitor.settings.schema import Settings
with tempfile.TemporaryDirectory() as folder, reach(settings := Settings(data_dir=folder)) as parts:
    read_file(settings, parts.call, threading.Event(), Path(sys.argv[1]))
"""


def seconds(script: str, file: Path) -> float:
    started = time.monotonic()
    subprocess.run([sys.executable, "-c", script, file], check=True, stderr=subprocess.DEVNULL)
    return time.monotonic() - started


if __name__ == "__main__":
    print("| Turns of 4 KB | json.loads loop | replay | Ratio |\n|--:|--:|--:|--:|")
    for count in (10_000, 200_000, 1_000_000):
        with tempfile.TemporaryDirectory() as scratch:
            with (path := Path(scratch, "turns.jsonl")).open("w") as lines:
                lines.writelines(traffic.as_lines(traffic.turns(count)))
            rounds = [(seconds(PLAIN_LOOP, path), seconds(REPLAY, path)) for _ in range(3)]
        plain, ours = map(median, zip(*rounds, strict=True))
        print(f"| {count:,} | {plain:.2f} s | {ours:.2f} s | {plain / ours:.2f}× |", flush=True)
