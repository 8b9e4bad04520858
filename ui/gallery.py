"""Page through a dataset's images."""

import streamlit as st

from classifier.data.dataset import Dataset
from ui import markup, paging, routes
from ui.markup import SPLIT_TITLES
from ui.text import count

_PAGE_SIZE = 24


def show(dataset: Dataset) -> None:
    present = {SPLIT_TITLES[s]: s for s, images in dataset.snapshot.by_split.items() if images}
    with st.container(horizontal=True, vertical_alignment="bottom"):
        labels = st.multiselect("Classes", dataset.classes, placeholder="All", width=260)
        split = st.selectbox("Split", ["All", *present], width=140)
        search = st.text_input("File name", type="search", width=180).strip().casefold()
        pool = dataset.contents.images if split == "All" else dataset.images(present[split])
        found = [
            image
            for image in pool
            if (not labels or image.label in labels) and search in image.path.casefold()
        ]
        st.space("stretch")
        shown = paging.page_of(found, _PAGE_SIZE, f"gallery_{dataset.id}_{labels}_{split}_{search}")
    figures = (
        markup.figure(
            markup.picture(routes.thumbnail_url(dataset, image), image.path, image.width),
            image.label or "No label",
            f"{SPLIT_TITLES[image.split]} · {image.width}x{image.height}",
        )
        for image in shown
    )
    markup.show_grid(figures, min_width=125)
    st.caption(count(len(found), "image") if found else "No image matches. Clear a filter.")
