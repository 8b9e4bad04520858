"""How long a run will take."""

from classifier.config import Settings
from classifier.data.dataset import Dataset
from classifier.models.architecture import design


def expected_seconds(dataset: Dataset, settings: Settings) -> float:
    network = design(settings, len(dataset.classes))
    return len(dataset.images("train")) * settings.epochs * network.multiplications * 6e-11
