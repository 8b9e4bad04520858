"""An own CNN, as a kind of model."""

from typing import Any, Literal, Self

from classifier.core import hardware
from classifier.core.arrays import read_arrays
from classifier.core.images import InputSpec
from classifier.core.threads import Progress
from classifier.core.workspace import Workspace
from classifier.data.store.dataset import Dataset
from classifier.data.store.pixels import pixel_cache
from classifier.models import litert
from classifier.models.cnn.layers import lay_out
from classifier.models.cnn.model import CnnModel
from classifier.models.cnn.script import keras_script
from classifier.models.cnn.settings import CnnSettings
from classifier.models.learner import Learner, Phase, TrainingData
from classifier.models.model import Model, ModelFiles
from classifier.models.softmax import Calibration
from classifier.models.spec import Estimate, ModelSpec

# Seconds for each, fitted to the training steps of sixteen networks on the reference computer.
_PER_MULTIPLICATION = 3.6e-11
_PER_ACTIVATION = 8.9e-10
_PER_PARAMETER = 1.3e-9
_PER_LAYER = 1.9e-4
_FORWARD_SHARE = 0.35
_BFLOAT16_GAIN = 1.4
_START_AND_SAVE_SECONDS = 4
_SAVING_PER_PARAMETER = 4e-7
_PREPARING_PER_IMAGE = 4e-4


class CnnSpec(ModelSpec):
    kind: Literal["cnn"] = "cnn"
    settings: CnnSettings

    @classmethod
    def design(cls, settings: CnnSettings, classes: int) -> Self:
        pixels = InputSpec(settings.image_size, settings.color, settings.resize)
        architecture = lay_out(settings, pixels.shape, classes)
        return cls(settings=settings, input=pixels, architecture=architecture)

    def phases(self) -> list[Phase]:
        def learner(data: TrainingData, files: ModelFiles) -> Learner:
            from classifier.models.cnn.learner import CnnLearner

            return CnnLearner(self, data)

        return [Phase("Training", "checkpoint.npz", self.settings.epochs, learner)]

    def load(self, files: ModelFiles) -> Model:
        return CnnModel(self.input, [litert.load(files.body(0))])

    def to_keras(
        self, files: ModelFiles, calibration: Calibration, workspace: Workspace, progress: Progress
    ) -> Any:
        from classifier.models.cnn.keras_model import calibrated

        return calibrated(self.architecture, read_arrays(files.weights)[0], calibration)

    def rebuild(self, files: ModelFiles, workspace: Workspace, progress: Progress) -> None:
        from classifier.models.cnn.keras_model import to_body

        litert.save(files.body(0), to_body(self.architecture, read_arrays(files.weights)[0]))

    def estimate(self, dataset: Dataset) -> Estimate:
        counts = dataset.counts
        training = sum(map(self.settings.images_used, counts["train"].values()))
        used = training + counts["validation"].total() + counts["test"].total()
        unprepared = max(used - pixel_cache(dataset.pack, self.input).count(), 0)
        other = (
            _START_AND_SAVE_SECONDS
            + _SAVING_PER_PARAMETER * self.architecture.parameters
            + _PREPARING_PER_IMAGE * unprepared
        )
        epoch = self.epoch_seconds(training, counts["validation"].total())
        return Estimate(self.settings.epochs * epoch, other / hardware.core_speed())

    def epoch_seconds(self, training: int, validation: int) -> float:
        graph = self.architecture
        image = _PER_MULTIPLICATION * graph.multiplications + _PER_ACTIVATION * graph.activations
        step = _PER_PARAMETER * graph.parameters + _PER_LAYER * len(graph.layers)
        steps = -(-training // self.settings.batch_size)
        seconds = image * (training + _FORWARD_SHARE * validation) + step * (steps + 1)
        if self.settings.precision == "bfloat16" and hardware.has_bfloat16():
            seconds /= _BFLOAT16_GAIN
        # The reference has two cores, and further ones add less and less.
        cores: float = (min(hardware.usable_cores(), 16) / 2) ** 0.6
        return seconds / hardware.core_speed() / cores

    def keras_script(self) -> str:
        return keras_script(self.settings, self.architecture)
