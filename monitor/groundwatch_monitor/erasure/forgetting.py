"""Erases conversations on request."""

from collections.abc import Sequence, Set
from pathlib import Path

from pydantic import BaseModel

from groundwatch_monitor.erasure.ledger import add_to_ledger
from groundwatch_monitor.erasure.set_aside import in_set_aside_stores
from groundwatch_monitor.erasure.tags import erase_tags
from groundwatch_monitor.masking.masker import Masker
from groundwatch_monitor.model.question import GoldenQuestion, content_hash
from groundwatch_monitor.model.turn import Turn
from groundwatch_monitor.project.operations import operation
from groundwatch_monitor.project.project import Project
from groundwatch_monitor.store.store import Store


class Forgotten(BaseModel):
    turns: int
    golden_questions: int
    #: Each frozen version that was replaced, and its successor.
    versions: dict[str, str]
    #: Stores that `restore` set aside, and that are too damaged to erase from.
    out_of_reach: list[Path] = []


@operation
def forget(project: Project, /, conversation_ids: list[str], turn_ids: list[str]) -> Forgotten:
    masker = Masker(project.settings)
    conversations, turns = (list({*ids, *map(masker.id, ids)}) for ids in (conversation_ids, turn_ids))
    erased = _erase(project, conversations, turns)
    erased.out_of_reach = in_set_aside_stores(project, lambda other: _erase(other, conversations, turns))
    return erased


def forget_again(project: Project, tombstones: Set[str]) -> Forgotten | None:
    """Erases from a backup what was erased after it was made. None if nothing was."""
    erasure = project.store.erasure
    if tombstones <= erasure.tombstones():
        return None
    erasure.add_tombstones(tombstones)
    conversations, turns = erasure.forgotten_yet_stored()
    for origin in filter(None, (question.origin for question in _golden_questions(project.store))):
        if origin.conversation_id and erasure.is_forgotten("conversation", origin.conversation_id):
            conversations.append(origin.conversation_id)
        if origin.turn_id and erasure.is_forgotten("turn", origin.turn_id):
            turns.append(origin.turn_id)
    return _erase(project, conversations, turns)


def _erase(project: Project, conversations: list[str], turns: list[str]) -> Forgotten:
    store = project.store

    def is_theirs(question: GoldenQuestion) -> bool:
        return bool(
            question.origin
            and (question.origin.conversation_id in conversations or question.origin.turn_id in turns)
        )

    with store.transaction():
        turns = list({*turns, *store.erasure.turns_of(conversations)})
        store.erasure.remember_forgetting("conversation", conversations)
        store.erasure.remember_forgetting("turn", turns)
        # Promoting a question again changes its origin, but its words still come from this conversation.
        promoted = [
            label.golden_id
            for label in store.labels.all()
            if label.turn_id in turns and label.golden_id and not label.replaced
        ]
        golden_ids = list({each.id for each in _golden_questions(store) if is_theirs(each)} | set(promoted))
        tags = store.erasure.tags_of(turns)
        erased = store.turns.delete(turns)
        store.erasure.erase_traces(turns, conversations, golden_ids)
        store.erasure.erase_doubtful_excerpts()
        erase_tags(project, tags)
        successors = _replace_versions(store, golden_ids)
        store.golden.delete(golden_ids)
        _erase_from_runs(store, golden_ids)
        store.erasure.owe_rewrite()
        add_to_ledger(project.settings.data_dir, store.erasure.tombstones())
    store.erasure.rewrite(project.clock.now())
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


def _golden_questions(store: Store) -> list[GoldenQuestion]:
    golden = store.golden
    return [
        *(each.question for each in golden.working(retired_too=True)),
        *(each for version in golden.versions() for each in golden.questions_of(version.name)),
    ]


def _replace_versions(store: Store, golden_ids: list[str]) -> dict[str, str]:
    golden, successors = store.golden, {}
    for version in golden.versions():
        kept = [question for question in golden.questions_of(version.name) if question.id not in golden_ids]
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
