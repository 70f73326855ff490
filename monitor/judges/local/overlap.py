"""What a claim's words, numbers and names show when laid against the contexts. No model is involved."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

import regex

from monitor.judges.local.evidence import Clause, Evidence, Sentence, clauses, coverage, weighted_terms
from monitor.judges.local.examination import Candidate, Examination
from monitor.judges.local.text.specifics import Specific
from monitor.judges.local.text.words import CONTRAST, is_negated, words

Features = dict[str, float]

_ABOUT_SOURCES = regex.compile(
    r"\b(?:passages?|documents?|contexts?|the (?:article|text|data|question|answer)|information)\b", regex.I
)
_SUMS_UP = regex.compile(r"\W*(?:overall|in (?:summary|conclusion|short)|therefore|so|thus)\b", regex.I)
_HEDGE = regex.compile(
    r"\b(?:may|might|can|could|typically|usually|often|generally|such as|important)\b", regex.I
)
_SCOPE_BREAK = regex.compile(rf"{CONTRAST.pattern}|,? and (?=it|they|there|the|is|has|offers|does)", regex.I)
_FILLER_KEYS = frozenset(word.stem for word in words("is has allowed enabled available included required"))


def overlap_features(examination: Examination) -> list[Features]:
    """A row for each claim."""
    turn, evidence, candidates = examination.turn, examination.evidence, examination.candidates
    asked = weighted_terms(clauses(turn.question[-500:]))
    flags = _flags(evidence)
    shared = {
        "claims": len(candidates),
        "context_words": evidence.length,
        "json_share": sum(sentence.fact is not None for sentence in evidence.sentences)
        / len(evidence.sentences),
        "has_question": bool(turn.question.strip()),
        "same_language": _spelling_likeness(turn.answer, [sentence.text for sentence in evidence.sentences]),
    }
    return [
        {
            **shared,
            "position": (position + 1) / len(candidates),
            **_form(candidate, turn.answer),
            **_wording(candidate, evidence, asked),
            **_negation(candidate),
            **_specifics(candidate, evidence, asked),
            **_flag_conflicts(candidate, flags),
        }
        for position, candidate in enumerate(candidates)
    ]


def _form(candidate: Candidate, answer: str) -> Features:
    statement = candidate.statement
    written = answer[statement.start : statement.end]
    return {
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
    chosen = {term for sentence in candidate.chosen for term in sentence.terms}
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


def _specifics(candidate: Candidate, evidence: Evidence, asked: dict[str, float]) -> Features:
    found: Features = dict.fromkeys(
        ("numbers", "new_numbers", "new_times", "new_dates", "new_names", "unchosen_numbers", "wrong_units"),
        0.0,
    )
    found |= dict.fromkeys(("misplaced_number", "misplaced_date", "misplaced_name"), -1.0)
    stated = {key for clause in candidate.clauses for specific in clause.specifics for key in specific.backs}
    wording = {word.stem: word.weight for word in words(candidate.statement.hypothesis) if not word.is_number}
    nearby = list(dict.fromkeys([*candidate.chosen, *evidence.shortlist(wording)[:6]]))
    for clause in candidate.clauses:
        for specific in clause.specifics:
            kind = "date" if specific.kind in ("weekday", "month") else specific.kind
            mentions = [(s, c, other) for s, c, other in _mentions(nearby) if other.kind == specific.kind]
            converted = any(f"{specific.key} {specific.unit}" in other.backs for _, _, other in mentions)
            found["numbers"] += kind == "number"
            if converted:
                continue
            if specific.key not in evidence.index and (
                specific.key not in asked or candidate.statement.reply
            ):
                found["new_times" if specific.unit == "time" else f"new_{kind}s"] += 1
            if kind == "number":
                found["unchosen_numbers"] += all(specific.key not in s.terms for s in candidate.chosen)
                units = {other.unit for _, _, other in mentions if specific.key in other.backs}
                comparable = specific.unit not in (None, "time") and units and not units & {None, "time"}
                found["wrong_units"] += bool(comparable and specific.unit not in units)
            misplaced = _misplacement(specific, clause, wording, stated, nearby)
            found[f"misplaced_{kind}"] = max(found[f"misplaced_{kind}"], misplaced)
    return found


def _misplacement(
    specific: Specific, clause: Clause, wording: dict[str, float], stated: set[str], nearby: list[Sentence]
) -> float:
    """How much better the claim's other words fit a different number (or day, or name) than this one."""
    own = {word.stem for word in words(clause.text) if word.stem == specific.key}
    around = {word.stem: word.weight for word in clause.words if not word.is_number and word.stem not in own}
    wording = {stem: weight for stem, weight in wording.items() if stem not in own}
    same = rival = 0.0
    for sentence in nearby:
        for other in sentence.clauses:
            fit = (coverage(around, other.stems) + coverage(wording, sentence.terms)) / 2
            in_lead = specific.kind == "name" and specific.key in sentence.terms
            if in_lead or any(specific.key in known.backs for known in other.specifics):
                same = max(same, fit)
            elif any(
                _could_replace(known, specific) and known.key not in stated for known in other.specifics
            ):
                rival = max(rival, fit)
    return rival - same


def _could_replace(one: Specific, other: Specific) -> bool:
    return one.kind == other.kind and (one.unit == other.unit or None in (one.unit, other.unit))


def _mentions(sentences: list[Sentence]) -> Iterator[tuple[Sentence, Clause, Specific]]:
    return ((s, clause, specific) for s in sentences for clause in s.clauses for specific in clause.specifics)


def _flags(evidence: Evidence) -> dict[tuple[str, ...], list[Sentence]]:
    """JSON's true, false and null fields, by the words that tell their keys apart."""
    fields = [(sentence, fact) for sentence in evidence.sentences if (fact := sentence.fact) and fact.flag]
    openers = Counter(name.split()[0] for name in {fact.name for _, fact in fields} if " " in name)
    flags: dict[tuple[str, ...], list[Sentence]] = {}
    for sentence, fact in fields:
        opener, _, rest = fact.name.partition(" ")
        name = rest if rest and openers[opener] > 1 else fact.name
        key = tuple(w.stem for w in words(name) if w.weight > 0.3 and w.stem not in _FILLER_KEYS)
        for spelling in {key, tuple(word.stem for word in words(name.replace(" ", "")))} - {()}:
            flags.setdefault(spelling, []).append(sentence)
    return flags


def _flag_conflicts(candidate: Candidate, flags: dict[tuple[str, ...], list[Sentence]]) -> Features:
    found = dict.fromkeys(
        ("flag_agrees", "flag_denied", "flag_invented", "flag_unknown", "flag_unknown_denied"), 0.0
    )
    subject = {word.stem for word in words(candidate.statement.hypothesis)}
    for scope in _SCOPE_BREAK.split(candidate.statement.text) if flags else []:
        stems = {word.stem for word in words(f"{scope} {scope.replace('-', '')}")}
        negated = is_negated(scope) != (candidate.statement.reply == "no")
        for key, fields in flags.items():
            share = sum(stem in stems for stem in key) / len(key)
            if share < 0.5:
                continue
            fact = max(fields, key=lambda field: len(field.terms & subject)).fact
            if fact and fact.flag == "unknown":
                name = "flag_unknown_denied" if negated else "flag_unknown"
            elif fact and (fact.flag == "no") == negated:
                name = "flag_agrees"
            else:
                name = "flag_denied" if negated else "flag_invented"
            found[name] += share**2
    return found


def _spelling_likeness(answer: str, sentences: list[str]) -> float:
    """The cosine of letter-pair counts, which is high within a language whatever the subject."""
    one, other = (
        Counter(pair for pair in pairwise(text[:2000].lower()) if not "".join(pair).strip().isdigit())
        for text in (answer, " ".join(sentences[:40]))
    )
    size = math.hypot(*one.values()) * math.hypot(*other.values())
    return sum(count * other[pair] for pair, count in one.items()) / size if size else 0.0
