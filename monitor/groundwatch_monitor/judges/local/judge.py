"""The local judge: claims in, verdicts out."""

import logging
import threading
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import BadZipFile

from xxhash import xxh3_64

from groundwatch_monitor.judges.grounds import Grounds
from groundwatch_monitor.judges.local.model.download import model_folder
from groundwatch_monitor.judges.local.model.parameters import SHIPPED, Parameters
from groundwatch_monitor.model.errors import JudgeUnavailable, UsageError
from groundwatch_monitor.model.score import Score
from groundwatch_monitor.model.turn import Turn
from groundwatch_monitor.settings.schema import JudgeSettings

if TYPE_CHECKING:
    from groundwatch_monitor.judges.local.model.encoder import Encoder

log = logging.getLogger(__name__)
# Besides the parameters, these decide scores: source files in this package's root, and libraries that split text.
DECIDING_SOURCES = ("judges/local/**/*.py", "judges/grounds.py", "text/words.py", "text/quotes.py")
_DECIDING_LIBRARIES = ("markdown-it-py", "sentencex")
_ROOT = Path(__file__).parents[2]
# The judges of a process share a loaded model, which reads for one of them at a time.
_model_lock = threading.Lock()


class LocalJudge:
    batch_size = 64
    concurrency = 1

    def __init__(self, settings: JudgeSettings) -> None:
        self._settings = local = settings.local
        self._parameters = parameters = _parameters(local.parameters or SHIPPED)
        self._grounds = Grounds(settings.facts, settings.ignore)
        #: Names the scale of the risks, for which a threshold is fitted.
        self.scale = parameters.version
        #: A claim is supported exactly when its risk is under this.
        self.threshold = parameters.threshold
        if local.threshold and local.threshold_for == self.scale:
            self.threshold = local.threshold
        elif local.threshold:
            log.warning(unused_threshold(self.scale))
        #: An answer whose risk is under this needs no second opinion.
        self.settle_under = parameters.settle_under
        self.name = f"local/{parameters.model.rpartition('/')[2]}@{self.scale}.{code_version(_ROOT)}"
        if self.threshold != parameters.threshold:
            self.name += f"+t{self.threshold}"
        self.name += self._grounds.name_suffix

    def load(self) -> "Encoder":
        """Gets the model ready, downloading it if need be. Raises JudgeUnavailable."""
        with _model_lock:
            return _encoder(self._parameters, self._settings.model, self._settings.threads)

    def score(self, turns: Sequence[Turn]) -> list[Score]:
        # Imported here, because most commands never judge.
        from groundwatch_monitor.judges.local.scoring import Scorer

        scorer, scores = Scorer(self.load(), self._grounds, self.threshold, self.name), []
        for first in range(0, len(turns), self.batch_size):
            with _model_lock, scorer.encoder.leaving_cores_to_the_model():
                scores += scorer.score(turns[first : first + self.batch_size])
        return scores


def unused_threshold(scale: str) -> str:
    return (
        "judge.local.threshold is not used, because it was not set for this version of the local judge. Remove it, "
        f'or run `groundwatch calibrate --refit` again. To use it all the same, add threshold_for = "{scale}".'
    )


@cache
def code_version(root: Path) -> str:
    digest = xxh3_64(" ".join(map(version, _DECIDING_LIBRARIES)).encode())
    for pattern in DECIDING_SOURCES:
        for source in sorted(path.read_text(encoding="utf-8") for path in root.glob(pattern)):
            digest.update(source.encode())
    return digest.hexdigest()[:6]


@cache
def _parameters(path: Path) -> Parameters:
    try:
        return Parameters.load(path)
    except (OSError, ValueError, KeyError, EOFError, BadZipFile) as error:
        raise UsageError(
            f"Cannot read the local judge's parameters {path}: {error}. "
            "Remove judge.local.parameters to use the shipped ones."
        ) from error


@cache
def _encoder(parameters: Parameters, own_folder: Path | None, threads: int | None) -> "Encoder":
    from groundwatch_monitor.judges.local.model.encoder import Encoder

    folder = model_folder(parameters.model, parameters.revision, own_folder)
    try:
        return Encoder(folder, parameters, threads)
    except Exception as error:  # safetensors, tokenizers and OpenVINO each have their own
        raise JudgeUnavailable(
            f"Could not load the local judge's model from {folder}: {error!r}\nIt must be an intact "
            f"copy of {parameters.model}. Delete the folder and get the model again."
        ) from error
