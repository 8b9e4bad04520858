"""The settings being prepared in one tab: a preset, and the user's changes to it."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import urlencode

import streamlit as st

from classifier.classroom import handouts, homework
from classifier.core.errors import DatasetError, SettingsError
from classifier.core.text import count
from classifier.data.store.dataset import Dataset
from classifier.jobs import budget, queue
from classifier.models import presets
from classifier.models.kinds import design_for
from classifier.models.settings import Settings
from classifier.models.spec import ModelSpec
from classifier.runs.run import Run
from ui import session
from ui.server import lifespan
from ui.train.state import TrainState, TrainTab
from ui.widgets import errors


def follow_class_link() -> None:
    """Choose the dataset that a link from `Draft.as_query` names."""
    if handout_id := st.query_params.pop("handout", ""):
        if dataset := handouts.linked_dataset(session.workspace(), handout_id):
            session.DATASET.set(dataset.id)
        else:
            st.warning("The dataset in this link was taken back or deleted. Pick another.")


def recommended_preset(dataset: Dataset) -> str:
    """A pretrained base for a small set of photos, unless homework rules it out."""
    if dataset.is_trainable and presets.suits_fast(dataset):
        model = design_for(dataset, presets.resolve("fast", dataset, {}))
        if not homework.rules_for(dataset.workspace, dataset.id).objection_to(model):
            return "fast"
    return presets.DEFAULT_PRESET


class Budget(NamedTuple):
    seconds: int
    earlier_changes: dict[str, Any]
    """Another budget starts from these, so that the order of choices makes no difference."""


@dataclass
class Draft:
    dataset: Dataset
    preset: str = presets.DEFAULT_PRESET
    changes: dict[str, Any] = field(default_factory=dict)
    revision: int = 0
    """The version of the form's widgets. Raising it replaces them."""
    recommended: str = presets.DEFAULT_PRESET
    """The form follows each dataset's recommendation until the user departs from it."""
    budget: Budget | None = None
    """The time that the settings were fitted to, until one is changed by hand."""

    @classmethod
    def of_session(cls, dataset: Dataset, run: Run | None) -> "Draft":
        state = session.state(TrainState)
        draft = state.draft
        if draft is None:
            recommended = recommended_preset(dataset)
            draft = state.draft = cls(dataset, recommended, recommended=recommended)
            if "preset" in st.query_params:  # From a link, or from before a refresh.
                with errors.shown():
                    draft._take_query()
            elif run and run.info.dataset_id == dataset.id:
                draft.copy_from(run)
        if draft.dataset.id != dataset.id:
            draft._move_to(dataset)
        draft.dataset = dataset
        return draft

    def _move_to(self, dataset: Dataset) -> None:
        is_untouched = self.preset == self.recommended and not self.changes
        self.dataset, self.recommended = dataset, recommended_preset(dataset)
        self.revision += 1
        if is_untouched:
            self.preset = self.recommended
        elif self.budget:
            self.fit_to(self.budget.seconds)

    def while_current(self, action: Callable[..., None]) -> Callable[..., None]:
        """A callback that does nothing once the widgets being drawn now have been replaced."""
        revision = self.revision

        def guarded(*values: object) -> None:
            if self.revision == revision:
                action(*values)

        return guarded

    def keep_in_address(self) -> None:
        if any(st.query_params.get(name) != value for name, value in self._query().items()):
            st.query_params.update(self._query())

    def as_query(self, dataset_id: str) -> str:
        """For a link that opens Train with these settings."""
        named = {"dataset": dataset_id, "handout": dataset_id} if dataset_id else {}
        return urlencode(named | self._query())

    def _query(self) -> dict[str, str]:
        return {"preset": self.preset, "settings": json.dumps(self.changes, separators=(",", ":"))}

    def _take_query(self) -> None:
        preset, written = st.query_params["preset"], st.query_params.get("settings", "{}")
        try:
            changes = dict(json.loads(written))
        except (ValueError, TypeError):
            raise SettingsError(
                "The link's settings are cut short. Ask for the link again."
            ) from None
        presets.check(preset, changes)
        self.use_preset(preset)
        self.changes = changes

    @property
    def settings(self) -> Settings:
        return presets.resolve(self.preset, self.dataset, self.changes)

    @property
    def model(self) -> ModelSpec:
        """Raises `SettingsError` for one that can't exist."""
        return design_for(self.dataset, self.settings)

    def layers(self, name: str) -> list[dict[str, Any]]:
        return list(self.settings.model_dump()[name])

    def check_classes(self) -> None:
        """Raises `DatasetError` if a run would not learn one of the dataset's classes."""
        trained = self.dataset.counts["train"]
        if missing := [name for name in self.dataset.snapshot.all_classes if name not in trained]:
            others = f" or {count(len(missing) - 1, 'other class')}" if len(missing) > 1 else ""
            raise DatasetError(
                f"A model can't learn '{missing[0]}'{others} with no training images. Add some, or "
                "remove the class under Explore, Classes."
            )

    def use_preset(self, preset: str) -> None:
        self.preset, self.changes, self.budget = preset, {}, None
        self.revision += 1

    def copy_from(self, run: Run) -> None:
        self.use_preset(run.info.preset if run.info.preset in presets.PRESETS else self.preset)
        self._adopt(run.settings)

    def fit_to(self, seconds: int | None) -> None:
        """None brings back the settings from before the budget."""
        earlier = self.budget.earlier_changes if self.budget else self.changes
        settings = presets.resolve(self.preset, self.dataset, earlier)
        self._adopt(budget.fit_to(self.dataset, settings, seconds / 60) if seconds else settings)
        self.budget = Budget(seconds, earlier) if seconds else None
        self.revision += 1

    def _adopt(self, settings: Settings) -> None:
        base = presets.resolve(self.preset, self.dataset, {}).model_dump()
        self.changes = {
            name: value for name, value in settings.model_dump().items() if value != base[name]
        }

    def change(self, name: str, value: Any) -> None:
        changes = {**self.changes, name: value}
        presets.check(self.preset, changes)
        base = presets.resolve(self.preset, self.dataset, {}).model_dump()
        self.changes = {key: own for key, own in changes.items() if key != name or own != base[key]}
        self.budget = None

    def start(self) -> None:
        follow(queue.submit_once(self.dataset, self.settings, self.preset))


def follow(run: Run) -> None:
    """Set a queued run going, and have the Train page show it."""
    lifespan.dispatcher().advance()
    session.choose_run(run.id)
    TrainTab.TRAINING.open()
