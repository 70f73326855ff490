import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from groundwatch_monitor.text.quotes import locate


@pytest.mark.parametrize(
    ("quote", "text", "found"),
    [
        ("30 days", "Within\u00a030\n  days.", "30\n  days"),
        ("café's menu", "The cafe\u0301’s menu.", "cafe\u0301’s menu"),
        ("office, 3", "An oﬃce， ３", "oﬃce， ３"),
        ("can be returned", "Cards cannot be returned.", None),
        ("", "Anything.", None),
        (" . ", "Any . thing", None),
    ],
)
def test_a_quote_is_found_as_the_text_spells_it(quote, text, found):
    span = locate(quote, text)
    assert (span and text[slice(*span)]) == found


def test_a_repeated_quote_is_found_after_the_last():
    assert locate("Yes.", "Yes. No. Yes.", 4) == (9, 13)


@given(
    st.lists(st.text("abéñ한語１", min_size=1), min_size=1),
    st.sampled_from(["NFC", "NFD", "NFKC"]),
    st.data(),
)
def test_any_run_of_words_is_found_in_any_form(words, form, data):
    first = data.draw(st.integers(0, len(words) - 1))
    quote = " ".join(words[first : first + 3])
    text = unicodedata.normalize(form, " \n".join(words))
    start, end = locate(quote, text)
    assert (
        unicodedata.normalize("NFKC", text[start:end]).split() == unicodedata.normalize("NFKC", quote).split()
    )
