"""Named starting points. Each gives plain settings for a dataset; nothing stays automatic."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from classifier.core.errors import SettingsError
from classifier.data.store.dataset import Dataset
from classifier.data.store.profile import Profile, profile_of
from classifier.models import recipes
from classifier.models.pretrained.catalog import LARGE
from classifier.models.settings import Block, Dense, Settings

DEFAULT_PRESET = "cnn"

_ANY_DATASET = Profile((100, 100), side=100, grey=False)
_PHOTO_SIDE, _SMALL_SET = 64, 10_000


@dataclass(frozen=True)
class Preset:
    description: str
    settings_for: Callable[[Profile], Settings]
    is_pretrained: bool = False


def _pretrained(description: str, base: Any) -> Preset:
    return Preset(description, partial(recipes.pretrained, base), is_pretrained=True)


def _classic(
    description: str,
    size: int,
    filters: tuple[int, ...],
    dense: int,
    block: Mapping[str, Any],
    **rest: Any,
) -> Preset:
    blocks = tuple(Block(filters=count, batch_norm=False, **block) for count in filters)
    shared = {"head": "flatten", "keep": "last", "safe_flip": False}
    settings = Settings(
        image_size=size, blocks=blocks, dense=(Dense(units=dense),), **shared | rest
    )
    # One sigmoid can only serve two classes.
    softmax = settings.changed({"output": "softmax"})
    return Preset(description, lambda profile: settings if profile.classes == 2 else softmax)


PRESETS = {
    DEFAULT_PRESET: Preset(
        "A small modern network, with its image size and epochs fitted to your dataset.",
        recipes.cnn,
    ),
    "fast": _pretrained(
        "A pretrained network looks at your pictures once, and a small head learns your classes "
        "in seconds. The best start for photos.",
        LARGE.name,
    ),
    "accurate": _pretrained(
        "Like fast, with three pretrained networks side by side: fewer mistakes, in five to ten "
        "times as long.",
        "joined",
    ),
    "tiny": Preset(
        "For lessons: about ten seconds on small images, with nothing to hold back overfitting.",
        recipes.tiny,
    ),
    "classic-monkeys": _classic(
        "The monkey species tutorial: three narrow blocks and a slow learning rate.",
        size=224,
        filters=(8, 16, 32),
        dense=64,
        block={"padding": "valid"},
        learning_rate=1e-4,
        epochs=20,
    ),
    "classic-cats-dogs": _classic(
        "The cats and dogs tutorial, which overfits. It has one sigmoid output for two classes, "
        "and a softmax for more.",
        size=150,
        filters=(16, 32, 64),
        dense=512,
        block={},
        output="sigmoid",
        batch_size=128,
        epochs=15,
    ),
    "classic-casting": _classic(
        "The casting defects tutorial. Its 1x1 kernel is a slip: it passes the number of "
        "channels as the kernel size. Try 3 and compare.",
        size=300,
        filters=(16, 32, 64),
        dense=128,
        block={"kernel": 1},
        color="grey",
        epochs=20,
        seed=42,
        early_stopping=True,
        patience=3,
        monitor="loss",
        keep="best",
    ),
    "classic-id-cards": _classic(
        "The identity cards tutorial: six blocks, made for just 25 images.",
        size=180,
        filters=(8, 16, 32, 64, 128, 256),
        dense=512,
        block={},
        head_dropout=0.2,
        flip="horizontal",
        rotation=3.6,
        zoom=0.01,
        batch_size=10,
        epochs=50,
        seed=1337,
    ),
    "classic-rps": _classic(
        "The rock, paper, scissors tutorial. It prints 3,453,121 parameters, from a one-unit "
        "output that contradicts its text; this has one unit for each class.",
        size=150,
        filters=(32, 64, 128, 128),
        dense=512,
        block={"padding": "valid"},
        flip="horizontal",
        rotation=20,
        zoom=0.2,
        shear=0.2,
        shift=0.1,
        batch_size=20,
        epochs=10,
        target_accuracy=0.95,
        target_on="training",
    ),
}


def check(preset: str, changes: Mapping[str, Any]) -> None:
    """Catch a typing mistake before a long import."""
    if preset not in PRESETS:
        raise SettingsError(f"There is no preset '{preset}'. Choose from {', '.join(PRESETS)}.")
    plain = PRESETS[preset].settings_for(_ANY_DATASET)
    changed = plain.changed(changes)
    for name in changes:
        stays_pretrained = name != "base" or changed.is_pretrained
        if getattr(changed, name) != getattr(plain, name) and not (
            plain.applies(name) and stays_pretrained
        ):
            kind, other = (
                ("an own CNN", "cnn") if plain.is_pretrained else ("a pretrained base", "fast")
            )
            raise SettingsError(
                f"'{name}' is for {kind}, and '{preset}' is not one. "
                f"Leave it out, or use the preset '{other}'."
            )


def suits_fast(dataset: Dataset) -> bool:
    """A small set of photos, which a network can't learn well from scratch."""
    profile = profile_of(dataset)
    return profile.side >= _PHOTO_SIDE and profile.images <= _SMALL_SET


def resolve(preset: str, dataset: Dataset, changes: Mapping[str, Any]) -> Settings:
    """A preset's settings for a dataset, with the user's changes."""
    check(preset, changes)
    dataset.check_trainable()
    return PRESETS[preset].settings_for(profile_of(dataset)).changed(changes)
