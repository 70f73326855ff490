"""A corpus file, and flags on the questions whose passages changed in it."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from groundwatch_monitor.formats.events.turns import first_of, read_context
from groundwatch_monitor.formats.files.rows import open_rows
from groundwatch_monitor.model.errors import UsageError
from groundwatch_monitor.model.turn import Context, Unreadable, text_key
from groundwatch_monitor.project.operations import operation
from groundwatch_monitor.store.store import Store

_TEXT = ("text", "page_content", "content")
_TYPE = ("type", "doc_type", "document_type", "category")


class Passage(NamedTuple):
    context: Context
    title: str
    document_type: str


def read_corpus(path: Path) -> list[Passage]:
    passages = []
    with open_rows(path, {"id", "title", *_TEXT}) as rows:
        for number, fields in rows.objects():
            with rows.blaming(number):
                if not any(name in fields for name in _TEXT):
                    raise Unreadable("no_text", "a passage needs a text field")
                labels = fields["metadata"] | fields if isinstance(fields.get("metadata"), dict) else fields
                context = read_context(fields, str(number))
                passages.append(
                    Passage(context, str(labels.get("title") or ""), str(first_of(labels, *_TYPE) or ""))
                )
        if not passages:
            raise UsageError(f"{rows.name} holds no passages.")
    return passages


def passage_hashes(
    corpus: Sequence[Passage], relevant_ids: set[str], masked_id: Callable[[str], str] = str
) -> dict[str, str]:
    """A hash of the text under each of these ids that the corpus has, as given or as masked."""
    texts = defaultdict(list)
    for passage in corpus:
        labels = passage.context.labels
        for label in relevant_ids.intersection([*labels, *map(masked_id, labels)]):
            texts[label].append(passage.context.text)
    return {label: text_key(" ".join(parts)) for label, parts in texts.items()}


@operation
def flag_outdated(store: Store, /, hashes: dict[str, str], accept: bool) -> dict[str, str]:
    """Flags by question id. A passage that is seen for the first time sets its own baseline."""
    golden = store.golden
    with store.transaction():
        baseline = hashes if accept else hashes | golden.passage_hashes()
        golden.put_passage_hashes(baseline)
        flags = {}
        for each in golden.working():
            problems = [
                f"{label} {'changed' if label in hashes else 'is gone'}"
                for label in each.question.relevant_ids
                if label not in hashes or hashes[label] != baseline[label]
            ]
            if problems:
                flags[each.question.id] = "; ".join(problems)
        golden.set_flags(flags)
    return flags
