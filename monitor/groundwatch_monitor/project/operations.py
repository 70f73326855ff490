"""Operations: what a command may ask of the process that owns a data folder.

An operation is a function with `@operation` or `@public_operation` above it. The owner supplies its parameters
before the `/`, by type. The other parameters, and the result, must be JSON-serialisable. A command runs one
through a `Caller`, and never knows whether it ran in its own process or in the service.
"""

import importlib
import inspect
import pkgutil
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar, overload

import groundwatch_monitor
from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.project.live import LiveState
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.store.store import Store

#: What the owner can supply.
Part = Store | Settings | Clock | Project | LiveState
A = TypeVar("A", bound=Part)
B = TypeVar("B", bound=Part)
C = TypeVar("C", bound=Part)
F = TypeVar("F", bound=Callable[..., Any])
P = ParamSpec("P")
R = TypeVar("R")


class Operation:
    def __init__(self, function: Callable[..., Any], is_public: bool) -> None:
        self.function, self.name, self.is_public = function, function.__name__, is_public
        signature = inspect.signature(function)
        parameters = signature.parameters.values()
        self.part_types = [each.annotation for each in parameters if each.kind is each.POSITIONAL_ONLY]
        #: As a caller sees it: without the parts.
        self.signature = signature.replace(parameters=list(parameters)[len(self.part_types) :])


_DECLARED: dict[str, Operation] = {}


def operation(function: F) -> F:
    """Only for commands, which prove that they can read the data folder."""
    return _declare(function, is_public=False)


def public_operation(function: F) -> F:
    """Also served at /api/NAME to whoever may see the pages, so users depend on its names."""
    return _declare(function, is_public=True)


def _declare(function: F, is_public: bool) -> F:
    if function.__name__ in _DECLARED:
        raise TypeError(f"Two operations are named {function.__name__}.")
    _DECLARED[function.__name__] = Operation(function, is_public)
    return function


def all_operations() -> list[Operation]:
    """Imports the domain to find them. Judges declare none, and some need libraries that may be absent."""
    for package in pkgutil.iter_modules(groundwatch_monitor.__path__, "groundwatch_monitor."):
        if package.name != "groundwatch_monitor.judges":
            path = importlib.import_module(package.name).__path__
            for module in pkgutil.walk_packages(path, f"{package.name}."):
                importlib.import_module(module.name)
    return [_DECLARED[name] for name in sorted(_DECLARED)]


class Caller:
    """Runs operations. `send` takes one and its arguments to the owner, and returns the result."""

    def __init__(self, send: Callable[[Operation, dict[str, Any]], Any]) -> None:
        self._send = send

    @overload
    def __call__(
        self, function: Callable[Concatenate[A, B, C, P], R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R: ...

    @overload
    def __call__(
        self, function: Callable[Concatenate[A, B, P], R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R: ...

    @overload
    def __call__(
        self, function: Callable[Concatenate[A, P], R], /, *args: P.args, **kwargs: P.kwargs
    ) -> R: ...

    def __call__(self, function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
        declared = _DECLARED.get(function.__name__)
        if not declared or declared.function is not function:
            raise TypeError(f"{function.__name__} is not declared with @operation.")
        return self._send(declared, declared.signature.bind(*args, **kwargs).arguments)
