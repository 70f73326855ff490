"""Reaches the data folder: as its owner when it is free, otherwise through the process that owns it."""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_json

from groundwatch_monitor.model.clock import SystemClock
from groundwatch_monitor.model.errors import GroundwatchError, UsageError
from groundwatch_monitor.project.live import ReadProgress
from groundwatch_monitor.project.operations import Caller, Operation
from groundwatch_monitor.project.parts import Parts
from groundwatch_monitor.settings.schema import Settings

log = logging.getLogger(__name__)
ADDRESS_FILE = "owner.json"


class OwnerAddress(BaseModel):
    """How to reach a long-running owner. The token is as private as the data folder that holds it."""

    url: str
    token: str
    command: str


class OwnerGone(GroundwatchError):
    pass


@contextmanager
def reach(
    settings: Settings, accept: Callable[[OwnerAddress], bool] = lambda _: True
) -> Iterator[Parts | OwnerAddress]:
    """Owns the folder, or finds an owner that `accept` takes. Waits while neither is possible."""
    with locked(settings.data_dir, accept) as address:
        if address:
            yield address
            return
        clock = SystemClock()
        with closing(Parts(settings, clock, ReadProgress(clock))) as parts:
            yield parts


@contextmanager
def locked(folder: Path, accept: Callable[[OwnerAddress], bool]) -> Iterator[OwnerAddress | None]:
    """None while this process holds the folder's lock."""
    lock = FileLock(folder / "owner.lock", thread_local=False)
    started, told = time.monotonic(), False
    while True:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock.acquire(timeout=0)
            address = None
            break
        except Timeout:
            if (address := _read_address(folder)) and accept(address):
                break
        except OSError as error:
            raise UsageError(
                f"Cannot use {folder} for data: {error.strerror}. Set GROUNDWATCH_DATA_DIR."
            ) from None
        if not told and (told := time.monotonic() - started > 3):
            log.info("Waiting for another groundwatch command to finish with %s.", folder)
        time.sleep(0.05)
    if address:
        yield address
        return
    try:
        (folder / ADDRESS_FILE).unlink(missing_ok=True)  # left by an owner that was killed
        yield None
    finally:
        lock.release()


@contextmanager
def publishing_address(folder: Path, address: OwnerAddress) -> Iterator[None]:
    file = folder / ADDRESS_FILE
    file.touch(mode=0o600)
    file.write_text(address.model_dump_json())
    try:
        yield
    finally:
        file.unlink(missing_ok=True)


def caller_of(owner: Parts | OwnerAddress) -> Caller:
    return Caller(partial(_send, owner))


def caller(settings: Settings) -> Caller:
    """Holds the folder only for the length of each call."""

    def send(operation: Operation, arguments: dict[str, Any]) -> Any:
        deadline = time.monotonic() + 30
        while True:
            try:
                with reach(settings) as owner:
                    return _send(owner, operation, arguments)
            except OwnerGone:  # it is starting or stopping
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.2)

    return Caller(send)


def _send(owner: Parts | OwnerAddress, operation: Operation, arguments: dict[str, Any]) -> Any:
    if isinstance(owner, Parts):
        return owner.run(operation, arguments)
    result = _post(owner, operation.name, to_json(arguments))
    return TypeAdapter(operation.signature.return_annotation).validate_json(result)


def _read_address(folder: Path) -> OwnerAddress | None:
    try:
        return OwnerAddress.model_validate_json((folder / ADDRESS_FILE).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def _post(owner: OwnerAddress, name: str, body: bytes) -> bytes:
    import httpx2

    headers = {"Authorization": f"Bearer {owner.token}", "Content-Type": "application/json"}
    try:
        response = httpx2.post(
            f"{owner.url}/api/{name}", content=body, headers=headers, timeout=None, trust_env=False
        )
    except httpx2.TransportError:
        raise OwnerGone(
            f"`groundwatch {owner.command}` holds the data folder but does not answer at {owner.url}. "
            "Run this command again, on the same machine or in the same container."
        ) from None
    if response.status_code == 400:
        problem = response.json()
        raise (UsageError if problem["exit_status"] == UsageError.exit_status else GroundwatchError)(
            problem["error"]
        )
    if response.is_error:
        raise GroundwatchError(
            f"`groundwatch {owner.command}` failed on this request ({response.status_code}). See its log; "
            "if it is an older version, restart it."
        )
    return response.content
