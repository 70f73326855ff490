"""The on-call pages, in headless Chromium."""

import pytest
from playwright.sync_api import expect

from groundwatch_monitor.alerts.on_call import list_incidents
from tests.support.timeline import FALSE, day_of_turns

PAGES = ["/", "/incidents", "/queue", "/golden", "/runs", "/report"]


@pytest.mark.parametrize("path", PAGES)
def test_an_empty_page_says_what_to_do_next(site, tab, path):
    tab.goto(site + path)
    expect(tab.locator("main")).to_contain_text("groundwatch ")


def test_an_alerts_link_lands_on_its_evidence_and_can_silence_it_on_a_phone(timeline, site, tab):
    for day, bad, version in (("01", 0, "v12"), ("02", 30, "v13")):
        timeline.feed(day_of_turns(f"2026-03-{day}", 30, bad, tags={"prompt_version": version}))
    timeline.judge()
    [alert] = timeline.at("2026-03-02T12:05")
    tab.set_viewport_size({"width": 390, "height": 800})
    tab.goto(site + alert.path)
    expect(tab.get_by_text(FALSE).first).to_be_visible()
    tab.get_by_role("button", name="4 h", exact=True).click()
    expect(tab.get_by_text("Incident 1 is silenced until Mon 02 Mar 16:05")).to_be_visible()
    tab.get_by_role("link", name="prompt_version=v13").click()
    assert "tag=prompt_version&value=v13" in tab.url
    expect(tab.get_by_text("30 of 60 answers")).to_be_visible()
    assert ">v13</text>" in tab.request.get(f"{site}/trend.svg").text()
    tab.goto(site + alert.path)
    tab.get_by_text("Resolve now").click()
    expect(tab.locator("h1")).to_contain_text("resolved")
    assert timeline.call(list_incidents)[0].resolved_at


def test_the_demo_catches_blames_and_resolves_its_bad_release(program, tab):
    demo = program.start("demo")
    address = demo.wait_for(r"dashboard is at (\S+)", 400)[1]
    assert program.json("daily") == []
    program.set(data_dir=program.data_dir / "demo")
    [incident] = program.json("incidents")
    warning, breach, *_ = program.json("alerts")
    assert (incident["suspect"], bool(incident["resolved_at"])) == (["prompt_version", "v13"], True)
    assert (warning["kind"], breach["kind"], warning["at"] < breach["at"]) == (
        "early_warning",
        "daily_p10",
        True,
    )
    assert "The half to fix is retrieval" in (program.data_dir / "demo/report.html").read_text()
    run_id = program.json("runs")[0]["run_id"]
    for width in (1280, 390):
        tab.set_viewport_size({"width": width, "height": 800})
        for path in [*PAGES, "/incidents/1", breach["path"], f"/runs/{run_id}"]:
            assert tab.goto(address + path).ok
            assert tab.evaluate("document.documentElement.scrollWidth") <= width, path
            assert tab.evaluate("[...document.images].every((image) => image.naturalWidth)"), path
    assert "holds demo data" in program.run("replay", "-", input="", status=2).stderr
    demo.stop()
