import json
from pathlib import Path

from fastapi.testclient import TestClient

from examples.bm25_assistant import create_app
from groundwatch.demo.traffic import articles
from tests.support.program import write_jsonl


def test_the_gate_names_the_damaged_slice_and_passes_an_unchanged_rerun(program):
    folder, shop = program.folder, articles()
    corpus = write_jsonl(folder / "corpus.jsonl", [article.as_context() for article in shop])
    rows = [
        {"id": each.id, "question": each.text, "relevant_ids": [each.id], "tags": {"topic": each.topic}}
        for each in shop
    ]
    golden = write_jsonl(folder / "golden.jsonl", rows)

    def benchmark(name, without=()):
        assistant = TestClient(create_app(corpus, frozenset(without)))
        answers = [{"id": row["id"]} | assistant.post("/ask", json=row).json() for row in rows]
        run = program.json(
            "benchmark",
            "--golden",
            golden,
            "--answers",
            write_jsonl(folder / "answers.jsonl", answers),
            "--retrieval-only",
        )
        Path(folder, name).write_text(json.dumps(run, indent=2))
        return run

    baseline, again, _ = (
        benchmark("baseline.json"),
        benchmark("again.json"),
        benchmark("damaged.json", ["billing#invoice"]),
    )
    assert baseline["slices"]["topic=billing"]["recall@5"] == 1
    assert (
        "passed"
        in program.run("gate", again["run_id"], "--baseline", baseline["run_id"], "--retrieval-only").stdout
    )
    program.set(data_dir=folder / "elsewhere")
    summary = program.run("gate", "damaged.json", "--baseline", "baseline.json", status=1, cwd=folder).stdout
    assert "recall@5 1.00 → 0.75 on topic=billing" in summary
    assert "faithfulness was not measured" in summary
    assert "not the output of" in program.run("gate", golden, status=2).stderr
