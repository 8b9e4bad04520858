"""The pretrained networks on offer, as data.

A run stores the description of its bases, and caches go by a base's name. So a released base never
changes: one that would give other features gets a new name.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal

from classifier.core import hardware
from classifier.core.threads import worker_count
from classifier.models.pretrained.bases.hub import HubFile

RGB = tuple[float, float, float]

_LARGE_BYTES = 2 * 10**8
_DECODING_MILLISECONDS = 1.5
_GAIN_OF_8_BITS = 6


@dataclass(frozen=True)
class MobileFamily:
    """What the weights of a MobileNet or an EfficientNet don't say about its layers."""

    strides: tuple[int, ...]
    activation: str
    relu_stages: int
    """The first stages use ReLU in place of `activation`."""
    gate: tuple[str, str]
    name: Literal["mobile"] = "mobile"

    cell_side: ClassVar[int] = 32
    """The pixels across one cell of the last map."""
    can_fine_tune: ClassVar[bool] = True
    has_imagenet_head: ClassVar[bool] = True
    has_text_tower: ClassVar[bool] = False
    fits_8_bits: ClassVar[bool] = False
    """Its activations have ranges that 8 bits can't hold."""


@dataclass(frozen=True)
class TransformerFamily:
    cell_side: int
    name: Literal["transformer", "siglip"] = "transformer"

    can_fine_tune: ClassVar[bool] = False
    has_imagenet_head: ClassVar[bool] = False
    fits_8_bits: ClassVar[bool] = True

    @property
    def has_text_tower(self) -> bool:
        return self.name == "siglip"


@dataclass(frozen=True)
class Base:
    name: str
    title: str = field(compare=False)
    repository: str
    revision: str
    sha256: str
    size: int
    """Of the download, in bytes."""
    features: int
    parameters: int
    milliseconds: float = field(compare=False)
    """For one image on one core of the reference computer, in float32."""
    family: MobileFamily | TransformerFamily
    input_side: int = 192
    """Of the colour picture that it is given."""
    side: int = 192
    """To which it shrinks that picture."""
    mean: RGB = (0.485, 0.456, 0.406)
    deviation: RGB = (0.229, 0.224, 0.225)
    """With `mean`, it standardises pixels that are scaled to 0..1."""
    licence: str = field(default="Apache 2.0", compare=False)
    position_features: int = 0
    """This many of its features, the last ones, say where things are in the picture."""
    emphasis: float = 1.0
    """How loud its features are for a head, beside those of a base that it is joined with."""
    bits: int = 32
    """Of a weight on LiteRT. With 8, its features differ slightly from the publisher's."""

    @property
    def weights(self) -> HubFile:
        name = "model.safetensors"
        return HubFile(self.title, self.repository, self.revision, name, self.sha256, self.size)

    @property
    def is_large(self) -> bool:
        """Too large to download without asking, or to put in a web page."""
        return self.size > _LARGE_BYTES

    @property
    def core_seconds(self) -> float:
        """For one core of this computer to decode an image and pass it through."""
        gain = _GAIN_OF_8_BITS if self.bits == 8 and hardware.has_8_bit_products() else 1
        return (self.milliseconds / gain + _DECODING_MILLISECONDS) / 1000 / hardware.core_speed()

    @property
    def grid(self) -> int:
        """The side of its last map."""
        return self.side // self.family.cell_side


_MOBILENET_GATE = ("relu", "hard_sigmoid")
SMALL = Base(
    "mobilenet-v3-small",
    "MobileNetV3-Small",
    "timm/mobilenetv3_small_100.lamb_in1k",
    "76b303ec28c466e9df37f4745dfb7aef20ab87ae",
    "46d2c063b18125884c48937afa4c49e18128869e52e8db96df48bf0a4d7ff697",
    size=10_241_912,
    features=720,
    parameters=920_952,
    milliseconds=1.7,
    family=MobileFamily((2, 2, 2, 1, 2), "hard_silu", 2, _MOBILENET_GATE),
)
LARGE = Base(
    "mobilenet-v3-large",
    "MobileNetV3-Large",
    "timm/mobilenetv3_large_100.ra_in1k",
    "96f46a1c52932f27492dff66c72378eb99b443a7",
    "f425af34cc1cead2b5d6211f789a1f30b94835dc32f9c0fcc5a916e4fd2dde85",
    size=22_058_321,
    features=1232,
    parameters=2_959_752,
    milliseconds=5,
    family=MobileFamily((1, 2, 2, 2, 1, 2), "hard_silu", 3, _MOBILENET_GATE),
)
SPATIAL = replace(
    LARGE,
    name="mobilenet-v3-large-spatial",
    title="MobileNetV3-Large (spatial)",
    features=1776,
    position_features=544,
)
EFFICIENT = Base(
    "efficientnet-b0",
    "EfficientNet-B0",
    "timm/efficientnet_b0.ra_in1k",
    "1b5383e5f79cc0f7fc067e372f8f26a5fa73f26a",
    "d569899762ea9b1384ee07f4af64805cf8caa1c55f9253ebb1080dc40e87a2cd",
    size=21_355_344,
    features=1792,
    parameters=3_986_540,
    milliseconds=11,
    family=MobileFamily((1, 2, 2, 2, 1, 2, 1), "silu", 0, ("silu", "sigmoid")),
)
DINO = Base(
    "dinov2-small",
    "DINOv2-small",
    "facebook/dinov2-small",
    "ed25f3a31f01632728cabb09d1542f84ab7b0056",
    "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
    size=88_249_960,
    features=768,
    parameters=21_520_512,
    milliseconds=43,
    family=TransformerFamily(cell_side=14),
    side=126,
)
SIGLIP = Base(
    "siglip-base",
    "SigLIP",
    "google/siglip-base-patch16-224",
    "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
    "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
    size=812_672_320,
    features=768,
    parameters=91_560_972,
    milliseconds=500,
    family=TransformerFamily(cell_side=16, name="siglip"),
    input_side=224,
    side=224,
    mean=(0.5, 0.5, 0.5),
    deviation=(0.5, 0.5, 0.5),
    emphasis=1.5,
    bits=8,
)
VOCABULARY = SIGLIP.weights._replace(
    title="SigLIP's vocabulary",
    name="spiece.model",
    sha256="1e5036bed065526c3c212dfbe288752391797c4bb1a284aa18c9a0b23fcaf8ec",
    size=798_330,
)
BASES = {base.name: base for base in (SMALL, LARGE, SPATIAL, EFFICIENT, DINO, SIGLIP)}
CHOICES = {
    **{name: (base,) for name, base in BASES.items()},
    "joined": (SPATIAL, SMALL, DINO),
    "siglip-joined": (SPATIAL, SIGLIP),
}
"""The networks behind each value of the `base` setting."""
USUAL_BASES = [base for base in BASES.values() if not base.is_large]


def seconds_per_image(bases: Iterable[Base]) -> float:
    """On this computer, with the images shared among its cores."""
    return sum(base.core_seconds for base in bases) / worker_count()


def describe(choice: str) -> str:
    parts = CHOICES[choice]
    speed = float(f"{60 / seconds_per_image(parts):.1g}")  # One significant figure.
    return (
        f"{' + '.join(base.title for base in parts)}: about {speed:,.0f} images a minute on this "
        f"computer, {sum(base.size for base in parts) / 1e6:.0f} MB to download, "
        f"{' and '.join(sorted({base.licence for base in parts}))} licence."
    )
