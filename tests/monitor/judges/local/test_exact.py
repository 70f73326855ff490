import pytest

from groundwatch_monitor.judges.local.exact.arithmetic import is_computed, is_restated
from groundwatch_monitor.judges.local.exact.figures import find_figures
from groundwatch_monitor.judges.local.exact.identifiers import has_invented_identifier


@pytest.mark.parametrize(
    ("claim", "context", "backed"),
    [
        ("€1,200.50", "1.200,50 euro", True),
        ("€ 0,23", "€0.23", True),
        ("thirty days", "30 dagen", True),
        ("38.2 billion", "382亿", True),
        ("2.5 lakh", "2,50,000", True),
        ("٣٠ يوما", "३० दिन", True),
        ("3 pm", "15:00", True),
        ("3 am", "15:00", False),
        ("4.2 million", "4.2 billion", False),
    ],
)
def test_reads_the_same_figure_in_other_spellings(claim, context, backed):
    (claimed,), (known,) = find_figures(claim), find_figures(context)

    assert (claimed.key in known.backs) == backed


def test_reads_units_and_skips_pointers():
    found = find_figures("at least 2 weeks, up to $5 or 3 working days, as in passage 4")

    assert [figure.unit for figure in found] == ["duration-week", "money-USD", "duration-day"]


@pytest.mark.parametrize(
    ("check", "right", "wrong", "known"),
    [
        (is_restated, "two days", "three days", "48 hours"),
        (is_restated, "11 miles", "29 miles", "17.7 km"),
        (is_restated, "€45.50", "€455", "price cents: 4550"),
        (is_restated, "1.2 million", "1.5 million", "1,238,400"),
        (is_restated, "68°F", "52°F", "20°C"),
        (is_computed, "$14", "$15", "$32 and $18"),
        (is_computed, "$96", "$69", "$32 for each of 3 seats"),
        (is_computed, "£68", "£66", "15% off £80"),
        (is_computed, "25%", "35%", "from 80 to 100"),
    ],
)
def test_right_arithmetic_follows_and_wrong_does_not(check, right, wrong, known):
    results = [check(next(find_figures(text)), list(find_figures(known))) for text in (right, wrong)]

    assert results == [True, False]


@pytest.mark.parametrize(
    ("written", "is_code", "invented"),
    [
        ("See [help](https://www.help.example.com/Returns/#top).", False, False),
        ("See https://help.example.com/refunds.", False, True),
        ("Write to care@example.com.", False, False),
        ("Write to sales@example.com.", False, True),
        ("curl https://my.example.org --dry-run", True, False),
        ("sync --force", True, True),
        ("Call [PHONE_2].", False, True),
    ],
)
def test_identifiers_must_be_in_the_evidence(written, is_code, invented):
    known = "help.example.com/returns, care@example.com or [phone_1]. add --dry-run to try it."

    assert has_invented_identifier(written, known, is_code) == invented
