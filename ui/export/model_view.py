"""Export a model, by where it is going."""

import streamlit as st

from classifier.exporting import exports
from classifier.exporting.formats import FORMATS, obstacle
from classifier.exporting.licences import licences_of
from classifier.exporting.unfamiliar import UnfamiliarCheck
from classifier.runs.run import Run
from ui import session
from ui.export import looks_view
from ui.export.state import FORMAT
from ui.server import lifespan
from ui.widgets import downloads, errors
from ui.widgets.text import literal

_DESTINATIONS = {
    "Send to a friend": ("html",),
    "Scratch or p5.js": ("teachable",),
    "A phone or Raspberry Pi": ("tflite", "tflite-quantised"),
    "Another program": ("onnx", "tfjs", "savedmodel"),
    "Python": ("keras",),
}


def show(run: Run) -> None:
    with st.card("The model", icon=":material/deployed_code:", height="content"):
        format = _choose_format()
        if reason := obstacle(format, run.model):
            st.warning(literal(reason), icon=":material/block:")
            if format == "teachable":
                _offer_another_model(run)
        else:
            _export(run, format)
        if format in _DESTINATIONS["Another program"] and not run.workspace.is_guest:
            st.write("Or keep it on this computer, and let programs post their pictures to it:")
            st.code(f"cnn-workbench serve {run.id}", "sh")


def _choose_format() -> str:
    format = FORMAT.get() if FORMAT.get() in FORMATS else "html"
    [destination] = [name for name, formats in _DESTINATIONS.items() if format in formats]
    st.pills(
        "Where is it going?",
        list(_DESTINATIONS),
        required=True,
        **session.bind("destination", destination, lambda to: FORMAT.set(_DESTINATIONS[to][0])),
    )
    formats = _DESTINATIONS[destination]
    if len(formats) == 1:
        st.write(f"**{FORMATS[format].title}.** {FORMATS[format].purpose}")
    else:
        st.radio(
            "Format",
            formats,
            format_func=lambda name: f"**{FORMATS[name].title}.** {FORMATS[name].purpose}",
            label_visibility="collapsed",
            **session.bind("format", format, FORMAT.set, destination),
        )
    return format


def _export(run: Run, format: str) -> None:
    export = exports.existing(run, format)
    with st.container(horizontal=True):
        wanted = not export and st.button("Export and check", type="primary")
        if export:
            label = "Download the page" if format == "html" else "Download the model"
            downloads.button(label, export.download_name, export.write_download, primary=True)
        if format in ("html", "tfjs"):
            looks_view.button(run)
    if export:
        st.success(export.check.describe(), icon=":material/verified:")
    if wanted:
        with errors.shown(), session.progress_bar() as progress:
            exports.make(run, format, progress, lifespan.dispatcher().local)
            st.rerun()
    if FORMATS[format].unfamiliar:
        st.write(UnfamiliarCheck.of(run).disclosure())
    else:
        st.write('These tools never say "not sure". The export holds no training picture.')
    if terms := licences_of(run, format):
        with st.expander("Licences"):
            st.write("  \n".join(map(literal, terms)))


def _offer_another_model(run: Run) -> None:
    for other in session.trained_runs():
        if other.info.dataset_id == run.info.dataset_id and not obstacle("teachable", other.model):
            label = literal(f"Use '{other.name}' instead")
            st.button(label, type="primary", on_click=session.choose_run, args=(other.id,))
            return
    st.page_link(
        "pages/train.py",
        label="Train one with the preset 'fast'",
        icon=":material/play_arrow:",
        query_params={"dataset": run.info.dataset_id, "preset": "fast"},
    )
