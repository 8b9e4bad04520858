"""How long a run will take, from its arithmetic and this computer's speed."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from statistics import median

from classifier.core import hardware
from classifier.core.errors import StorageError
from classifier.core.workspace import Workspace
from classifier.data.store.dataset import Dataset
from classifier.data.store.pixels import pixel_cache
from classifier.models.architecture import Architecture, design
from classifier.models.pretrained import base_files
from classifier.models.pretrained.catalog import Base, parts_of
from classifier.models.pretrained.features import feature_cache, shared_bases
from classifier.models.settings import Settings
from classifier.runs.run import Run

# Seconds for each, fitted to the training steps of sixteen networks on two cores that each
# manage `_REFERENCE_SPEED` multiplications a second.
_PER_MULTIPLICATION = 3.6e-11
_PER_ACTIVATION = 8.9e-10
_PER_PARAMETER = 1.3e-9
_PER_LAYER = 1.9e-4
_REFERENCE_SPEED = 38e9

_FORWARD_SHARE = 0.35
_BFLOAT16_GAIN = 1.4
_START_AND_SAVE_SECONDS = 4
_SAVING_PER_PARAMETER = 4e-7
_PREPARING_PER_IMAGE = 4e-4
_RUNS_REMEMBERED = 3
_HEAD_SECONDS, _HEAD_PER_IMAGE = 0.8, 1e-4
_DECODING_MILLISECONDS = 1.5
_CONVERSION_SECONDS = 10
_TUNING_PER_STAGE = 1.2


def expected_seconds(dataset: Dataset, settings: Settings) -> float:
    if settings.is_pretrained:
        return _transfer_seconds(dataset, settings)
    network, counts = design(settings, len(dataset.classes)), dataset.counts
    training = sum(map(settings.images_used, counts["train"].values()))
    epoch = _epoch_seconds(network, settings, training, counts["validation"].total())
    used = training + counts["validation"].total() + counts["test"].total()
    unprepared = max(used - pixel_cache(dataset.pack, settings.input).count(), 0)
    around = (
        _START_AND_SAVE_SECONDS
        + _SAVING_PER_PARAMETER * network.parameters
        + _PREPARING_PER_IMAGE * unprepared
    )
    return settings.epochs * epoch * _slowness(dataset.workspace, settings) + around / _speed()


def copy_seconds(dataset: Dataset, settings: Settings) -> float:
    """For one augmented copy of each training image to go through the base."""
    training = sum(map(settings.images_used, dataset.counts["train"].values()))
    return training * sum(map(_seconds_per_image, parts_of(settings.base)))


def _transfer_seconds(dataset: Dataset, settings: Settings) -> float:
    labelled = [image.digest for image in dataset.snapshot.images if image.split]
    training = [image.digest for image in dataset.images("train")]
    parts, seconds = parts_of(settings.base), _HEAD_SECONDS + _HEAD_PER_IMAGE * len(labelled)
    for files in shared_bases(dataset.workspace, settings):
        for copy in range(settings.base_passes):
            lacking = feature_cache(dataset, files, settings, copy).lacks(
                training if copy else labelled
            )
            seconds += len(lacking) * _seconds_per_image(files.base)
    seconds += _CONVERSION_SECONDS * len(base_files.missing(dataset.workspace, parts)) / _speed()
    if settings.fine_tune_stages:
        passes = 2 + settings.fine_tune_epochs * (1 + _TUNING_PER_STAGE * settings.fine_tune_stages)
        seconds += _CONVERSION_SECONDS / _speed() + passes * copy_seconds(dataset, settings)
    return seconds


def _speed() -> float:
    """Of one core, against the reference."""
    return hardware.multiplications_per_second() / _REFERENCE_SPEED


def _seconds_per_image(base: Base) -> float:
    cores = min(hardware.usable_cores(), 8) * _speed()
    return (base.milliseconds + _DECODING_MILLISECONDS) / 1000 / cores


def _epoch_seconds(network: Architecture, settings: Settings, training: int, checked: int) -> float:
    """On the reference computer."""
    image = _PER_MULTIPLICATION * network.multiplications + _PER_ACTIVATION * network.activations
    step = _PER_PARAMETER * network.parameters + _PER_LAYER * len(network.layers)
    steps = -(-training // settings.batch_size)
    return image * (training + _FORWARD_SHARE * checked) + step * (steps + 1)


def _slowness(workspace: Workspace, settings: Settings) -> float:
    """Against the reference. Recent runs know best: they have seen the GPU, if there is one."""
    ended = []
    for path in workspace.runs.glob("*/weights.npz"):  # A head alone has none.
        with suppress(FileNotFoundError):
            ended.append((path.stat().st_mtime_ns, path.parent))
    recent = sorted(ended, reverse=True)[:_RUNS_REMEMBERED]
    if known := [
        ratio for when, folder in recent if (ratio := _slowness_of(folder, workspace, when))
    ]:
        return median(known)
    # Further cores add less and less.
    cores = (min(hardware.usable_cores(), 16) / 2) ** 0.6
    gain = _BFLOAT16_GAIN if settings.precision == "bfloat16" and hardware.has_bfloat16() else 1
    return float(1 / _speed() / cores / gain)


@lru_cache(maxsize=16)
def _slowness_of(folder: Path, workspace: Workspace, version: int) -> float | None:
    try:
        run = Run(folder, workspace)
        history, splits = run.history, run.examples.splits
    except StorageError:
        return None
    if (
        run.settings.is_pretrained
        or not history.pace
        or not run.outcome
        or run.outcome.seconds < _START_AND_SAVE_SECONDS
    ):
        return None  # Too short to tell.
    network, training = design(run.settings, len(run.classes)), len(splits["train"])
    reference = _epoch_seconds(network, run.settings, training, len(splits["validation"]))
    return training / history.pace.images_per_second / reference
