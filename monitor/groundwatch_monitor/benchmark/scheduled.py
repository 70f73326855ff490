"""The scheduled benchmark, which alerts when it falls or cannot finish."""

import logging
import threading

from groundwatch_monitor.alerts.delivery.outbox import raise_alert
from groundwatch_monitor.benchmark.alerting import review_run
from groundwatch_monitor.benchmark.assistants import build_assistant
from groundwatch_monitor.benchmark.graders import grader_for
from groundwatch_monitor.benchmark.runner import Runner
from groundwatch_monitor.golden.sets import WORKING, default_set, golden_set
from groundwatch_monitor.judges.judge import Judge
from groundwatch_monitor.masking.masker import Masker
from groundwatch_monitor.model.alert import Alert
from groundwatch_monitor.model.errors import GroundwatchError, Stopped
from groundwatch_monitor.model.run import MOST_UNJUDGED
from groundwatch_monitor.project.operations import Caller
from groundwatch_monitor.project.project import Project

log = logging.getLogger(__name__)


def run_scheduled_benchmark(project: Project, call: Caller, judge: Judge, stop: threading.Event) -> None:
    settings = project.settings
    if not settings.assistant.is_set:
        return
    log.info("Running the scheduled benchmark.")
    try:
        fixed = default_set(project.store, settings.benchmark.golden)
        working = golden_set(project.store, WORKING)
        judging = judge, grader_for(settings, judge, project.store.spend)
        assistant = build_assistant(settings.assistant)
        runner = Runner(
            call,
            project.clock,
            settings.assistant,
            assistant,
            judging,
            Masker(settings),
            stop,
        )
        for golden in [fixed, working] if working.questions and working.hash != fixed.hash else [fixed]:
            run = runner.run(golden, scheduled=True)
            if not run.answered:
                raise GroundwatchError(f"The assistant answered no question: {run.results[0].error}.")
            if run.judge_errors > MOST_UNJUDGED * run.answered:
                raise GroundwatchError(f"The judge failed on {run.judge_errors} of {run.answered} answers.")
            review_run(project, run.run_id, notify=True)
    except Stopped:
        raise
    except GroundwatchError as error:
        now = project.clock.now()
        lines = [
            str(error),
            "Once that is mended, run `groundwatch benchmark`: it resumes where this one stopped.",
        ]
        title = "The scheduled benchmark could not finish"
        raise_alert(
            project.store,
            project.clock,
            Alert(
                key=f"benchmark_failed:{now}",
                kind="benchmark",
                at=now,
                level="possible",
                title=title,
                lines=lines,
            ),
            notify=True,
        )
