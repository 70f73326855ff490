"""Errors whose message is written for the user, and shown without a traceback."""


class GroundwatchError(Exception):
    """Work could not be done. The message says why, and what to do next."""

    exit_status = 1


class UsageError(GroundwatchError):
    """Bad settings, arguments or input files."""

    exit_status = 2


class JudgeUnavailable(GroundwatchError):
    """An outage, such as a rate limit, a bad key or a missing model. The turn is not at fault."""


class CapReached(JudgeUnavailable):
    """Today's LLM budget is spent."""


class Stopped(GroundwatchError):
    """The process is shutting down. The work is taken up again when it starts."""
