import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundwatch import score
from groundwatch_monitor.judges.build import local_judge
from groundwatch_monitor.masking.masker import Masker
from groundwatch_monitor.model.turn import Context, Turn
from groundwatch_monitor.settings.schema import Settings

masker = Masker(Settings().privacy)
# Keys are put together here so that secret scanners do not take them for real.
SENSITIVE = {
    "EMAIL": ["first.last+shop@mail.example.co.uk", "zoë@example.org"],
    "PHONE": [
        *(
            "+31 6 12345678",
            "+1 (415) 555-2671",
            "(415) 555-2671",
            "555-123-4567",
            "415.555.2671",
            "020 7946 0958",
        ),
        *("06-12345678", "0612345678", "06 12 34 56 78", "+4930901820", "0044 20 7946 0958", "138 0013 8000"),
    ],
    "CARD": ["4111 1111 1111 1111", "5500-0000-0000-0004", "378282246310005", "3782 822463 10005"],
    "IBAN": ["NL91 ABNA 0417 1643 00", "DE89370400440532013000", "gb82 west 1234 5698 7654 32"],
    "KEY": [
        "sk-ant-api03-" + "aB3_" * 8,
        "AKIA" + "A1" * 8,
        "ghp_" + "x9" * 18,
        "xoxb-" + "12345-" * 3 + "abc",
    ],
}
VALUES = [(kind, value) for kind, values in SENSITIVE.items() for value in values]


@pytest.mark.parametrize(("kind", "value"), VALUES)
@pytest.mark.parametrize("sentence", ["{}", "It is {} and no other.", "See: {}.", "是{}。", '{{"a": "{}"}}'])
def test_a_sensitive_value_is_masked(kind, value, sentence):
    assert masker.text(sentence.format(value)) == sentence.format(f"[{kind}_1]")


@pytest.mark.parametrize(
    "text",
    [
        "It costs €1.234.567,89, $12,345,678.90 or 1 234 567 kr, down from 123 456 789.",
        "Due 2027-01-04, 01/02/2027, 01.03.2027 or 2027-01-04 09:30:00; open 09.00-17.30 in 2019-2024.",
        "Order 4155552671, order number 4111111111111111, #0612345678, ORD-415-555-2671 and invoice no. 020 7946 0958.",
        "Your parcel 112-3456789-1234567 weighs 1234567890 mg; 4111111111111112 is no card.",
        "Version 10.0.19045.3803 at 192.168.100.200, ISBN 978-3-16-148410-0, pi is 3.14159265358.",
        "Use logo@2x.png, and ask @support about the task-force-on-key-management-2024.",
        "In 1990 2000 2010 the scores were 10 20 30 40 50, up +1234567.",
    ],
)
def test_prices_dates_and_order_numbers_are_left_alone(text):
    assert masker.text(text) == text


def test_words_around_a_value_can_mark_it():
    assert (
        masker.text("Call 4155552671. api_key=a1b2c3d4e5f6a1b2c3d4e5f6") == "Call [PHONE_1]. api_key=[KEY_1]"
    )
    assert (
        masker.text("Card 4111 1111 1111 1111 12/27, 020 7946 0958 or 020 7946 0959")
        == "Card [CARD_1] 12/27, [PHONE_1] or [PHONE_2]"
    )


def test_one_value_gets_one_placeholder_however_it_is_spelt():
    texts = ["Ring +1 415 555 2671 or A@example.org.", "a@example.org, 4155552671, (415) 555-2672"]
    assert [each.text for each in masker.texts(texts)] == [
        "Ring [PHONE_1] or [EMAIL_1].",
        "[EMAIL_1], [PHONE_1], [PHONE_2]",
    ]


@given(
    st.lists(st.sampled_from([value for _, value in VALUES]) | st.text("abc é.漢", max_size=12), max_size=8)
)
def test_masking_removes_every_value_is_stable_and_maps_back(parts):
    text = "; ".join(parts)
    [masked] = masker.texts([text])
    assert not any(value in masked.text for _, value in VALUES)
    assert masker.text(masked.text) == masked.text
    assert masked.original_span(0, len(masked.text)) == (0, len(text))
    originals = [text[slice(*masked.original_span(swap.start, swap.end))] for swap in masked.swaps]
    assert originals == [part for part in parts if part in dict(map(reversed, VALUES))]


@pytest.mark.parametrize(
    ("context", "right", "invented"),
    [
        ("You can reach the help desk on {}.", "020 7946 0958", "020 7946 0111"),
        ("Send your receipt to {} within 14 days.", "refunds@example.org", "billing@example.org"),
    ],
)
def test_the_local_judge_still_catches_an_invented_value(context, right, invented):
    contexts = [Context(id="1", text=context.format(right))]
    turns = [
        Turn(id="t", conversation_id="c", answer=context.format(value), contexts=contexts)
        for value in (right, invented)
    ]
    assert [
        each.faithfulness
        for each in local_judge(Settings().judge).score([masker.turn(each) for each in turns])
    ] == [1, 0]


def test_a_remote_judge_sees_placeholders_and_the_caller_sees_the_answer_as_given(llm):
    fact = "Ring 020 7946 0958 today."
    answer = f"{fact} Or ring 020 7946 0111 instead."
    result = score(answer, [f"Hello there. {fact}"], "I am a@example.org", judge="claude")
    assert not any(part in str(llm.requests) for part in ("7946", "a@example"))
    assert [(answer[claim.start : claim.end], claim.text, claim.quote) for claim in result.claims] == [
        (fact, fact, fact),
        ("Or ring 020 7946 0111 instead.", "Or ring 020 7946 0111 instead.", None),
    ]
