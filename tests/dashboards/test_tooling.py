import json
import re
from pathlib import Path

import duckdb
import httpx2
from fastapi.testclient import TestClient
from prometheus_client.parser import text_string_to_metric_families

from groundwatch_dashboards.app import create_app
from groundwatch_dashboards.metrics import METRICS
from groundwatch_monitor.archive.export import export_parquet
from tests.support.timeline import day_of_turns, turn

ROOT = Path(__file__).parents[2]


def test_every_metric_that_grafana_names_is_served_and_documented(timeline, site):
    timeline.feed([*day_of_turns("2026-03-02", 8, 2), b"junk"])
    timeline.judge()
    text = httpx2.get(f"{site}/metrics").text
    served = set(re.findall(r"^# TYPE (\w+)", text, re.M))
    panels = json.loads((ROOT / "dashboards/grafana.json").read_text())["panels"]
    named = {
        name
        for panel in panels
        for target in panel["targets"]
        for name in re.findall(r"groundwatch_\w+", target["expr"])
    }
    assert named
    assert named <= served == {metric.name for metric in METRICS}
    values = {
        (each.name, *each.labels.values()): each.value
        for family in text_string_to_metric_families(text)
        for each in family.samples
    }
    assert (values["groundwatch_p10", "today"], values["groundwatch_turns_read_total",]) == (0.2, 10)
    manual = (ROOT / "docs/integrations.md").read_text()
    assert [name for name in served if f"`{name}`" not in manual] == []


def test_probes(timeline):
    timeline.restart(kafka={"topic": "turns"})
    browser = TestClient(create_app(timeline.parts, "command-token", serves_pages=True))
    assert [browser.get(path).status_code for path in ("/healthz", "/readyz")] == [200, 503]
    timeline.progress.record(None, 5)
    assert browser.get("/readyz").status_code == 200


def test_the_api_describes_itself(timeline, site):
    timeline.feed([turn()])
    paths = httpx2.get(f"{site}/openapi.json").json()["paths"]
    assert "/api/daily_figures" in paths
    assert "/api/store_batches" not in paths
    assert httpx2.post(f"{site}/api/daily_figures", json={"since": "2026-03-02"}).json()[0]["pending"] == 1


def test_parquet_export(timeline, tmp_path):
    timeline.feed([turn(supported=4, rating="down", tags={"topic": "returns"})])
    timeline.judge()
    (folder := tmp_path / "it's out").mkdir()
    assert len(timeline.call(export_parquet, folder, None)) == 5

    def read(columns, name):
        return duckdb.execute(
            f"SELECT {columns} FROM read_parquet(?)", [str(folder / f"{name}.parquet")]
        ).fetchall()

    assert read("question, tags['topic'], faithfulness, claims[5].verdict", "turns") == [
        ("Can I return it?", "returns", 0.4, "not_found")
    ]
    assert (read("p10, thumbs_down", "days"), read("rating", "feedback")) == ([(0.4, 1)], [("down",)])
