"""The settings being prepared in one tab: a preset, and the user's changes to it."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from classifier.classroom import handouts
from classifier.core.errors import DatasetError, SettingsError
from classifier.core.text import count
from classifier.data.store.dataset import Dataset
from classifier.jobs import queue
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


@dataclass
class Draft:
    dataset: Dataset
    preset: str = presets.DEFAULT_PRESET
    changes: dict[str, Any] = field(default_factory=dict)
    revision: int = 0
    """The version of the form's widgets. Raising it replaces them."""

    @classmethod
    def of_session(cls, dataset: Dataset, run: Run | None) -> "Draft":
        state = session.state(TrainState)
        draft = state.draft
        if draft is None:
            draft = state.draft = cls(dataset)
            if "preset" in st.query_params:  # From a link, or from before a refresh.
                with errors.shown():
                    draft._take_query()
            elif run and run.info.dataset_id == dataset.id:
                draft.copy_from(run)
        if draft.dataset.id != dataset.id:
            draft.revision += 1
        draft.dataset = dataset
        return draft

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
        self.preset, self.changes = preset, {}
        self.revision += 1

    def copy_from(self, run: Run) -> None:
        self.use_preset(run.info.preset if run.info.preset in presets.PRESETS else self.preset)
        base = self.settings.model_dump()
        self.changes = {
            name: value for name, value in run.settings.model_dump().items() if value != base[name]
        }

    def change(self, name: str, value: Any) -> None:
        changes = {**self.changes, name: value}
        presets.check(self.preset, changes)
        base = presets.resolve(self.preset, self.dataset, {}).model_dump()
        self.changes = {key: own for key, own in changes.items() if key != name or own != base[key]}

    def start(self) -> None:
        follow(queue.submit_once(self.dataset, self.settings, self.preset))


def follow(run: Run) -> None:
    """Set a queued run going, and have the Train page show it."""
    lifespan.dispatcher().advance()
    session.choose_run(run.id)
    TrainTab.TRAINING.open()
