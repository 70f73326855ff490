"""The same model in plain transformers, fp32. Runs in an environment of its own, without groundwatch.

Reads {"model": folder, "answers": [[[premise, hypothesis], ...], ...]} from standard input, and writes
the seconds that the answers took and the logits of each pair.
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

    def logits(pairs: list[list[str]]) -> list[list[float]]:
        premises, hypotheses = map(list, zip(*pairs, strict=True))
        batch = tokenizer(premises, hypotheses, padding=True, truncation=False, return_tensors="pt")
        with torch.inference_mode():
            scores: list[list[float]] = model(**batch).logits.tolist()
        return scores

    logits(job["answers"][0][:1])
    started = time.perf_counter()
    results = [logits(pairs) for pairs in job["answers"]]
    json.dump({"seconds": time.perf_counter() - started, "logits": results}, sys.stdout)


if __name__ == "__main__":
    main()
