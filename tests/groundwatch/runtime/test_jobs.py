from unittest.mock import Mock

import pytest

from groundwatch.runtime.jobs import scheduled
from groundwatch.runtime.threads import Threads


def test_a_job_that_fails_stops_the_service_and_never_runs_again():
    job, threads = Mock(side_effect=OSError("No space left")), Threads()
    with scheduled(threads, [(job, 0.001)]):
        assert threads.stop.wait(30)
        threads.run_unless_stopped(job)
    assert job.call_count == 1
    with pytest.raises(OSError, match="No space"):
        threads.raise_failure()
