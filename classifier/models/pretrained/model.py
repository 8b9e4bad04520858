"""A saved head, with the bases that it reads."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from classifier.core.arrays import Floats
from classifier.core.images import Pixels
from classifier.core.threads import Progress, no_progress
from classifier.data.store.dataset import Dataset
from classifier.models import litert
from classifier.models.model import Model, Occlusion, Outputs
from classifier.models.pretrained.bases import base_files
from classifier.models.pretrained.bases.catalog import Base
from classifier.models.pretrained.bases.features import features
from classifier.models.pretrained.head import Head


@dataclass(frozen=True)
class PretrainedModel(Model):
    head: Head
    published: Sequence[Base]
    """The bases, unless fine-tuning has changed them. Their features are cached."""

    def forward(self, pixels: Pixels | Floats) -> Outputs:
        embedding = np.concatenate([body.run(pixels)[litert.EMBEDDING] for body in self.bodies])
        return Outputs(self.head.logits(embedding), embedding)

    def occlusions(self, pixels: Pixels) -> list[Occlusion]:
        """A base is too slow to run for every patch, but its last map keeps things in place."""
        grids = (body.run(pixels, slice(litert.READOUT + 1))[-1] for body in self.bodies)
        return [Occlusion(grid, len(grid), reach=1) for grid in grids]

    def logits_from(self, grids: Sequence[Floats]) -> Floats:
        return self.head.logits(np.concatenate([grid.mean(axis=(0, 1)) for grid in grids]))

    def forward_stored(
        self, dataset: Dataset, digests: Sequence[str], progress: Progress = no_progress
    ) -> Outputs:
        if not self.published or base_files.missing(dataset.workspace, self.published):
            return super().forward_stored(dataset, digests, progress)
        bases = [base_files.BaseFiles(dataset.workspace, base) for base in self.published]
        rows = features(dataset, digests, bases, self.input, progress)
        return Outputs(self.head.logits(rows), rows)
