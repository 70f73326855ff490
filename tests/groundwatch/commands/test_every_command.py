"""Every command, alone and beside a real `groundwatch run`. The cases beside it share a folder, in any order."""

import shutil
from typing import NamedTuple

import pytest

from groundwatch.cli import groundwatch
from groundwatch.demo.traffic import articles
from tests.support.loopback import Llm
from tests.support.program import InProcessProgram, write_jsonl
from tests.support.timeline import FALSE, TRUE, day_of_turns, turn


class Case(NamedTuple):
    arguments: str
    says: str
    #: For a command that needs the folder to itself: how it refuses beside the service.
    refusal: str | None = None
    #: It runs until it is stopped.
    stays: bool = False


CASES = {
    "alerts": Case("", "breach on 2026-03-02"),
    "backup": Case("another.duckdb", "another.duckdb"),
    "benchmark": Case("--golden v1 --answers answers.jsonl", "2 questions of v1"),
    "calibrate": Case("labels.jsonl", "2 labels, 1 unfaithful"),
    "check": Case("", "turns wait for the judge"),
    "daily": Case("--by topic", "returns"),
    "demo": Case("--no-serve", "weekly report"),
    "export": Case("exported", "turns.parquet"),
    "forget": Case("chat-to-forget", "Erased 1 turn"),
    "gate": Case("{run} --baseline {run} --retrieval-only", "passed"),
    "golden check": Case("corpus.jsonl", "No passage has changed"),
    "golden diff": Case("v1 more-golden.jsonl", "Is there parking?"),
    "golden export": Case("--version v1", "Can I return it?"),
    "golden freeze": Case("second", "second: "),
    "golden generate": Case("corpus.jsonl", "Queued 1 synthetic question"),
    "golden health": Case("", "Size (advised"),
    "golden import": Case("more-golden.jsonl", "1 added"),
    "golden list": Case("", "v1"),
    "golden retire": Case("to-retire", "Retired 1 question"),
    "incidents": Case("", "Early warning"),
    "queue labels": Case("", "Nothing is labelled yet"),
    "queue list": Case("", "thumbs_down"),
    "replay": Case("more-turns.jsonl --into-service", "2026-02-27"),
    "report": Case("--until 2026-03-02", "of answers strayed"),
    "rescore": Case("--since 2026-03-02", "turns again; 0 failed"),
    "resolve": Case("1", "Incident 1 is resolved"),
    "restore": Case("backup.duckdb --replace", "Restored", refusal="Stop `groundwatch run` first"),
    "run": Case("", "The dashboard is at", refusal="already runs", stays=True),
    "runs": Case("", "v1"),
    "score": Case("labels.jsonl", '"faithfulness":0.2'),
    "silence": Case("2h", "Silenced until"),
    "unreadable": Case("", "no_answer"),
    "worker": Case("--config worker.toml", "Sampling 100% of", stays=True),
    "worst": Case("2026-03-02", FALSE),
}
NEED_KAFKA = {"check", "run", "worker"}


class Writer(Llm):
    """Also writes the question that `golden generate` asks for."""

    def findings(self, data):
        if "passage" in data:
            return {"question": "Can I send it back?", "reference_answer": "Yes."}
        return super().findings(data)


def command_names(group=groundwatch, prefix=""):
    for name, command in group.commands.items():
        if hasattr(command, "commands"):
            yield from command_names(command, f"{prefix}{name} ")
        else:
            yield prefix + name


def situations():
    for situation in ("alone", "beside"):
        for name in sorted(command_names()):
            is_slow = situation == "beside" or name in (*NEED_KAFKA, "demo")
            yield pytest.param(situation, name, marks=[pytest.mark.slow] if is_slow else [])


def write_inputs(folder):
    questions = [
        {"id": "kept", "question": "Can I return it?", "relevant_ids": ["returns#opened"]},
        {"id": "to-retire", "question": "Can I swap it?", "relevant_ids": ["returns#opened"]},
    ]
    files = {
        "turns": [
            *day_of_turns("2026-03-02", 10, 15, tags={"topic": "returns"}),
            turn(conversation_id="chat-to-forget"),
            turn(rating="down"),
            {"id": "unreadable"},
        ],
        "more-turns": day_of_turns("2026-02-27", 2),
        "labels": [turn(faithful=True), turn(supported=2, faithful=False)],
        "golden": questions,
        "more-golden": [{"id": "new", "question": "Is there parking?"}],
        "answers": [turn(id=question["id"]) for question in questions],
        "corpus": [{"id": "returns#opened", "text": TRUE}],
    }
    for name, rows in files.items():
        write_jsonl(folder / f"{name}.jsonl", rows)
    (folder / "worker.toml").write_text("[kafka]\nresults_topic = 'results-of-every-command'")


@pytest.fixture(scope="module")
def writer():
    with Writer() as server:
        yield server


def program_in(folder, writer):
    program = InProcessProgram(folder)
    program.environment |= writer.environment()
    program.set(judge_kind="claude", sample_rate=1)
    return program


def connect(program, broker):
    topic = broker.new_topic(1)
    program.set(kafka_bootstrap_servers=broker.address, kafka_topic=topic, kafka_group_id=topic)


@pytest.fixture(scope="module")
def filled(tmp_path_factory, writer):
    """Input files, and a store with a bad day, a golden set and a run."""
    write_inputs(folder := tmp_path_factory.mktemp("filled"))
    program = program_in(folder, writer)
    program.run("replay", "turns.jsonl", status=1, cwd=folder)
    for command in (
        "golden import golden.jsonl",
        "golden freeze",
        "benchmark --answers answers.jsonl --retrieval-only",
        "backup backup.duckdb",
    ):
        program.run(*command.split(), cwd=folder)
    return folder


@pytest.fixture
def alone(filled, writer, tmp_path):
    with program_in(shutil.copytree(filled, tmp_path / "alone"), writer) as program:
        yield program


@pytest.fixture(scope="module")
def beside(filled, writer, broker, tmp_path_factory):
    with program_in(shutil.copytree(filled, tmp_path_factory.mktemp("run") / "beside"), writer) as program:
        connect(program, broker)
        service = program.start("run")
        service.dashboard()
        yield program
        service.stop()


@pytest.fixture(autouse=True)
def _short_demo(monkeypatch):
    """The whole demo takes over a minute, and is tested with its pages."""
    monkeypatch.setattr("groundwatch.demo.traffic.CONVERSATIONS_A_DAY", 100)
    monkeypatch.setattr("groundwatch.demo.assistant.articles", lambda: articles()[:3])


def test_every_case_is_of_a_command():
    assert set(CASES) <= set(command_names())


@pytest.mark.parametrize(("situation", "name"), list(situations()))
def test_every_command_works_alone_and_beside_the_service(request, situation, name):
    assert name in CASES, f"Add a case for `groundwatch {name}`."
    case, program = CASES[name], request.getfixturevalue(situation)
    if situation == "alone" and name in NEED_KAFKA:
        connect(program, request.getfixturevalue("broker"))
    run_id = program.json("runs")[-1]["run_id"]
    arguments = f"{name} {case.arguments.format(run=run_id)}".split()

    if situation == "beside" and case.refusal:
        assert case.refusal in program.run(*arguments, status=2, cwd=program.folder).stderr
    elif case.stays:
        process = program.start(*arguments, cwd=program.folder)
        process.wait_for(case.says)
        process.stop()
    else:
        done = program.run(*arguments, cwd=program.folder)
        assert case.says in done.stdout + done.stderr
