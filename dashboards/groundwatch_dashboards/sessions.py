"""Who is signed in. A session is an empty file, so it outlasts a restart, and no backup brings an ended one back."""

import hmac
import os
import secrets
from pathlib import Path

from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.settings.schema import Settings

SESSION_SECONDS = 30 * 86_400


class Sessions:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        self._folder = settings.data_dir / "sessions"
        self._tokens = settings.web.tokens
        self._clock = clock

    def start(self, person: str) -> str:
        """Returns the secret for the person's cookie."""
        self._folder.mkdir(mode=0o700, exist_ok=True)
        for file in self._folder.iterdir():
            if not self._is_current(file):
                file.unlink(missing_ok=True)
        secret, now = secrets.token_urlsafe(32), self._clock.now().timestamp()
        file = self._file(secret, person)
        file.touch(0o600)
        os.utime(file, (now, now))
        return secret

    def person_in(self, secret: str) -> str | None:
        return next((name for name in self._tokens if self._is_current(self._file(secret, name))), None)

    def end(self, secret: str) -> None:
        if person := self.person_in(secret):
            self._file(secret, person).unlink(missing_ok=True)

    def _file(self, secret: str, person: str) -> Path:
        """The name gives away neither secret, and a new token ends the sessions that the old one began."""
        token = self._tokens[person].get_secret_value()
        return self._folder / hmac.digest(secret.encode(), token.encode(), "sha256").hex()

    def _is_current(self, file: Path) -> bool:
        try:
            return self._clock.now().timestamp() - file.stat().st_mtime < SESSION_SECONDS
        except FileNotFoundError:
            return False
