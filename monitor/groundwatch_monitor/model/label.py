"""What a labeler says about an item."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel

from groundwatch_monitor.model.question import WorkingQuestion
from groundwatch_monitor.model.score import Claim, Verdict

Cause = Literal["retrieval", "generation", "outdated", "unanswerable", "no_fault"]
#: "faithful" and "unfaithful" are the two blind labels.
Action = Literal["promote", "dismiss", "skip", "faithful", "unfaithful"]

CAUSES: dict[Cause, str] = {
    "retrieval": "Retrieval missed it",
    "generation": "The model strayed",
    "outdated": "Documents out of date",
    "unanswerable": "Not answerable",
    "no_fault": "Not a fault",
}


class Decision(BaseModel, str_strip_whitespace=True):
    """The form, as it is sent."""

    turn_id: str
    action: Action
    cause: Cause | None = None
    #: One for each of the judge's claims, confirmed or corrected.
    verdicts: list[Verdict] = []
    question: str = ""
    relevant_ids: list[str] = []
    reference_answer: str = ""
    key_facts: list[str] = []
    tags: dict[str, str] = {}
    #: Whether the decision also closes the other turns that ask the same question.
    with_repeats: bool = True


class Label(Decision):
    labeler: str
    at: datetime
    #: The claims that `verdicts` are about, as the labeler saw them.
    claims: list[Claim] = []
    judge: str | None = None
    #: Given before the labeler had seen the judge's verdict or any feedback.
    blind: bool = False
    #: Whether the page then showed the verdict and the feedback.
    revealed: bool = False
    golden_id: str | None = None
    #: The golden question that a promotion replaced, for undo.
    replaced: WorkingQuestion | None = None
