"""Small operations that commands ask of the owning process.

An operation is a function of the monitor whose arguments and result are JSON-serialisable. Commands
reach one through a `Caller`, and never know whether it ran in their own process or in the service.
"""

from collections.abc import Callable
from typing import Concatenate, ParamSpec, Protocol, TypeVar

from groundwatch_monitor.project.project import Monitor

P = ParamSpec("P")
R = TypeVar("R")


class Caller(Protocol):
    def __call__(
        self, operation: Callable[Concatenate[Monitor, P], R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R: ...


def local_caller(monitor: Monitor) -> Caller:
    def call(operation: Callable[Concatenate[Monitor, P], R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        return operation(monitor, *args, **kwargs)

    return call
