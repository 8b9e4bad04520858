"""A head on a pretrained base, as a kind of model."""

from typing import Any, Literal, Self

from classifier.core import hardware
from classifier.core.arrays import read_arrays
from classifier.core.errors import SettingsError
from classifier.core.images import InputSpec
from classifier.core.storage import link_or_copy, replacing
from classifier.core.threads import Progress
from classifier.core.workspace import Workspace
from classifier.data.store.dataset import Dataset
from classifier.models import litert
from classifier.models.layers import Architecture
from classifier.models.learner import Learner, Phase, TrainingData
from classifier.models.model import Model, ModelFiles
from classifier.models.pretrained.bases.base_files import BaseFiles, missing
from classifier.models.pretrained.bases.catalog import CHOICES, seconds_per_image
from classifier.models.pretrained.bases.features import Copy, feature_cache, features
from classifier.models.pretrained.cross_validation import CrossValidatedLearner
from classifier.models.pretrained.head import Head, Tuned
from classifier.models.pretrained.head_learner import HeadLearner
from classifier.models.pretrained.model import PretrainedModel
from classifier.models.pretrained.settings import PretrainedSettings
from classifier.models.softmax import Calibration
from classifier.models.spec import Estimate, ModelSpec

# On the reference computer.
_HEAD_SECONDS, _HEAD_SECONDS_PER_IMAGE = 0.8, 1e-4
_CONVERSION_SECONDS = 10
_TUNING_PASSES_PER_STAGE = 1.2


class PretrainedSpec(ModelSpec):
    kind: Literal["pretrained"] = "pretrained"
    settings: PretrainedSettings

    @classmethod
    def design(cls, settings: PretrainedSettings, classes: int) -> Self:
        bases = CHOICES[settings.base]
        if settings.fine_tune_stages and not (len(bases) == 1 and bases[0].family.can_fine_tune):
            raise SettingsError(
                "Only a single convolutional base can be fine-tuned. Choose a MobileNet or "
                "EfficientNet, or set the stages to fine-tune to 0."
            )
        pixels = InputSpec(max(base.input_side for base in bases), "rgb", settings.resize)
        graph = Architecture(pixels.shape)
        scaled, pooled = graph.add("Input", "Rescaling"), []
        for base in bases:
            facts = {"grid": base.grid, "features": base.features, "parameters": base.parameters}
            pooled.append(graph.add(base.title, "Pretrained", scaled, **facts))
        pooled = [graph.add("Pooling", "GlobalAveragePooling2D", each) for each in pooled]
        if len(pooled) > 1:
            graph.add("Pooling", "Concatenate", *pooled)
        if settings.hidden_units:
            graph.add("Hidden", "Dense", units=settings.hidden_units)
            graph.add("Hidden", "Activation", activation="relu")
        graph.add("Output", "Dense", units=classes)
        graph.add("Output", "Activation", activation="softmax")
        return cls(settings=settings, input=pixels, architecture=graph, bases=bases)

    def phases(self) -> list[Phase]:
        head = Phase("Training", "checkpoint.npz", self.settings.epochs, self._head_learner)
        tuning = Phase("Fine-tuning", "tuning.npz", self.settings.fine_tune_epochs, self._tuner)
        return [head, tuning] if self.settings.fine_tune_stages else [head]

    def load(self, files: ModelFiles) -> Model:
        bodies = [litert.load(files.body(number)) for number in range(len(self.bases))]
        published = () if files.weights.exists() else self.bases
        return PretrainedModel(self.input, bodies, Head.read(files.head), published)

    def to_keras(
        self, files: ModelFiles, calibration: Calibration, workspace: Workspace, progress: Progress
    ) -> Any:
        from classifier.models.pretrained.networks.keras_base import whole_model

        head = Head(calibration.folded_into(Head.read(files.head).weights))
        bases = self._shared(workspace)
        return whole_model(bases, self.input.size, self._tuned(files), head, progress)

    def rebuild(self, files: ModelFiles, workspace: Workspace, progress: Progress) -> None:
        for number, base in enumerate(self._shared(workspace)):
            if tuned := self._tuned(files):
                from classifier.models.pretrained.networks.keras_base import build

                litert.save(files.body(number), build(base, progress, tuned=tuned).to_litert())
            else:
                base.prepare(progress)
                with replacing(files.body(number)) as scratch:
                    link_or_copy(base.body, scratch)

    def estimate(self, dataset: Dataset) -> Estimate:
        labelled = [image.digest for image in dataset.snapshot.images if image.split]
        training = [image.digest for image in dataset.images("train")]
        seconds = _HEAD_SECONDS + _HEAD_SECONDS_PER_IMAGE * len(labelled)
        for files in self._shared(dataset.workspace):
            for copy in (None, *self._copies()):
                cache = feature_cache(dataset, files, self.input, copy)
                unseen = cache.lacks(training if copy else labelled)
                seconds += len(unseen) * seconds_per_image([files.base])
        conversions = len(missing(dataset.workspace, self.bases))
        if stages := self.settings.fine_tune_stages:
            conversions += 1
            passes = 2 + self.settings.fine_tune_epochs * (1 + _TUNING_PASSES_PER_STAGE * stages)
            seconds += passes * pass_seconds(dataset, self.settings)
        return Estimate(0, seconds + conversions * _CONVERSION_SECONDS / hardware.core_speed())

    def _shared(self, workspace: Workspace) -> list[BaseFiles]:
        return [BaseFiles(workspace, base) for base in self.bases]

    def _copies(self) -> list[Copy]:
        return [Copy(number, self.settings) for number in range(1, self.settings.base_passes)]

    def _tuned(self, files: ModelFiles) -> Tuned | None:
        if not files.weights.exists():
            return None
        return Tuned(self.settings.fine_tune_stages, read_arrays(files.weights)[0])

    def _head_learner(self, data: TrainingData, files: ModelFiles) -> Learner:
        dataset, bases = data.dataset, []
        for number, base in enumerate(self._shared(dataset.workspace)):
            # A run from a project file brings its own copy, and so continues offline.
            if not base.is_sound() and litert.is_sound(own := files.body(number)):
                bases.append(BaseFiles(dataset.workspace, base.base, own))
            else:
                base.prepare(data.progress)
                bases.append(base)
        plain = features(dataset, data.all_digests, bases, self.input, data.progress)
        copies = [
            features(dataset, data.digests["train"], bases, self.input, data.progress, copy)
            for copy in self._copies()
        ]
        kind = CrossValidatedLearner if data.groups else HeadLearner
        return kind(self.settings, data, bases, data.by_split(plain), copies)

    def _tuner(self, data: TrainingData, files: ModelFiles) -> Learner:
        from classifier.models.pretrained.fine_tuning import TuningLearner

        return TuningLearner(self, data, Head.read(files.head))


def pass_seconds(dataset: Dataset, settings: PretrainedSettings) -> float:
    """For each training image to go through the bases once."""
    training = sum(map(settings.images_used, dataset.counts["train"].values()))
    return training * seconds_per_image(CHOICES[settings.base])
