"""Page through a dataset's images, and select some to relabel, exclude or restore."""

from collections.abc import Collection, Iterable, Sequence
from functools import partial

import streamlit as st

from classifier.core import markup
from classifier.core.markup import SPLIT_TITLES
from classifier.core.text import count
from classifier.data.checks import health
from classifier.data.checks.findings import Finding
from classifier.data.store.dataset import Dataset
from classifier.data.store.records import ImageRecord
from ui import session
from ui.explore import edits
from ui.explore.state import ExploreTab, GalleryFilter
from ui.server import links
from ui.widgets import paging, picker
from ui.widgets.text import literal

_PAGE_SIZE = 24
_ALL = "All"


def open_finding(dataset: Dataset, finding: Finding) -> None:
    """Show all of a finding's pictures, whatever the gallery was filtered by before."""
    _filter_of(dataset).reset(dataset.id, pool=_title_of(finding))
    ExploreTab.GALLERY.open()


def figures(
    dataset: Dataset, images: Iterable[ImageRecord], to_exclude: Collection[int] = ()
) -> dict[int, markup.Html]:
    def figure(image: ImageRecord) -> markup.Html:
        place = "Excluded" if image.excluded else SPLIT_TITLES[image.split]
        lines = [image.label or "No label", f"{place} · {image.width}x{image.height}"]
        if to_exclude:
            lines.append("To exclude" if image.id in to_exclude else "To keep")
        return markup.figure(links.thumbnail(dataset, image), *lines)

    return {image.id: figure(image) for image in images}


def show(dataset: Dataset) -> None:
    findings = {_title_of(f): f for f in health.check(dataset) if not f.is_about_class_size}
    pools = _pools(dataset) | {title: finding.images for title, finding in findings.items()}
    with st.container(horizontal=True, vertical_alignment="bottom", key="gallery_filters"):
        wanted = _filter_controls(dataset, list(pools))
        found = wanted.apply(pools[wanted.pool])
        st.space("stretch")
        view = hash((dataset.id, *wanted.labels, wanted.pool, wanted.name))
        shown = paging.page_of(found, _PAGE_SIZE, f"gallery_{view}")

    key = f"picked_{view}_{dataset.contents.edits}"
    if not (finding := findings.get(wanted.pool)):
        locked = _selection(dataset, found, found, "", key)
        picker.show(figures(dataset, shown), key, everything=locked is not None)
        return
    st.markdown(f"**{literal(finding.title)}.** {finding.fix}")
    to_exclude = {image.id for image in finding.to_exclude}
    marked = [image for image in found if image.id in to_exclude]
    locked = _selection(dataset, found, marked, " to exclude", key)
    cells = figures(dataset, shown, to_exclude)
    groups = ({i.id: cells[i.id] for i in group if i.id in cells} for group in finding.groups)
    picker.show_groups([group for group in groups if group], key, locked)


def _title_of(finding: Finding) -> str:
    return f"Flagged: {finding.kind.replace('-', ' ')}"


def _pools(dataset: Dataset) -> dict[str, Sequence[ImageRecord]]:
    pools: dict[str, Sequence[ImageRecord]] = {
        **{SPLIT_TITLES[split]: images for split, images in dataset.snapshot.by_split.items()},
        "Excluded": [image for image in dataset.contents.images if image.excluded],
    }
    return {_ALL: dataset.snapshot.images} | {title: pool for title, pool in pools.items() if pool}


def _filter_of(dataset: Dataset) -> GalleryFilter:
    wanted = session.state(GalleryFilter)
    if wanted.dataset_id != dataset.id:
        wanted.reset(dataset.id, pool=_ALL)
    return wanted


def _filter_controls(dataset: Dataset, pools: list[str]) -> GalleryFilter:
    wanted = _filter_of(dataset)
    # An edit can remove a class, or settle a finding.
    wanted.labels = [label for label in wanted.labels if label in dataset.classes]
    if wanted.pool not in pools:
        wanted.pool = _ALL
    labels, pool, name = (
        session.bind(f"gallery_{field}", getattr(wanted, field), partial(setattr, wanted, field))
        for field in ("labels", "pool", "name")
    )
    st.multiselect("Classes", dataset.classes, placeholder=_ALL, width=240, **labels)
    st.selectbox("Show", pools, width=220, **pool)
    st.text_input("File name", type="search", width=160, **name)
    return wanted


def _selection(
    dataset: Dataset,
    found: Sequence[ImageRecord],
    selectable: Sequence[ImageRecord],
    description: str,
    key: str,
) -> set[int] | None:
    """Draw the selection's actions. Returns the ids that "Select all" holds, while it is on."""
    if not found:
        st.write("No image matches. Excluded images are under **Show**.")
    if not found or dataset.about.handed_out:
        return None
    with st.container(horizontal=True, vertical_alignment="center"):
        label = f"Select all {count(len(selectable), 'image')}{description}"
        everything = bool(selectable) and st.checkbox(label, key=f"all_{key}")
        ids = {image.id for image in selectable} if everything else picker.picked(key)
        chosen = [image for image in found if image.id in ids]
        edits.selection_actions(dataset, chosen, key, restoring=found[0].excluded)
    return ids if everything else None
