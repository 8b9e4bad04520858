"""Try several: queue a run for each of a few presets, depths, widths or values of one setting."""

import re
import secrets
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from classifier.core.errors import SettingsError
from classifier.core.text import count
from classifier.data.store.dataset import Dataset
from classifier.jobs import admission, queue
from classifier.jobs.estimates import expected_seconds
from classifier.models import presets
from classifier.models.cnn.settings import CnnSettings
from classifier.models.kinds import design
from classifier.models.settings import Settings
from classifier.runs.names import describe, phrase
from classifier.runs.run import Run, runs_on

Trials = dict[str, tuple[str, Settings]]
"""By the name of the run: a preset, and the settings to train with."""


def of_presets(dataset: Dataset, names: Sequence[str], changes: Mapping[str, Any]) -> Trials:
    """Each preset takes those of the changes that its kind of model has settings for."""
    trials = {}
    for preset in names:
        applies = presets.check(preset, {}).applies
        own = {name: value for name, value in changes.items() if applies(name)}
        settings = presets.resolve(preset, dataset, own)
        trials[describe(dataset, preset, settings)] = preset, settings
    return trials


def of_values(
    dataset: Dataset, preset: str, changes: Mapping[str, Any], setting: str, values: Sequence[Any]
) -> Trials:
    each = [presets.resolve(preset, dataset, {**changes, setting: value}) for value in values]
    knob = presets.check(preset, {}).knobs()[setting]
    return _named(preset, {phrase(knob, getattr(one, setting)): one for one in each})


def of_depths(preset: str, settings: CnnSettings, depths: Sequence[int]) -> Trials:
    return _named(preset, {count(n, "block"): settings.with_depth(n) for n in sorted(depths)})


def of_widths(preset: str, settings: CnnSettings, factors: Sequence[float]) -> Trials:
    """Each factor multiplies every block's filters."""
    each = [settings.widened(factor) for factor in sorted(factors)]
    return _named(preset, {_filters_text(one): one for one in each})


def _filters_text(settings: CnnSettings) -> str:
    return "-".join(str(block.filters) for block in settings.blocks) + " filters"


def _named(preset: str, variants: Mapping[str, Settings]) -> Trials:
    title = presets.PRESETS[preset].title
    return {f"{title}, {variant}": (preset, settings) for variant, settings in variants.items()}


def split_values(typed: str, kind: type) -> list[str]:
    """Numbers between commas, semicolons or spaces. '0,1 0,5' has decimal commas."""
    if kind is float:
        typed = re.sub(r"(?<![\d.,])0,(?=\d+(?:[;\s]|,\s|$))", "0.", typed)
    return [value for value in re.split(r"[,;\s]+", typed) if value]


def total_seconds(dataset: Dataset, trials: Trials) -> float:
    models = (design(settings, len(dataset.classes)) for _, settings in trials.values())
    return sum(expected_seconds(dataset, model) for model in models)


def submit(dataset: Dataset, trials: Trials) -> list[Run]:
    """All of them, or none."""
    if len(trials) < 2:
        raise SettingsError("There is nothing to compare. Choose at least two.")
    if not all(settings.cross_validates for _, settings in trials.values()):
        trials = {name: (preset, _on_split(each)) for name, (preset, each) in trials.items()}
    workspace = dataset.workspace
    waiting = sum(run.state == "queued" for run in queue.active_runs(workspace))
    admission.check_room(workspace, waiting, more=len(trials))
    for _, settings in trials.values():
        admission.admit(dataset, design(settings, len(dataset.classes)))
    sweep = secrets.token_hex(4)
    with ExitStack() as undo:
        runs = []
        for name, (preset, settings) in trials.items():
            runs.append(queue.submit(dataset, settings, preset, name, sweep))
            undo.callback(queue.delete, runs[-1])
        undo.pop_all()
    return runs


def _on_split(settings: Settings) -> Settings:
    """Runs can be compared only if they are scored on the same images."""
    return settings.changed({"cross_validation": False}) if settings.cross_validates else settings


def latest(dataset: Dataset) -> list[Run]:
    """The last runs tried together on a dataset: the best validation first, then the quickest."""
    runs = [run for run in runs_on(dataset) if run.info.sweep]

    def rank(run: Run) -> tuple[float, float]:
        score, outcome = run.scores.get("validation"), run.outcome
        return -score.headline if score else 0, outcome.seconds if outcome else 0

    return sorted((run for run in runs if run.info.sweep == runs[0].info.sweep), key=rank)
