"""Datasets that ship with the app, so that it works with no network."""

from dataclasses import dataclass
from pathlib import Path

from classifier.core.locations import ASSETS


@dataclass(frozen=True)
class Sample:
    path: Path
    credit: str


DEFAULT_SAMPLE = "fashion-mnist"
SAMPLES = {
    DEFAULT_SAMPLE: Sample(
        ASSETS / "fashion-mnist.zip",
        "A subset of Fashion-MNIST by Han Xiao, Kashif Rasul and Roland Vollgraf. "
        "© 2017 Zalando SE, MIT licence.",
    ),
    "digits": Sample(
        ASSETS / "digits.zip",
        "A subset of MNIST by Yann LeCun, Corinna Cortes and Christopher Burges, from NIST's "
        "handwriting data. CC BY-SA 3.0 licence.",
    ),
}
