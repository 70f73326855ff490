"""Ties the shipped parameters to a floor, on the project's own answers that they were neither fitted nor tuned on."""

from statistics import mean

from benchmarks.local_judge.corpus import written_answers, written_sentences
from benchmarks.local_judge.measures import judged

ANSWERS = written_answers("test", data=None)[::5]


def test_good_answers_pass(judge):
    outcomes = judged(judge, [answer.good for answer in ANSWERS])

    assert len(outcomes) > 60
    assert mean(outcome.pages for outcome in outcomes) <= 0.08


def test_their_twins_are_caught(judge):
    outcomes = judged(judge, [answer.twins[0] for answer in ANSWERS if answer.twins])

    assert len(outcomes) > 50
    assert mean(outcome.caught for outcome in outcomes) >= 0.45


def test_claims_are_told_from_other_sentences(judge, make_turn):
    sentences = dict(written_sentences("test"))
    scores = judge.score([make_turn(text, []) for text in sentences])

    assert (
        mean(
            (score.status == "scored") == is_claim
            for score, is_claim in zip(scores, sentences.values(), strict=True)
        )
        >= 0.9
    )
