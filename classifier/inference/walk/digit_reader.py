"""The small trained network that ships with the app, for its first screen."""

import zipfile
from functools import cache

from classifier.core.arrays import read_arrays
from classifier.core.images import Pixels
from classifier.core.locations import ASSETS
from classifier.data.sources.samples import SAMPLES
from classifier.inference.predictor import Predictor
from classifier.inference.walk import steps
from classifier.inference.walk.network import OpenNetwork
from classifier.runs.records import Manifest, RunInfo
from classifier.runs.run import RunFiles

NAME = "digit-reader"
"""Stands where a run's id would."""
FILES = RunFiles(ASSETS / NAME)


@cache
def network() -> OpenNetwork:
    info, manifest = RunInfo.read(FILES.info), Manifest.read(FILES.manifest)
    predictor = Predictor(info.classes, info.model.load(FILES), NAME, manifest.calibration)

    def training_pixels(most: int) -> list[Pixels]:
        with zipfile.ZipFile(SAMPLES["digits"].path) as archive:
            names = [name for name in archive.namelist() if name.startswith("train/")]
            return [predictor.pixels_of(archive.read(n)) for n in names[:: 1 + len(names) // most]]

    listed = steps.of_own_cnn(info.model.architecture, read_arrays(FILES.weights)[0])
    return OpenNetwork(predictor, listed, milliseconds=1, training_pixels=training_pixels)
