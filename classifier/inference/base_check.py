"""The unfamiliar check of an own CNN, on a pretrained base's features.

A network trained from scratch learns too few features to notice most strangers. The check is
fitted at the first prediction and not in training, so it also serves a base that arrives later.
"""

import threading
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from cachetools import LRUCache, cached

from classifier.core.errors import WorkbenchError
from classifier.core.images import Pixels
from classifier.core.threads import no_progress
from classifier.core.workspace import Workspace
from classifier.inference.familiar import Familiar
from classifier.models.pretrained.bases.base_files import BaseFiles
from classifier.models.pretrained.bases.catalog import EFFICIENT, LARGE, SMALL, SPATIAL, Base
from classifier.models.pretrained.bases.features import features
from classifier.runs.examples import labels_of, sample_of_every_class
from classifier.runs.run import Run

_QUICKEST_FIRST = (SMALL, LARGE, SPATIAL, EFFICIENT)
_TRAINING_IMAGES, _VALIDATION_IMAGES = 500, 200  # About a second's work.


class BaseCheck(NamedTuple):
    base: BaseFiles
    familiar: Familiar

    def is_unfamiliar(self, pixels: Pixels) -> bool:
        """`pixels` are those that the run's own network takes."""
        return self.familiar.judge(self.base.embedding(pixels))[0]


def base_check_for(run: Run) -> BaseCheck | None:
    """None for a run on a base, and where no base or no training image is on this computer."""
    if run.model.bases:
        return None
    ready = [base for base in _QUICKEST_FIRST if BaseFiles(run.workspace, base).is_ready]
    # One that is fitted comes first, so that a run's answers don't change as bases are added.
    for base in sorted(ready, key=lambda base: not _stored(run, base).exists()):
        with suppress(WorkbenchError):
            return _load(run.folder, run.workspace, base)
    return None


def _stored(run: Run, base: Base) -> Path:
    return run.folder / f"familiar-{base.name}.npz"


@cached(LRUCache(32), condition=threading.Condition())
def _load(folder: Path, workspace: Workspace, base: Base) -> BaseCheck:
    run, files = Run(folder, workspace), BaseFiles(workspace, base)
    files.network  # noqa: B018 (raises now if it is damaged)
    with suppress(WorkbenchError):
        return BaseCheck(files, Familiar.read(_stored(run, base)))
    dataset, rows, positions = run.dataset(), [], []
    for examples, most in (
        (run.examples.splits["train"], max(_TRAINING_IMAGES, 2 * len(run.classes))),
        (run.examples.splits["validation"], _VALIDATION_IMAGES),
    ):
        positions.append(sample_of_every_class(labels_of(examples), most))
        digests = [examples[position].digest for position in positions[-1]]
        rows.append(features(dataset, digests, [files], run.model.input, no_progress))
    Familiar.fit(rows[0], positions[0], rows[1], [base.features]).write(_stored(run, base))
    return BaseCheck(files, Familiar.read(_stored(run, base)))
