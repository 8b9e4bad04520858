"""The presets of an own CNN, and the rules by which they fit a dataset."""

import math
from collections.abc import Mapping
from typing import Any

from classifier.core.hardware import has_bfloat16
from classifier.data.store.profile import Profile
from classifier.models.cnn.settings import Block, CnnSettings, Dense
from classifier.models.recipe import Preset, epochs_for

_THUMBNAIL_SIDE = 48
_TINY_IMAGES = 5000


def cnn(profile: Profile) -> CnnSettings:
    # Never enlarge by much: it costs time and adds nothing.
    size = next((s for s in (128, 96, 64, 48, 32, 28) if s <= 1.1 * profile.side), 24)
    thumbnails = size <= _THUMBNAIL_SIDE
    # Whatever the size, the blocks end in a picture of three to six pixels.
    filters = (24, 48, 96) if thumbnails else (16, 32, 64, 128)
    blocks = (
        Block(filters=filters[0], stride=2 if size >= 96 else 1),
        *(Block(filters=count) for count in filters[1:]),
        Block(filters=128 if profile.classes <= 30 else 256, pooling="none"),
    )
    batch_size = 32 if profile.images >= 200 else 16
    # More images deserve more steps, but far from in proportion.
    steps = min(max((20 if thumbnails else 40) * math.sqrt(profile.images), 300), 6000)
    return CnnSettings(
        image_size=size,
        color="grey" if profile.grey else "rgb",
        blocks=blocks,
        head_dropout=0.2,
        epochs=epochs_for(steps, profile.images, batch_size, most=100),
        batch_size=batch_size,
        optimizer="muon",
        learning_rate=3e-3,
        schedule="cosine",
        weight_decay=0.1,
        label_smoothing=0.1,
        precision="bfloat16" if has_bfloat16() else "float32",
        flip="horizontal",
        # Resampling smears a thumbnail's few details.
        rotation=0 if thumbnails else 10,
        zoom=0.05 if thumbnails else 0.2,
        shift=0.05 if thumbnails else 0.1,
        brightness=0.2,
        # The rate fades to zero, so the last epoch is a better bet than a lucky earlier one.
        keep="last",
    )


def tiny(profile: Profile) -> CnnSettings:
    share = max(round(min(1, _TINY_IMAGES / profile.images), 3), 0.001)
    return CnnSettings(
        image_size=min(max(profile.side, 16), 32),
        color="grey" if profile.grey else "rgb",
        blocks=(Block(filters=16), Block(filters=32)),
        head="flatten",
        epochs=epochs_for(900, share * profile.images, batch_size=32, most=30),
        training_share=share,
    )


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
    settings = CnnSettings(
        image_size=size, blocks=blocks, dense=(Dense(units=dense),), **shared | rest
    )
    # One sigmoid can only serve two classes.
    softmax = settings.changed({"output": "softmax"})
    return Preset(description, lambda profile: settings if profile.classes == 2 else softmax)


PRESETS = {
    "cnn": Preset(
        "A small modern network, with its image size and epochs fitted to your dataset.", cnn
    ),
    "tiny": Preset(
        "For lessons: about ten seconds on small images, with nothing to hold back overfitting.",
        tiny,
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
