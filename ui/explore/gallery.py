"""Page through a dataset's images, and select some to relabel, exclude or restore."""

from collections.abc import Sequence

import streamlit as st

from classifier.core import markup
from classifier.core.markup import SPLIT_TITLES
from classifier.core.text import count
from classifier.data.checks import health
from classifier.data.checks.findings import Finding
from classifier.data.store.dataset import Dataset
from classifier.data.store.records import ImageRecord
from ui.explore import edits
from ui.server import links
from ui.widgets import paging, picker

_PAGE_SIZE = 24
_ALL = "All"


def filter_for(finding: Finding) -> str:
    return f"Flagged: {finding.kind.replace('-', ' ')}"


def figure(dataset: Dataset, image: ImageRecord, *more_lines: str) -> markup.Html:
    place = "Excluded" if image.excluded else SPLIT_TITLES[image.split]
    lines = image.label or "No label", f"{place} · {image.width}x{image.height}", *more_lines
    return markup.figure(links.thumbnail(dataset, image), *lines)


def show(dataset: Dataset) -> None:
    pools = _pools(dataset)
    if st.session_state.get("gallery_pool") not in pools:
        st.session_state["gallery_pool"] = _ALL
    with st.container(horizontal=True, vertical_alignment="bottom"):
        # Set on every run, so that the box shows what is applied when a class comes or goes.
        filter_key = f"gallery_classes_{dataset.id}"
        st.session_state[filter_key] = [
            n for n in st.session_state.get(filter_key, []) if n in dataset.classes
        ]
        labels = st.multiselect(
            "Classes", dataset.classes, key=filter_key, placeholder=_ALL, width=240
        )
        pool = st.selectbox("Show", pools, key="gallery_pool", width=200)
        search = st.text_input("File name", type="search", width=160).strip().casefold()
        found = [
            image
            for image in pools[pool]
            if (not labels or image.label in labels) and search in image.path.casefold()
        ]
        st.space("stretch")
        view = hash((dataset.id, *labels, pool, search))
        shown = paging.page_of(found, _PAGE_SIZE, f"gallery_{view}")

    key = f"picked_{view}_{dataset.contents.edits}"
    everything = False
    with st.container(horizontal=True, vertical_alignment="center"):
        if not found:
            st.write("No image matches. Excluded images are under **Show**.")
        elif not dataset.about.handed_out:
            everything = st.checkbox(f"Select all {count(len(found), 'image')}", key=f"all_{key}")
            ids = picker.picked(key)
            chosen = found if everything else [image for image in found if image.id in ids]
            edits.selection_actions(dataset, chosen, key, restoring=found[0].excluded)
    picker.show({image.id: figure(dataset, image) for image in shown}, key, everything)


def _pools(dataset: Dataset) -> dict[str, Sequence[ImageRecord]]:
    pools: dict[str, Sequence[ImageRecord]] = {
        **{SPLIT_TITLES[split]: images for split, images in dataset.snapshot.by_split.items()},
        "Excluded": [image for image in dataset.contents.images if image.excluded],
        **{filter_for(f): f.images for f in health.check(dataset) if f.to_exclude},
    }
    return {_ALL: dataset.snapshot.images} | {title: pool for title, pool in pools.items() if pool}
