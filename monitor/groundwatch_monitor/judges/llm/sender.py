"""Gets one request answered: backs off, counts the cost, and tells an outage from a request that is at fault."""

import json
import logging
from collections.abc import Callable
from contextlib import suppress
from random import uniform
from typing import NamedTuple

from pydantic import BaseModel
from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential

from groundwatch_monitor.judges.llm.budget import Budget
from groundwatch_monitor.judges.llm.transport import (
    CHARS_PER_TOKEN,
    Busy,
    ModelResponse,
    PassingOutage,
    Rejected,
    TimedOut,
    Transport,
)
from groundwatch_monitor.model.score import Usage

log = logging.getLogger(__name__)
# Thinking counts against the limit. The second is for the retry of a cut-off reply.
MAX_TOKENS = (4_096, 16_000)
LONGEST_WAIT_SECONDS = 30
TRIES, TRIES_AFTER_TIMEOUT = 4, 2
# How often a request must fail right after a trial was answered, so that a flaky endpoint is seldom misread.
TRIALS = 3
# An endpoint in trouble may manage only the short trial. Past this many failures in a row, we take it to be down.
MOST_FAILED_IN_A_ROW = 3
TRIAL_DATA = json.dumps({"passages": ["The desk opens at nine."], "answer": "The desk opens at nine."})
CHEAP_TRIAL_TOKENS = 256


class Request(NamedTuple):
    instructions: str
    data: str
    shape: type[BaseModel]
    max_tokens: int


class Sender:
    def __init__(self, transport: Transport, budget: Budget, sleep: Callable[[float], None]) -> None:
        self._transport = transport
        self._budget = budget
        self._sleep = sleep
        self._answered = 0
        self._failed_in_a_row = 0
        self._is_hanging = False

    def send(self, request: Request, charges: list[Usage]) -> ModelResponse:
        """Adds the cost of every try to `charges`. Raises JudgeUnavailable on an outage."""
        trial = request._replace(data=TRIAL_DATA, max_tokens=MAX_TOKENS[0])
        if self._is_hanging:
            # Each timeout is charged at its limit, so waiting with full requests would use up the day's cap.
            with suppress(Rejected):
                self._send_trial(trial._replace(max_tokens=CHEAP_TRIAL_TOKENS), charges)
            self._is_hanging = False
        answered_before, trials = self._answered, 0
        while True:
            try:
                reply = self._send_with_retries(request, charges, Busy if trials else PassingOutage)
            except Busy:
                raise
            except (PassingOutage, Rejected) as error:
                if trials >= (1 if isinstance(error, Rejected) else TRIALS):
                    return self._give_up(error, others_succeeded=self._answered > answered_before)
            else:
                self._answered += 1
                self._failed_in_a_row = 0
                return reply
            self._send_trial(trial, charges)
            trials += 1

    def _give_up(self, error: PassingOutage | Rejected, others_succeeded: bool) -> ModelResponse:
        if isinstance(error, PassingOutage) and not others_succeeded:
            self._failed_in_a_row += 1
            if self._failed_in_a_row > MOST_FAILED_IN_A_ROW:
                raise error
        log.warning("One request keeps failing while others are answered: %s", error)
        return ModelResponse("rejected")

    def _send_trial(self, trial: Request, charges: list[Usage]) -> None:
        """The same request with harmless data. If it fails too, this raises the outage."""
        try:
            self._send_with_retries(trial, charges, Busy)
        except TimedOut:
            self._is_hanging = True
            raise

    def _send_with_retries(
        self, request: Request, charges: list[Usage], retried: type[PassingOutage]
    ) -> ModelResponse:
        retrying = Retrying(
            retry=retry_if_exception_type(retried),
            stop=_is_out_of_tries,
            wait=_back_off,
            sleep=self._sleep,
            reraise=True,
        )
        return retrying(self._send_once, request, charges)

    def _send_once(self, request: Request, charges: list[Usage]) -> ModelResponse:
        self._budget.check()
        try:
            reply = self._transport.complete(*request)
        except TimedOut:
            # Nobody tells us what was billed, so we count the longest reply that it could have had.
            input_tokens = len(request.instructions + request.data) // CHARS_PER_TOKEN
            charges.append(self._budget.charge(input_tokens, request.max_tokens))
            raise
        charges.append(self._budget.charge(reply.input_tokens, reply.output_tokens))
        return reply


def _is_out_of_tries(state: RetryCallState) -> bool:
    error = state.outcome and state.outcome.exception()
    return state.attempt_number >= (TRIES_AFTER_TIMEOUT if isinstance(error, TimedOut) else TRIES)


def _back_off(state: RetryCallState) -> float:
    error = state.outcome and state.outcome.exception()
    asked = error.retry_after if isinstance(error, PassingOutage) else 0
    return min(max(asked, wait_exponential(0.5)(state) * uniform(1, 1.5)), LONGEST_WAIT_SECONDS)
