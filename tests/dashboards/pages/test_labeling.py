"""The labeling page, in headless Chromium."""

import json

from playwright.sync_api import expect

from groundwatch_monitor.golden.sets import golden_set
from groundwatch_monitor.labeling.listing import list_labels
from groundwatch_monitor.labeling.selection import refill_queue
from tests.support.program import wait_until
from tests.support.timeline import TRUE, rating, turn


def test_a_late_thumbs_down_goes_from_kafka_through_the_page_into_a_frozen_version(
    llm_program, broker, topic, tab
):
    program, ratings = llm_program, broker.new_topic(1)
    program.set(kafka_feedback_topic=ratings)
    broker.produce(
        topic,
        [unsampled := turn(id="m-81", conversation_id="c-17", supported=1), *(turn() for _ in range(9))],
    )
    service = program.start("run")
    wait_until(lambda: [day["turns"] for day in program.json("daily")] == [10])
    service.stop()
    broker.produce(
        ratings, [rating(unsampled, at="2026-03-09T12:00", category="wrong", comment="No voucher came")]
    )
    service = program.start("run")
    address = service.dashboard()
    wait_until(lambda: "m-81" in [item["turn_id"] for item in program.json("queue", "list")])
    tab.goto(f"{address}/queue?lane=thumbs_down")
    expect(tab.get_by_text("No voucher came")).to_be_visible()
    for key in ("2", "Shift+Digit1", "p"):
        tab.keyboard.press(key)
    expect(tab.get_by_text("Nothing to label")).to_be_visible()
    tab.goto(f"{address}/golden")
    tab.get_by_text("Freeze the working set").click()
    expect(tab.get_by_role("cell", name="v1")).to_be_visible()
    service.stop()
    [frozen] = json.loads(program.run("golden", "export", "--version", "v1", "--format", "json").stdout)
    assert (frozen["question"], frozen["relevant_ids"]) == ("Can I return it?", ["returns#opened"])
    assert frozen["origin"]["turn_id"] == "m-81"
    assert [label["cause"] for label in program.json("queue", "labels")] == ["generation"]


def test_choosing_a_claim_highlights_its_quote_and_verdicts_can_be_corrected(timeline, site, tab):
    timeline.feed([turn(supported=1, rating="down")])
    timeline.judge()
    tab.goto(f"{site}/queue")
    tab.locator(".answer .claim").first.click()
    expect(tab.locator("mark.chosen")).to_have_text(TRUE)
    for key in "jvd":
        tab.keyboard.press(key)
    expect(tab.get_by_text("Dismissed.")).to_be_visible()
    assert timeline.call(list_labels)[0].verdicts[:3] == ["supported", "supported", "not_found"]


def test_what_was_typed_survives_a_failed_save_a_reload_and_undo(timeline, site, tab):
    timeline.feed([turn(rating="down")])
    tab.goto(f"{site}/queue")
    reference = tab.locator("[name=reference_answer]")
    tab.keyboard.press("r")
    tab.keyboard.type("Yes, please pack it.")
    tab.keyboard.press("Escape")
    tab.keyboard.press("p")
    expect(tab.get_by_text("tick or add a relevant passage")).to_be_visible()
    tab.locator("[name=other_ids]").fill("returns#packing")
    tab.route("**/decide", lambda route: route.abort(), times=1)
    tab.get_by_text("Promote to the golden set").click()
    expect(tab.get_by_text("Not saved")).to_be_visible()
    tab.reload()
    expect(reference).to_have_value("Yes, please pack it.")
    tab.keyboard.press("p")
    expect(tab.get_by_text("Promoted.")).to_be_visible()
    assert timeline.call(golden_set, "working").questions[0].relevant_ids == ["returns#packing"]
    tab.keyboard.press("u")
    expect(reference).to_have_value("Yes, please pack it.")
    assert timeline.call(golden_set, "working").questions == []


def test_a_blind_item_gives_nothing_away(timeline, site, tab):
    timeline.feed([turn(supported=2, rating="down", comment="Dreadful")])
    timeline.judge()
    refill_queue(timeline.project)
    tab.goto(f"{site}/queue")
    assert not any(word in tab.content() for word in ("Dreadful", "not_found", "<mark", "humbs-down", "0.20"))
    tab.keyboard.press("n")
    expect(tab.get_by_text("Dreadful")).to_be_visible()


def test_conversation_text_is_shown_as_text(timeline, site, tab):
    hostile = '"></textarea><img src=x onerror=alert(1)><script>alert(1)</script>'
    texts = dict.fromkeys(("id", "question", "category", "comment"), hostile)
    contexts = [{"id": hostile, "text": hostile}]
    timeline.feed(
        [
            turn(
                rating="down",
                answer=hostile + TRUE + " Returns earn a voucher.",
                contexts=contexts,
                tags={"topic": hostile},
                **texts,
            )
        ]
    )
    timeline.judge()
    tab.goto(f"{site}/queue")
    expect(tab.locator("h1")).to_have_text(hostile)
    assert tab.locator("main img, main script").count() == 0
    for key in "4p":
        tab.keyboard.press(key)
    expect(tab.get_by_text("Promoted.")).to_be_visible()
    for path in ("/golden", "/days/2026-03-02"):
        tab.goto(site + path)
        assert hostile in tab.locator("main").inner_text()
        assert tab.locator("main img, main script").count() == 0
