import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundwatch_monitor.judges.local.text.sentences import sentence_spans
from groundwatch_monitor.judges.local.text.sources import context_segments
from groundwatch_monitor.judges.local.text.statements import LONGEST_STATEMENT, split_statements

PARTS = [*"ab9 .|-#*>`[]:,\t\n\r。😀", "\n\n", "1. ", "```", "|--|--|\n"]
MARKDOWN = st.lists(st.sampled_from(PARTS)).map("".join)
TAGS = [
    "<p>",
    "</p>",
    "<tr>",
    "</tr>",
    "<td>",
    "<th>",
    "<![",
    "&amp;",
    '{"a": ',
    '"b"',
    "}",
    '["',
    '"]',
    "\\",
]
ANYTHING = st.lists(st.sampled_from(PARTS + TAGS)).map("".join)
JSON = st.recursive(
    st.none() | st.booleans() | st.floats() | st.text() | MARKDOWN,
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
).map(json.dumps)


@pytest.mark.parametrize(
    ("answer", "statements"),
    [
        ("The shop is in Goleta, CA, by the old pier. Doors open at 9 a.m. on all weekdays.", 2),
        ("Es kostet ca. 5 Euro inkl. Versand am 3. Mai.", 1),
        ("总部在杭州。员工很多。", 2),
        ("A wrapped line that\ngoes on here.", 1),
        ("No. Dogs must stay outside.", 1),
    ],
)
def test_finds_the_ends_of_sentences(answer, statements):
    assert len(split_statements(answer)) == statements


@pytest.mark.parametrize(
    ("answer", "leads_and_texts"),
    [
        (
            "# Fees\n\n**All** returns are free [1][^2] (Source: FAQ, p. 3).",
            [("", "Fees"), ("Fees", "All returns are free.")],
        ),
        (
            "It covers:\n- Fire\n- Storm",
            [("", "It covers:"), ("It covers:", "Fire"), ("It covers:", "Storm")],
        ),
        ("| Plan | Price |\n|--|--|\n| Pro | $9 |", [("", "Plan: Pro, Price: $9.")]),
        ("1902.", [("", "1902.")]),
        ("Pro costs $9. It has SSO.", [("", "Pro costs $9."), ("Pro costs $9.", "It has SSO.")]),
        ("It is free.\n\n**Quellen:**\n1. Preise.pdf\n\n[^1]: Seite 4", [("", "It is free.")]),
        ("It is free.\nSource: prices.pdf", [("", "It is free.")]),
        (
            '```json\n{"reply": "It is \\"free\\".", "sources": ["A long title of a page."]}\n```',
            [("", 'It is "free".')],
        ),
        ('{"plan": "Pro", "price": 9, "confidence": 0.9}', [("Pro", "plan: Pro, price: 9.")]),
        ("<p>It is <b>free</b>.</p>", [("", "It is free.")]),
        ("Run:\n```sh\nls items[0]\n```", [("", "Run:"), ("Run:", "ls items[0]")]),
    ],
)
def test_reads_the_structure_of_an_answer(answer, leads_and_texts):
    assert [(statement.lead, statement.text) for statement in split_statements(answer)] == leads_and_texts


def test_a_bare_answer_is_read_with_its_question():
    assert [statement.lead for statement in split_statements("No.", "Can I park?")] == ["Can I park?"]


@given(MARKDOWN)
def test_statements_are_ordered_stretches_of_the_answer(answer):
    edges = [
        edge for statement in split_statements(answer, "Why?") for edge in (statement.start, statement.end)
    ]

    assert [0, *edges, len(answer)] == sorted([0, *edges, len(answer)])


@given(ANYTHING | JSON)
def test_any_text_is_cut_into_stretches_of_itself(text):
    segments = [*context_segments(text, 100), *split_statements(text)]

    assert all(0 <= segment.start < segment.end <= len(text) for segment in segments)


@given(st.text(), st.integers(8, 40))
def test_sentences_are_bounded_and_lose_no_text(text, longest):
    parts = [text[start:end] for start, end in sentence_spans(text, longest)]

    assert all(len(part) <= longest for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())


def test_an_endless_sentence_becomes_several_statements():
    statements = split_statements("word " * 1000)

    assert sum(len(statement.text.split()) for statement in statements) == 1000
    assert max(len(statement.text) for statement in statements) <= LONGEST_STATEMENT


@pytest.mark.parametrize(
    "table",
    [
        "| City | Sales |\n|---|---|\n| Lund | 5 |\n| Faro | 7 |",
        " City | Sales\n------+------\n Lund | 5\n Faro | 7",
        "City,Sales\nLund,5\nFaro,7",
        "City\tSales\r\nLund\t5\r\nFaro\t7",
        "<table><tr><th>City<th>Sales</tr><tr><td><p>Lund</p><td>5</tr><tr><td>Faro</td><td>&#55;</td></tr></table>",
    ],
)
def test_a_row_has_its_column_names_however_the_table_is_written(table):
    texts = [segment.text for segment in context_segments(table, 100)]

    assert texts == ["City: Lund, Sales: 5.", "City: Faro, Sales: 7."]


def test_words_json_record_by_record():
    source = 'Found: [{"plan": "Pro", "auditLog": true}]\n'
    source += '{"plan": "Free", "sso": false, "country": "NO", "seats": null}'
    found = [(one.lead, one.text, source[one.start : one.end]) for one in context_segments(source, 100)]

    assert found == [
        ("", "Found:", "Found:"),
        ("Pro", "plan: Pro, audit Log: yes.", '"plan": "Pro", "auditLog": true'),
        (
            "Free",
            "plan: Free, no sso, country: NO, seats: unknown.",
            source[source.index('"plan": "Free"') : -1],
        ),
    ]
