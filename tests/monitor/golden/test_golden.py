import pytest

from groundwatch_monitor.golden import sets
from groundwatch_monitor.golden.corpus import flag_outdated, passage_hashes, read_corpus
from groundwatch_monitor.golden.files import RENAMED, read_golden_file, write_golden_file
from groundwatch_monitor.golden.generate import draw_passages
from groundwatch_monitor.golden.health import golden_health
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.model.question import GoldenQuestion, Origin
from tests.support.program import write_jsonl
from tests.support.timeline import moment

QUESTIONS = [
    GoldenQuestion(
        id="6401197308716204890",
        question="=Is a café, “open”?",
        relevant_ids=["a#1", "007"],
        reference_answer="-5 degrees.\nYes; it is.",
        key_facts=["It is open; daily", "5"],
        tags={"topic": "hours"},
        reference_contexts=["One | two."],
        origin=Origin(turn_id="t1", labeler="first", at=moment("2026-03-02T00:00")),
    ),
    GoldenQuestion(
        id="q2", question="Do you sell boats?", answerable=False, tags={"odd": "true"}, synthetic=True
    ),
]


@pytest.mark.parametrize("names", RENAMED)
@pytest.mark.parametrize("form", ["jsonl", "json", "csv"])
def test_an_export_imports_unchanged(tmp_path, form, names):
    (file := tmp_path / f"golden.{form}").write_bytes(write_golden_file(QUESTIONS, form, names).encode())
    assert read_golden_file(file) == QUESTIONS


@pytest.mark.parametrize(
    "row",
    [
        {"question": "Open?", "ground_truths": ["Yes."], "contexts": ["It is open."]},
        {"user_input": "Open?", "reference": "Yes.", "reference_contexts": ["It is open."]},
        {"input": "Open?", "expected_output": "Yes.", "context": ["It is open."], "actual_output": None},
    ],
)
def test_other_tools_names_are_read(tmp_path, row):
    [question] = read_golden_file(write_jsonl(tmp_path / "a.jsonl", [row]))
    assert (question.question, question.reference_answer, question.reference_contexts) == (
        "Open?",
        "Yes.",
        ["It is open."],
    )


def test_a_typed_spreadsheet_is_read(tmp_path):
    (file := tmp_path / "a.csv").write_text(
        "Question;Relevant IDs;Answerable;Topic\nOpen?;a, b;YES;hours\nBoats?;;no;\n"
    )
    assert [(each.relevant_ids, each.answerable, each.tags) for each in read_golden_file(file)] == [
        (["a", "b"], True, {"topic": "hours"}),
        ([], False, {}),
    ]


def test_a_bad_row_is_named(tmp_path):
    with pytest.raises(UsageError, match="line 2: answerable must be true or false"):
        read_golden_file(
            write_jsonl(tmp_path / "a.jsonl", [{"question": "A?"}, {"question": "B?", "answerable": "maybe"}])
        )


def test_import_deduplicates_and_never_overwrites_another_question(timeline):
    timeline.call(sets.import_questions, QUESTIONS)
    result = timeline.call(
        sets.import_questions, [*QUESTIONS, GoldenQuestion(id="q3", question="do you sell BOATS")]
    )
    assert (result.added, result.unchanged, result.duplicates) == (0, 2, {"q3": "q2"})
    with pytest.raises(UsageError, match="--replace"):
        timeline.call(sets.import_questions, [GoldenQuestion(id="q2", question="Something else?")])


def test_frozen_versions_never_change(timeline):
    timeline.call(sets.import_questions, QUESTIONS)
    first = timeline.call(sets.freeze)
    assert timeline.call(sets.freeze) == first
    timeline.call(sets.retire_questions, ["q2"])
    timeline.call(sets.import_questions, [QUESTIONS[0].model_copy(update={"key_facts": []})])
    with pytest.raises(UsageError, match="taken"):
        timeline.call(sets.freeze, "v1")
    assert timeline.call(sets.freeze).hash != first.hash
    old, new = timeline.call(sets.golden_set, "v1"), timeline.call(sets.golden_set, "latest")
    assert (old.questions, old.hash) == (QUESTIONS, first.hash)
    assert [(each.change, each.fields) for each in sets.differences(old, new)] == [
        ("changed", ["key_facts"]),
        ("removed", []),
    ]


def test_health(timeline):
    questions = [
        GoldenQuestion(id=str(number), question=f"Q{number}?", tags={"topic": "big"}) for number in range(18)
    ]
    timeline.call(sets.import_questions, questions)
    timeline.clock.advance(days=40)
    timeline.call(sets.import_questions, QUESTIONS)
    health = timeline.call(golden_health)
    assert (health.unanswerable_share, health.refreshed_share, health.thin_slices) == (
        0.05,
        0.1,
        ["odd", "topic=hours"],
    )
    assert [bool(measure.advice) for measure in health.measures] == [True, False, False, True, False]


def test_a_newer_corpus_flags_changed_and_vanished_passages(timeline, tmp_path):
    def check(texts, accept=False):
        corpus = read_corpus(
            write_jsonl(tmp_path / "c.jsonl", [{"id": name, "text": text} for name, text in texts.items()])
        )
        return timeline.call(flag_outdated, passage_hashes(corpus, {"a#1", "007"}), accept)

    timeline.call(sets.import_questions, QUESTIONS)
    assert check({"a#1": "Open at 9.", "007": "Cold."}) == {}
    assert list(check({"a#1": "Open at 10."}).values()) == ["a#1 changed; 007 is gone"]
    assert check({"a#1": "Open at 10.", "007": "Cold."}, accept=True) == {}


def test_passages_are_drawn_across_document_types(tmp_path):
    rows = [{"id": number, "text": "T.", "type": "policy" if number < 3 else "faq"} for number in range(100)]
    drawn = draw_passages(read_corpus(write_jsonl(tmp_path / "c.jsonl", rows)), 6, seed=0)
    assert sorted(passage.document_type for passage in drawn) == ["faq"] * 3 + ["policy"] * 3
