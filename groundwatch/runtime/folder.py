"""Reaches the data folder: as its owner when it is free, otherwise through the process that owns it."""

import inspect
import logging
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Concatenate

from filelock import FileLock, Timeout
from pydantic import BaseModel, TypeAdapter, ValidationError
from pydantic_core import to_json

from groundwatch_monitor.model.clock import SystemClock
from groundwatch_monitor.model.errors import GroundwatchError, UsageError
from groundwatch_monitor.project.operations import Caller, P, R, local_caller
from groundwatch_monitor.project.project import Monitor
from groundwatch_monitor.settings.schema import Settings

log = logging.getLogger(__name__)
ADVERT = "owner.json"


class Advert(BaseModel):
    """How to reach a long-running owner. Only who can read the private data folder gets the token."""

    url: str
    token: str
    command: str


class OwnerGone(GroundwatchError):
    pass


@contextmanager
def reach(
    settings: Settings, accept: Callable[[Advert], bool] = lambda _: True
) -> Iterator[Monitor | Advert]:
    """Owns the folder, or finds an owner that `accept` takes. Waits while neither is possible."""
    with locked(settings.data_dir, accept) as advert:
        if advert:
            yield advert
            return
        monitor = Monitor(settings, SystemClock())
        with closing(monitor.store):
            yield monitor


@contextmanager
def locked(folder: Path, accept: Callable[[Advert], bool]) -> Iterator[Advert | None]:
    """None while this process holds the folder's lock."""
    lock = FileLock(folder / "owner.lock", thread_local=False)
    started, told = time.monotonic(), False
    while True:
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            lock.acquire(timeout=0)
            advert = None
            break
        except Timeout:
            if (advert := _read_advert(folder)) and accept(advert):
                break
        except OSError as error:
            raise UsageError(
                f"Cannot use {folder} for data: {error.strerror}. Set GROUNDWATCH_DATA_DIR."
            ) from None
        if not told and (told := time.monotonic() - started > 3):
            log.info("Waiting for another groundwatch command to finish with %s.", folder)
        time.sleep(0.05)
    if advert:
        yield advert
        return
    try:
        (folder / ADVERT).unlink(missing_ok=True)  # left by an owner that was killed
        yield None
    finally:
        lock.release()


@contextmanager
def advertising(folder: Path, advert: Advert) -> Iterator[None]:
    file = folder / ADVERT
    file.touch(mode=0o600)
    file.write_text(advert.model_dump_json())
    try:
        yield
    finally:
        file.unlink(missing_ok=True)


def caller_of(owner: Monitor | Advert) -> Caller:
    if isinstance(owner, Monitor):
        return local_caller(owner)

    def call(operation: Callable[Concatenate[Monitor, P], R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        signature = inspect.signature(operation)
        _, *arguments = signature.bind(None, *args, **kwargs).arguments.items()
        result: R = TypeAdapter(signature.return_annotation).validate_json(
            _post(owner, operation.__name__, to_json(dict(arguments)))
        )
        return result

    return call


def caller(settings: Settings) -> Caller:
    """Holds the folder only for the length of each call."""

    def call(operation: Callable[Concatenate[Monitor, P], R], /, *args: P.args, **kwargs: P.kwargs) -> R:
        deadline = time.monotonic() + 30
        while True:
            try:
                with reach(settings) as owner:
                    return caller_of(owner)(operation, *args, **kwargs)
            except OwnerGone:  # it is starting or stopping
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.2)

    return call


def _read_advert(folder: Path) -> Advert | None:
    try:
        return Advert.model_validate_json((folder / ADVERT).read_bytes())
    except (FileNotFoundError, ValidationError):
        return None


def _post(owner: Advert, name: str, body: bytes) -> bytes:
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
