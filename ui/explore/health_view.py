"""The health check's findings, as pictures with a fix beside them."""

import streamlit as st

from classifier.core.markup import tag
from classifier.core.text import count
from classifier.data.checks import health
from classifier.data.checks.findings import Finding
from classifier.data.store.dataset import Dataset
from classifier.data.store.editing import Editor
from ui.explore import gallery
from ui.explore.state import ExploreTab
from ui.widgets import errors
from ui.widgets.text import literal

_PICTURES_SHOWN = 8
_PICTURES_PER_GROUP = 4


def show(dataset: Dataset) -> None:
    findings = health.check(dataset)
    if not dataset.classes:
        st.write("There are no images to check yet. Add some under **Classes**.")
    elif not findings:
        st.success(health.ALL_CLEAR, icon=":material/check_circle:")
    for finding in findings:
        with st.container(border=True, key=f"finding_{finding.kind}"):
            with st.container(horizontal=True, vertical_alignment="center"):
                text = f"**{literal(finding.title)}.** {finding.why}  \n{finding.fix}"
                st.markdown(text, width="stretch")
                _fix(dataset, finding)
            _pictures(dataset, finding)


def _fix(dataset: Dataset, finding: Finding) -> None:
    if dataset.about.handed_out:
        return
    if finding.to_exclude:
        st.button("See all", key=f"see_{finding.kind}", on_click=_open_gallery, args=(finding,))
        st.button(
            f"Exclude {count(len(finding.to_exclude), 'image')}",
            key=f"fix_{finding.kind}",
            type="primary",
            on_click=errors.callback(lambda: Editor(dataset).exclude(finding.to_exclude)),
        )
    else:
        st.button("Add images", on_click=_open_class_editor, args=(dataset, finding))


def _open_gallery(finding: Finding) -> None:
    ExploreTab.GALLERY.open()
    st.session_state["gallery_pool"] = gallery.filter_for(finding)


def _open_class_editor(dataset: Dataset, finding: Finding) -> None:
    label = finding.images[0].label
    ExploreTab.CLASSES.open()
    st.session_state.update({f"edit_{dataset.id}": True}, class_to_edit=label)


def _pictures(dataset: Dataset, finding: Finding) -> None:
    excluded = {image.id for image in finding.to_exclude}
    groups, room = [], _PICTURES_SHOWN
    for group in finding.groups:
        shown = group[:_PICTURES_PER_GROUP]
        if (room := room - len(shown)) < 0:
            break
        figures = (
            gallery.figure(dataset, i, *(["To exclude"] if i.id in excluded else [])) for i in shown
        )
        groups.append(tag("div", *figures, cls="wb-grid"))
    st.html(tag("div", *groups, cls="wb-groups"))
