"""Changes to the working set, and its frozen versions."""

import re

from pydantic import BaseModel

from groundwatch_monitor.model.clock import Clock
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.model.question import GoldenQuestion, GoldenSet, GoldenVersion, content_hash
from groundwatch_monitor.model.turn import text_key
from groundwatch_monitor.project.operations import operation, public_operation
from groundwatch_monitor.store.store import Store

WORKING, LATEST = "working", "latest"


class Imported(BaseModel):
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    #: For each row that was left out as a repeat, the id that already has its question.
    duplicates: dict[str, str] = {}


class Difference(BaseModel):
    id: str
    change: str
    fields: list[str] = []
    question: str


@operation
def import_questions(
    store: Store, clock: Clock, /, questions: list[GoldenQuestion], replace: bool = False
) -> Imported:
    """A known id updates its question. Giving an id to a different question needs `replace`."""
    result, golden = Imported(), store.golden
    with store.transaction():
        known = {each.question.id: each for each in golden.working(retired_too=True)}
        owners = {text_key(each.question.question): each.question.id for each in known.values()}
        changed = []
        for question in questions:
            earlier, key = known.get(question.id), text_key(question.question)
            if owners.setdefault(key, question.id) != question.id:
                result.duplicates[question.id] = owners[key]
            elif earlier is None:
                result.added += 1
                changed.append(question)
            elif text_key(earlier.question.question) != key and not replace:
                raise UsageError(
                    f"The id {question.id!r} is that of another question in the working set, so nothing was "
                    "imported. Give the new questions other ids, or pass --replace if they are rewordings."
                )
            elif earlier.question.content == question.content and not earlier.retired:
                result.unchanged += 1
            else:
                result.updated += 1
                changed.append(
                    question.model_copy(update={"origin": question.origin or earlier.question.origin})
                )
        golden.put(changed, clock.now())
    return result


@operation
def retire_questions(store: Store, clock: Clock, /, ids: list[str]) -> None:
    """They leave the working set, and stay in the frozen versions that have them."""
    known = {each.question.id for each in store.golden.working(retired_too=True)}
    if unknown := [each for each in ids if each not in known]:
        raise UsageError(f"The working set has no question {unknown[0]!r}.")
    store.golden.retire(ids, clock.now())


@operation
def freeze(store: Store, clock: Clock, /, name: str | None = None) -> GoldenVersion:
    """Without a name, an unchanged working set gives the latest version again."""
    with store.transaction():
        working, versions = golden_set(store, WORKING), golden_versions(store)
        if not working.questions:
            raise UsageError(
                "The working set is empty. Promote questions from the queue, or run `golden import`."
            )
        if versions and versions[-1].hash == working.hash and name in (None, versions[-1].name):
            return versions[-1]
        if name in [WORKING, LATEST, *(version.name for version in versions)]:
            raise UsageError(f"The name {name!r} is taken, and frozen versions never change. Choose another.")
        if name is not None and not re.fullmatch(r"[\w][\w.\-]{0,63}", name):
            raise UsageError("A version's name is up to 64 letters, digits, dots and dashes.")
        number = max((version.number for version in versions), default=0) + 1
        while name is None and any(version.name == f"v{number}" for version in versions):
            number += 1
        version = GoldenVersion(
            name=name or f"v{number}",
            number=number,
            hash=content_hash(working.questions),
            frozen_at=clock.now(),
            size=len(working.questions),
        )
        store.golden.add_version(version, working.questions)
    return version


@public_operation
def golden_versions(store: Store, /) -> list[GoldenVersion]:
    """The frozen versions, oldest first."""
    return store.golden.versions()


@public_operation
def golden_set(store: Store, /, name: str) -> GoldenSet:
    """The questions of "working", of "latest", or of the frozen version with this name or hash."""
    golden = store.golden
    if name == WORKING:
        return GoldenSet(name=WORKING, questions=[each.question for each in golden.working()])
    versions = golden.versions()
    for version in reversed(versions):
        if name in (LATEST, version.name, version.hash):
            return GoldenSet(name=version.name, questions=golden.questions_of(version.name))
    if successor := next((version.name for version in versions if version.replaces == name), None):
        raise UsageError(f"A conversation was erased from {name}. Its successor is {successor}.")
    known = (
        ", ".join(version.name for version in versions) or "none yet; `groundwatch golden freeze` makes one"
    )
    raise UsageError(f"There is no golden version or file {name!r}. Versions: {known}.")


@operation
def default_set(store: Store, /, name: str) -> GoldenSet:
    """The named set; but until a version is frozen, "latest" is the working set."""
    return golden_set(store, WORKING if name == LATEST and not golden_versions(store) else name)


def differences(old: GoldenSet, new: GoldenSet) -> list[Difference]:
    before, after = ({question.id: question for question in each.questions} for each in (old, new))
    found = []
    for question_id, question in (before | after).items():
        if question_id not in before or question_id not in after:
            change = "added" if question_id in after else "removed"
            found.append(Difference(id=question_id, change=change, question=question.question))
        elif (was := before[question_id].content) != (now := question.content):
            fields = [name for name in was | now if was.get(name) != now.get(name)]
            found.append(
                Difference(id=question_id, change="changed", fields=fields, question=question.question)
            )
    return found
