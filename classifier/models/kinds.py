"""The kinds of model."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from classifier.data.store.dataset import Dataset
from classifier.models.cnn.settings import CnnSettings
from classifier.models.cnn.spec import CnnSpec
from classifier.models.pretrained.settings import PretrainedSettings
from classifier.models.pretrained.spec import PretrainedSpec
from classifier.models.settings import Settings

AnySpec = Annotated[CnnSpec | PretrainedSpec, Field(discriminator="kind")]


def design(settings: Settings, classes: int) -> AnySpec:
    """Raises `SettingsError` for a model that can't exist."""
    match settings:
        case CnnSettings():
            return CnnSpec.design(settings, classes)
        case PretrainedSettings():
            return PretrainedSpec.design(settings, classes)
    raise TypeError(f"{type(settings).__name__} belongs to no kind of model")


def design_for(dataset: Dataset, settings: Settings) -> AnySpec:
    """With the dataset's classes, and its scale for 16-bit images."""
    model = design(settings, len(dataset.classes))
    return model.model_copy(update={"input": replace(model.input, scale=dataset.scale)})
