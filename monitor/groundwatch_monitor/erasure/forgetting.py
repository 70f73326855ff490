"""Erases conversations on request, and old text on a schedule."""

from collections.abc import Sequence
from datetime import timedelta

from pydantic import BaseModel

from groundwatch_monitor.masking.masker import Masker
from groundwatch_monitor.model.question import GoldenQuestion, content_hash
from groundwatch_monitor.model.turn import Turn
from groundwatch_monitor.project.operations import operation
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.settings.schema import Settings
from groundwatch_monitor.store.store import Store


class Forgotten(BaseModel):
    turns: int
    golden_questions: int
    #: Each frozen version that was replaced, and its successor.
    versions: dict[str, str]


@operation
def forget(
    store: Store, settings: Settings, /, conversation_ids: list[str], turn_ids: list[str]
) -> Forgotten:
    masker = Masker(settings)
    conversations, turns = (list({*ids, *map(masker.id, ids)}) for ids in (conversation_ids, turn_ids))

    def is_theirs(question: GoldenQuestion) -> bool:
        return bool(
            question.origin
            and (question.origin.conversation_id in conversations or question.origin.turn_id in turns)
        )

    with store.transaction():
        turns = list({*turns, *store.erasure.turns_of(conversations)})
        store.erasure.remember_forgetting("conversation", conversations)
        store.erasure.remember_forgetting("turn", turns)
        versions = {
            version.name: store.golden.questions_of(version.name) for version in store.golden.versions()
        }
        questions = [
            *(each.question for each in store.golden.working(retired_too=True)),
            *(each for own in versions.values() for each in own),
        ]
        # Promoting a question again changes its origin, but its words still come from this conversation.
        promoted = [
            label.golden_id
            for label in store.labels.all()
            if label.turn_id in turns and label.golden_id and not label.replaced
        ]
        golden_ids = list({question.id for question in questions if is_theirs(question)} | set(promoted))
        erased = store.turns.delete(turns)
        store.erasure.erase_traces(turns, conversations, golden_ids)
        store.golden.delete(golden_ids)
        successors = _replace_versions(store, versions, golden_ids)
        _erase_from_runs(store, golden_ids)
    store.database.rewrite()
    return Forgotten(turns=erased, golden_questions=len(golden_ids), versions=successors)


def without_forgotten(store: Store, turns: Sequence[Turn]) -> set[str]:
    """The ids of the turns that may be stored. Also erases any feedback that came earlier for the others."""
    erasure = store.erasure
    gone = [
        turn.id
        for turn in turns
        if erasure.is_forgotten("conversation", turn.conversation_id) or erasure.is_forgotten("turn", turn.id)
    ]
    if gone:
        erasure.remember_forgetting("turn", gone)
        erasure.erase_traces(gone, [], [])
    return {turn.id for turn in turns} - set(gone)


def apply_retention(project: Project) -> None:
    now, settings = project.clock.now(), project.settings
    project.store.erasure.drop_excerpts_before(
        now - timedelta(days=min(30, settings.privacy.retention_days or 30))
    )
    if settings.privacy.retention_days:
        project.store.erasure.drop_text_before(now - timedelta(days=settings.privacy.retention_days))


def _replace_versions(
    store: Store, versions: dict[str, list[GoldenQuestion]], golden_ids: list[str]
) -> dict[str, str]:
    golden, successors = store.golden, {}
    for version in golden.versions():
        kept = [question for question in versions[version.name] if question.id not in golden_ids]
        if len(kept) < version.size:
            digest = content_hash(kept)
            name = successors[version.name] = f"{version.name.partition('+')[0]}+erased.{digest[:4]}"
            golden.delete_version(version.name)
            golden.add_version(
                version.model_copy(
                    update={"name": name, "hash": digest, "size": len(kept), "replaces": version.name}
                ),
                kept,
            )
    return successors


def _erase_from_runs(store: Store, golden_ids: list[str]) -> None:
    """Erases these questions' text from stored runs, and keeps their metrics."""
    for summary in store.runs.summaries() if golden_ids else []:
        run = store.runs.get(summary.run_id)
        if run and (theirs := [result for result in run.results if result.id in golden_ids]):
            for result in theirs:
                result.question, result.answer, result.unsupported_claims = "(erased)", None, []
            store.runs.put(run)
