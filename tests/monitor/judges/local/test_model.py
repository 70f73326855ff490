import json
from pathlib import Path

import numpy as np
import pytest

from groundwatch_monitor.judges.local.model.download import model_folder
from groundwatch_monitor.judges.local.model.reader import Pair, Reader

REFERENCE = json.loads(
    (Path(__file__).parents[3] / "data" / "reference-logits.json").read_text(encoding="utf-8")
)


def logits(bf16):
    reader = Reader(model_folder(REFERENCE["model"], None), bf16=bf16)
    return np.array([reading.logits for reading in reader.read([Pair(*pair) for pair in REFERENCE["pairs"]])])


def test_in_single_precision_the_graph_matches_transformers():
    assert logits(bf16=False) == pytest.approx(np.array(REFERENCE["logits"]), abs=0.005)


def test_in_bf16_it_stays_close():
    assert logits(bf16=True) == pytest.approx(np.array(REFERENCE["logits"]), abs=0.6)
