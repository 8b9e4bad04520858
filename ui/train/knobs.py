"""The widget for a setting, made from its description in `classifier.models.settings`."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from classifier.models.pretrained.bases.catalog import BASES
from classifier.models.settings import Knob, Settings
from ui import session
from ui.train.draft import Draft

_CHOICE_TITLES = {
    "rgb": "Colour",
    "relu": "ReLU",
    "leaky_relu": "Leaky ReLU",
    "elu": "ELU",
    "gelu": "GELU",
    "silu": "SiLU",
    "sgd": "SGD",
    "rmsprop": "RMSprop",
    "global_average": "Global average pooling",
    "global_max": "Global max pooling",
    "float32": "float32",
    "joined": "Three side by side",
    "siglip-joined": "SigLIP beside MobileNetV3-Large",
    **{name: base.title for name, base in BASES.items()},
    "bfloat16": "bfloat16",
}
_BY_POWERS_OF_TEN = ("learning_rate", "fine_tune_rate", "regularisation", "training_share")
_STEPS = [float(f"{digit}e{power}") for power in range(-6, 4) for digit in (1, 2, 3, 5)]


def choice_title(choice: str) -> str:
    return _CHOICE_TITLES.get(choice, choice.capitalize())


def show_setting(
    draft: Draft,
    settings: Settings,
    name: str,
    key_prefix: str = "",
    after_change: Callable[[], None] | None = None,
) -> None:
    """The widget for one of the draft's settings."""

    def change(value: Any) -> None:
        draft.change(name, value)
        if after_change:
            after_change()

    knob, value = settings.knobs()[name], getattr(settings, name)
    show(knob, value, key_prefix + name, draft.revision, draft.while_current(change))


def show(knob: Knob, value: Any, name: str, version: int, on_change: Callable[[Any], None]) -> None:
    common = {"help": knob.help, **session.bind(name, value, on_change, version)}
    if knob.kind is bool:
        st.toggle(knob.title, wrap=True, **common)
    elif knob.choices:
        st.selectbox(knob.title, knob.choices, format_func=choice_title, filter_mode=None, **common)
    elif knob.name in _BY_POWERS_OF_TEN:
        steps = {step for step in _STEPS if max(knob.low, knob.high / 1e7) <= step <= knob.high}
        st.select_slider(
            knob.title, sorted({*steps, knob.low, value}), format_func=_decimal, **common
        )
    elif knob.kind is int:
        # Without a default, the field shows its minimum until the page has loaded.
        st.number_input(knob.title, knob.low, knob.high, value, step=1, **common)
    else:
        step = 1.0 if knob.high > 10 else knob.low or 0.01
        st.slider(knob.title, knob.low, knob.high, step=step, format="%g", **common)


def _decimal(rate: float) -> str:
    return f"{rate:.10f}".rstrip("0").rstrip(".")
