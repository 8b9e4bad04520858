"""The Train page's form: a preset and three knobs in view, the rest folded away."""

from functools import partial
from typing import Any

import streamlit as st

from classifier.core.text import count, duration
from classifier.models.cnn.settings import MAX_BLOCKS, MAX_DENSE_LAYERS, Block, Dense
from classifier.models.presets import PRESETS
from classifier.models.pretrained import catalog
from classifier.models.pretrained.settings import PretrainedSettings
from classifier.models.pretrained.spec import pass_seconds
from classifier.models.settings import Settings
from ui import session
from ui.train import bases_view, knobs, start_button
from ui.train.draft import Draft
from ui.train.state import TrainState, TrainTab
from ui.widgets import errors

SECTIONS: dict[str, tuple[TrainTab | None, tuple[str, ...]]] = {
    "Base and head": (TrainTab.NETWORK, ("base", "hidden_units", "regularisation")),
    "Images": (TrainTab.NETWORK, ("image_size", "color", "resize")),
    "Convolution blocks": (TrainTab.NETWORK, ("blocks",)),
    "Dense layers and output": (TrainTab.NETWORK, ("head", "head_dropout", "dense", "output")),
    "Learning": (
        None,
        (
            *("optimizer", "schedule", "weight_decay", "label_smoothing", "class_weights"),
            *("training_share", "seed", "precision"),
        ),
    ),
    "Augmentation": (
        TrainTab.AUGMENTATION,
        (
            "flip",
            "safe_flip",
            "rotation",
            "zoom",
            "shift",
            "shear",
            "brightness",
            "contrast",
            "copies",
        ),
    ),
    "Fine-tuning": (None, ("fine_tune_stages", "fine_tune_epochs", "fine_tune_rate")),
    "Stopping": (
        None,
        ("early_stopping", "patience", "monitor", "keep", "target_accuracy", "target_on"),
    ),
}
"""Each section's settings, and the tab that shows their effect."""
_LAYER_LISTS: dict[str, tuple[type[Block | Dense], str, int, int]] = {
    "blocks": (Block, "block", 1, MAX_BLOCKS),
    "dense": (Dense, "dense layer", 0, MAX_DENSE_LAYERS),
}
"""The settings that are lists of layers: each one's kind, title, and fewest and most layers."""


def show(draft: Draft) -> None:
    settings = draft.settings
    left, right = st.columns(2)
    with left:
        session.dataset_picker(draft.dataset)
    right.selectbox(
        "Preset",
        list(PRESETS),
        **session.bind("preset", draft.preset, draft.use_preset, draft.revision),
        help="A starting point. Picking one resets every setting below.",
    )
    st.caption(PRESETS[draft.preset].description)

    for column, name in zip(st.columns(2), ("epochs", "batch_size"), strict=True):
        with column:
            _knob(draft, settings, name)
    _knob(draft, settings, "learning_rate")
    start_button.show(draft, settings)

    with st.container(gap="xsmall"):
        for title, (tab, every_name) in SECTIONS.items():
            if not (names := list(filter(settings.applies, every_name))):
                continue
            key = f"section_{every_name[0]}"
            section = st.expander(title, key=key, on_change=partial(_toggled, key, tab))
            if not section.open:
                continue
            with section:
                for name in names:
                    if name in _LAYER_LISTS:
                        _layers(draft, name)
                    else:
                        _knob(draft, settings, name, tab)
                    _explain(draft, settings, name)
                if "base" in names:
                    bases_view.fetch_ahead()
    if draft.changes:
        st.button(
            f"Undo my {count(len(draft.changes), 'change')}",
            type="tertiary",
            icon=":material/undo:",
            on_click=partial(draft.use_preset, draft.preset),
            key="undo_changes",
        )


def _explain(draft: Draft, settings: Settings, name: str) -> None:
    if not isinstance(settings, PretrainedSettings):
        return
    if name == "base":
        st.caption(catalog.describe(settings.base))
    elif name == "copies":
        each = duration(pass_seconds(draft.dataset, settings))
        state = "They are kept for later runs" if settings.base_passes > 1 else "None is made yet"
        st.caption(f"Each copy adds about **{each}**. {state}.")


def _toggled(key: str, tab: TrainTab | None) -> None:
    if st.session_state[key]:
        _reveal(tab)


def _reveal(tab: TrainTab | None) -> None:
    """Open the tab that shows a setting's effect, unless the user is preparing several runs."""
    if tab and not TrainTab.TRY_SEVERAL.is_open:
        tab.open()


def _knob(draft: Draft, settings: Settings, name: str, tab: TrainTab | None = None) -> None:
    def change(value: Any) -> None:
        draft.change(name, value)
        _reveal(tab)

    knob, value = settings.knobs()[name], getattr(settings, name)
    knobs.show(knob, value, name, draft.revision, draft.while_current(change))


def _layers(draft: Draft, name: str) -> None:
    """Edit a list of layers, one at a time."""
    kind, title, fewest, most = _LAYER_LISTS[name]
    shown = session.state(TrainState).shown_layers

    def store(changed: list[dict[str, Any]]) -> None:
        draft.change(name, tuple(changed))
        _reveal(TrainTab.NETWORK)

    # A tap straight after typing brings two callbacks at once, so each reads the draft afresh.
    def change(position: int, setting: str, value: Any) -> None:
        latest = draft.layers(name)
        latest[position][setting] = value
        store(latest)

    def add() -> None:
        latest = draft.layers(name)
        store([*latest, latest[-1] if latest else kind().model_dump()])
        shown[name] = len(latest)

    def remove(position: int) -> None:
        latest = draft.layers(name)
        del latest[position]
        store(latest)
        draft.revision += 1  # The later layers' fields now belong to other positions.
        shown[name] = max(position - 1, 0)

    def show_layer(number: str) -> None:
        shown[name] = int(number) - 1

    layers = draft.layers(name)
    position = min(shown.get(name, 0), len(layers) - 1)
    if layers:
        # Tabs hide the last layer's fields at once, so that nothing is typed into them by mistake.
        numbers = [str(number) for number in range(1, len(layers) + 1)]
        binding = session.bind(f"shown_{name}", numbers[position], show_layer, len(layers))
        with (
            st.tabs(numbers, **binding)[position],
            st.grid(2, min_column_width=120, vertical_alignment="bottom"),
        ):
            for knob in kind.knobs().values():
                knobs.show(
                    knob,
                    layers[position][knob.name],
                    f"{name}_{position}_{knob.name}",
                    draft.revision,
                    draft.while_current(partial(change, position, knob.name)),
                )
    with st.container(horizontal=True):
        st.button(
            f"Add a {title}",
            icon=":material/add:",
            disabled=len(layers) >= most,
            on_click=errors.callback(add),
        )
        if len(layers) > fewest:
            remove_shown = draft.while_current(partial(remove, position))
            st.button(f"Remove {title} {position + 1}", on_click=errors.callback(remove_shown))
