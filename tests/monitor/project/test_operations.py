from contextlib import closing

import pytest

from groundwatch_monitor.alerts.detect.closing import DayCloser
from groundwatch_monitor.figures.status import judge_backlog, pipeline_status
from groundwatch_monitor.project.live import JudgeStatus
from groundwatch_monitor.project.operations import all_operations, operation
from groundwatch_monitor.project.parts import Parts
from groundwatch_monitor.settings.schema import Settings
from tests.support.timeline import turn


def test_only_a_declared_operation_can_be_called(timeline):
    def undeclared(store, /):
        return store.turns.backlog()

    with pytest.raises(TypeError, match="not declared"):
        timeline.call(undeclared)


def test_a_name_is_declared_once():
    with pytest.raises(TypeError, match="Two operations"):
        operation(judge_backlog)


def test_every_operation_can_be_supplied(timeline):
    kinds = {kind for each in all_operations() for kind in each.part_types}
    assert DayCloser in kinds
    assert [kind for kind in kinds if timeline.parts.get(kind) is not timeline.parts.get(kind)] == []


def test_two_projects_in_a_process_share_only_what_they_are_given(timeline, tmp_path):
    (folder := tmp_path / "other").mkdir()
    with closing(Parts(Settings(data_dir=folder), timeline.clock, timeline.progress)) as other:
        timeline.feed([turn()])
        timeline.parts.get(JudgeStatus).record("claude", "The key was refused")
        timeline.progress.record(None, 7)
        ours, theirs = timeline.call(pipeline_status), other.call(pipeline_status)
    assert (ours.pending, ours.judge_outage, ours.lag) == (1, "The key was refused", 7)
    assert (theirs.pending, theirs.judge_outage, theirs.lag) == (0, None, 7)
