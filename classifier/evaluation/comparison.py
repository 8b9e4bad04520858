"""What sets runs apart."""

from collections.abc import Sequence
from typing import Any

from classifier.data.layout.names import Split
from classifier.models.settings import Settings
from classifier.runs.run import Run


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


def exam_letters(runs: Sequence[Run], split: Split) -> list[str]:
    """Runs with the same letter were scored on the same images, with the same labels.

    Where all were, none gets a letter. Nor does a run that has no such images.
    """
    exams = [
        frozenset((e.digest, run.classes[e.label]) for e in run.examples.splits[split])
        for run in runs
    ]
    distinct = list(dict.fromkeys(filter(None, exams)))
    return [
        chr(ord("A") + distinct.index(exam)) if exam and len(distinct) > 1 else "" for exam in exams
    ]
