"""Runs the real command: in a process of its own, or in this one."""

import json
import logging
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import chdir, contextmanager
from pathlib import Path
from unittest.mock import patch

from click.testing import CliRunner

from groundwatch.cli import main

SETTINGS_AND_SECRETS = ("GROUNDWATCH_", "SLACK_", "ANTHROPIC_", "OPENAI_")


def wait_until(condition, seconds=60, pause=0.2):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "the condition did not come true in time"
        time.sleep(pause)
    return result


def write_jsonl(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


class Program:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.data_dir = self.folder / "data"
        self.environment = {
            name: value for name, value in os.environ.items() if not name.startswith(SETTINGS_AND_SECRETS)
        }
        self.set(data_dir=self.data_dir, web_port=0)
        self._started = []

    def set(self, **settings):
        self.environment |= {f"GROUNDWATCH_{name.upper()}": str(value) for name, value in settings.items()}

    def run(self, *arguments, status=0, **options):
        done = self._run_to_end(arguments, **options)
        assert "Traceback" not in done.stderr, done.stderr
        assert status is None or done.returncode == status, done.stdout + done.stderr
        return done

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def start(self, *arguments, **options):
        log = self.folder / f"process-{len(self._started)}.log"
        with log.open("w") as output:
            process = subprocess.Popen(
                self._command(arguments), env=self.environment, stdout=output, stderr=output, **options
            )
        self._started.append(Running(process, log))
        return self._started[-1]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for running in self._started:
            running.kill()

    def _run_to_end(self, arguments, **options):
        return subprocess.run(
            self._command(arguments), env=self.environment, capture_output=True, text=True, **options
        )

    def _command(self, arguments):
        return [sys.executable, "-m", "groundwatch", *map(str, arguments)]


class InProcessProgram(Program):
    """`run` spares the imports and the loading of the model. `start` still starts a process."""

    def _run_to_end(self, arguments, input=None, cwd="."):
        with (
            _process_state_restored(),
            patch.dict(os.environ, self.environment, clear=True),
            chdir(cwd),
            CliRunner().isolation(input) as (stdout, stderr, _),
        ):
            try:
                main(list(map(str, arguments)))
            except SystemExit as stopped:
                status = stopped.code or 0
            sys.stdout.flush()
            sys.stderr.flush()
            return subprocess.CompletedProcess(
                arguments, status, stdout.getvalue().decode(), stderr.getvalue().decode()
            )


@contextmanager
def _process_state_restored():
    """A command sets up logging and the umask for its whole process."""
    levels, umask = {logger: logger.level for logger in _loggers()}, os.umask(0o022)
    with patch.object(logging.root, "handlers", []):
        try:
            yield
        finally:
            os.umask(umask)
            for logger in _loggers():
                logger.setLevel(levels.get(logger, logging.NOTSET))


def _loggers():
    named = list(logging.root.manager.loggerDict.values())
    return [logging.root, *(logger for logger in named if isinstance(logger, logging.Logger))]


class Running:
    def __init__(self, process, log):
        self.process = process
        self._log = log

    def log(self):
        return self._log.read_text()

    def wait_for(self, pattern, seconds=120):
        wait_until(lambda: re.search(pattern, self.log()) or self.process.poll() is not None, seconds, 0.05)
        match = re.search(pattern, self.log())
        assert match, self.log()
        return match

    def dashboard(self):
        return self.wait_for(r"dashboard is at (http://[\w.:]+)")[1]

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        assert self.process.wait(40) == 0, self.log()
        assert "Traceback" not in self.log(), self.log()

    def kill(self):
        self.process.kill()
        self.process.wait()
