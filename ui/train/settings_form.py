"""The Train page's form: a preset and three knobs in view, the rest folded away."""

from functools import partial
from typing import Any, Literal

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
from ui.train.state import TrainTab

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


def show(draft: Draft) -> None:
    settings = draft.settings
    left, right = st.columns(2)
    with left:
        session.dataset_picker(draft.dataset)
    key = f"preset_{draft.revision}"
    right.selectbox(
        "Preset",
        list(PRESETS),
        index=list(PRESETS).index(draft.preset),
        key=key,
        on_change=lambda: draft.use_preset(st.session_state[key]),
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
            section = st.expander(title, key=f"section_{title}", on_change=partial(_toggled, title))
            if not section.open:
                continue
            with section:
                for name in names:
                    if name in ("blocks", "dense"):
                        _layers(draft, settings, "blocks" if name == "blocks" else "dense")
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


def _toggled(title: str) -> None:
    if st.session_state[f"section_{title}"]:
        _reveal(SECTIONS[title][0])


def _reveal(tab: TrainTab | None) -> None:
    if tab:
        tab.open()


def _knob(draft: Draft, settings: Settings, name: str, tab: TrainTab | None = None) -> None:
    def change(value: Any) -> None:
        draft.change(name, value)
        _reveal(tab)

    knobs.show(settings.knobs()[name], getattr(settings, name), f"{name}_{draft.revision}", change)


def _layers(draft: Draft, settings: Settings, name: Literal["blocks", "dense"]) -> None:
    """Edit a list of layers, one at a time."""
    kind, noun, fewest, most = (
        (Block, "block", 1, MAX_BLOCKS)
        if name == "blocks"
        else (Dense, "layer", 0, MAX_DENSE_LAYERS)
    )
    layers: list[dict[str, Any]] = list(settings.model_dump()[name])
    choice_key = f"{name}_shown"

    def store(changed: list[dict[str, Any]], shown: int) -> None:
        draft.change(name, tuple(changed))
        st.session_state[choice_key] = shown
        _reveal(TrainTab.NETWORK)

    def change(position: int, knob: str, value: Any) -> None:
        # From the draft, since several fields can change before the page is drawn again.
        latest = list(draft.settings.model_dump()[name])
        latest[position][knob] = value
        store(latest, position)

    position = 0
    if layers:
        if st.session_state.get(choice_key) not in range(len(layers)):
            st.session_state[choice_key] = 0
        position = (
            st.segmented_control(
                "Block" if name == "blocks" else "Dense layer",
                range(len(layers)),
                format_func=lambda number: str(number + 1),
                key=choice_key,
                required=True,
            )
            or 0
        )
        with st.grid(2, min_column_width=120, vertical_alignment="bottom"):
            for knob in kind.knobs().values():
                key = f"{name}_{position}_{knob.name}_{draft.revision}"
                knobs.show(
                    knob, layers[position][knob.name], key, partial(change, position, knob.name)
                )
    with st.container(horizontal=True):
        st.button(
            "Add a block" if name == "blocks" else "Add a dense layer",
            icon=":material/add:",
            disabled=len(layers) >= most,
            on_click=store,
            args=([*layers, layers[-1] if layers else kind().model_dump()], len(layers)),
        )
        if len(layers) > fewest:
            st.button(
                f"Remove {noun} {position + 1}",
                on_click=store,
                args=(layers[:position] + layers[position + 1 :], max(position - 1, 0)),
            )
