"""The Train page's form: a preset, a time and three settings in view, the rest folded away."""

from functools import partial

import streamlit as st

from classifier.core.text import count, duration
from classifier.models.cnn.settings import CnnSettings
from classifier.models.presets import PRESETS
from classifier.models.pretrained.bases import catalog
from classifier.models.pretrained.settings import PretrainedSettings
from classifier.models.pretrained.spec import pass_seconds
from classifier.models.settings import Settings
from ui import menus, session
from ui.train import bases_view, knobs, start_button
from ui.train.draft import Draft
from ui.train.state import TrainTab

SECTIONS: dict[str, tuple[TrainTab | None, tuple[str, ...]]] = {
    "Base and head": (
        TrainTab.NETWORK,
        ("base", "hidden_units", "regularisation", "cross_validation"),
    ),
    "Images": (TrainTab.NETWORK, ("image_size", "color", "resize")),
    "Head and output": (TrainTab.NETWORK, ("head", "head_dropout", "output")),
    "Learning": (None, ("class_weights", "training_share", "seed")),
    "Augmentation": (
        TrainTab.AUGMENTATION,
        ("flip", "rotation", "zoom", "shift", "shear", "brightness", "contrast", "copies"),
    ),
    "Fine-tuning": (None, ("fine_tune_stages", "fine_tune_epochs", "fine_tune_rate")),
    "Stopping": (
        None,
        ("early_stopping", "patience", "monitor", "keep", "target_accuracy", "target_on"),
    ),
    "Advanced": (
        None,
        (
            "optimizer",
            "schedule",
            "weight_decay",
            "label_smoothing",
            "safe_flip",
            "freeze_early",
            "precision",
        ),
    ),
}
"""Each section's settings, and the tab that shows their effect. The diagram edits the layers."""
_PRESET_MENU_STYLE = """<style>
[role="listbox"][aria-label="Preset"], :has(> [role="listbox"][aria-label="Preset"]) {
  max-height: min(34rem, 70vh) !important;
}
[role="listbox"][aria-label="Preset"] [role="option"] { height: 1.9rem; min-height: 0; }
[role="listbox"][aria-label="Preset"] :is(HEADINGS) > * {
  font-size: 0.75rem; font-weight: 700; letter-spacing: 0.04em; color: var(--wb-accent);
}
</style>"""
_BUDGETS = {
    10: "10 seconds",
    30: "30 seconds",
    60: "1 minute",
    120: "2 minutes",
    300: "5 minutes",
    600: "10 minutes",
    1800: "30 minutes",
    3600: "1 hour",
}


def show(draft: Draft) -> None:
    settings = draft.settings
    left, right = st.columns(2)
    with left:
        menus.dataset_picker(draft.dataset, width="stretch")
    with right:
        _preset_menu(draft)
    st.caption(PRESETS[draft.preset].description)

    with st.grid(2, min_column_width=130):
        if isinstance(settings, CnnSettings):
            _budget_menu(draft)
        for name in ("epochs", "batch_size", "learning_rate"):
            knobs.show_setting(draft, settings, name)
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
                    knobs.show_setting(draft, settings, name, after_change=partial(_reveal, tab))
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


def _preset_menu(draft: Draft) -> None:
    """A select box has no groups, so each heading is an option that stands for its first preset."""
    preset_of: dict[str, str] = {}
    for name, preset in PRESETS.items():
        preset_of.setdefault(preset.group, name)
        preset_of[name] = name
    headings = (f'[data-key="{n}"]' for n, option in enumerate(preset_of) if option not in PRESETS)
    st.html(_PRESET_MENU_STYLE.replace("HEADINGS", ",".join(headings)))
    st.selectbox(
        "Preset",
        preset_of,
        format_func=lambda option: PRESETS[option].title if option in PRESETS else option.upper(),
        filter_mode=None,
        help="A starting point. Picking one resets every setting below.",
        **session.bind(
            "preset",
            draft.preset,
            lambda option: draft.use_preset(preset_of[option]),
            draft.revision,
        ),
    )


def _budget_menu(draft: Draft) -> None:
    seconds = draft.budget.seconds if draft.budget else None
    st.selectbox(
        "Train for about",
        _BUDGETS,
        index=None,
        format_func=_BUDGETS.__getitem__,
        placeholder="Pick a time",
        filter_mode=None,
        help="Picks the image size, the filters and the epochs to take that long on this "
        "computer. More time usually gives a better model. You can still change each of them.",
        **session.bind("budget", seconds, draft.fit_to, (draft.revision, seconds)),
    )


def _explain(draft: Draft, settings: Settings, name: str) -> None:
    if not isinstance(settings, PretrainedSettings):
        return
    if name == "base":
        st.caption(catalog.describe(settings.base))
    elif name == "copies":
        each = duration(pass_seconds(draft.dataset, settings))
        st.caption(f"Each copy adds about **{each}** to the first run that uses it.")


def _toggled(key: str, tab: TrainTab | None) -> None:
    if st.session_state[key]:
        _reveal(tab)


def _reveal(tab: TrainTab | None) -> None:
    """Open the tab that shows a setting's effect, unless the user is preparing several runs."""
    if tab and not TrainTab.TRY_SEVERAL.is_open:
        tab.open()
