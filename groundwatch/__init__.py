"""A production faithfulness monitor for RAG assistants."""

from typing import TYPE_CHECKING

__all__ = ["Claim", "GroundwatchError", "Score", "score", "score_many"]

if TYPE_CHECKING:
    from groundwatch.api import Claim, GroundwatchError, Score, score, score_many
else:
    # On first use, so that the command line does not pay for it.
    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'groundwatch' has no attribute {name!r}")
        from groundwatch import api

        return getattr(api, name)
