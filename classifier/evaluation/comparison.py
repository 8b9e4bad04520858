"""What sets runs apart, and whether one is really ahead."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from classifier.core.arrays import read_arrays
from classifier.data.layout.names import Split
from classifier.models.settings import Settings
from classifier.runs.run import Run
from classifier.runs.scores import decide, is_uneven

_Z = 1.96  # For 95%.

_Image = tuple[str, str]
"""A digest, and the name of its class."""


class Verdict(NamedTuple):
    leaders: list[Run]
    """The best run, and then any whose score is within noise of it."""
    sentence: str


def titled_settings(settings: Settings) -> dict[str, Any]:
    """Every setting by its title, with each layer's spelt out."""
    found = {knob.title: getattr(settings, name) for name, knob in settings.knobs().items()}
    for list_name, kind in settings.lists().items():
        for number, layer in enumerate(getattr(settings, list_name), start=1):
            for name, knob in kind.knobs().items():
                found[f"{kind.__name__} {number} {knob.title.lower()}"] = getattr(layer, name)
    return found


def facts_of(run: Run) -> dict[str, Any]:
    """Its settings, with the epochs that it really trained for, and its threshold."""
    facts = titled_settings(run.settings)
    planned, outcome = run.settings.planned_epochs, run.outcome
    trained = outcome.epochs if outcome else planned
    if trained > planned:
        facts["Epochs"] = f"{trained} (continued from {planned} planned)"
    elif trained < planned:
        facts["Epochs"] = f"{trained} (of {planned} planned)"
    if len(run.classes) == 2:
        facts["Threshold"] = f"{run.threshold:.0%}"
    return facts


def differences(runs: Sequence[Run]) -> dict[str, list[Any]]:
    """Each setting that differs, with every run's value; None where a run has no such setting."""
    each = [
        {"Dataset": run.info.dataset_name, "Preset": run.info.preset} | facts_of(run)
        for run in runs
    ]
    table = {title: [own.get(title) for own in each] for settings in each for title in settings}
    if len({type(run.settings) for run in runs}) > 1:  # Few settings are in common.
        table = {title: row for title, row in table.items() if None not in row or title == "Base"}
    return {title: values for title, values in table.items() if len(set(values)) > 1}


def image_set_letters(runs: Sequence[Run], split: Split) -> list[str]:
    """Runs with the same letter were scored on the same images, with the same labels.

    Where all were, none gets a letter. Nor does a run that has no such images.
    """
    image_sets = [
        frozenset((e.digest, run.classes[e.label]) for e in run.examples.splits[split])
        for run in runs
    ]
    distinct = list(dict.fromkeys(filter(None, image_sets)))
    if len(distinct) < 2:
        return [""] * len(runs)
    return [chr(ord("A") + distinct.index(images)) if images else "" for images in image_sets]


def verdict(runs: Sequence[Run]) -> Verdict | None:
    """By validation, which is what models are chosen on. None if the runs can't be compared."""
    hits = [_hits(run) for run in runs]
    if len(runs) < 2 or not (images := _shared_images(runs, hits)):
        return None
    _, labels, sizes = np.unique(
        [name for _, name in images], return_inverse=True, return_counts=True
    )
    weights = 1 / sizes[labels] if is_uneven(sizes.tolist()) else np.ones(len(labels))
    right = {
        run.id: np.array([own[i] for i in images]) for run, own in zip(runs, hits, strict=True)
    }
    scores = {run.id: np.average(right[run.id], weights=weights) for run in runs}
    best, *others = sorted(runs, key=lambda run: -scores[run.id])
    tied = [run for run in others if not is_clear_lead(right[best.id], right[run.id], weights)]
    if not tied:
        lead = 100 * (scores[best.id] - scores[others[0].id])
        return Verdict(
            [best],
            f"'{best.name}' wins by {lead:.1f} points on these {len(labels):,} validation images, "
            "which is more than the luck of the images would explain.",
        )
    leaders = [best, *tied]
    *first, last = (f"'{run.name}'" for run in leaders)
    sentence = (
        f"No clear winner: {', '.join(first)} and {last} are too close to call on these "
        f"{len(labels):,} validation images."
    )
    smallest, next_smallest, *_ = sorted(leaders, key=_parameters)
    if _parameters(smallest) < _parameters(next_smallest):
        sentence += f" '{smallest.name}' has the fewest parameters."
    return Verdict(leaders, sentence)


def is_clear_lead(
    ahead: NDArray[np.bool_], behind: NDArray[np.bool_], weights: NDArray[np.float64]
) -> bool:
    """McNemar's test with a continuity correction, on which images each of two models got right.

    Only images that exactly one got right count. The weights extend it to balanced accuracy.
    """
    gains = (weights * (ahead.astype(int) - behind))[ahead != behind]
    if not len(gains):
        return False
    return bool(gains.sum() - np.abs(gains).mean() > _Z * np.linalg.norm(gains))


def _hits(run: Run) -> dict[_Image, bool]:
    """Whether each validation image was recognised."""
    examples = run.examples.splits["validation"]
    choices = decide(read_arrays(run.files.scores)[1]["validation"], run.threshold).tolist()
    return {
        (example.digest, run.classes[example.label]): choice == example.label
        for example, choice in zip(examples, choices, strict=True)
    }


def _shared_images(runs: Sequence[Run], hits: Sequence[dict[_Image, bool]]) -> list[_Image]:
    """Those that all were scored on. Only a cross-validated run may have others besides."""
    fewest = min(hits, key=len).keys()
    have_all = (
        own.keys() >= fewest if run.examples.groups else own.keys() == fewest
        for run, own in zip(runs, hits, strict=True)
    )
    return list(fewest) if all(have_all) else []


def _parameters(run: Run) -> int:
    return run.model.architecture.parameters
