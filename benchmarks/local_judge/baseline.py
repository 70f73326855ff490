"""The same model in plain transformers, fp32. Runs in an environment of its own, without groundwatch.

Reads {"model": folder, "pairs": [[premise, hypothesis], ...]} from standard input, and writes
the seconds that the pairs took and the logits of each.
"""

import json
import sys
import time

import torch
from transformers import AutoModelForSequenceClassification, AutoTokenizer


def main() -> None:
    job = json.load(sys.stdin)
    tokenizer = AutoTokenizer.from_pretrained(job["model"])
    model = AutoModelForSequenceClassification.from_pretrained(job["model"], dtype=torch.float32).eval()

    def logits(premise: str, hypothesis: str) -> list[float]:
        with torch.inference_mode():
            scores: list[float] = (
                model(**tokenizer(premise, hypothesis, return_tensors="pt")).logits[0].tolist()
            )
        return scores

    logits(*job["pairs"][0])
    started = time.perf_counter()
    results = [logits(*pair) for pair in job["pairs"]]
    json.dump({"seconds": time.perf_counter() - started, "logits": results}, sys.stdout)


if __name__ == "__main__":
    main()
