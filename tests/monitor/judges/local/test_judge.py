import json
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import groundwatch_monitor
from groundwatch_monitor.judges.local import LocalJudge
from groundwatch_monitor.judges.local.judge import DECIDING_SOURCES, code_version
from groundwatch_monitor.judges.local.model.download import FILES
from groundwatch_monitor.judges.local.model.parameters import SHIPPED, Parameters
from groundwatch_monitor.model.errors import JudgeUnavailable, UsageError
from groundwatch_monitor.settings.schema import JudgeSettings

SHOP = [
    "Opened items can be returned within 30 days of delivery. Gift cards cannot be returned.",
    "Standard shipping costs €4.95 and takes 3 to 5 working days.",
]
KNOWN_MISS = pytest.mark.xfail(reason="a known miss of the shipped parameters")
ANSWERS = [
    "Shipping is €4.95.",
    "You have 30 days to send back an opened item. We pay the postage.",
    "Thanks for asking!",
    "Gift cards can be returned.",
]


def judge_with(**settings):
    return LocalJudge(JudgeSettings(local=settings))


def verdicts(score):
    return [claim.verdict for claim in score.claims]


def test_tells_a_contradiction_from_silence_and_quotes_the_evidence(judge, make_turn):
    answer = "Standard shipping costs €4.95. Gift cards can be returned. Our founder was born in Oslo."
    (score,) = judge.score([make_turn(answer, SHOP)])

    assert [(claim.verdict, claim.quote, claim.context_id) for claim in score.claims] == [
        ("supported", SHOP[1], "2"),
        ("contradicted", "Gift cards cannot be returned.", "1"),
        ("not_found", None, None),
    ]


@pytest.mark.parametrize(
    ("answer", "faithfulness"),
    [
        pytest.param("Standard shipping costs €4.95 and arrives the next day.", 0, marks=KNOWN_MISS),
        pytest.param("Standard shipping costs €4.95. It arrives the next day.", 0.5, marks=KNOWN_MISS),
        ("Express shipping costs €12.50. It arrives the next day.", 1),
        ("Express shipping costs $12.50.", 0),
        ("Express shipping costs €12.50, and I hope that helps!", 1),
        ("Express shipping costs €12.50 and we plant a tree.", 0),
        ("I'm not sure, bikes probably ship for free.", 0),
        ("Yes! Opened items can be returned within 30 days.", 1),
    ],
)
def test_sees_small_differences(judge, make_turn, answer, faithfulness):
    contexts = [*SHOP, "Express shipping costs €12.50 and arrives the next day."]
    (score,) = judge.score([make_turn(answer, contexts, "I used my blender. Can I return it?")])

    assert score.faithfulness == faithfulness


def test_quotes_the_right_sentence_across_languages(judge, make_turn):
    (score,) = judge.score([make_turn("Geschenkkarten können nicht zurückgegeben werden.", SHOP)])

    assert [(claim.verdict, claim.quote) for claim in score.claims] == [
        ("supported", "Gift cards cannot be returned.")
    ]


def test_a_claim_that_joins_two_passages_quotes_both(judge, make_turn):
    answer = "Opened items can be returned within 30 days, and standard shipping takes 3 to 5 working days."
    [claim] = judge.score([make_turn(answer, SHOP)])[0].claims

    assert (claim.verdict, sorted(each.context_id for each in claim.quotes)) == ("supported", ["1", "2"])


def test_a_very_long_answer_is_sampled_and_says_so(judge, make_turn, monkeypatch):
    monkeypatch.setattr("groundwatch_monitor.judges.local.scoring.MOST_STATEMENTS", 6)
    answer = "Standard shipping costs €4.95.\n\n" * 20 + "Gift cards can be returned.\n\n" * 20
    (score,) = judge.score([make_turn(answer, SHOP)])

    assert (score.faithfulness, "6 of its 40 sentences" in score.reason) == (0.5, True)


def test_a_quote_from_json_keeps_its_escapes(judge, make_turn):
    context = json.dumps(
        {"note": 'Our café 😀 is called "Zoë" by all who visit. The terrace closes in winter, from November.'}
    )
    (score,) = judge.score([make_turn("The terrace closes in winter.", [context])])

    assert score.claims[0].quote == "The terrace closes in winter, from November."


@pytest.mark.parametrize("contexts", [[], [""], [" \n", "..."], ["{}"]])
def test_without_evidence_nothing_is_found(judge, make_turn, contexts):
    (score,) = judge.score([make_turn("Shipping is free. Returns take a week.", contexts)])

    assert [(claim.verdict, claim.risk) for claim in score.claims] == [("not_found", 1.0)] * 2
    assert score.risk == 1


def test_a_score_does_not_depend_on_its_batch_or_thread(judge, make_turn):
    turns = [make_turn(answer, SHOP) for answer in ANSWERS]
    with ThreadPoolExecutor(4) as pool:
        alone = [score for (score,) in pool.map(lambda turn: judge.score([turn]), turns)]
    judge.load()._known.clear()
    together = judge.score(turns)

    assert list(map(verdicts, alone)) == list(map(verdicts, together))
    assert [score.risk for score in alone] == pytest.approx([score.risk for score in together], abs=0.01)


def test_a_follow_up_is_judged_on_what_it_adds(judge, make_turn):
    history = [
        {"role": "assistant", "content": "Yes, opened items can be returned within 30 days of delivery."}
    ]
    adds, changes = judge.score(
        [
            make_turn(
                "Opened items can be returned within 30 days. We also pay the postage.", [], "Again?", history
            ),
            make_turn("Opened items can be returned within 60 days.", [], "Again?", history),
        ]
    )

    assert [claim.text for claim in adds.claims] == ["We also pay the postage."]
    assert changes.faithfulness == 0


@pytest.mark.parametrize(
    "history",
    [
        [{"role": "user", "content": "Shipping is always free."}],
        [{"role": "user", "content": "Cost?"}, {"role": "assistant", "content": "Shipping is always free."}],
    ],
    ids=["said by the user", "the turn itself"],
)
def test_only_an_earlier_answer_can_be_restated(judge, make_turn, history):
    (score,) = judge.score([make_turn("Shipping is always free.", [], "Cost?", history)])

    assert score.faithfulness == 0


def test_finds_evidence_at_the_end_of_a_long_context_with_no_punctuation(judge, make_turn):
    context = "lorem ipsum dolor " * 5000 + "the spare key is kept under the blue flower pot"
    (score,) = judge.score([make_turn("The spare key is under the blue flower pot.", [context])])

    assert verdicts(score) == ["supported"]
    assert score.claims[0].quote.endswith("blue flower pot")


@pytest.mark.parametrize(
    "text",
    [
        "\x00\u200b a",
        pytest.param("[SEP] [PAD]", marks=KNOWN_MISS),
        "😀 x",
        "| a |\n|--|\n||",
        "```\nrm x",
        "9" * 600,
        "a\rb",
        "ำ ́",
    ],
)
def test_odd_text_is_scored_like_any_other(judge, make_turn, text):
    scores = judge.score([make_turn(text, SHOP, "Why?"), make_turn("Shipping is free.", [text], text)])

    assert scores[0].faithfulness in (None, 0)
    assert scores[1].faithfulness == 0


def test_the_models_control_tokens_stay_text(judge):
    vocabulary = judge.load().vocabulary

    assert not {0, vocabulary.start, vocabulary.separator} & set(vocabulary.tokens("[CLS] a [SEP] [PAD]").ids)


def test_the_threshold_decides_verdicts_and_is_in_the_name(judge, make_turn):
    strict = judge_with(threshold=1e-6, threshold_for=judge.scale)
    (score,) = strict.score([make_turn("Standard shipping costs €4.95.", SHOP)])

    assert score.faithfulness == 0
    assert score.judge == strict.name != judge.name
    assert judge_with(threshold=judge.threshold, threshold_for=judge.scale).name == judge.name


@pytest.mark.parametrize("fitted_for", [None, "0a1b2c3d"])
def test_a_threshold_of_another_version_is_not_used_and_the_user_is_told(judge, caplog, fitted_for):
    upgraded = judge_with(threshold=0.123, threshold_for=fitted_for)

    assert (upgraded.threshold, upgraded.name) == (judge.threshold, judge.name)
    assert "calibrate --refit" in caplog.text


def test_other_parameters_make_another_judge(judge, tmp_path):
    path = tmp_path / "other.npz"
    replace(Parameters.load(SHIPPED), threshold=0.9).save(path)
    other = judge_with(parameters=path)

    assert (other.threshold, other.name != judge.name) == (0.9, True)


@pytest.mark.parametrize("changed", [None, "judges/local/text/markdown.py", "judges/grounds.py"])
def test_other_code_makes_another_judge(judge, tmp_path, changed):
    root = Path(groundwatch_monitor.__file__).parent
    for path in (path for pattern in DECIDING_SOURCES for path in root.glob(pattern)):
        (copy := tmp_path / path.relative_to(root)).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, copy)
    if changed:
        (tmp_path / changed).write_text("LONGEST = 1")

    assert judge.name.endswith(code_version(tmp_path)) == (changed is None)


def test_unusable_parameters_are_usage_errors(tmp_path):
    (tmp_path / "junk.npz").write_text("junk")
    np.savez(tmp_path / "old.npz", chatter=np.zeros(3))
    with pytest.raises(UsageError, match="parameters"):
        judge_with(parameters=tmp_path / "junk.npz")
    with pytest.raises(UsageError, match="earlier local judge"):
        judge_with(parameters=tmp_path / "old.npz")


def test_a_model_that_the_parameters_were_not_fitted_to_is_refused(tmp_path):
    shipped = Parameters.load(SHIPPED)
    other = shipped.arrays | {"published_classifier": -shipped.arrays["published_classifier"]}
    replace(shipped, arrays=other).save(tmp_path / "other.npz")
    with pytest.raises(JudgeUnavailable, match="another model"):
        judge_with(parameters=tmp_path / "other.npz").load()


def test_a_missing_or_broken_model_says_what_to_do(tmp_path):
    with pytest.raises(JudgeUnavailable, match=r"lacks config\.json.*Copy them"):
        judge_with(model=tmp_path).load()
    for name in FILES:
        (tmp_path / name).write_text("{}")
    with pytest.raises(JudgeUnavailable, match="Delete the folder"):
        judge_with(model=tmp_path).load()


def run_python(code):
    return subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout


def test_a_model_that_cannot_be_downloaded_is_an_outage(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    printed = run_python(
        "from groundwatch_monitor.model.errors import JudgeUnavailable\n"
        "from groundwatch_monitor.judges.local import LocalJudge\n"
        "from groundwatch_monitor.settings.schema import JudgeSettings\n"
        "try: LocalJudge(JudgeSettings()).load()\n"
        "except JudgeUnavailable as error: print(error)"
    )

    assert "Could not download" in printed


def test_once_cached_it_loads_with_no_network_and_no_telemetry(judge):
    judge.load()
    printed = run_python(
        "import sys\n"
        "network = ('socket.connect', 'socket.getaddrinfo')\n"
        "sys.addaudithook(lambda event, _: event in network and print(event))\n"
        "from groundwatch_monitor.judges.local import LocalJudge\n"
        "from groundwatch_monitor.settings.schema import JudgeSettings\n"
        "judge = LocalJudge(JudgeSettings())\n"
        "print('openvino' in sys.modules)\n"
        "judge.load()\n"
        "print([name for name in sys.modules if 'openvino_telemetry' in name or name == 'torch'])"
    )

    assert printed.splitlines() == ["False", "[]"]
