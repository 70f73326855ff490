"""The local judge: claims in, verdicts out."""

import threading
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import BadZipFile

from groundwatch_monitor.judges.local.model.download import model_folder
from groundwatch_monitor.judges.local.parameters import SHIPPED, Parameters
from groundwatch_monitor.model.errors import JudgeUnavailable, UsageError
from groundwatch_monitor.model.score import Score
from groundwatch_monitor.model.turn import Turn

if TYPE_CHECKING:
    from groundwatch_monitor.judges.local.scoring import Scorer


class LocalJudge:
    """`model` is a folder that holds the shipped model; `parameters` is a file from the fit script."""

    batch_size = 64
    concurrency = 1

    def __init__(
        self,
        model: str | None = None,
        threshold: float | None = None,
        threads: int | None = None,
        parameters: Path | None = None,
    ) -> None:
        try:
            self._parameters = Parameters.load(parameters or SHIPPED)
        except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
            raise UsageError(
                f"Cannot read the local judge's parameters {parameters or SHIPPED}: {error}"
            ) from error
        if threshold is not None and not 0 < threshold <= 1:
            raise UsageError(f"The local judge's threshold must be over 0 and at most 1, not {threshold}.")
        #: A claim is supported exactly when its risk is under this.
        self.threshold = self._parameters.threshold if threshold is None else threshold
        #: An answer whose risk is under this needs no second opinion.
        self.settle_under = self._parameters.settle_under
        #: The `source_id`s that the parameters were deliberately not fitted on.
        self.held_out_sources = self._parameters.held_out_sources
        self.name = f"local/{self._parameters.model.rpartition('/')[2]}@{self._parameters.version}"
        if self.threshold != self._parameters.threshold:
            self.name += f"+t{self.threshold}"
        self._folder = model
        self._threads = threads
        self._scorer: Scorer | None = None
        self._lock = threading.Lock()

    def load(self) -> None:
        """Gets the model ready, downloading it if need be. Raises JudgeUnavailable."""
        with self._lock:
            self._loaded()

    def score(self, turns: Sequence[Turn]) -> list[Score]:
        scores = []
        for first in range(0, len(turns), self.batch_size):
            with self._lock:
                scores += self._loaded().score(turns[first : first + self.batch_size])
        return scores

    def _loaded(self) -> "Scorer":
        if self._scorer is None:
            # Imported here, because most commands never judge.
            from groundwatch_monitor.judges.local.model.reader import Reader
            from groundwatch_monitor.judges.local.scoring import Scorer

            folder = model_folder(self._parameters.model, self._folder)
            try:
                reader = Reader(folder, self._threads)
            except Exception as error:  # safetensors, tokenizers and OpenVINO each have their own
                raise JudgeUnavailable(
                    f"Could not load the local judge's model from {folder}: {error!r}\nIt must be an intact "
                    f"copy of {self._parameters.model}. Delete the folder and get the model again."
                ) from error
            self._scorer = Scorer(reader, self._parameters, self.threshold, self.name)
        return self._scorer
