"""Pages and commands on a year of data: python -m benchmarks.year

3 million scored answers and 100,000 queued thumbs-downs. They are copies of 1,000 judged turns, made in SQL,
because judging them all would take days.
"""

import argparse
import re
import time
from pathlib import Path
from statistics import median

import httpx2

from benchmarks import traffic
from benchmarks.rig import program_on, scratch_broker
from groundwatch_monitor.figures.daily import daily_figures
from groundwatch_monitor.labeling.selection import refill_queue
from groundwatch_monitor.report.weekly import weekly_report
from tests.support.program import Program, write_jsonl
from tests.support.timeline import Timeline, turn

_COPY = """
    INSERT INTO turns BY NAME
    SELECT * EXCLUDE (n, place) REPLACE (
        'copy-' || n AS id, 'chat-' || n // 2 AS conversation_id,
        hash(n // 2) / 2 ** 64 / 100 AS point, 0.01 AS sample_rate,
        $day::TIMESTAMPTZ + to_seconds(86400 * (n - $first) / $count) AS happened_at, $day::TIMESTAMPTZ AS scored_at,
        md5((n % 50000)::VARCHAR) AS question_key,
        map {'topic': 'topic-' || hash(n) % 8, 'prompt_version': 'v' || n // 250000,
             'user': 'u' || hash(n // 2) % 1000000} AS tags,
        replace(turn, '"' || id || '"', '"copy-' || n || '"') AS turn)
    FROM range($first, $first + $count) numbers(n) JOIN originals ON place = hash(n + 1) % 1000 ORDER BY n"""
_COMPLAIN = """
    INSERT INTO feedback BY NAME
    SELECT id AS turn_id, hash(id) AS id_hash, happened_at AS rated_at, 0 AS tie_break, 'down' AS rating,
        'wrong' AS category, happened_at AS received_at, false AS waiting
    FROM turns ORDER BY hash(id) LIMIT $count;"""


def build(folder: Path, answers: int) -> None:
    folder.mkdir()
    timeline = Timeline(folder)
    timeline.clock.moment = traffic.midnight(0)
    database, a_day = timeline.store.database, answers // 365
    passages = (event["contexts"] for event in traffic.turns(1_000, passages=3))
    originals = [
        turn(traffic.midnight(1), 10 if number % 20 else number // 20 % 10) for number in range(1_000)
    ]
    timeline.feed([event | {"contexts": event["contexts"] + next(passages)} for event in originals])
    timeline.judge()
    database.write("CREATE TEMP TABLE originals AS SELECT *, row_number() OVER () - 1 AS place FROM turns")
    database.write("DELETE FROM turns")
    database.write("DELETE FROM unwatched")
    for number in range(365):
        day = traffic.midnight(364 - number)
        database.write(_COPY, {"day": day, "first": number * a_day, "count": a_day})
        database.write("INSERT OR REPLACE INTO traffic VALUES (?, ?)", [day, a_day * 100])
        timeline.store.days.touch([day])
    database.write(_COMPLAIN, {"count": answers // 30})
    database.write(
        """INSERT INTO queue BY NAME SELECT turn_id, 'thumbs_down' AS reason, happened_at, question_key
           FROM feedback JOIN turns ON id = turn_id"""
    )
    # The state that a year of running leaves: days closed, and their figures cached.
    database.write(
        "UPDATE days SET closed_at = now(), changed_at = NULL, fully_read = true WHERE day < ?",
        [traffic.midnight(0).date()],
    )
    timeline.restart(sample_rate=0.01)
    timeline.call(daily_figures)
    refill_queue(timeline.project)
    timeline.call(weekly_report)
    timeline.store.close()


def milliseconds(action, repeats: int = 5) -> float:
    def once() -> float:
        started = time.monotonic()
        action()
        return 1000 * (time.monotonic() - started)

    return median(once() for _ in range(repeats))


def measure(folder: Path, broker, answers: int) -> dict[str, float]:
    with program_on(folder, broker, broker.new_topic(1)) as program:
        build(program.data_dir, answers)
        results = {"MB on disk": (program.data_dir / "groundwatch.duckdb").stat().st_size / 1e6}
        for command in ("--help", "daily", "alerts", "queue list --limit 100", "queue list --json", "report"):
            results[f"`{command}`"] = milliseconds(lambda command=command: program.run(*command.split()))
        results["`export`"] = milliseconds(lambda: program.run("export", folder / "export"), 1)
        service = program.start("run")
        with httpx2.Client(base_url=service.dashboard(), timeout=60) as browser:
            time.sleep(10)
            results["`daily`, through the service"] = milliseconds(lambda: program.run("daily"))
            day = traffic.midnight(100).date()
            for path in (
                "/",
                "/?days=365",
                "/?tag=topic&value=topic-1",
                "/trend.svg?days=365",
                f"/days/{day}",
                "/report",
                "/queue",
                "/metrics",
            ):
                results[path.replace(str(day), "DATE")] = milliseconds(
                    lambda path=path: browser.get(path).raise_for_status()
                )
            pages = [browser.get("/queue?lane=thumbs_down&switch=1").text]

            def dismiss() -> None:
                decision = {"turn_id": re.search(r'data-turn="([^"]+)"', pages[-1])[1], "action": "dismiss"}
                pages.append(browser.post("/queue/decide?lane=thumbs_down", json=decision).json()["html"])

            results["The next labeling item"] = milliseconds(dismiss, 21)
        service.stop()
    return results


def retrieval_only(folder: Path) -> float:
    answers = list(traffic.turns(300, passages=10))
    golden = [
        {
            "id": each["id"],
            "question": each["id"],
            "relevant_ids": [each["contexts"][3]["id"]],
            "tags": each["tags"],
        }
        for each in answers
    ]
    files = (
        "--golden",
        write_jsonl(folder / "golden.jsonl", golden),
        "--answers",
        write_jsonl(folder / "answers.jsonl", answers),
    )
    return milliseconds(lambda: Program(folder).run("benchmark", *files, "--retrieval-only", "--json"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--answers", type=int, nargs="+", default=[300_000, 3_000_000])
    sizes = parser.parse_args().answers
    with scratch_broker() as (scratch, kafka):
        columns = [measure(scratch, kafka, size) for size in sizes]
        print("| Milliseconds |", *(f"{size:,} answers |" for size in sizes))
        for name in columns[0]:
            print(f"| {name} |", *(f"{column[name]:,.0f} |" for column in columns))
        print(f"`benchmark --retrieval-only` on 300 recorded answers: {retrieval_only(scratch):.0f} ms")
