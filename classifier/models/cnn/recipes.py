"""The presets of an own CNN, and the rules by which they fit a dataset."""

import math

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


def lenet(profile: Profile) -> CnnSettings:
    block = Block(kernel=5, padding="valid", activation="tanh", pooling="average", batch_norm=False)
    return CnnSettings(
        image_size=32,
        color="grey" if profile.grey else "rgb",
        blocks=tuple(block.model_copy(update={"filters": count}) for count in (6, 16)),
        head="flatten",
        dense=tuple(Dense(units=count, activation="tanh") for count in (120, 84)),
        epochs=epochs_for(40 * math.sqrt(profile.images), profile.images, 32, most=60),
        learning_rate=2e-3,
        schedule="cosine",
    )


def vgg(profile: Profile) -> CnnSettings:
    settings = cnn(profile)
    size = min(settings.image_size, 64)
    filters = (32, 64, 128) if size <= _THUMBNAIL_SIDE else (16, 32, 64, 128)
    blocks = [Block(filters=count, convolutions=2) for count in filters]
    dense = [Dense(units=256, dropout=0.3)]
    return settings.changed(
        {"image_size": size, "blocks": blocks, "head": "flatten", "dense": dense}
    )


def resnet(profile: Profile) -> CnnSettings:
    settings = cnn(profile)
    blocks = [settings.blocks[0]]
    for block in settings.blocks[1:-1]:
        blocks += [block, Block(filters=block.filters, convolutions=2, skip=True, pooling="none")]
    return settings.changed({"blocks": blocks})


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


PRESETS = {
    "cnn": Preset(
        "cnn",
        "Start here",
        "A small modern network, with its image size and epochs fitted to your dataset.",
        cnn,
    ),
    "tiny": Preset(
        "tiny",
        "Start here",
        "For lessons: about ten seconds on small images, with nothing to hold back overfitting.",
        tiny,
    ),
    "lenet": Preset(
        "LeNet",
        "Famous networks",
        "LeNet-5, which read digits in 1998: two 5x5 convolutions and two dense layers, at 32 px.",
        lenet,
    ),
    "vgg": Preset(
        "VGG",
        "Famous networks",
        "VGG's design at a laptop's size: pairs of 3x3 convolutions, then a dense layer.",
        vgg,
    ),
    "resnet": Preset(
        "ResNet",
        "Famous networks",
        "A ResNet at a laptop's size. Skip connections let it go deeper than cnn, in more time.",
        resnet,
    ),
}
