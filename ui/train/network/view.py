"""The network as a diagram to click on, and as a table."""

from pathlib import Path
from typing import Any

import streamlit as st

from classifier.core import images, markup
from classifier.core.errors import SettingsError
from classifier.core.markup import Html, tag
from classifier.data.store.dataset import Dataset
from classifier.models.layers import Architecture, Layer
from ui import session
from ui.export import export_view
from ui.train.draft import Draft
from ui.train.knobs import choice_title
from ui.train.network import drawing, editor
from ui.train.network.parts import Part, parts_of, parts_of_unbuildable, shape_text
from ui.train.state import CHOSEN_PART
from ui.widgets import downloads
from ui.widgets.text import literal

_SCRIPT = Path(__file__).with_name("diagram.js").read_text(encoding="utf-8")
_STYLE = Path(__file__).with_name("diagram.css").read_text(encoding="utf-8")


def show(draft: Draft) -> None:
    try:
        model, problem = draft.model, ""
        parts, pixels = parts_of(model), model.input
    except SettingsError as error:
        model, problem = None, str(error)
        parts = parts_of_unbuildable(draft.settings, len(draft.dataset.classes))
        pixels = images.InputSpec(128, "rgb", draft.settings.resize, draft.dataset.scale)
    tiles = drawing.tiles(parts, _example(draft.dataset, pixels)) if parts else []
    chosen = next((part for part in parts if part.id == CHOSEN_PART.get()), None)
    if parts:
        _diagram(parts, tiles, chosen)
    if model:
        st.markdown(_size_in_words(model.architecture))
    else:
        st.warning(literal(problem), icon=":material/warning:")
    with st.container(key="layer_editor", border=bool(chosen)):
        if chosen:
            editor.show(draft, chosen)
        elif parts:
            st.markdown(":material/touch_app: Click a part of the diagram to change it.")
    with st.container(horizontal=True):
        editor.add_buttons(draft)
        if model:
            downloads.button(
                "Save as SVG", "network.svg", lambda file: file.write(drawing.as_file(tiles))
            )
            if script := model.keras_script():
                export_view.show_script(script)
    if model:
        _table(model.architecture)


def _example(dataset: Dataset, spec: images.InputSpec) -> bytes:
    """A training image as the network is given it."""
    image = dataset.images("train")[0]
    return session.remembered(
        "diagram_example",
        (image.digest, spec),
        lambda: images.thumbnail(images.to_picture(dataset.pack.pixels(image, spec))),
    )


def _diagram(parts: list[Part], tiles: list[Html], chosen: Part | None) -> None:
    def choose() -> None:
        CHOSEN_PART.set(st.session_state["diagram"]["clicked"] or "")

    buttons = (
        tag("button", tile, value=part.id, title=f"Change {part.name}", cls="wb-stage")
        for part, tile in zip(parts, tiles, strict=True)
    )
    columns = drawing.columns_for(len(parts))
    widest = "10rem" if columns == len(parts) else "8rem"  # Several rows leave less room.
    html = tag("div", *buttons, cls="wb-network", style=f"--columns:{columns};--widest:{widest}")
    component = st.components.v2.component("diagram", js=_SCRIPT, css=_STYLE, isolate_styles=False)
    data = {"html": html, "chosen": chosen.id if chosen else ""}
    component(data=data, key="diagram", on_clicked_change=choose)


def _size_in_words(network: Architecture) -> str:
    meaning = "A thicker slab has more filters, and a smaller one has a lower resolution."
    if frozen := network.pretrained_parameters:
        meaning = f"The base brings {frozen:,} of them, already trained. The head learns the rest."
    return f"**{network.parameters:,} parameters.** {meaning}"


def _table(network: Architecture) -> None:
    rows = (
        (layer.stage, layer.kind, _details(layer), shape_text(size.shape), size.parameters)
        for layer, size in zip(network.layers, network.sizes, strict=True)
    )
    with st.expander("Every layer, as a table"):
        st.html(markup.table(("Part", "Layer", "Details", "Output shape", "Parameters"), rows))


def _details(layer: Layer) -> str:
    options: dict[str, Any] = layer.options
    match layer.kind:
        case "Conv2D":
            kernel = shape_text((options["kernel_size"],) * 2)
            return f"{kernel}, stride {options['strides']}, {options['padding']}"
        case "Add":
            return "the skip connection joins"
        case "Activation":
            return choice_title(options["activation"])
        case "Dropout":
            return f"{options['rate']:.0%}"
        case "Pretrained":
            return "reads the input"
        case "Rescaling":
            return "to 0..1" if options else "as the base was trained"
    return ""
