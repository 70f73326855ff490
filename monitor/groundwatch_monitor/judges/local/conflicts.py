"""Lines up a claim's numbers, days, names, opening hours and JSON flags with those of the contexts."""

from collections import Counter

import regex

from groundwatch_monitor.judges.local.evidence import Clause, Evidence, Sentence, coverage
from groundwatch_monitor.judges.local.examination import Candidate
from groundwatch_monitor.judges.local.text.schedule import schedule
from groundwatch_monitor.judges.local.text.specifics import MASKED, Specific
from groundwatch_monitor.judges.local.text.words import CONTRAST, is_negated, words

Features = dict[str, float]
Flags = dict[tuple[str, ...], list[Sentence]]

_SCOPE_BREAK = regex.compile(
    rf"{CONTRAST.pattern}|,? and (?=(?:it|they|there|the|is|has|offers|does)\b)", regex.I
)
_DEADLINE = regex.compile(r"\b(?:before|ahead|prior|advance|notice|vor|vorher|tevoren|avant|antes)\b")
_NO_OWN_SUBJECT = regex.compile(r"(?:and|it|they)\b", regex.IGNORECASE)
_FILLER_KEYS = frozenset(word.stem for word in words("is has allowed enabled available included required"))
_COUNTS = ("numbers", "new_numbers", "new_times", "new_masked", "new_dates", "new_names", "unchosen_numbers")
_MISMATCHES = ("wrong_units", "wrong_bounds", "wrong_record", "wrong_number", "wrong_name")


def specific_features(candidate: Candidate) -> Features:
    evidence = candidate.evidence
    found = dict.fromkeys(_COUNTS + _MISMATCHES, 0.0)
    found |= dict.fromkeys(("misplaced_number", "misplaced_date", "misplaced_name"), -1.0)
    own = [(clause, specific) for clause in candidate.clauses for specific in clause.specifics]
    nearby = (
        list(dict.fromkeys([*candidate.chosen, *evidence.shortlist(candidate.wording)[:6]])) if own else []
    )
    for clause, specific in own:
        kind = "date" if specific.kind in ("weekday", "month") else specific.kind
        found["numbers"] += kind == "number"
        if f"{specific.key} {specific.unit}" in evidence.index:  # 14 days for two weeks
            continue
        is_new = specific.key not in evidence.index
        if is_new and (specific.key not in candidate.asked or candidate.statement.reply):
            found["new_times" if specific.unit == "time" else f"new_{kind}s"] += 1
            found["new_masked"] += specific.unit == MASKED
        misplaced = _misplacement(specific, clause, candidate, nearby)
        found[f"misplaced_{kind}"] = max(found[f"misplaced_{kind}"], misplaced)
        if kind == "name":
            found["wrong_name"] += is_new and specific.key not in candidate.asked and misplaced > 0.2
        if kind == "number":
            found["unchosen_numbers"] += specific.key not in candidate.chosen_terms
            found["wrong_number"] += is_new and specific.key not in candidate.asked and misplaced > 0.2
            found["wrong_record"] += _is_of_another_record(specific, candidate)
            same = [o for s in nearby for c in s.clauses for o in c.specifics if specific.key in o.backs]
            units = {other.unit for other in same} | {specific.unit}
            if same and not units & {None, "time"}:
                found["wrong_units"] += all(other.unit != specific.unit for other in same)
            # "Up to 2 days before" and "at least 2 days before" are the same deadline.
            if same and specific.bound and not is_negated(clause.text) and not _DEADLINE.search(clause.text):
                found["wrong_bounds"] += all(other.bound == -specific.bound for other in same)
    return found


def _misplacement(specific: Specific, clause: Clause, candidate: Candidate, nearby: list[Sentence]) -> float:
    """How much better the claim's other words fit a different number (or day, or name) than this one."""
    stated = {key for own in candidate.clauses for other in own.specifics for key in other.backs}
    around = {
        word.stem: word.weight for word in clause.words if not word.is_number and word.stem != specific.key
    }
    wording = {stem: weight for stem, weight in candidate.wording.items() if stem != specific.key}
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


def _is_of_another_record(number: Specific, candidate: Candidate) -> bool:
    """Whether the claim names one record or section, and the number is only in others."""
    evidence = candidate.evidence
    holders = {sentence.lead for sentence in evidence.index.get(number.key, [])}
    if not holders or "" in holders:
        return False
    named = {lead for lead, stems in evidence.leads.items() if stems and stems <= candidate.wording.keys()}
    return bool(named) and not any(evidence.leads[lead] & candidate.wording.keys() for lead in holders)


def is_spliced(candidate: Candidate, previous: Candidate | None) -> bool:
    """Whether it says of "standard shipping" what the contexts say of "express shipping"."""
    head, tail = candidate.clauses[0], candidate.clauses[-1]
    if head is tail and previous:
        head = previous.clauses[0]
    borrowed = [word.stem for word in tail.words if word.weight > 0.3]
    if head is tail or len(borrowed) < 2 or not _NO_OWN_SUBJECT.match(tail.text):
        return False
    nearby = [*candidate.chosen, *(previous.chosen if previous else [])]
    subjects = {
        sentence: [word.stem for word in sentence.words if word.weight > 0.3][:2] for sentence in nearby
    }
    own = [
        sentence
        for sentence in nearby
        if len(subjects[sentence]) == 2 and head.stems >= set(subjects[sentence])
    ]
    if not own or any(sentence.terms.issuperset(borrowed) for sentence in own):
        return False
    return any(
        subjects[other][1:] == subjects[own[0]][1:]
        and subjects[other][0] not in candidate.wording
        and other.terms.issuperset(borrowed)
        for other in candidate.chosen
    )


def schedule_features(candidate: Candidate) -> Features:
    """How many of the days that a claim gives hours for have those hours, and how many do not."""
    claimed = schedule(candidate.statement.text)
    known = candidate.evidence.hours if claimed else {}
    wrong = [
        day not in known or any(time.key not in known[day] for time in times)
        for day, times in claimed.items()
    ]
    return {"wrong_hours": sum(wrong) if known else 0, "right_hours": bool(known) and not any(wrong)}


def json_flags(evidence: Evidence) -> Flags:
    """JSON's true, false and null fields, by the words that tell their keys apart."""
    fields = [(sentence, fact) for sentence in evidence.sentences if (fact := sentence.fact) and fact.flag]
    openers = Counter(name.split()[0] for name in {fact.name for _, fact in fields} if " " in name)
    flags: Flags = {}
    for sentence, fact in fields:
        opener, _, rest = fact.name.partition(" ")
        name = rest if rest and openers[opener] > 1 else fact.name
        key = tuple(word.stem for word in words(name) if word.weight > 0.3 and word.stem not in _FILLER_KEYS)
        # "TakeOut" is also "takeout". A longer first word would only repeat its own stem.
        joined = tuple(word.stem for word in words(name.replace(" ", ""))) if len(name) <= 9 else ()
        for spelling in dict.fromkeys([key, joined]):
            if spelling:
                flags.setdefault(spelling, []).append(sentence)
    return flags


def flag_features(candidate: Candidate, flags: Flags) -> Features:
    found = dict.fromkeys(
        ("flag_agrees", "flag_denied", "flag_invented", "flag_unknown", "flag_unknown_denied"), 0.0
    )
    for scope in _SCOPE_BREAK.split(candidate.statement.text) if flags else []:
        stems = {word.stem for word in words(f"{scope} {scope.replace('-', '')}")}
        negated = is_negated(scope) != (candidate.statement.reply == "no")
        for key, fields in flags.items():
            share = sum(stem in stems for stem in key) / len(key)
            if share < 0.5:
                continue
            fact = max(fields, key=lambda field: len(field.terms & candidate.wording.keys())).fact
            flag = fact.flag if fact else None
            if flag == "unknown":
                name = "flag_unknown_denied" if negated else "flag_unknown"
            elif (flag == "no") == negated:
                name = "flag_agrees"
            else:
                name = "flag_denied" if negated else "flag_invented"
            found[name] += share**2
    return found
