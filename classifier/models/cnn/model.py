"""A saved own CNN."""

from collections.abc import Sequence

import numpy as np

from classifier.core.arrays import Floats
from classifier.core.images import Pixels
from classifier.models import litert
from classifier.models.model import Model, Occlusion, Outputs

_OCCLUSION_STEPS = 10


class CnnModel(Model):
    def forward(self, pixels: Pixels | Floats) -> Outputs:
        embedding, logits = self.bodies[0].run(pixels, slice(litert.READOUT + 1))
        return Outputs(logits, embedding)

    def occlusions(self, pixels: Pixels) -> list[Occlusion]:
        """Its last maps don't keep things in their places, so patches are hidden in the image."""
        return [Occlusion(pixels.astype(np.float32), min(len(pixels), _OCCLUSION_STEPS), reach=2)]

    def logits_from(self, grids: Sequence[Floats]) -> Floats:
        return self.forward(grids[0]).logits
