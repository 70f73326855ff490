"""Ratings, and the index that finds the turn a late thumbs-down is about."""

from collections.abc import Sequence
from datetime import date, datetime
from typing import TYPE_CHECKING, NamedTuple

from groundwatch_monitor.model.turn import Feedback
from groundwatch_monitor.statistics.sampling import id_hash
from groundwatch_monitor.store.database import Database
from groundwatch_monitor.store.days import IN_PERIOD, Days

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray


class Wanted(NamedTuple):
    turn_id: str
    stream: str
    position: int


class Ratings:
    def __init__(self, database: Database, days: Days) -> None:
        self._db = database
        self._days = days

    def index(
        self, parts: Sequence[tuple[str, "NDArray[np.uint64]", "NDArray[np.int64]"]], now: datetime
    ) -> None:
        """Each part is a stream, and the id hashes and positions of turns in it."""
        import numpy as np

        if not any(len(hashes) for _, hashes, _ in parts):
            return
        streams, hashes, positions = zip(*parts, strict=True)
        columns = {
            "id_hash": np.concatenate(hashes),
            "position": np.concatenate(positions),
            "part": np.repeat(np.arange(1, len(parts) + 1), [len(each) for each in hashes]),
        }
        with self._db.arrays_as_table("new_entries", columns):
            self._db.write(
                "INSERT INTO turn_index SELECT id_hash, (?::VARCHAR[])[part], position, ?, ? FROM new_entries",
                [list(streams), self._db.value("SELECT nextval('batch_numbers')"), now],
            )

    def prune(self, before: datetime) -> None:
        """A thumbs-down that has waited this long stays, as unmatched, but is no longer searched for."""
        with self._db.transaction():
            self._db.write("DELETE FROM turn_index WHERE read_at < ?", [before])
            self._db.write("UPDATE feedback SET waiting = false WHERE waiting AND received_at < ?", [before])

    def add(self, ratings: Sequence[tuple[int, Feedback]], now: datetime) -> list[str]:
        """The latest by event time wins, then the latest by position. Returns the turns that were rated."""
        in_order = sorted(ratings, key=lambda item: (item[1].timestamp, item[0]))
        latest = {rating.turn_id: (position, rating) for position, rating in in_order}
        self._db.write_rows(
            """INSERT INTO feedback
                   (turn_id, id_hash, rated_at, tie_break, rating, category, comment, received_at, waiting)
               {rows} ON CONFLICT DO UPDATE SET rated_at = excluded.rated_at, tie_break = excluded.tie_break,
                   rating = excluded.rating, category = excluded.category, comment = excluded.comment,
                   received_at = excluded.received_at, waiting = excluded.waiting, searched_to = -1
               WHERE (excluded.rated_at, excluded.tie_break) > (rated_at, tie_break)""",
            [
                (
                    *(turn_id, str(id_hash(turn_id)), rating.timestamp, position, rating.rating),
                    *((rating.category, rating.comment) if rating.rating == "down" else (None, None)),
                    *(now, rating.rating == "down"),
                )
                for turn_id, (position, rating) in latest.items()
            ],
        )
        return list(latest)

    def match(self, turn_ids: Sequence[str]) -> tuple[list[str], list[str]]:
        """Of these turns, the stored ones that are rated down, and those that are rated otherwise."""
        rated = self._db.rows("SELECT turn_id, rating FROM feedback WHERE turn_id IN ?", [list(turn_ids)])
        if not rated:
            return [], []
        stored = dict(
            self._db.rows("SELECT id, happened_at FROM turns WHERE id IN ?", [[each for each, _ in rated]])
        )
        self._days.touch(stored.values())
        down = [turn_id for turn_id, rating in rated if rating == "down" and turn_id in stored]
        self._db.write("UPDATE feedback SET waiting = false, stream = NULL WHERE turn_id IN ?", [down])
        return down, [turn_id for turn_id, rating in rated if rating != "down"]

    def search_index(self) -> list[Wanted]:
        """Each waiting thumbs-down searches the whole index once, and after that only what was added."""
        with self._db.transaction():
            searched_to = self._db.value("SELECT min(searched_to) FROM feedback WHERE waiting")
            newest = searched_to is not None and self._db.value(
                "SELECT coalesce(max(batch), 0) FROM turn_index"
            )
            if searched_to is not None and searched_to < newest:
                self._db.write(
                    """UPDATE feedback SET stream = found.place.stream, position = found.place.position
                       FROM (SELECT turn_id,
                                 arg_max({'stream': i.stream, 'position': i.position}, (batch, i.position)) AS place
                             FROM turn_index i JOIN (FROM feedback WHERE waiting) USING (id_hash)
                             WHERE batch > ? AND batch > searched_to GROUP BY turn_id) found
                       WHERE feedback.turn_id = found.turn_id""",
                    [searched_to],
                )
                self._db.write("UPDATE feedback SET searched_to = ? WHERE waiting", [newest])
            rows = self._db.rows(
                "SELECT turn_id, stream, position FROM feedback WHERE waiting AND stream IS NOT NULL"
            )
        return [Wanted(*row) for row in rows]

    def give_up(self, turn_ids: Sequence[str]) -> None:
        """Stops fetching these turns, which are gone from where the index found them."""
        self._db.write("UPDATE feedback SET stream = NULL WHERE turn_id IN ?", [list(turn_ids)])

    def thumbs_downs(self, turn_ids: Sequence[str]) -> dict[str, Feedback]:
        rows = self._db.records(
            """SELECT turn_id, rated_at AS timestamp, rating, category, comment FROM feedback
               WHERE turn_id IN ? AND rating = 'down' ORDER BY rated_at DESC""",
            [list(turn_ids)],
        )
        return {row["turn_id"]: Feedback(**row) for row in rows}

    def categories(self, first: date, last: date | None = None) -> dict[str, int]:
        """Thumbs-downs on the turns of these days. Past the 20 commonest, categories count as "other"."""
        return dict(
            self._db.rows(
                f"""WITH counts AS (
                        SELECT coalesce(lower(category), 'uncategorised') AS name, count(*) AS total
                        FROM feedback JOIN (SELECT id FROM turns WHERE {IN_PERIOD}) ON id = turn_id
                        WHERE rating = 'down' GROUP BY name)
                    SELECT CASE WHEN place <= 20 THEN name ELSE 'other' END, sum(total)
                    FROM (SELECT *, row_number() OVER (ORDER BY total DESC, name) AS place FROM counts)
                    GROUP BY 1 ORDER BY 2 DESC, 1""",
                self._days.bounds(first, last),
            )
        )
