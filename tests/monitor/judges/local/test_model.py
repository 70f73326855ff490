import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy.special import logit

from groundwatch_monitor.judges.local.model.download import model_folder
from groundwatch_monitor.judges.local.model.encoder import Encoder
from groundwatch_monitor.judges.local.model.marks import Mark, MarkedTokens
from groundwatch_monitor.judges.local.model.parameters import SHIPPED, Parameters

REFERENCE = json.loads(
    (Path(__file__).parents[3] / "data" / "reference-logits.json").read_text(encoding="utf-8")
)


def unfitted():
    """Parameters that leave the published model as it is."""
    shipped = Parameters.load(SHIPPED)
    arrays = {name: np.zeros_like(array) for name, array in shipped.arrays.items()}
    published = shipped.arrays["published_classifier"]
    kept = {
        "classifier": published,
        "published_classifier": published,
        "blend": np.array([1, 0, 0], np.float32),
    }
    return replace(
        shipped, arrays=arrays | kept | {"classifier_bias": np.array(REFERENCE["bias"], np.float32)}
    )


@pytest.mark.parametrize(("bf16", "tolerance"), [(False, 0.005), (True, 0.6)])
def test_the_graph_matches_transformers(bf16, tolerance):
    parameters = unfitted()
    encoder = Encoder(model_folder(parameters.model, parameters.revision, None), parameters, bf16=bf16)
    vocabulary, sequences = encoder.vocabulary, []
    for pair in REFERENCE["pairs"]:
        premise, hypothesis = (vocabulary.tokens(text).ids for text in pair)
        ids = np.hstack([vocabulary.start, premise, vocabulary.separator, hypothesis, vocabulary.separator])
        sequences.append(MarkedTokens(ids, np.ones((len(ids), len(Mark)), np.float32)))
    _, unsupported, contradicted = logit(np.array(encoder.read(sequences))).T
    entailment, neutral, contradiction = np.array(REFERENCE["logits"]).T

    assert unsupported == pytest.approx(np.logaddexp(neutral, contradiction) - entailment, abs=tolerance)
    assert contradicted == pytest.approx(contradiction - neutral, abs=tolerance)
