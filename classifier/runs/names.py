"""A run's default name: its preset, and what was changed in it."""

from collections.abc import Iterator, Sequence

from classifier.core.text import count, setting_text
from classifier.data.store.dataset import Dataset
from classifier.models import presets
from classifier.models.pretrained.bases.catalog import BASES
from classifier.models.settings import Group, Knob, Settings
from classifier.runs.run import Run

_CHANGES_NAMED = 2
_PLURALS = ("epochs", "filters", "units", "convolutions")


def default_name(dataset: Dataset, preset: str, settings: Settings, others: Sequence[Run]) -> str:
    """It names the dataset too, if a run on another dataset has the same description."""
    name = describe(dataset, preset, settings)
    if any(run.name == name and run.info.dataset_id != dataset.id for run in others):
        return f"{name} on {dataset.name}"
    return name


def describe(dataset: Dataset, preset: str, settings: Settings) -> str:
    """As in "LeNet", or "cnn, 64 filters"."""
    if preset not in presets.PRESETS:  # An old run can outlive its preset.
        return preset
    original = presets.resolve(preset, dataset, {})
    changes = list(_changes(original, settings)) if type(original) is type(settings) else []
    name = ", ".join([presets.PRESETS[preset].title, *changes[:_CHANGES_NAMED]])
    if unnamed := changes[_CHANGES_NAMED:]:
        return f"{name} and {count(len(unnamed), 'more change')}"
    return name


def phrase(knob: Knob, value: object) -> str:
    """As in "20 epochs", or "learning rate 0.01"."""
    if knob.name in _PLURALS and isinstance(value, int):
        return count(value, knob.name.removesuffix("s"))
    if knob.name == "image_size":
        return f"{value} px"
    if knob.name == "base" and value in BASES:
        return BASES[str(value)].title
    return f"{knob.title.lower()} {setting_text(value)}"


def _changes(original: Settings, settings: Settings) -> Iterator[str]:
    """Those to the layers come first, since they say most about what the model is."""
    for name in settings.lists():
        before, after = getattr(original, name), getattr(settings, name)
        if len(before) != len(after):
            yield count(len(after), "block" if name == "blocks" else "dense layer")
        yield from _layer_changes(before, after)
    for name, knob in settings.knobs().items():
        if getattr(settings, name) != getattr(original, name):
            yield phrase(knob, getattr(settings, name))


def _layer_changes(before: Sequence[Group], after: Sequence[Group]) -> Iterator[str]:
    if len(before) != len(after) or not after:  # Then no layer is known to match another.
        return
    for name, knob in after[0].knobs().items():
        pairs = ((getattr(a, name), getattr(b, name)) for a, b in zip(before, after, strict=True))
        values = list(dict.fromkeys(new for old, new in pairs if new != old))
        if len(values) == 1:
            yield phrase(knob, values[0])
        elif values and name in _PLURALS:
            yield f"{min(values)} to {max(values)} {name}"
        elif values:
            yield f"mixed {knob.title.lower()}"
