"""A saved model, opened so that every step's output can be seen."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from cachetools import LRUCache, cached

from classifier.core.arrays import Floats, read_arrays
from classifier.core.images import Pixels
from classifier.core.threads import map_in_threads
from classifier.core.workspace import Workspace
from classifier.data.store.dataset import find_dataset
from classifier.inference.predictor import Predictor, predictor_named
from classifier.inference.walk import arithmetic, steps
from classifier.inference.walk.steps import Step
from classifier.models import litert
from classifier.models.pretrained.bases.catalog import Base
from classifier.models.pretrained.model import PretrainedModel
from classifier.runs.run import Run

_CACHE_BYTES = 2 * 10**8
_MULTIPLICATIONS_PER_MILLISECOND = 10**7
_VALUES_PER_MILLISECOND = 3 * 10**5


@dataclass(frozen=True)
class OpenNetwork:
    predictor: Predictor
    steps: Sequence[Step]
    milliseconds: float
    """Roughly, for one picture."""
    training_pixels: Callable[[int], list[Pixels]]
    """Gives a fair sample of at most so many training images; none if they are gone."""

    def run(self, pictures: Pixels, last: int | None = None) -> list[Floats]:
        """Every step's output, with a row for each picture. With `last`, up to that step."""
        outputs: list[Floats] = []
        model = self.predictor.model
        stages = iter(_stage_maps(model, pictures) if isinstance(model, PretrainedModel) else ())
        for step in self.steps[: None if last is None else last + 1]:
            if step.layer.kind == "Pretrained":
                outputs.append(next(stages))
            else:
                inputs = [outputs[each] for each in step.inputs] or [pictures.astype(np.float32)]
                outputs.append(arithmetic.apply(step.layer, step.weights, inputs))
        return outputs

    def trace(self, pixels: Pixels, last: int | None = None) -> list[Floats]:
        """As `run`, for one picture."""
        return [output[0] for output in self.run(pixels[None], last)]


def network_named(workspace: Workspace, name: str) -> OpenNetwork:
    """A run's id or name, or an untrained model's."""
    return open_network(predictor_named(workspace, name))


def _bytes_held(network: OpenNetwork) -> int:
    own = sum(weight.nbytes for step in network.steps for weight in step.weights)
    return min(own + 3 * network.predictor.own_bytes + 10**7, _CACHE_BYTES)


@cached(
    LRUCache(_CACHE_BYTES, _bytes_held),
    key=lambda predictor: predictor.version,
    condition=threading.Condition(),
)
def open_network(predictor: Predictor) -> OpenNetwork:
    run, model = predictor.run, predictor.model
    training = partial(_training_pixels, run)
    if isinstance(model, PretrainedModel):
        bases: Sequence[Base] = run.model.bases if run else model.published
        blank = np.zeros(model.input.shape, np.uint8)
        stages = [
            (base.title, [maps.shape for maps in _shown_maps(body, blank)])
            for base, body in zip(bases, model.bodies, strict=True)
        ]
        listed = steps.of_pretrained(model.input.shape, stages, model.head)
        milliseconds = 1000 * sum(base.core_seconds for base in bases)
        return OpenNetwork(predictor, listed, milliseconds, training)
    assert run
    graph = run.model.architecture
    milliseconds = (
        graph.multiplications / _MULTIPLICATIONS_PER_MILLISECOND
        + graph.activations / _VALUES_PER_MILLISECOND
    )
    listed = steps.of_own_cnn(graph, read_arrays(run.files.weights)[0])
    return OpenNetwork(predictor, listed, milliseconds, training)


def _shown_maps(body: litert.Network, pixels: Pixels) -> list[Floats]:
    """The grid that the head's features are averaged from includes the last stage's maps."""
    outputs = body.run(pixels, slice(None))
    return [*outputs[litert.FIRST_MAP : -1], outputs[litert.READOUT]]


def _stage_maps(model: PretrainedModel, pictures: Pixels) -> list[Floats]:
    rows = (
        [maps for body in model.bodies for maps in _shown_maps(body, pixels)] for pixels in pictures
    )
    return [np.stack(stage) for stage in zip(*rows, strict=True)]


def _training_pixels(run: Run | None, most: int) -> list[Pixels]:
    if not run or not (dataset := find_dataset(run.workspace, run.info.dataset_id)):
        return []
    kept = dataset.snapshot.by_digest
    # Digests are as good as random, so the first ones are a fair sample.
    digests = sorted({example.digest for example in run.examples.splits["train"]} & kept.keys())
    pixels_of = partial(dataset.pack.pixels, spec=run.model.input)
    return list(map_in_threads(pixels_of, (kept[digest] for digest in digests[:most])))
