"""Five well-known TensorFlow tutorials, as presets."""

from collections.abc import Mapping
from typing import Any

from classifier.models.cnn.settings import Block, CnnSettings, Dense
from classifier.models.recipe import Preset


def _classic(
    name: str,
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
    return Preset(
        name,
        "Tutorials",
        description,
        lambda profile: settings if profile.classes == 2 else softmax,
    )


_TUTORIALS = (
    _classic(
        "classic-monkeys",
        "The monkey species tutorial: three narrow blocks and a slow learning rate.",
        size=224,
        filters=(8, 16, 32),
        dense=64,
        block={"padding": "valid"},
        learning_rate=1e-4,
        epochs=20,
    ),
    _classic(
        "classic-cats-dogs",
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
    _classic(
        "classic-casting",
        "The casting defects tutorial. Its 1x1 kernel is a mistake: it passes the number of "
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
    _classic(
        "classic-id-cards",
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
    _classic(
        "classic-rps",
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
)
PRESETS = {preset.title: preset for preset in _TUTORIALS}
