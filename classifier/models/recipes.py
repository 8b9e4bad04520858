"""The rules by which presets fit themselves to a dataset."""

import math

from classifier.core.hardware import has_bfloat16
from classifier.data.store.profile import Profile
from classifier.models.settings import BASE_SIDE, BaseChoice, Block, Settings

_THUMBNAIL_SIDE = 48
_TINY_IMAGES = 5000


def cnn(profile: Profile) -> Settings:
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
    return Settings(
        image_size=size,
        color="grey" if profile.grey else "rgb",
        blocks=blocks,
        head_dropout=0.2,
        epochs=_epochs(steps, profile.images, batch_size, most=100),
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


def tiny(profile: Profile) -> Settings:
    share = max(round(min(1, _TINY_IMAGES / profile.images), 3), 0.001)
    return Settings(
        image_size=min(max(profile.side, 16), 32),
        color="grey" if profile.grey else "rgb",
        blocks=(Block(filters=16), Block(filters=32)),
        head="flatten",
        epochs=_epochs(900, share * profile.images, batch_size=32, most=30),
        training_share=share,
    )


def pretrained(base: BaseChoice, profile: Profile) -> Settings:
    batch_size = 64 if profile.images >= 400 else 16
    return Settings(
        base=base,
        image_size=BASE_SIDE,
        epochs=max(_epochs(600, profile.images, batch_size, most=50), 8),
        batch_size=batch_size,
        learning_rate=3e-3,
        schedule="cosine",
        keep="last",
    )


def _epochs(steps: float, images: float, batch_size: int, most: int) -> int:
    return min(max(round(steps / math.ceil(images / batch_size)), 2), most)
