from dataclasses import dataclass

import numpy as np

from groundwatch import score, score_many

FACT = "The desk opens at nine."


@dataclass
class Document:
    page_content: str
    metadata: dict


def test_score_takes_parts_a_turn_or_document_objects():
    assert score(FACT, [FACT], "When does it open?").faithfulness == 1
    assert (
        score({"response": "The desk opens at ten.", "retrieved_contexts": np.array([FACT])}).faithfulness
        == 0
    )
    assert score(FACT, [Document(FACT, {"id": "hours"})]).claims[0].context_id == "hours"


def test_score_many_keeps_the_order_and_marks_what_it_cannot_read():
    scores = score_many([{"id": 1, "answer": FACT}, {"id": 2}])
    assert [(each.id, each.status) for each in scores] == [("1", "no_context"), ("2", "failed")]
