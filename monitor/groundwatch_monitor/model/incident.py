"""An incident, and a silence on its alerts."""

from datetime import date, datetime

from pydantic import BaseModel

#: The key of the incident that early warnings and daily breaches share.
FAITHFULNESS = "faithfulness"


class Incident(BaseModel):
    """One problem, from its first alert to its end. Its times are event times."""

    id: int
    #: What it is about. Only one incident with a key is open at a time.
    key: str
    title: str
    opened_at: datetime
    updated_at: datetime
    resolved_at: datetime | None = None
    resolves_when: str
    began_at: datetime | None = None
    #: The tag and value that best explain it.
    suspect: tuple[str, str] | None = None
    reopened: int = 0
    #: On-call was @-mentioned at some point in this incident.
    ever_paged: bool = False
    #: On-call was @-mentioned for the fall of the total that is still going on.
    paged: bool = False
    #: It stays open until a day from this one on closes healthy.
    awaits_healthy_day: date | None = None


class Silence(BaseModel):
    #: None for every alert.
    incident: int | None
    until: datetime
    asked_by: str
