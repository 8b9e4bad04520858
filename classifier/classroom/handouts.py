"""Datasets that the whole class reads. Their test images stay with the teacher."""

from dataclasses import replace
from datetime import UTC, datetime
from functools import cache

from classifier.core.errors import DatasetError
from classifier.core.workspace import Workspace
from classifier.data import importing
from classifier.data.sources import opening
from classifier.data.sources.samples import SAMPLES
from classifier.data.splitting import splits
from classifier.data.store.dataset import Dataset, find_dataset, list_datasets
from classifier.data.store.pack import Pack, digest_of
from classifier.data.store.records import About, Contents, ImageRecord, SplitPlan


def hand_out(dataset: Dataset) -> Dataset:
    """A copy, so that later edits reach nobody. With no test images, validation is kept back."""
    dataset.check_trainable()
    host = dataset.workspace
    with host.lock("classroom"):
        if any(handout.about.origin == dataset.id for handout in list_handouts(host)):
            raise DatasetError(f"'{dataset.name}' is already handed out. Take it back first.")
        kept = dataset.images("test") or dataset.images("validation")
        # Copies of a test image would give it away.
        secret = {image.picture for image in kept}
        given = [image for image in dataset.snapshot.images if image.picture not in secret]
        # With no validation images left, the handout is split afresh.
        keeps_split = any(image.split == "validation" for image in given)
        given = [replace(i, source_split=i.split if keeps_split else None) for i in given]
        plan = dataset.contents.plan.model_copy(update={"hold_out": False})
        handout = _copy(dataset, given, plan, host.handouts, origin=dataset.id)
        if not handout.is_trainable:
            host.discard(handout.folder)
            raise DatasetError(f"'{dataset.name}' is too small to keep a test back. Add images.")
        held_out = [replace(image, source_split="test") for image in kept]
        _copy(dataset, held_out, plan, host.held_out, origin=handout.id)
        return handout


def list_handouts(host: Workspace) -> list[Dataset]:
    return list_datasets(host.handouts)


def linked_dataset(workspace: Workspace, handout_id: str) -> Dataset | None:
    """What a link for the class opens: the handout, or for the teacher its original."""
    handout = find_dataset(workspace.handouts, handout_id)
    if not handout:
        return None
    return find_dataset(workspace, handout.id if workspace.is_guest else handout.about.origin or "")


def in_place_of_sample(workspace: Workspace, sample: str) -> Dataset | None:
    """The handout whose test images this sample would give away to a guest, if there is one."""
    for held_out in list_datasets(workspace.held_out) if workspace.is_guest else []:
        if not _sample_digests(sample).isdisjoint(held_out.snapshot.by_digest):
            return find_dataset(workspace, held_out.about.origin or "")
    return None


@cache
def _sample_digests(sample: str) -> frozenset[str]:
    with opening.open_path(SAMPLES[sample].path) as source:
        return frozenset(digest_of(file.read()) for file in source.files)


def held_out_of(workspace: Workspace, handout_id: str) -> Dataset | None:
    """A handout's test images."""
    for held_out in list_datasets(workspace.held_out):
        if held_out.about.origin == handout_id:
            return Dataset(held_out.folder, workspace.host)
    return None


def take_back(host: Workspace, handout_id: str) -> None:
    """Runs that were trained on it still predict."""
    for dataset in (find_dataset(host.handouts, handout_id), held_out_of(host, handout_id)):
        if dataset:
            host.discard(dataset.folder)


def _copy(
    dataset: Dataset, images: list[ImageRecord], plan: SplitPlan, place: Workspace, origin: str
) -> Dataset:
    copied = []
    with place.scratch() as folder:
        with Pack(folder, place).path.open("wb") as pack:
            for number, image in enumerate(images):
                copied.append(replace(image, id=number, offset=pack.tell()))
                pack.write(dataset.pack.read(image))
        about = About(
            name=dataset.name,
            created=datetime.now(UTC),
            credit=dataset.about.credit,
            origin=origin,
            handed_out=True,
        )
        return importing.publish(
            place, folder, Contents(images=splits.assign(copied, plan), plan=plan), about
        )
