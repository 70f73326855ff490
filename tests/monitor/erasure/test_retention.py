import resource
import shutil
import threading
from types import SimpleNamespace

import pytest

from groundwatch_monitor.erasure import retention
from groundwatch_monitor.erasure.retention import apply_retention
from groundwatch_monitor.figures.daily import daily_figures
from groundwatch_monitor.golden import sets
from groundwatch_monitor.labeling.listing import list_labels, list_queue
from groundwatch_monitor.model.errors import GroundwatchError
from tests.support.stored import everything_stored, files_with, promote_next, secret
from tests.support.timeline import day_of_turns, moment, rating, turn


def apply_at(timeline, when):
    timeline.clock.moment = moment(when)
    apply_retention(timeline.project)


def store_secrets(timeline, *times):
    timeline.restart(privacy={"retention_days": 1})
    texts = [secret() for _ in times]
    timeline.feed([turn(at, question=text) for at, text in zip(times, texts, strict=True)])
    timeline.judge()
    return texts


def test_retention_drops_old_text_and_keeps_figures_labels_and_golden_questions(timeline):
    timeline.restart(privacy={"retention_days": 30}, alerts={"include_text": True})
    timeline.feed([turn(question="Kept?", rating="down", comment="Zanzibar"), b"Zanzibar"])
    timeline.feed(day_of_turns("2026-03-02", 20, 9, question="Zanzibar?"))
    timeline.judge()
    promote_next(timeline)
    timeline.at("2026-03-03T01:00")
    before = timeline.call(daily_figures)
    timeline.clock.advance(days=31)
    apply_retention(timeline.project)
    timeline.restart(threshold=0.69)  # so that the figures are computed again
    assert timeline.call(list_queue) == []
    assert not any(part in everything_stored(timeline) for part in ("Zanzibar", "30 days"))
    assert timeline.call(daily_figures) == before
    assert [label.action for label in timeline.call(list_labels)] == ["promote"]
    assert [each.question for each in timeline.call(sets.golden_set, "working").questions] == ["Kept?"]


def test_old_text_leaves_the_bytes_of_every_file(timeline):
    timeline.restart(privacy={"retention_days": 1}, alerts={"include_text": True})
    text = secret()
    theirs = turn(supported=0, question=text)
    timeline.feed([*day_of_turns("2026-03-02", 20, 9), theirs, rating(theirs, comment=text)])
    timeline.feed([turn("2026-03-03T12:00", question="Recent?")])
    timeline.judge()
    assert text in str(timeline.at("2026-03-03T01:00"))
    timeline.restart()
    apply_at(timeline, "2026-03-03T11:00")
    assert "groundwatch.duckdb" in files_with(timeline, text)
    apply_at(timeline, "2026-03-03T14:00")
    assert files_with(timeline, text) == []
    assert "Recent?" in everything_stored(timeline)


def test_text_that_other_work_deleted_leaves_the_file_within_a_day(timeline):
    timeline.restart(privacy={"retention_days": 1}, sample_rate=1e-9)
    apply_at(timeline, "2026-03-02T12:00")
    timeline.feed([theirs := turn(question=(text := secret()), rating="down")])
    timeline.feed([rating(theirs, "none")])
    assert files_with(timeline, text) == ["groundwatch.duckdb.wal"]
    apply_at(timeline, "2026-03-03T11:00")
    assert files_with(timeline, text) == []


def test_a_large_file_is_rewritten_once_a_day_even_across_a_restart(timeline, monkeypatch):
    monkeypatch.setattr(retention, "BYTES_AN_HOUR", 1)
    first, second = store_secrets(timeline, "2026-03-02T12:00", "2026-03-02T13:30")
    apply_at(timeline, "2026-03-03T13:00")
    assert files_with(timeline, first) == []
    timeline.restart()
    apply_at(timeline, "2026-03-03T14:00")
    assert files_with(timeline, second) == ["groundwatch.duckdb"]
    timeline.restart(privacy={})
    apply_at(timeline, "2026-03-04T12:00")
    assert files_with(timeline, second) == []


def test_without_retention_the_file_is_not_rewritten(timeline):
    timeline.feed([b"junk"])
    apply_at(timeline, "2026-05-01T00:00")
    assert "junk" not in everything_stored(timeline)
    assert timeline.store.erasure.rewritten_at() is None


def test_on_call_is_told_once_that_there_is_no_room_and_the_rewrite_is_tried_again(timeline, monkeypatch):
    [text] = store_secrets(timeline, "2026-03-02T12:00")
    with monkeypatch.context() as patch:
        patch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=0))
        apply_at(timeline, "2026-03-04T01:00")
        apply_at(timeline, "2026-03-04T02:00")
    [alert] = timeline.store.alerts.pending()
    assert "could not be rewritten" in alert.title
    assert files_with(timeline, text)
    apply_at(timeline, "2026-03-04T03:00")
    assert files_with(timeline, text) == []


def test_a_rewrite_that_fails_halfway_leaves_no_copy_and_a_working_store(timeline):
    store_secrets(timeline, "2026-03-02T12:00")
    timeline.restart()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limits[1]))
    try:
        with pytest.raises(GroundwatchError):
            timeline.store.database.rewrite()
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert list(timeline.settings.data_dir.glob("*rewritten*")) == []
    timeline.feed([turn()])
    timeline.store.database.rewrite()
    assert timeline.call(daily_figures)[0].sampled == 2


def test_a_rewrite_waits_for_a_backup(timeline, tmp_path_factory, monkeypatch):
    database, target = timeline.store.database, tmp_path_factory.mktemp("saved") / "backup.duckdb"
    rewriter, rows = threading.Thread(target=database.rewrite), database.rows

    def with_a_rewrite_in_between(sql, parameters=()):
        result = rows(sql, parameters)
        if sql.startswith("ATTACH") and target.name in sql:
            rewriter.start()
            rewriter.join(0.5)
            assert rewriter.is_alive()
        return result

    monkeypatch.setattr(database, "rows", with_a_rewrite_in_between)
    database.copy_to(target)
    rewriter.join()
    assert target.exists()
