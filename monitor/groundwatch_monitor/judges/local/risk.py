"""From what the model and the word overlap show to the chance that a claim, or an answer, is unsupported."""

import numpy as np
from scipy.special import expit, logit

from groundwatch_monitor.judges.local.conflicts import Features
from groundwatch_monitor.judges.local.examination import Candidate
from groundwatch_monitor.judges.local.model.reader import Reading
from groundwatch_monitor.judges.local.overlap import word_features
from groundwatch_monitor.judges.local.parameters import Array, Linear, Parameters, Probes

COPIED_RISK = 0.005
_CONFLICT_RISK = 0.8
# Inventions come in runs. In a long answer, a claim's log-odds gain this times its riskier neighbour's risk.
_CONTAGION = 1.5

# Answers differ so much between these that each has its own blend of the evidence.
REGIMES = ("json", "brief", "long")


def claim_state(reading: Reading) -> Array:
    """What the claim probe reads."""
    return np.concatenate([reading.summary, reading.states.mean(0, dtype=np.float32)])


def token_states(candidate: Candidate, reading: Reading) -> Array:
    """What the token probe reads."""
    overlap = word_features(candidate)[reading.word_of_token]
    return np.hstack([reading.states, overlap, reading.closeness], dtype=np.float16)


def entailment_features(candidate: Candidate, readings: dict[str, Reading]) -> Features:
    features = {}
    for look in ("whole", "narrow", "tail"):
        entailment, neutral, contradiction = map(float, readings.get(look, readings["whole"]).logits)
        if candidate.statement.reply == "no":
            entailment, contradiction = contradiction, entailment
        features[f"entailment_{look}"] = entailment - float(np.logaddexp(neutral, contradiction))
        features[f"contradiction_{look}"] = contradiction - float(np.logaddexp(neutral, entailment))
    whole, narrow, tail = (features[f"entailment_{look}"] for look in ("whole", "narrow", "tail"))
    features |= {"entailment_least": min(whole, narrow, tail), "entailment_most": max(whole, narrow)}
    features["tail_read"] = "tail" in readings
    closeness = np.sort(readings["whole"].closeness, 0)
    for stage, cosines in enumerate(closeness.T):
        features |= {
            f"closeness_{stage}": float(cosines.mean()),
            f"least_closeness_{stage}": float(cosines[:3].mean()),
        }
    return features


def probe_features(token_scores: Array, reading: Reading, probes: Probes) -> Features:
    chances = np.sort(expit(token_scores.astype(float)))
    return {
        "claim_probe": float(probes.claim(claim_state(reading))),
        "token_top": float(_log_odds(chances[-3:].mean())),
        "token_mean": float(_log_odds(chances.mean())),
    }


def model_features(candidate: Candidate, readings: dict[str, Reading], probes: Probes) -> Features:
    """Empty for a claim that the model did not need to read."""
    if not readings:
        return {}
    whole = readings["whole"]
    token_scores = probes.token(token_states(candidate, whole))
    return entailment_features(candidate, readings) | probe_features(token_scores, whole, probes)


def squashed(table: Array, names: list[str]) -> Array:
    """For the regression, which a very large count would otherwise carry away."""
    is_log_odds = [name.startswith("token_") for name in names]
    return np.where(is_log_odds, table, np.sign(table) * np.log1p(np.abs(table)))


def regime(claim: Features) -> str:
    return "json" if claim["json_share"] > 0.5 else "brief" if claim["brief"] else "long"


def own_risks(claims: list[Features], parameters: Parameters) -> Array:
    """The risk of each claim of one answer, taken alone."""
    risks = np.full(len(claims), COPIED_RISK)
    if read := [index for index, claim in enumerate(claims) if _was_read(claim)]:
        table = np.array([[claims[index][name] for name in parameters.features] for index in read], float)
        blend = parameters.blends[REGIMES.index(regime(claims[0]))]
        risks[read] = expit(
            blend(np.column_stack([squashed(table, parameters.features), parameters.forest(table)]))
        )
    for index, claim in enumerate(claims):
        if claim["is_reply"]:  # the probes cannot see whether it was yes or no
            # Before an explanation it may answer a loosely put question, and only a contradiction counts.
            against = min(claim["contradiction_whole"], claim["contradiction_narrow"]) - 2
            risks[index] = expit(-claim["entailment_most"] if len(claims) == 1 else against)
    return _floored(risks, claims)


def answer_summary(claims: list[Features], own: Array) -> Array:
    """What the answer's risk is estimated from."""
    odds = _log_odds(np.array([own.max(), 1 - np.prod(1 - own), own.mean()]))
    shape = [claims[0][name] for name in ("json_share", "has_question", "new_share_overall")]
    return np.array([*odds, np.log(len(own)), *shape])


def final_risks(claims: list[Features], own: Array, answer: Linear) -> Array:
    """The weakest claim bears the risk of the whole answer, so several small doubts can add up to a flag."""
    whole = expit(answer(answer_summary(claims, own)))
    beside = np.maximum(np.append(0, own[:-1]), np.append(own[1:], 0))
    risks = np.minimum(own if claims[0]["brief"] else expit(_log_odds(own) + _CONTAGION * beside), whole)
    risks[own.argmax()] = whole
    return _floored(risks, claims)


def is_contradiction(claim: Features) -> bool:
    """Whether the contexts speak against an unsupported claim, rather than being silent on it."""
    if not _was_read(claim):
        return False
    # The model also calls unrelated texts contradictory, so the evidence must be on the claim's subject.
    related = claim["in_best"] >= 0.4 or claim["question_in_chosen"] >= 0.5 or claim["closeness_1"] >= 0.7
    return _has_conflict(claim) or claim["flag_denied"] >= 1 or (claim["contradiction_whole"] > 0 and related)


def _floored(risks: Array, claims: list[Features]) -> Array:
    """Labelled answers have too few one-word mistakes for the fit to give them their due."""
    plain = [
        _was_read(claim)
        and not (claim["is_reply"] and len(claims) > 1)
        and (_has_conflict(claim) or _is_baseless(claim))
        for claim in claims
    ]
    return np.where(plain, np.maximum(risks, _CONFLICT_RISK), risks)


def _has_conflict(claim: Features) -> bool:
    contradiction = claim["contradiction_whole"]
    return bool(
        claim["wrong_number"]
        or claim["wrong_units"]
        or claim["wrong_subject"]
        or claim["new_times"]
        or (claim["brief"] and (claim["wrong_record"] or claim["wrong_bounds"]))
        or (claim["wrong_hours"] and regime(claim) == "json")
        or (claim["flag_invented"] >= 1 and (claim["json_share"] == 1 or claim["entailment_whole"] < 0))
        or (claim["misplaced_number"] > 0.2 and contradiction > 2)
        or (claim["flipped"] > 0.5 and contradiction > 3)
    )


def _is_baseless(claim: Features) -> bool:
    """Neither words nor the model tie it, or its last clause, to the evidence."""
    if claim["new_masked"] or (claim["brief"] and claim["in_chosen"] < 0.15 and claim["entailment_most"] < 0):
        return True
    is_new = claim["tail_read"] and claim["new_clause"] > 0.9 and claim["entailment_tail"] < -3
    # In a long sentence, a clause of new words is as often a paraphrase.
    return bool(is_new and claim["in_best"] > 0.3 and claim["length"] <= 10)


def _was_read(claim: Features) -> bool:
    return "entailment_whole" in claim


def _log_odds(chances: Array) -> Array:
    log_odds: Array = logit(np.clip(chances, 1e-4, 1 - 1e-4))
    return log_odds
