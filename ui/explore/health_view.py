"""The health check's findings, as pictures with a fix beside them."""

import streamlit as st

from classifier.core.text import count
from classifier.data.checks import health
from classifier.data.checks.findings import Finding, Images
from classifier.data.store.dataset import Dataset
from classifier.data.store.editing import Editor
from ui.explore import gallery
from ui.explore.state import EDITED_CLASS, ExploreTab
from ui.widgets import errors, picker
from ui.widgets.text import literal

_PICTURES_SHOWN = 8


def show(dataset: Dataset) -> None:
    findings = health.check(dataset)
    if not dataset.classes:
        st.write("The check starts once there are labelled images.")
        return
    if not findings:
        st.success(health.ALL_CLEAR, icon=":material/check_circle:")
    for finding in findings:
        with st.container(border=True, key=f"finding_{finding.kind}"):
            with st.container(horizontal=True, vertical_alignment="center"):
                text = f"**{literal(finding.title)}.** {finding.why}  \n{finding.fix}"
                st.markdown(text, width="stretch")
                _fix(dataset, finding)
            _pictures(dataset, finding)
    st.write(_sizes_and_colours(dataset.snapshot.images))


def _sizes_and_colours(images: Images) -> str:
    by_area = sorted(images, key=lambda image: image.width * image.height)
    smallest, middle, largest = (
        f"{image.width}x{image.height}"
        for image in (by_area[0], by_area[len(images) // 2], by_area[-1])
    )
    sizes = f"from {smallest} to {largest} pixels, and typically {middle}. Training resizes them"
    if smallest == largest:
        sizes = f"all {smallest} pixels"
    coloured = sum(image.quality.coloured for image in images)
    colours = f"There are {coloured:,} in colour and {len(images) - coloured:,} in grey"
    if coloured in (0, len(images)):
        colours = "All are in colour" if coloured else "All are grey"
    return f"The images are {sizes}. {colours}."


def _fix(dataset: Dataset, finding: Finding) -> None:
    if not finding.is_about_class_size:
        key = f"see_{finding.kind}"
        st.button("See all", key=key, on_click=gallery.open_finding, args=(dataset, finding))
    if dataset.about.handed_out:
        return
    if finding.to_exclude:
        st.button(
            f"Exclude {count(len(finding.to_exclude), 'image')}",
            key=f"fix_{finding.kind}",
            type="primary",
            on_click=errors.callback(lambda: Editor(dataset).exclude(finding.to_exclude)),
        )
    elif finding.kind != "conflicts":
        key = f"add_{finding.kind}"
        st.button("Add images", key=key, on_click=_open_class_editor, args=(dataset, finding))


def _open_class_editor(dataset: Dataset, finding: Finding) -> None:
    ExploreTab.CLASSES.open()
    EDITED_CLASS.set(finding.images[0].label or "")
    st.session_state[f"edit_{dataset.id}"] = True  # The key of the editor's expander.


def _pictures(dataset: Dataset, finding: Finding) -> None:
    to_exclude = {image.id for image in finding.to_exclude}
    groups, room = [], _PICTURES_SHOWN
    for group in finding.groups:
        # Both ends of a large group, since a leak's pictures are in the order of their splits.
        shown = [*group[:2], *group[2:][-2:]]
        if (room := room - len(shown)) < 0:
            break
        groups.append(gallery.figures(dataset, shown, to_exclude))
    picker.show_groups(groups, f"examples_{finding.kind}", locked=())
