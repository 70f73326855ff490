from tests.support.loopback import data_of
from tests.support.program import write_jsonl
from tests.support.timeline import TRUE, rating, turn


def test_replay_finds_the_turn_of_a_thumbs_down_in_either_of_two_files(llm_program):
    program, first, second = llm_program, turn(id="m-1"), turn(id="m-2")
    turns = write_jsonl(program.folder / "turns.jsonl", [rating(first), first, second])
    program.run("replay", turns)
    program.run("replay", write_jsonl(program.folder / "ratings.jsonl", [rating(second)]))
    assert {item["turn_id"]: item["reason"] for item in program.json("queue", "list")} == {
        "m-1": "thumbs_down",
        "m-2": "unmatched",
    }
    program.run("replay", turns)
    assert [item["answer"] for item in program.json("queue", "list")] == [first["answer"]] * 2


def test_golden_import_freeze_diff_and_export(program):
    rows = [{"id": "q1", "question": "Open?", "relevant_ids": ["hours"]}, {"id": "q2", "question": "Boats?"}]
    assert "2 added" in program.run("golden", "import", write_jsonl(program.folder / "a.jsonl", rows)).stdout
    program.run("golden", "freeze")
    program.run("golden", "retire", "q2")
    assert [(each["change"], each["id"]) for each in program.json("golden", "diff")] == [("removed", "q2")]
    program.run("golden", "export", sheet := program.folder / "v1.csv", "--version", "v1")
    assert program.json("golden", "diff", "v1", sheet) == []
    assert [each["size"] for each in program.json("golden", "list")] == [2]


def test_generated_questions_wait_for_review(llm_program, llm):
    corpus = write_jsonl(llm_program.folder / "corpus.jsonl", [{"id": "returns#opened", "text": TRUE}])
    llm.script.append(llm.reply({"question": "Can I send it back?", "reference_answer": "Yes."}))
    llm_program.run("golden", "generate", corpus)
    assert data_of(llm.requests[0])["passage"] == TRUE
    assert [(item["reason"], item["question"]) for item in llm_program.json("queue", "list")] == [
        ("synthetic", "Can I send it back?")
    ]
    assert llm_program.run("golden", "export").stdout == ""


def test_calibrate_measures_a_file_and_goes_stale(llm_program):
    rows = [turn(supported=10, faithful=True) for _ in range(40)] + [
        turn(supported=5, faithful=False) for _ in range(30)
    ]
    file = write_jsonl(llm_program.folder / "labels.jsonl", [*rows, turn(id="odd", faithful=False)])
    text = llm_program.run("calibrate", file).stdout
    assert all(part in text for part in ("Trusted", "kappa      0.97", "odd: people say unfaithful"))
    assert llm_program.json("calibrate", "--last", "--judge", "openai")["stale"]
    assert llm_program.json("calibrate")["verdict"] == "too few"
    assert (
        "line 1: faithful must be"
        in llm_program.run("calibrate", write_jsonl(file, [turn()]), status=2).stderr
    )
