"""A saved model. Final scores and predictions both come from here, so they agree."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from classifier.core.arrays import Floats
from classifier.core.images import Pixels
from classifier.core.threads import Progress, map_in_threads, no_progress
from classifier.models import litert
from classifier.models.litert import Network
from classifier.models.pretrained.head import Head, softmax
from classifier.runs.run import RunFiles


class Outputs(NamedTuple):
    """For one image, or a row for each of several."""

    logits: Floats
    embedding: Floats


@dataclass(frozen=True)
class Model:
    bodies: Sequence[Network]
    head: Head | None
    """It reads the bases' embeddings. An own CNN has its own output layer."""
    temperature: float = 1.0

    @classmethod
    def open(
        cls, files: RunFiles, bodies: int, has_head: bool, temperature: float = 1.0
    ) -> "Model":
        head = Head.read(files.head) if has_head else None
        return cls([litert.load(files.body(number)) for number in range(bodies)], head, temperature)

    def forward(self, pixels: Pixels | Floats) -> Outputs:
        if self.head:
            embedding = np.concatenate([body.run(pixels)[0] for body in self.bodies])
            return Outputs(self.head.logits(embedding), embedding)
        embedding, logits = self.bodies[0].run(pixels, slice(litert.READOUT + 1))
        return Outputs(logits, embedding)

    def forward_all(
        self, images: Iterable[Pixels], total: int, progress: Progress = no_progress
    ) -> Outputs:
        seen = []
        for each in map_in_threads(self.forward, images):
            seen.append(each)
            progress("Classifying images", len(seen), total)
        return Outputs(np.array([s.logits for s in seen]), np.array([s.embedding for s in seen]))

    def probabilities(self, logits: Floats) -> Floats:
        return softmax(logits / np.float32(self.temperature))
