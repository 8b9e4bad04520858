"""The network as a picture and as a table."""

import math
from itertools import groupby
from typing import Any

import streamlit as st

from classifier.core import markup
from classifier.core.errors import SettingsError
from classifier.core.markup import Html, tag
from classifier.models.layers import Architecture, Layer, Shape
from ui.export import export_view
from ui.train.draft import Draft
from ui.train.knobs import choice_title
from ui.widgets.text import literal


def show(draft: Draft) -> None:
    try:
        model = draft.model
    except SettingsError as error:
        st.warning(literal(str(error)), icon=":material/warning:")
        return
    network = model.architecture
    st.html(_diagram(network))
    frozen = network.pretrained_parameters
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(
            f"**{network.parameters:,} parameters.** "
            + (
                f"The base brings {frozen:,} of them, already trained. The head learns the rest."
                if frozen
                else "Each block finds more kinds of pattern (a deeper stack) in a coarser "
                "picture (a smaller square)."
            ),
            width="stretch",
        )
        if script := model.keras_script():
            export_view.show_script(script)
    rows = (
        (layer.stage, layer.kind, _details(layer), _shape(size.shape), size.parameters)
        for layer, size in zip(network.layers, network.sizes, strict=True)
    )
    with st.container(height=340, border=False):
        st.html(markup.table(("Part", "Layer", "Details", "Output shape", "Parameters"), rows))


def _diagram(network: Architecture) -> Html:
    stages = []
    pairs = zip(network.layers, network.sizes, strict=True)
    for name, group in groupby(pairs, key=lambda pair: pair[0].stage):
        sizes = [size for _, size in group]
        shape, parameters = sizes[-1].shape, sum(size.parameters for size in sizes)
        colour = {"Input": "#8088A0", "Output": "#CC79A7"}.get(name, "#6C6FF2")
        stages.append(
            tag(
                "div",
                tag("div", _volume(shape, network.input_shape[0], colour), cls="wb-volume"),
                tag("b", name),
                tag("div", _shape(shape)),
                tag("div", f"{parameters:,} param." if parameters else "", cls="wb-note"),
                cls="wb-stage",
            )
        )
    return tag("div", *stages, cls="wb-network", role="img", title="The network, left to right")


def _volume(shape: Shape, input_side: int, colour: str) -> Html:
    """Feature maps as a stack of squares, and a vector as a column."""
    if len(shape) == 1:
        height = min(130, 10 + 8 * math.log2(shape[0] + 1))
        return tag("div", style=f"width:12px;height:{height:.0f}px;background:{colour}")
    side = 8 + 62 * (shape[0] / input_side) ** 0.6
    sheets = shape[2] if shape[2] <= 3 else round(math.log2(shape[2])) + 1
    shadows = ",".join(f"{4 * n}px {-4 * n}px 0 {colour}55" for n in range(1, sheets))
    return tag(
        "div",
        style=f"width:{side:.0f}px;height:{side:.0f}px;background:{colour};"
        f"box-shadow:{shadows or 'none'};translate:{-2 * sheets}px {2 * sheets}px",
    )


def _shape(shape: Shape) -> str:
    return " \N{MULTIPLICATION SIGN} ".join(f"{side:,}" for side in shape)


def _details(layer: Layer) -> str:
    options: dict[str, Any] = layer.options
    match layer.kind:
        case "Conv2D":
            kernel = _shape((options["kernel_size"],) * 2)
            return f"{kernel}, stride {options['strides']}, {options['padding']}"
        case "Activation":
            return choice_title(options["activation"])
        case "Dropout":
            return f"{options['rate']:.0%}"
        case "Pretrained":
            return "reads the input"
        case "Rescaling":
            return "to 0..1" if options else "as the base was trained"
    return ""
