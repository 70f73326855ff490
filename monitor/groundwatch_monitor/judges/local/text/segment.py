"""What answers and contexts are cut into."""

from dataclasses import dataclass
from typing import Literal

Role = Literal["prose", "item", "row", "code", "heading"]
_LONGEST_COLUMN_NAME = 60


@dataclass(frozen=True)
class Segment:
    """A sentence, heading, table row, code block or run of JSON fields. `start` and `end` index its source."""

    start: int
    end: int
    #: Its words, without markup. A table row also has its column names.
    text: str
    role: Role = "prose"
    #: The heading, lead-in or record that it stands under.
    lead: str = ""
    #: Whether it follows another sentence of the same paragraph or list item.
    continues: bool = False


def row_text(columns: list[str], cells: list[str]) -> str:
    """A table row that can be read without its table."""
    names = [name[:_LONGEST_COLUMN_NAME] for name in columns[: len(cells)]] + [""] * (
        len(cells) - len(columns)
    )
    facts = [f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=True) if cell]
    return f"{', '.join(facts).rstrip('.')}."


def has_words(text: str) -> bool:
    return any(character.isalnum() for character in text)
