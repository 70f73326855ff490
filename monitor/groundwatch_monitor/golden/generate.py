"""Has an LLM write questions for passages. They reach the golden set only through a labeler."""

import random
from collections.abc import Sequence
from datetime import datetime

from groundwatch_monitor.golden.corpus import Passage
from groundwatch_monitor.judges.llm.client import Llm, Shape
from groundwatch_monitor.masking.masker import Masker
from groundwatch_monitor.model.turn import Turn, text_key
from groundwatch_monitor.project.operations import operation
from groundwatch_monitor.statistics.sampling import interleaved
from groundwatch_monitor.store.store import Store

PASSAGE_CHARS = 20_000


class Written(Shape):
    question: str
    reference_answer: str


def draw_passages(corpus: Sequence[Passage], count: int, seed: int) -> list[Passage]:
    """Evenly across document types, and within a type across documents."""
    shuffled = [passage for passage in corpus if passage.context.text.strip()]
    random.Random(seed).shuffle(shuffled)
    by_document = interleaved(
        shuffled, lambda passage: passage.context.document_id or passage.title or passage.context.id
    )
    return interleaved(by_document, lambda passage: passage.document_type)[:count]


def write_question(llm: Llm, masker: Masker, passage: Passage, now: datetime) -> Turn | None:
    text, title = (each.text for each in masker.texts([passage.context.text, passage.title]))
    data = {"title": title, "passage": text[:PASSAGE_CHARS]}
    written = llm.ask("question-1", data, Written).value
    if not written or not written.question.strip():
        return None
    name = f"synthetic-{text_key(written.question)}"
    return Turn(
        id=name,
        conversation_id=name,
        timestamp=now,
        question=written.question.strip(),
        answer=written.reference_answer.strip(),
        contexts=[passage.context.model_copy(update={"text": text})],
        tags={"topic": passage.document_type} if passage.document_type else {},
    )


@operation
def queue_proposals(store: Store, /, proposals: list[Turn], hashes: dict[str, str]) -> int:
    """Returns how many were new."""
    with store.transaction():
        store.golden.put_passage_hashes(hashes | store.golden.passage_hashes())
        return store.queue.add_proposals([each for each in proposals if not store.golden.find(each.question)])
