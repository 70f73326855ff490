"""The tables of one data folder."""

from pathlib import Path

from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.store.alerts import Alerts
from groundwatch_monitor.store.database import MIGRATIONS, Database
from groundwatch_monitor.store.days import Days
from groundwatch_monitor.store.erasure import Erasure
from groundwatch_monitor.store.feedback import Ratings
from groundwatch_monitor.store.golden import Golden
from groundwatch_monitor.store.incidents import Incidents
from groundwatch_monitor.store.labels import Labels
from groundwatch_monitor.store.queue import Queue
from groundwatch_monitor.store.runs import Runs
from groundwatch_monitor.store.spend import Spend
from groundwatch_monitor.store.traffic import Traffic
from groundwatch_monitor.store.turns import Turns
from groundwatch_monitor.store.watch import WatchLog

FILE_NAME = "groundwatch.duckdb"


class Store:
    def __init__(self, settings: Settings, clock: Clock, file: Path | None = None) -> None:
        calendar = settings.calendar
        self.database = database = Database(file or settings.data_dir / FILE_NAME)
        self.transaction = database.transaction
        self.days = Days(database, calendar, clock)
        self.turns = Turns(database, calendar, clock, self.days)
        self.traffic = Traffic(database, calendar, self.days)
        self.spend = Spend(database, calendar, clock)
        self.alerts = Alerts(database)
        self.feedback = Ratings(database, self.days)
        self.queue = Queue(database, self.days)
        self.labels = Labels(database)
        self.golden = Golden(database)
        self.runs = Runs(database)
        self.erasure = Erasure(database)
        self.watch = WatchLog(database)
        self.incidents = Incidents(database)
        self.days.adopt(
            f"{settings.timezone.key} {settings.threshold} {settings.release_tags} {len(MIGRATIONS)}"
        )

    def belongs_to_service(self) -> bool:
        """Whether or not the service is running now."""
        return self.database.fact("role") == "service"

    def close(self) -> None:
        self.database.close()
