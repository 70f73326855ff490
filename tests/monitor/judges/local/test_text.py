import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundwatch_monitor.judges.local.text.claims import LONGEST_CLAIM, split_claims
from groundwatch_monitor.judges.local.text.json_facts import json_facts
from groundwatch_monitor.judges.local.text.schedule import schedule
from groundwatch_monitor.judges.local.text.sentences import sentence_spans
from groundwatch_monitor.judges.local.text.specifics import specifics

MARKDOWN = st.lists(st.sampled_from([*"ab9 .|-#*>`[]:\n\r\t。😀", "\n\n", "1. ", "```", "|--|--|\n"])).map(
    "".join
)


@pytest.mark.parametrize(
    ("answer", "hypotheses"),
    [
        (
            "It is in Goleta, CA. It opens at 9 a.m. daily.",
            ["It is in Goleta, CA.", "It opens at 9 a.m. daily."],
        ),
        ("Es kostet ca. 5 Euro inkl. Versand am 3. Mai.", ["Es kostet ca. 5 Euro inkl. Versand am 3. Mai."]),
        ("总部在杭州。员工很多。", ["总部在杭州。", "员工很多。"]),
        ("A wrapped line that\ngoes on here.", ["A wrapped line that goes on here."]),
        (
            "# Fees\n\nBased on the passages, **all** returns are free of charge [1]. OK?",
            ["all returns are free of charge."],
        ),
        ("It covers:\n- Fire\n- Storm", ["It covers: Fire", "It covers: Storm"]),
        ("| Plan | Price |\n|--|--|\n| Pro | $9 |", ["Can I park? Pro: Price $9."]),
        ("It costs $40, and has:\n- Wi-Fi", ["It costs $40, and has:", "It costs $40, and has: Wi-Fi"]),
        ("1902.", ["Can I park? 1902."]),
        ("No, you can't.", ["you Can park."]),
    ],
)
def test_splits_an_answer(answer, hypotheses):
    assert [claim.hypothesis for claim in split_claims(answer, "Can I park?")] == hypotheses


@given(MARKDOWN)
def test_claims_are_ordered_stretches_of_the_answer(answer):
    edges = [edge for claim in split_claims(answer, "Why?") for edge in (claim.start, claim.end)]

    assert [0, *edges, len(answer)] == sorted([0, *edges, len(answer)])


@given(st.text(), st.integers(8, 40))
def test_sentences_are_bounded_and_lose_no_text(text, longest):
    parts = [text[start:end] for start, end in sentence_spans(text, longest)]

    assert all(len(part) <= longest for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())


def test_an_endless_sentence_becomes_several_claims():
    claims = split_claims("word " * 1000)

    assert sum(len(claim.text.split()) for claim in claims) == 1000
    assert max(len(claim.text) for claim in claims) <= LONGEST_CLAIM


@pytest.mark.parametrize(
    ("claim", "context", "backed"),
    [
        ("€1,200.50", "1.200,50 euro", True),
        ("€ 0,23", "€0.23", True),
        ("thirty days", "30 dagen", True),
        ("38.2 billion", "382亿", True),
        ("3 pm", "15:00", True),
        ("3 am", "15:00", False),
        ("on Mondays", "星期一", True),
        ("dienstags", "on Monday", False),
        ("4.2 million", "4.2 billion", False),
    ],
)
def test_reads_the_same_detail_in_other_spellings(claim, context, backed):
    (claimed,), (known,) = specifics(claim), specifics(context)

    assert (claimed.key in known.backs) == backed


def test_reads_units_and_bounds():
    found = specifics("at least 2 weeks, up to $5 or 3 working days, as in passage 4")

    assert [(one.unit, one.bound) for one in found] == [
        ("duration-week", 1),
        ("USD", -1),
        ("duration-day", 0),
    ]


def test_reads_opening_hours():
    hours = schedule("Open Friday to Sunday from 9 am to 5 pm, and on Saturdays until 8 pm.")

    assert {day: [time.key for time in times] for day, times in hours.items()} == {
        "weekday 4": ["9:00", "17:00"],
        "weekday 5": ["20:00"],
        "weekday 6": ["9:00", "17:00"],
    }


def test_words_json_record_by_record():
    source = json.dumps(
        [{"plan": "Pro", "auditLog": True}, {"plan": "Free", "sso": False, "seats": [1.0, None]}]
    )
    facts = [(fact.subject, fact.text, source[fact.start : fact.end]) for fact in json_facts(source, 100)]

    assert facts == [
        ("Pro", "plan: Pro.", '"plan": "Pro"'),
        ("Pro", "It has audit Log.", '"auditLog": true'),
        ("Free", "plan: Free.", '"plan": "Free"'),
        ("Free", "It has no sso.", '"sso": false'),
        ("Free", "seats: 1.", "1.0"),
        ("Free", "seats: unknown.", "null"),
    ]


@pytest.mark.parametrize("text", ["[1] A footnote.", "42", '{"cut": "off', "[" * 100_000], ids=range(4))
def test_other_text_is_not_json(text):
    assert json_facts(text, 100) is None
