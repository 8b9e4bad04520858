"""The presets on a pretrained base."""

from functools import partial

from classifier.data.store.profile import Profile
from classifier.models.pretrained.bases.catalog import SPATIAL
from classifier.models.pretrained.settings import PretrainedSettings
from classifier.models.recipe import Preset, epochs_for

_SMALL_SET = 400


def head_on(base: str, profile: Profile) -> PretrainedSettings:
    batch_size = 64 if profile.images >= 400 else 16
    return PretrainedSettings(
        base=base,
        epochs=max(epochs_for(600, profile.images, batch_size, most=50), 8),
        batch_size=batch_size,
        learning_rate=3e-3,
        schedule="cosine",
        keep="last",
        cross_validation=profile.images <= _SMALL_SET,
    )


PRESETS = {
    "fast": Preset(
        "fast",
        "Pretrained",
        "A pretrained network looks at your pictures once, and a small head learns your classes "
        "in seconds. The best start for photos.",
        partial(head_on, SPATIAL.name),
    ),
    "accurate": Preset(
        "accurate",
        "Pretrained",
        "Like fast, with three pretrained networks side by side: fewer mistakes, in five to ten "
        "times as long.",
        partial(head_on, "joined"),
    ),
    "best": Preset(
        "best",
        "Pretrained",
        "Like fast, with the large network SigLIP as well: the fewest mistakes, above all with few "
        "pictures. It is a large download, and takes ten to fifty times as long.",
        partial(head_on, "siglip-joined"),
    ),
}
