import pytest

from groundwatch_monitor.archive.backup import back_up, restore
from groundwatch_monitor.erasure.forgetting import forget
from groundwatch_monitor.erasure.ledger import LEDGER_FILE
from groundwatch_monitor.erasure.retention import apply_retention
from groundwatch_monitor.figures.daily import daily_figures
from groundwatch_monitor.golden import sets
from tests.support.stored import files_with, promote_next, secret
from tests.support.timeline import rating, turn


@pytest.fixture
def backup(tmp_path_factory):
    return tmp_path_factory.mktemp("saved") / "backup.duckdb"


def restore_from(backup, timeline, mishap=lambda folder: None):
    timeline.store.close()
    mishap(timeline.settings.data_dir)
    restored = restore(backup, timeline.settings, timeline.clock, replace=True)
    timeline.restart()
    return restored


def damage_store(folder):
    (folder / "groundwatch.duckdb").write_bytes(b"damaged" * 1000)


def lose_ledger(folder):
    (folder / LEDGER_FILE).unlink()


@pytest.mark.parametrize("mishap", [damage_store, lose_ledger])
def test_what_was_erased_after_a_backup_stays_erased(timeline, backup, mishap):
    text = secret()
    theirs = turn(id="their-turn", conversation_id="their-chat", question=text, tags={"user": text})
    unmatched = {"id": "their-other-turn"}
    timeline.feed([turn(), theirs, rating(theirs, comment=text), rating(unmatched, comment=text)])
    timeline.feed([f'{{"question": "{text}'.encode()])
    timeline.judge()
    timeline.at("2026-03-02T14:00")
    promote_next(timeline)
    timeline.call(sets.freeze)
    timeline.call(back_up, backup)
    backed_up = len(timeline.log)
    later = turn(conversation_id="their-chat", question=text)
    timeline.feed([later, rating(later, comment=text), f'{{"answer": "{text}'.encode(), turn()])
    timeline.call(forget, ["their-chat"], ["their-other-turn"])
    assert text.encode() in backup.read_bytes()

    _, erased, knew_erasures = restore_from(backup, timeline, mishap)
    assert (erased.turns, erased.golden_questions, knew_erasures) == (1, 1, True)
    assert files_with(timeline, text, "their-") == []
    timeline.redeliver(backed_up, len(timeline.log))
    assert files_with(timeline, text, "their-") == []
    [day] = timeline.call(daily_figures)
    assert (day.turns, day.sampled) == (4, 2)


def test_forgetting_and_retention_reach_the_stores_that_were_set_aside(timeline, backup):
    erased, old = secret(), secret()
    timeline.feed([turn(conversation_id="their-chat", question=erased), turn(question=old)])
    timeline.judge()
    timeline.call(back_up, backup)
    assert restore_from(backup, timeline)[1:] == (None, True)
    damaged, _, knew_erasures = restore_from(backup, timeline, damage_store)
    assert not knew_erasures
    assert "replaced-1.duckdb" in files_with(timeline, erased)

    assert timeline.call(forget, ["their-chat"], []).out_of_reach == [damaged]
    assert files_with(timeline, erased) == []
    assert "replaced-1.duckdb" in files_with(timeline, old)
    timeline.restart(privacy={"retention_days": 1})
    timeline.clock.advance(days=2)
    apply_retention(timeline.project)
    assert files_with(timeline, old) == []
