"""Holds what one open project is made of, and supplies it to operations."""

import inspect
import threading
from typing import Any, TypeVar

from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.project.live import LiveState
from groundwatch_monitor.project.operations import Caller, Operation, Part
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.store.store import Store

T = TypeVar("T", bound=Part)


class Parts:
    """Only for code that wires a process together. The domain's functions take the parts that they use."""

    def __init__(self, settings: Settings, clock: Clock, *shared: LiveState) -> None:
        """Opens the store. `shared` is live state that this project has in common with others."""
        self.project = project = Project(settings, Store(settings, clock), clock)
        self.call = Caller(self.run)
        self._made: dict[type, Any] = {
            Project: project,
            Settings: settings,
            Store: project.store,
            Clock: clock,
        }
        self._made |= {type(state): state for state in shared}
        self._making = threading.RLock()

    def close(self) -> None:
        self.project.store.close()

    def get(self, kind: type[T]) -> T:
        """The project's one instance. Live state is made on first use, so that short commands import little."""
        with self._making:
            if kind not in self._made:
                needs = inspect.signature(kind).parameters.values()
                self._made[kind] = kind(*(self.get(each.annotation) for each in needs))
            part: T = self._made[kind]
        return part

    def run(self, operation: Operation, arguments: dict[str, Any]) -> Any:
        return operation.function(*map(self.get, operation.part_types), **arguments)
