"""How many turns masking changes, and how many on one side only: python -m benchmarks.masking FILE.jsonl.gz ...

It needs no judge: a turn that masking leaves alone keeps its score.
"""

import gzip
import re
import sys
import time
from collections import Counter
from pathlib import Path

from groundwatch_monitor.formats.events.parser import EventParser
from groundwatch_monitor.judges.grounds import Grounds
from groundwatch_monitor.masking.masker import Masked, Masker
from groundwatch_monitor.settings.schema import Settings


def squeezed(text: str) -> str:
    return re.sub(r"[^\w\n]", "", text).casefold()


def values(text: str, masked: Masked) -> dict[str, str]:
    """What each placeholder stands for. Of a phone number, the seven digits that all its spellings share."""
    found = {}
    for swap in masked.swaps:
        placeholder = masked.text[swap.start : swap.end]
        value = squeezed(text[swap.original_start : swap.original_end])
        found[placeholder] = value[-7:] if "PHONE" in placeholder else value
    return found


def is_one_sided(answer: str, evidence: str, masked_answer: Masked, masked_evidence: Masked) -> bool:
    """Whether both sides have a value but do not share its placeholder. It uses none of masking's own matching."""
    sides = values(answer, masked_answer), values(evidence, masked_evidence)
    return any(
        value in squeezed(answer)
        and value in squeezed(evidence)
        and not all(placeholder in side for side in sides)
        for placeholder, value in (sides[0] | sides[1]).items()
    )


if __name__ == "__main__":
    settings = Settings()
    parser, masker = EventParser(settings), Masker(settings)
    print("| Data | Turns | Changed | In the answer | On one side only | A turn |\n|---|--:|--:|--:|--:|--:|")
    for path in map(Path, sys.argv[1:]):
        lines = gzip.decompress(path.read_bytes()).splitlines()
        turns = [turn for line in lines if (turn := parser.turn_as_given(path.name, (0, line, 0)))]
        started = time.process_time()
        changed = [turn for turn in turns if masker.turn(turn) is not turn]
        seconds = time.process_time() - started
        counts = Counter(changed=len(changed), answer=0, one_sided=0)
        for turn in changed:
            texts = [turn.answer, "\n".join(context.text for context in Grounds().evidence(turn))]
            masked = masker.texts(texts)
            counts["answer"] += bool(masked[0].swaps)
            counts["one_sided"] += is_one_sided(*texts, *masked)
        shares = " | ".join(f"{count} ({count / len(turns):.2%})" for count in counts.values())
        print(f"| {path.name} | {len(turns):,} | {shares} | {seconds / len(turns) * 1000:.2f} ms |")
