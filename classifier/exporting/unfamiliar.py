"""The unfamiliar check that the app uses for a run, as its exports need it."""

from typing import NamedTuple

from classifier.core.arrays import Floats
from classifier.core.images import Pixels
from classifier.core.text import count
from classifier.inference.base_check import base_check_for
from classifier.inference.familiar import Familiar
from classifier.models.pretrained.bases.base_files import BaseFiles
from classifier.runs.run import Run

_LEAST_LIMIT = 0.01  # A network that gives every image the same features has a limit of 0.


class UnfamiliarCheck(NamedTuple):
    familiar: Familiar
    base: BaseFiles | None
    """Where the features come from, if not from the model itself."""

    @classmethod
    def of(cls, run: Run) -> "UnfamiliarCheck":
        if check := base_check_for(run):
            return cls(check.familiar, check.base)
        return cls(Familiar.read(run.files.familiar), None)

    @property
    def limit(self) -> float:
        return max(self.familiar.limit, _LEAST_LIMIT)

    def unfamiliarity(self, pixels: Pixels, embedding: Floats) -> float:
        """The distance to the nearest training image, as a share of the limit."""
        features = self.base.embedding(pixels) if self.base else embedding
        return self.familiar.distance(features) / self.limit

    def disclosure(self) -> str:
        images, width = self.familiar.reference.shape
        return (
            f'To say "not sure", the export holds {width:,} numbers computed from each of '
            f"{count(images, 'training picture')}. It holds none of the pictures, and none of "
            "their names."
        )
