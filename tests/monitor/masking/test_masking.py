import json
import time
from datetime import UTC, datetime

import phonenumbers
import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundwatch import score
from groundwatch_monitor.formats.events.parser import EventParser
from groundwatch_monitor.judges.build import local_judge
from groundwatch_monitor.masking.masker import Masker
from groundwatch_monitor.model.batch import Chunk
from groundwatch_monitor.model.score import Claim, Score
from groundwatch_monitor.model.turn import Context, Turn
from groundwatch_monitor.settings.schema import Settings

masker = Masker(Settings())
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
        "Mobile plans include 500-1000 minutes, or 10000-50000 texts. Mobile data is 1024-2048 MB.",
        "Call us 0900-1700, or call at 0830–1230 1330–1730. The call centre ran 1998-2015.",
        "We reach 1 500 000 homes. Contact us about order 4155552671. Tell me about 4417290.",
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


@pytest.mark.parametrize(
    ("text", "masked"),
    [
        ("The card I used for the order is 4111 1111 1111 1111", "The card I used for the order is [CARD_1]"),
        ("The card for the order is 4111111111111111", "The card for the order is [CARD_1]"),
        ("Card #4111111111111111", "Card #[CARD_1]"),
        ("Visa-4111 1111 1111 1111", "Visa-[CARD_1]"),
        ("4111111111111111,12/27,123", "[CARD_1],12/27,123"),
        ("7,4111111111111111", "7,[CARD_1]"),
        ("020 7946 0958 " * 9, "[PHONE_1] " * 9),
        ("12/27 4111 1111 1111 1111 123", "12/27 [CARD_1] 123"),
        ("4111 1111 1111 1111 " * 5, "[CARD_1] " * 5),
        ("the phone number on the order is 415-555-0134", "the phone number on the order is [PHONE_1]"),
        ("the phone number on my last order is 4155550134", "the phone number on my last order is [PHONE_1]"),
        ("Call me just in case: (415) 555-0134", "Call me just in case: [PHONE_1]"),
        ("To order: 1-800-555-0199", "To order: [PHONE_1]"),
        ("Phone #4155550134, 4155550135 or 4155550136", "Phone #[PHONE_1], [PHONE_2] or [PHONE_3]"),
        ("415-555-0134,415-555-0135/415–555–0136", "[PHONE_1],[PHONE_2]/[PHONE_3]"),
        ("Ring 020 7946 0958 24/7 (020 7946 0959). 10 lines", "Ring [PHONE_1] 24/7 ([PHONE_2]). 10 lines"),
        ("Call 555-0134 or text me on 555-1234", "Call [PHONE_1] or text me on [PHONE_2]"),
        ("NL91 ABNA 0417 1643 00 and DE89 3704 0044 0532 0130 00", "[IBAN_1] and [IBAN_2]"),
        ("AB12 NL91ABNA0417164300 IBANDE89370400440532013000", "AB12 [IBAN_1] IBAN[IBAN_2]"),
        (r'"Desk\n415-555-0134\nana@example.org"', r'"Desk\n[PHONE_1]\n[EMAIL_1]"'),
        ("Bearer " + ".".join(["eyJ" + "a1" * 12] * 3), "Bearer [KEY_1]"),
    ],
)
def test_what_stands_beside_a_value_does_not_hide_it(text, masked):
    assert masker.text(text) == masked


@pytest.mark.parametrize("region", [*Settings().privacy.phone_regions, "BR", "ES", "IT", "NG", "SG"])
@pytest.mark.parametrize(
    "kind", [phonenumbers.PhoneNumberType.FIXED_LINE, phonenumbers.PhoneNumberType.MOBILE]
)
def test_a_countrys_spellings_of_a_number_are_one_value(region, kind):
    number, forms = phonenumbers.example_number_for_type(region, kind), phonenumbers.PhoneNumberFormat
    spellings = [
        phonenumbers.format_number(number, form) for form in (forms.E164, forms.INTERNATIONAL, forms.NATIONAL)
    ]
    assert [each.text for each in masker.texts(spellings)] == ["[PHONE_1]"] * 3
    assert masker.id(spellings[0][1:]).startswith("masked-")


@pytest.mark.parametrize(
    ("plain", "obscure", "masked"),
    [
        ("by calling 1-800-555-0199", "Order no. 1-800-555-0199", "Order no. [PHONE_1]"),
        ("Call (415) 555-0134", "id=x14155550134; ext 555 0134", "id=x[PHONE_1]; ext [PHONE_1]"),
        ("Call 555-0134", "Desk: (415) 555-0134", "Desk: [PHONE_1]"),
        ("Call (415) 555-0134", "Desk: (515) 555-0134, lot 212 555 0134", "Desk: [PHONE_2], lot [PHONE_3]"),
        ("Card 4111 1111 1111 1111", "order number 4111111111111111", "order number [CARD_1]"),
        ("Phone: (510) 208-4832", "(510) 208-4832https://example.org", "[PHONE_1]https://example.org"),
        ("ana@example.org", "ana@example.orghttps://example.org", "[EMAIL_1]https://example.org"),
        ("token " + "a1b2" * 6, f"/v1/{'a1b2' * 6}/items", "/v1/[KEY_1]/items"),
        (
            "ana@example.org",
            "Ask _ana@example.org_ or ana@example.org.Then",
            "Ask _[EMAIL_1]_ or [EMAIL_1].Then",
        ),
    ],
)
def test_a_value_found_anywhere_is_masked_everywhere(plain, obscure, masked):
    first, second = masker.texts([plain, obscure])
    assert first.text.endswith("_1]")
    assert second.text == masked


def stored(settings=None, **fields):
    event = json.dumps({"id": "t", "answer": "Yes."} | fields).encode()
    return EventParser(settings or Settings()).turn_to_store("turns", (0, event, 0))


def test_no_field_of_a_stored_turn_keeps_a_value():
    mail = {"id": "mail/ana@example.org/3", "document_id": "ana@example.org", "section_id": "415-555-0199"}
    turn = stored(
        conversation_id="14155550134",
        question="It is 4155550134.",
        tags=["v13", "user:ana@example.org"],
        contexts=[mail | {"text": "Hello."}, {"id": "4155550177", "text": "Hello."}],
    )
    assert not any(part in turn.model_dump_json() for part in ("ana@", "5550134", "555-0199"))
    assert (list(turn.tags), turn.contexts[1].id) == (["v13", "user:[EMAIL_1]"], "4155550177")
    assert masker.turn(turn) is turn
    tags = stored(tags={"userPhone": "4155550134", "mobile_build": "20270104"}).tags
    assert tags == {"userPhone": "[PHONE_1]", "mobile_build": "20270104"}


@pytest.mark.parametrize(
    "name",
    ["4155550134", "415-555-0134", "whatsapp:31612345678", "0612345678-3", "020 7946 0958", "a@example.org"],
)
def test_an_id_that_holds_a_value_is_hashed(name):
    assert masker.id(name).startswith("masked-")
    assert masker.id(masker.id(name)) == masker.id(name) != masker.id("4155550135")


@pytest.mark.parametrize(
    "name",
    ["c-17", "4417290", "1799054400123", "chat-2027-01-04-123456", "550e8400-e29b-41d4-a716-447400123456"],
)
def test_other_ids_are_kept(name):
    assert masker.id(name) == name


def test_the_excerpt_of_a_broken_message_keeps_no_value():
    cut = b'{"conversation_id": 14155550134, "tags": {"user_phone": "4155550135"}, "answer": "Ye'
    chunk = Chunk(stream="turns", start=0, end=1, records=[(0, cut, 0)])
    [reject] = EventParser(Settings()).sample(chunk, datetime.now(UTC)).rejects
    assert reject.excerpt == cut.decode().replace("14155550134", "[PHONE_1]").replace(
        "4155550135", "[PHONE_2]"
    )


def test_a_quote_names_its_passage_as_the_caller_did():
    turn = Turn(
        id="t", conversation_id="c", answer="Yes.", contexts=[Context(id="a@example.org", text="Yes.")]
    )
    source = masker.turn(turn).contexts[0].id
    claim = Claim(text="Yes.", start=0, end=4, verdict="supported", quote="Yes.", context_id=source)
    [restored] = masker.unmasked_score(Score.of_claims("t", "judge", [claim], 0), turn).claims
    assert restored.context_id == "a@example.org" != source


def test_values_in_the_teams_own_facts_and_boilerplate_stay_readable():
    judge = {"facts": ["Support: 8005550199, (415) 555-0100."], "ignore": ["Write to Help@example.org."]}
    answer = "Call 1-800-555-0199 or +1 415 555 0100, not {}. Write to help@example.org, not {}."
    turn = stored(Settings(judge=judge), answer=answer.format("1-800-555-0111", "ana@example.org"))
    assert turn.answer == answer.format("[PHONE_1]", "[EMAIL_1]")


@pytest.mark.parametrize("cell", ["{:03} ", "{:04} ", "| 0{:08} ", "{:.1f} ", "DE{:02} "])
def test_a_table_of_digits_is_masked_in_good_time(cell):
    table = "".join(cell.format(row * 7919 % 1000) for row in range(20_000))[:100_000]
    started = time.process_time()
    assert masker.text(f"{table}\nCall 415-555-0134").endswith("]")
    assert time.process_time() - started < 2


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
