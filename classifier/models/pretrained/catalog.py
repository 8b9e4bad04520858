"""The pretrained networks on offer."""

from dataclasses import dataclass

from classifier.models.settings import BASE_SIDE


@dataclass(frozen=True)
class MobilePlan:
    """What the weights of a MobileNet or an EfficientNet don't say about its layers."""

    strides: tuple[int, ...]
    activation: str
    relu_stages: int
    """The first stages use ReLU in place of `activation`."""
    gate: tuple[str, str]


@dataclass(frozen=True)
class Base:
    name: str
    title: str
    repository: str
    revision: str
    sha256: str
    size: int
    """Of the download, in bytes."""
    features: int
    parameters: int
    milliseconds: float
    """For one image on one core of the reference computer in `runs.duration`."""
    plan: MobilePlan | None
    """None for the transformer."""
    side: int = BASE_SIDE
    """The size to which it shrinks its input."""
    licence: str = "Apache 2.0"

    @property
    def grid(self) -> int:
        """The side of its last map."""
        return self.side // (32 if self.plan else 14)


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
    plan=MobilePlan((2, 2, 2, 1, 2), "hard_silu", 2, _MOBILENET_GATE),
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
    plan=MobilePlan((1, 2, 2, 2, 1, 2), "hard_silu", 3, _MOBILENET_GATE),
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
    plan=MobilePlan((1, 2, 2, 2, 1, 2, 1), "silu", 0, ("silu", "sigmoid")),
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
    plan=None,
    side=126,
)
BASES = {base.name: base for base in (SMALL, LARGE, EFFICIENT, DINO)}
_JOINED = (LARGE, SMALL, DINO)


def parts_of(choice: str) -> tuple[Base, ...]:
    """The networks behind a value of the `base` setting. An own CNN has none."""
    return {"none": (), "joined": _JOINED}.get(choice, (BASES[choice],) if choice in BASES else ())


def describe(choice: str) -> str:
    parts = parts_of(choice)
    speed = 2000 / sum(base.milliseconds for base in parts)
    return (
        f"{' + '.join(base.title for base in parts)}: about {float(f'{speed:.1g}'):.0f} images a "
        f"second on two cores, a {sum(base.size for base in parts) / 1e6:.0f} MB download, "
        f"{' and '.join(sorted({base.licence for base in parts}))} licence."
    )
