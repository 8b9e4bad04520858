"""The rules by which `cnn` and `tiny` fit themselves to a dataset."""

from classifier.config import Block, Settings
from classifier.data.profile import Profile


def cnn(profile: Profile) -> Settings:
    size = 96 if profile.side > 48 else 28
    first = Block(filters=16, stride=2 if size > 48 else 1)
    return Settings(
        image_size=size,
        color="grey" if profile.grey else "rgb",
        blocks=(first, Block(filters=48), Block(filters=96), Block(filters=128, pooling="none")),
        head_dropout=0.2,
        optimizer="muon",
        learning_rate=3e-3,
        schedule="cosine",
        weight_decay=0.05,
        label_smoothing=0.1,
        epochs=min(100, max(2, round(32000 / profile.images))),
        flip="horizontal",
        rotation=10,
        zoom=0.2,
        shift=0.1,
        brightness=0.2,
    )


def tiny(profile: Profile) -> Settings:
    return Settings(
        image_size=28,
        color="grey" if profile.grey else "rgb",
        blocks=(Block(filters=16), Block(filters=32)),
        head="flatten",
        epochs=8,
    )
