"""Parquet files for analysts."""

import json
from datetime import datetime
from pathlib import Path

from groundwatch_monitor.store.database import Database, sql_string

_TURN = json.dumps(
    {"question": "VARCHAR", "answer": "VARCHAR", "contexts": [{"id": "VARCHAR", "text": "VARCHAR"}]}
)
_CLAIM = dict.fromkeys(("text", "verdict", "quote", "context_id"), "VARCHAR") | {
    "start": "INTEGER",
    "end": "INTEGER",
    "more_quotes": [{"quote": "VARCHAR", "context_id": "VARCHAR"}],
}
_SCORE = json.dumps(
    {"risk": "DOUBLE", "reason": "VARCHAR", "claims": [_CLAIM], "usage": {"cost_usd": "DOUBLE"}}
)
_TABLES = {
    "turns": f"""SELECT id, conversation_id, happened_at AS timestamp, coalesce(point < sample_rate, false) AS sampled,
                     sample_rate, tags, status, faithfulness, judge, unnest(from_json(turn, '{_TURN}')),
                     unnest(from_json(score, '{_SCORE}'))
                 FROM turns WHERE happened_at >= $since""",
    "feedback": """SELECT turn_id, rated_at AS timestamp, rating, category, comment
                   FROM feedback WHERE rated_at >= $since""",
    "labels": """SELECT turn_id, labelled_at AS timestamp, action, label ->> 'labeler' AS labeler,
                     label ->> 'cause' AS cause, (label ->> 'blind')::BOOLEAN AS blind
                 FROM labels WHERE NOT undone AND labelled_at >= $since""",
    "alerts": """SELECT id, happened_at AS timestamp, alert ->> 'kind' AS kind, alert ->> 'level' AS level,
                     alert ->> 'title' AS title, incident, delivery
                 FROM alerts WHERE happened_at >= $since""",
}
_DAY = json.dumps(
    [
        {"date": "DATE", "state": "VARCHAR", "breached": "BOOLEAN"}
        | dict.fromkeys(
            ("turns", "sampled", "scored", "no_claims", "no_context", "failed", "pending", "thumbs_down"),
            "BIGINT",
        )
        | dict.fromkeys(("p10", "p10_low", "p10_high", "mean", "cost_usd"), "DOUBLE")
    ]
)


def write_parquet(database: Database, folder: Path, since: datetime, days_as_json: str) -> list[str]:
    queries: dict[str, tuple[str, dict[str, object]]] = {
        name: (sql, {"since": since}) for name, sql in _TABLES.items()
    }
    queries["days"] = f"SELECT unnest(from_json($days, '{_DAY}'), recursive := true)", {"days": days_as_json}
    for name, (sql, parameters) in queries.items():
        target = sql_string(folder / f"{name}.parquet")
        database.rows(f"COPY ({sql}) TO {target} (FORMAT parquet, ROW_GROUP_SIZE 16384)", parameters)
    return [f"{name}.parquet" for name in queries]
