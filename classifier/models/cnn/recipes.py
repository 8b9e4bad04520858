"""The presets of an own CNN, and the rules by which they fit a dataset."""

import math

from classifier.core.hardware import has_bfloat16
from classifier.data.store.profile import Profile
from classifier.models.cnn.settings import Block, CnnSettings, Dense
from classifier.models.recipe import Preset, epochs_for

_THUMBNAIL_SIDE = 48
_LARGE_SET, _MOST_IMAGES_COUNTED = 10_000, 100_000
_TINY_IMAGES = 5000


def cnn(profile: Profile) -> CnnSettings:
    size, is_large = _image_size(profile), profile.images >= _LARGE_SET
    # Whatever the size, the blocks end in a picture of three to six pixels.
    if size > _THUMBNAIL_SIDE:
        filters, passes = [16, 32, 64, 128], 1280
    elif is_large:
        filters, passes = [32, 64, 128], 1200
    else:
        filters, passes = [24, 48, 96], 640
    blocks = [_first_block(filters[0], size), *(Block(filters=count) for count in filters[1:])]
    if is_large:  # There are enough images to pay for more depth.
        blocks.insert(-1, Block(filters=filters[-2], pooling="none"))
    blocks.append(Block(filters=128 if profile.classes <= 30 else 256, pooling="none"))
    return _fitted(profile, size, blocks, passes)


def _image_size(profile: Profile) -> int:
    """Never enlarged by much: that costs time and adds nothing."""
    return next((size for size in (128, 96, 64, 48, 32, 28) if size <= 1.1 * profile.side), 24)


def _first_block(filters: int, size: int) -> Block:
    return Block(filters=filters, stride=2 if size >= 96 else 1)


def _fitted(profile: Profile, size: int, blocks: list[Block], passes: float) -> CnnSettings:
    """How the modern networks are trained.

    They see `passes` images times the square root of the number of training images: more images
    deserve more work, but far from in proportion.
    """
    if profile.images >= _LARGE_SET and size in (32, 48, 64):
        # Without a border, each later map is a pixel narrower, which saves a quarter of the work.
        blocks = [blocks[0].model_copy(update={"padding": "valid"}), *blocks[1:]]
    # Larger batches run faster, as long as an epoch keeps a hundred steps or more.
    batch_sizes = (each for each in (256, 128, 64) if profile.images >= 120 * each)
    batch_size = next(batch_sizes, 32 if profile.images >= 200 else 16)
    boost = math.sqrt(max(batch_size / 32, 1))
    seen = passes * math.sqrt(min(profile.images, _MOST_IMAGES_COUNTED))
    steps = max(seen / max(batch_size, 32), 300)
    epochs = epochs_for(steps, profile.images, batch_size, most=100)
    settings = CnnSettings(
        image_size=size,
        color="grey" if profile.grey else "rgb",
        blocks=tuple(blocks),
        epochs=epochs,
        batch_size=batch_size,
        optimizer="muon",
        learning_rate=round(3e-3 * boost, 3),
        weight_decay=round(0.1 / boost, 2),
        precision="bfloat16" if has_bfloat16() else "float32",
        flip="horizontal",
        # The rate fades to zero, so the last epoch is a better bet than a lucky earlier one.
        keep="last",
    )
    if profile.images >= _LARGE_SET:
        # Each image is seen only a few times, so there is little overfitting to hold back.
        changes = {"schedule": "linear", "label_smoothing": 0.2, "freeze_early": True}
        return settings.changed(changes | {"shift": shift_for(epochs)})
    # Resampling smears a thumbnail's few details.
    moves = {"zoom": 0.05, "shift": 0.05}
    if size > _THUMBNAIL_SIDE:
        moves = {"rotation": 10, "zoom": 0.2, "shift": 0.1}
    others = {"schedule": "cosine", "label_smoothing": 0.1, "head_dropout": 0.2, "brightness": 0.2}
    return settings.changed(moves | others)


def shift_for(epochs: int) -> float:
    """The more often an image is seen, the more it has to vary."""
    return min(max(round(epochs / 150, 2), 0.04), 0.12)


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
    size = min(_image_size(profile), 64)
    filters = (32, 64, 128) if size <= _THUMBNAIL_SIDE else (16, 32, 64, 128)
    blocks = [Block(filters=count, convolutions=2) for count in filters]
    dense = [Dense(units=256, dropout=0.3)]
    return _fitted(profile, size, blocks, passes=1000).changed({"head": "flatten", "dense": dense})


def resnet(profile: Profile) -> CnnSettings:
    """Pooled convolutions shrink the picture, and a residual block follows the last two."""
    size = _image_size(profile)
    blocks = [Block(filters=32)]
    if size > _THUMBNAIL_SIDE:
        blocks.insert(0, _first_block(16, size))
    is_large = profile.images >= _LARGE_SET
    for filters in (128, 192) if is_large else (96, 160):
        residual = Block(filters=filters, convolutions=2, skip=True, pooling="none")
        blocks += [Block(filters=filters), residual]
    passes = 1280
    if is_large:
        passes = 1600 if profile.grey else 3600  # Grey pictures hold less to learn.
    return _fitted(profile, size, blocks, passes)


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
