import threading
from collections import Counter

import pytest

from groundwatch_monitor.benchmark.assistants import CallableAssistant, build_assistant
from groundwatch_monitor.benchmark.graders import grader_for
from groundwatch_monitor.benchmark.runner import Runner, stratified_sample
from groundwatch_monitor.judges.build import build_judge
from groundwatch_monitor.judges.llm.budget import RunLedger
from groundwatch_monitor.masking.masker import Masker
from groundwatch_monitor.model.errors import JudgeUnavailable
from groundwatch_monitor.model.question import GoldenQuestion, GoldenSet
from groundwatch_monitor.settings.schema import AssistantSettings, Settings
from tests.support.loopback import Loopback, Reply, data_of

OPENS, DOGS = "The desk opens at nine.", "Dogs are not allowed in the building."
CONTEXTS = [{"id": "dogs", "text": DOGS}, {"id": "hours", "text": OPENS}]
HOURS = GoldenQuestion(
    id="hours",
    question="When does the desk open?",
    relevant_ids=["hours"],
    reference_answer=f"{OPENS} Visitors must bring a passport.",
    key_facts=[OPENS, "Visitors must bring a passport."],
)
BOATS = GoldenQuestion(id="boats", question="Do you sell boats?", answerable=False)


def run(timeline, assistant, questions, kind=None, settings=None, **options):
    settings, judging = AssistantSettings(**settings or {}), None
    if kind:
        judge = build_judge(Settings(judge={"kind": kind}), RunLedger())
        judging = judge, grader_for(Settings(judge={"kind": kind}), judge, RunLedger())
    tested = CallableAssistant(settings, assistant) if assistant else build_assistant(settings)
    runner = Runner(timeline.call, timeline.clock, settings, tested, judging, Masker(Settings()))
    return runner.run(GoldenSet(name="v1", questions=questions), **options)


def desk_assistant(question):
    return (f"{OPENS} [1]", CONTEXTS) if "desk" in question else ("I don't know.", [])


def test_the_local_judge_gives_all_but_relevance(timeline):
    metrics = run(timeline, desk_assistant, [HOURS, BOATS], "local").metrics
    expected = {
        "recall@5": 1,
        "mrr": 0.5,
        "faithfulness": 1,
        "answer_relevance": None,
        "answer_correctness": 0.5,
    }
    expected |= {"key_fact_coverage": 0.5, "context_precision": 0.5, "context_recall": 0.5, "context_use": 1}
    expected |= {"citation_accuracy": 0, "correct_refusal": 1, "answered_when_answerable": 1}
    assert {name: metrics[name] for name in expected} == expected


def test_an_llm_takes_two_requests_hides_the_reference_from_the_first_and_judges_once(timeline, llm):
    first, again = (run(timeline, desk_assistant, [HOURS], "claude") for _ in range(2))
    assert ["passport" in str(request.body) for request in llm.requests] == [False, True]
    assert data_of(llm.requests[1])["citations"] == [{"claim": OPENS, "passages": [1]}]
    assert first.metrics == again.metrics
    assert [name for name, value in first.metrics.items() if value is None] == ["correct_refusal"]


def test_errors_and_time_outs_count_as_zero(timeline, llm):
    hung = threading.Event()

    def flaky(question):
        return (
            desk_assistant(question) if "desk" in question else hung.wait() if "hang" in question else 1 / 0
        )

    questions = [
        HOURS,
        *(HOURS.model_copy(update={"id": text, "question": text}) for text in ("hang", "crash")),
    ]
    result = run(timeline, flaky, questions, "claude", {"timeout_seconds": 0.5})
    hung.set()
    assert [each.error for each in result.results] == [
        None,
        "no answer within 0.5 s",
        "ZeroDivisionError: division by zero",
    ]
    assert [result.metrics["recall@5"], result.metrics["faithfulness"]] == pytest.approx([1 / 3, 1 / 3])


def test_an_interrupted_run_resumes_and_the_next_asks_again(timeline, llm):
    asked = []

    async def counting(question):
        asked.append(question)
        return desk_assistant(question)

    llm.script.append(llm.error(401))
    with pytest.raises(JudgeUnavailable):
        run(timeline, counting, [HOURS], "claude")
    run(timeline, counting, [HOURS], "claude")
    assert len(asked) == 1
    run(timeline, counting, [HOURS], "claude")
    assert len(asked) == 2


def test_an_endpoint_gets_the_template_and_its_reply_is_mapped(timeline, monkeypatch):
    monkeypatch.setenv("DESK_KEY", "k1")
    question = HOURS.model_copy(update={"question": 'Open "now" & {id}?'})
    with Loopback() as server:
        server.script.append(Reply(200, {"out": {"text": OPENS, "docs": CONTEXTS}, "versions": {"index": 7}}))
        settings = {
            "url": server.url + "/ask?q={question}",
            "headers": {"Authorization": "Bearer ${DESK_KEY}"},
            "body": {"messages": [{"content": "{question}"}], "k": 5},
            "answer": "out.text",
            "contexts": "out.docs",
            "labels": {"commit": "4f2a"},
        }
        result = run(timeline, None, [question], settings=settings)
    [request] = server.requests
    assert (request.path, request.headers["authorization"]) == (
        "/ask?q=Open%20%22now%22%20%26%20%7Bid%7D%3F",
        "Bearer k1",
    )
    assert request.body == {"messages": [{"content": question.question}], "k": 5}
    assert (result.metrics["recall@5"], result.assistant, result.judge) == (
        1,
        {"index": "7", "commit": "4f2a"},
        None,
    )


def test_synthetic_questions_are_shown_apart(timeline):
    synthetic = HOURS.model_copy(update={"id": "s", "synthetic": True, "relevant_ids": ["other"]})
    result = run(timeline, desk_assistant, [HOURS, synthetic])
    assert (result.metrics["recall@5"], result.synthetic.metrics["recall@5"]) == (1, 0)


def test_retrieval_is_not_measured_for_an_assistant_that_shows_no_contexts(timeline):
    assert run(timeline, lambda question: OPENS, [HOURS]).metrics["recall@5"] is None


def test_a_sample_is_seeded_and_stratified():
    questions = [
        GoldenQuestion(id=str(n), question="?", tags={"topic": "rare" if n < 20 else "usual"})
        for n in range(200)
    ]
    sample = stratified_sample(questions, 30, seed=1)
    assert Counter(each.tags["topic"] for each in sample) == {"rare": 3, "usual": 27}
    assert (
        sample == stratified_sample(questions[::-1], 30, seed=1) != stratified_sample(questions, 30, seed=2)
    )


def test_a_relevant_id_that_holds_an_address_matches_its_masked_passage(timeline):
    name = "mail/ana@example.org/3"
    question = HOURS.model_copy(update={"relevant_ids": [name]})
    [result] = run(timeline, lambda _: (OPENS, [{"id": name, "text": OPENS}]), [question]).results
    assert result.metrics["mrr"] == 1
    assert "ana@" not in result.model_dump_json()
