"""From what the model and the word overlap show to the chance that a claim, or an answer, is unsupported."""

import numpy as np
from scipy.special import expit, logit

from monitor.judges.local.examination import Candidate
from monitor.judges.local.model.reader import Reading
from monitor.judges.local.overlap import Features
from monitor.judges.local.parameters import Array, Parameters, Probes

# Mistakes come in runs, so each claim is also told how its neighbours look.
_OF_NEIGHBOURS = ("claim_probe", "token_top", "new_share")


def claim_state(reading: Reading) -> Array:
    """What the claim probe reads."""
    return np.concatenate([reading.summary, reading.states.mean(0, dtype=np.float32)])


def model_features(candidate: Candidate, reading: Reading, probes: Probes) -> Features:
    entailment, neutral, contradiction = map(float, reading.logits)
    if candidate.statement.reply == "no":
        entailment, contradiction = contradiction, entailment
    tokens = np.sort(probes.token(reading.states))
    closeness = np.sort(reading.closeness, 0)
    return {
        "entailment": entailment - float(np.logaddexp(neutral, contradiction)),
        "neutral": neutral - entailment,
        "contradiction": contradiction - float(np.logaddexp(neutral, entailment)),
        "claim_probe": float(probes.claim(claim_state(reading))),
        "token_top": float(tokens[-3:].mean()),
        "token_mean": float(tokens.mean()),
        **{f"closeness_{stage}": float(mean) for stage, mean in enumerate(closeness.mean(0))},
        **{f"least_closeness_{stage}": float(mean) for stage, mean in enumerate(closeness[:3].mean(0))},
    }


def with_neighbours(claims: list[Features]) -> list[Features]:
    """Adds to the rows of one answer's claims. A lone claim stands in for its own neighbours."""
    rows = [dict(claim) for claim in claims]
    for name in _OF_NEIGHBOURS:
        values = [claim[name] for claim in claims]
        total = sum(values)
        for index, row in enumerate(rows):
            beside = values[max(0, index - 1) : index] + values[index + 1 : index + 2] or values
            row[f"{name}_beside"] = sum(beside) / len(beside)
            row[f"{name}_overall"] = total / len(values)
    return rows


def claim_risks(claims: list[Features], parameters: Parameters) -> Array:
    """For the claims of one answer."""
    rows = with_neighbours(claims)
    risks = parameters.forest(np.array([[row[name] for name in parameters.features] for row in rows], float))
    # The probes cannot see whether a bare reply was yes or no, so it rests on the entailment scores alone.
    replies = [expit(-row["entailment"]) for row in rows]
    return np.where([row["is_reply"] for row in rows], replies, risks)


def answer_summary(risks: Array) -> Array:
    """The log-odds of the riskiest claim, and of any claim if they were independent."""
    summary: Array = logit(np.clip([risks.max(), 1 - np.prod(1 - risks)], 1e-4, 1 - 1e-4))
    return summary


def answer_risk(risks: Array, parameters: Parameters) -> float:
    return float(expit(parameters.answer(answer_summary(risks))))


def is_contradiction(claim: Features) -> bool:
    """Whether the contexts speak against an unsupported claim, rather than being silent on it."""
    if claim["flag_invented"] >= 1 or claim["flag_denied"] >= 1:
        return True
    # The model also calls unrelated texts contradictory, so the evidence must be on the claim's subject.
    related = claim["in_best"] >= 0.4 or claim["question_in_chosen"] >= 0.5 or claim["closeness_1"] >= 0.7
    return claim["contradiction"] > 0 and related
