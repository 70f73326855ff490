"""What a claim's words show when laid against the contexts. No model is involved."""

import math
from collections import Counter
from itertools import groupby, pairwise

import numpy as np
import regex
from scipy.ndimage import uniform_filter1d

from groundwatch_monitor.judges.local.conflicts import (
    Features,
    flag_features,
    is_spliced,
    json_flags,
    schedule_features,
    specific_features,
)
from groundwatch_monitor.judges.local.evidence import Evidence, coverage, weighted_terms
from groundwatch_monitor.judges.local.examination import Candidate, Examination
from groundwatch_monitor.judges.local.parameters import Array
from groundwatch_monitor.judges.local.text.words import is_negated, words

_ABOUT_SOURCES = regex.compile(
    r"\b(?:passages?|documents?|contexts?|the (?:article|text|data|question|answer)|information)\b", regex.I
)
_SUMS_UP = regex.compile(r"\W*(?:overall|in (?:summary|conclusion|short)|therefore|so|thus)\b", regex.I)
_HEDGE = regex.compile(
    r"\b(?:may|might|can|could|typically|usually|often|generally|such as|important)\b", regex.I
)


def overlap_features(examination: Examination) -> list[Features]:
    """A row for each claim."""
    turn, evidence, candidates = examination.turn, examination.evidence, examination.candidates
    flags = json_flags(evidence)
    shared = {
        "claims": len(candidates),
        "context_words": evidence.length,
        "json_share": sum(sentence.fact is not None for sentence in evidence.sentences)
        / len(evidence.sentences),
        "has_question": bool(turn.question.strip()),
        "same_language": _spelling_likeness(turn.answer, [sentence.text for sentence in evidence.sentences]),
    }
    rows = [
        {
            **shared,
            **_form(candidate, turn.answer),
            **_wording(candidate, evidence, candidate.asked),
            **_negation(candidate),
            **specific_features(candidate),
            **schedule_features(candidate),
            **flag_features(candidate, flags),
            "wrong_subject": is_spliced(candidate, previous),
        }
        for previous, candidate in zip([None, *candidates], candidates, strict=False)
    ]
    # Inventions come in runs, so each claim is also told how its neighbours look.
    shares = [row["new_share"] for row in rows]
    overall = sum(shares) / len(shares)
    for index, row in enumerate(rows):
        beside = shares[max(0, index - 1) : index] + shares[index + 1 : index + 2] or shares
        row |= {"new_share_beside": sum(beside) / len(beside), "new_share_overall": overall}
    return rows


def word_features(candidate: Candidate) -> Array:
    """A row for each word of the hypothesis: how new it, its neighbourhood and the whole claim are."""
    evidence, previous, rows = candidate.evidence, "", []
    for written in candidate.statement.hypothesis.split():
        parts = []
        for word in words(written):
            new = word.stem not in evidence.index and word.stem not in candidate.asked
            unchosen = word.stem not in candidate.chosen_terms
            unpaired = (previous, word.stem) not in evidence.bigrams
            parts.append(
                (new * word.weight, unchosen * word.weight, unpaired, word.weight, new * word.is_number)
            )
            previous = word.stem
        rows.append([sum(column) / len(parts) for column in zip(*parts, strict=True)] or [0.0] * 5)
    own = np.array(rows)
    around = uniform_filter1d(own[:, :3], 5, axis=0, mode="nearest")
    return np.hstack([own, around, np.broadcast_to(own[:, :3].mean(0), around.shape)])


def _form(candidate: Candidate, answer: str) -> Features:
    statement = candidate.statement
    written = answer[statement.start : statement.end]
    return {
        "brief": candidate.brief,
        "length": sum(candidate.terms.values()),
        "clauses": len(candidate.clauses),
        "is_item": statement.role == "item",
        "has_lead": bool(statement.lead),
        "is_reply": bool(statement.reply),
        "about_sources": bool(_ABOUT_SOURCES.search(statement.text)),
        "framing": len(written) - len(statement.text),
        "sums_up": bool(_SUMS_UP.match(written)),
        "hedges": len(_HEDGE.findall(written)),
    }


def _wording(candidate: Candidate, evidence: Evidence, asked: dict[str, float]) -> Features:
    terms, best = candidate.terms, candidate.chosen[0]
    chosen = candidate.chosen_terms
    new = {term: weight for term, weight in terms.items() if term not in evidence.index and term not in asked}
    sequence = [word for clause in candidate.clauses for word in clause.words]
    content = [word for word in sequence if word.weight > 0.3 and not word.is_number]
    runs = [
        sum(word.weight for word in run)
        for is_new, run in groupby(content, lambda w: w.stem in new)
        if is_new
    ]
    bigrams = [(a.stem, b.stem) in evidence.bigrams for a, b in pairwise(sequence)]
    by_clause = [weighted_terms([clause]) for clause in candidate.clauses]
    by_clause = [clause for clause in by_clause if sum(clause.values()) >= 1] or [terms]
    in_clauses = [coverage(clause, chosen) for clause in by_clause]
    order = {word.stem: place for place, word in reversed(list(enumerate(best.words)))}
    places = [order[word.stem] for word in content if word.stem in order]
    return {
        "in_contexts": coverage(terms, evidence.index),
        "in_chosen": coverage(terms, chosen),
        "in_best": coverage(terms, best.terms),
        "best_in_claim": coverage(weighted_terms(best.clauses), terms),
        "question_in_chosen": coverage(asked, chosen),
        "chosen": len(candidate.chosen),
        "chosen_fields": sum(
            sentence.fact is not None and bool(sentence.fact.name) for sentence in candidate.chosen
        ),
        "new_weight": sum(new.values()),
        "new_share": coverage(terms, new),
        "new_run": max(runs, default=0),
        "unchosen_weight": sum(weight for term, weight in terms.items() if term not in chosen),
        "bigrams": sum(bigrams) / len(bigrams) if bigrams else 0.5,
        "new_bigrams": bigrams.count(False),
        "worst_clause": min(in_clauses),
        "clause_spread": max(in_clauses) - min(in_clauses),
        "new_clause": max(coverage(clause, new) for clause in by_clause),
        "reordered": sum(a > b for a, b in pairwise(places)) / max(1, len(places) - 1),
    }


def _negation(candidate: Candidate) -> Features:
    """How well a clause matches its closest clause of evidence, where just one of the two is negated."""
    flipped = 0.0
    known = [clause for sentence in candidate.chosen for clause in sentence.clauses]
    for clause in candidate.clauses:
        terms = weighted_terms([clause])
        negated = is_negated(clause.text) != (candidate.statement.reply == "no")
        match, agrees = max(
            ((coverage(terms, other.stems), is_negated(other.text) == negated) for other in known),
            default=(0, True),
        )
        if not agrees:
            flipped = max(flipped, match)
    return {
        "negated": is_negated(candidate.statement.text),
        "evidence_negated": is_negated(candidate.chosen[0].text),
        "flipped": flipped,
    }


def _spelling_likeness(answer: str, sentences: list[str]) -> float:
    """The cosine of letter-pair counts, which is high within a language whatever the subject."""
    one, other = (
        Counter(pair for pair in pairwise(text[:2000].lower()) if not "".join(pair).strip().isdigit())
        for text in (answer, " ".join(sentences[:40]))
    )
    size = math.hypot(*one.values()) * math.hypot(*other.values())
    return sum(count * other[pair] for pair, count in one.items()) / size if size else 0.0
