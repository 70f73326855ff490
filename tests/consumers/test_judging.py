import threading
from unittest.mock import Mock

import pytest

from groundwatch_consumers.judging import JudgeWorkers
from groundwatch_monitor.model.errors import CapReached
from groundwatch_monitor.project.live import JudgeStatus
from tests.support.program import wait_until
from tests.support.timeline import scripted_score, turn


def test_a_turn_that_kills_the_process_is_set_aside_after_three_tries(timeline):
    class Deadly:
        name, batch_size, concurrency = "deadly", 8, 1

        def score(self, turns):
            if "deadly" in [each.id for each in turns]:
                raise SystemExit
            return [scripted_score(each) for each in turns]

    timeline.feed([turn(), turn(id="deadly"), turn()])
    stop = threading.Event()

    def new_loop():
        return JudgeWorkers(timeline.project, Deadly(), JudgeStatus(), stop, notify=False).loops()[0]

    for _ in range(3):
        with pytest.raises(SystemExit):
            new_loop()()
        timeline.restart()
    (thread := threading.Thread(target=new_loop())).start()
    wait_until(lambda: not timeline.store.turns.backlog())
    stop.set()
    thread.join()
    assert "set aside" in timeline.store.turns.get(["deadly"])[0].score.reason
    assert timeline.store.turns.count_failed(None) == 1


@pytest.mark.parametrize(("notify", "delivery"), [(True, "pending"), (False, "logged")])
def test_whoever_starts_the_judging_says_whether_the_cap_notifies(timeline, notify, delivery):
    stop, status = threading.Event(), JudgeStatus()

    def reach_the_cap(turns):
        stop.set()
        raise CapReached("The cap is reached")

    timeline.feed([turn()])
    judge = Mock(batch_size=1, concurrency=1, score=reach_the_cap)
    JudgeWorkers(timeline.project, judge, status, stop, notify=notify).loops()[0]()
    assert [alert.delivery for alert in timeline.store.alerts.all()] == [delivery]
    assert status.outage == "The cap is reached"
