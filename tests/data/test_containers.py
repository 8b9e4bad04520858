"""Files that hold many pictures with their labels, and a dataset's own zip."""

import gzip
import io
import json
import struct
import zipfile

import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from PIL import Image

import classifier
from classifier.core.errors import DatasetError
from classifier.core.quotas import Quotas, quotas_file
from tests.builders import encoded, in_folders, noise, write
from tests.data.test_sources import zipped

LABELS = {"train": [0, 1, 1, 0, 1], "test": [1, 0]}


def pictures(split, colour=False):
    """Smooth, so that the order of the colours can be told from the values."""
    made = (noise((split, n), (3, 3)).resize((12, 12)) for n in range(len(LABELS[split])))
    return np.stack([np.asarray(each if colour else each.convert("L")) for each in made])


def saved(save, *arguments, **named):
    save(content := io.BytesIO(), *arguments, **named)
    return content.getvalue()


def idx(values):
    values = np.asarray(values, np.uint8)
    return struct.pack(f">2xBB{values.ndim}I", 8, values.ndim, *values.shape) + values.tobytes()


def idx_files():
    files = {}
    for split, name in (("train", "train"), ("test", "t10k")):
        files[f"{name}-images-idx3-ubyte.gz"] = gzip.compress(idx(pictures(split)))
        files[f"{name}-labels-idx1-ubyte.gz"] = gzip.compress(idx(LABELS[split]))
    return files | {"raw/train-images.idx3-ubyte": idx(pictures("train"))}


def keras_npz():
    arrays = {f"x_{s}": pictures(s) for s in LABELS} | {f"y_{s}": LABELS[s] for s in LABELS}
    return {"mnist.npz": saved(np.savez_compressed, **arrays)}


def npy_of_floats_and_one_hot_rows():
    files = {f"X_{s}.npy": saved(np.save, pictures(s).astype(np.float32)) for s in LABELS}
    return files | {f"Y_{s}.npy": saved(np.save, np.eye(2)[LABELS[s]]) for s in LABELS}


def pixel_csv(header=True, separator=",", label_last=False, colour=False, planar=False):
    files = {}
    for split, labels in LABELS.items():
        values = pictures(split, colour)
        values = (values.transpose(0, 3, 1, 2) if planar else values).reshape(len(labels), -1)
        rows = [[label, *row] for label, row in zip(labels, values, strict=True)]
        if header:
            rows.insert(0, ["label", *(f"pixel{n}" for n in range(values.shape[1]))])
        rows = [[*row[1:], row[0]] for row in rows] if label_last else rows
        files[f"signs_{split}.csv"] = "\r\n".join(
            separator.join(map(str, r)) for r in rows
        ).encode()
    return files


def pixels_in_one_cell():
    rows = [
        f"{label},{' '.join(map(str, picture.ravel()))},{usage}"
        for split, usage in (("train", "Training"), ("test", "PublicTest"))
        for label, picture in zip(LABELS[split], pictures(split), strict=True)
    ]
    return {"faces.csv": "\n".join(["emotion,pixels,Usage", *rows]).encode()}


def parquet(split, labels):
    about = {"info": {"features": {"label": {"names": ["cat", "a/b"], "_type": "ClassLabel"}}}}
    rows = [
        {"image": {"bytes": encoded(noise((split, n))), "path": None}, "label": label}
        for n, label in enumerate(labels)
    ]
    table = pyarrow.Table.from_pylist(rows)
    table = table.replace_schema_metadata({"huggingface": json.dumps(about)})
    return saved(lambda stream: pyarrow.parquet.write_table(table, stream, row_group_size=2))


def contents_of(dataset):
    return sorted(
        (
            image.source_split,
            image.label,
            Image.open(io.BytesIO(dataset.pack.read(image))).tobytes(),
        )
        for image in dataset.contents.images
    )


@pytest.mark.parametrize(
    ("files", "colour"),
    [
        (idx_files(), False),
        (keras_npz(), False),
        (npy_of_floats_and_one_hot_rows(), False),
        (pixel_csv(), False),
        (pixel_csv(separator=";", label_last=True), False),
        (pixel_csv(colour=True), True),
        (pixel_csv(colour=True, planar=True), True),
        (pixels_in_one_cell(), False),
    ],
)
def test_arrays_give_their_pixels_labels_and_splits(files, colour, tmp_path):
    dataset = classifier.load_dataset(write(tmp_path / "data", files))
    assert contents_of(dataset) == sorted(
        (split, str(label), picture.tobytes())
        for split in LABELS
        for label, picture in zip(LABELS[split], pictures(split, colour), strict=True)
    )
    assert dataset.contents.skipped == []


@pytest.mark.parametrize("label_last", [False, True])
def test_one_pixel_csv_without_a_header(label_last, tmp_path):
    folder = write(tmp_path, pixel_csv(header=False, label_last=label_last))
    assert classifier.inspect(folder / "signs_train.csv").counts() == {"train": {"0": 2, "1": 3}}


def test_an_npz_is_never_unpickled(tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    path = write(tmp_path, {"data.npz": saved(np.savez, x=np.array([Trap()]))}) / "data.npz"
    with pytest.raises(DatasetError, match=r"'data\.npz' .* Python objects"):
        classifier.inspect(path)
    assert not (tmp_path / "sprung").exists()


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_a_wide_table_of_one_hot_labels_holds_no_pixels(tmp_path, encoding):
    rows = [["file", *map(str, range(64))]]
    rows += [[f"{n}.png", *(str(int(c == n % 2)) for c in range(64))] for n in range(4)]
    files = dict.fromkeys(in_folders("images", count=4))
    files["labels.csv"] = "\n".join(map(",".join, rows)).encode(encoding)
    assert classifier.inspect(write(tmp_path, files)).counts() == {"train": {"0": 2, "1": 2}}


def test_a_damaged_array_is_named(tmp_path):
    content = saved(np.save, pictures("train")).replace(b")", b"(")
    with pytest.raises(DatasetError, match=r"'x\.npy' .* damaged"):
        classifier.inspect(write(tmp_path, {"x.npy": content}))


def test_a_guests_arrays_unpack_only_up_to_their_quota(workspace, tmp_path):
    workspace.classroom.mkdir(parents=True)
    Quotas(disk_mb=1).write(quotas_file(workspace))
    write(tmp_path, {"a.npz": saved(np.savez_compressed, x=np.zeros((2000, 28, 28), np.uint8))})
    with pytest.raises(DatasetError, match="over the 1 MB left for arrays"):
        classifier.load_dataset(tmp_path / "a.npz", workspace=workspace.guest("ann"))


def test_parquet_gives_named_classes_and_withheld_labels(tmp_path):
    files = {
        "data/train-00000-of-00002.parquet": parquet("first", [0, 1, 1]),
        "data/train-00001-of-00002.parquet": parquet("second", [1, 0]),
        "data/validation-00000-of-00001.parquet": parquet("validation", [0, 1]),
        "data/test-00000-of-00001.parquet": parquet("test", [-1, -1, -1]),
        "data/cut.parquet": parquet("cut", [0])[:-20],
    }
    dataset = classifier.load_dataset(write(tmp_path / "hub", files))
    assert dataset.counts["train"] == {"cat": 2, "a/b": 3}
    assert (dataset.counts["validation"].total(), len(dataset.images(None))) == (2, 3)
    assert dataset.pack.read(dataset.images("train")[2]) == encoded(noise(("first", 2)))
    assert [file.path for file in dataset.contents.skipped] == ["data/cut.parquet"]


def test_teachable_machine_projects_and_samples(tmp_path):
    classes = {"Class 1": 3, "Class 2": 2}
    samples = [f"{name}-!-{n}.jpg" for name, size in classes.items() for n in range(size)]
    files = {"project.tm": zipped(dict.fromkeys(samples) | {"manifest.json": b'{"type": "image"}'})}
    for name, size in classes.items():
        files[f"samples/{name}-samples.zip"] = zipped(f"{n}.jpg" for n in range(size))
    for source in ("project.tm", "samples"):
        layout = classifier.inspect(write(tmp_path, files) / source)
        assert (layout.counts(), layout.skipped) == ({"train": classes}, [])


def test_a_downloaded_dataset_imports_back_the_same(tmp_path):
    labels = ["../x", "CON", ".hidden", "test", "images", "masks", "pred", "50%20", "a.", "猫", "A"]
    folders = [f"{split}/c{n}x" for split in ("train", "test") for n in range(len(labels))]
    dataset = classifier.load_dataset(
        write(tmp_path / "data", [*in_folders(*folders, count=3), "try/bare"])
    )
    editor = classifier.edit(dataset)
    for number, label in enumerate(labels):
        editor.rename_class(f"c{number}x", label)
    editor.exclude(dataset.images("test")[:1])
    editor.add_class("still empty")
    classifier.save_images(dataset, tmp_path / "download.zip")
    again = classifier.load_dataset(tmp_path / "download.zip")

    def facts(of):
        images = {(image.digest, image.label, image.split) for image in of.snapshot.images}
        return images, of.snapshot.all_classes, of.contents.skipped

    assert facts(again) == facts(dataset)
    names = zipfile.ZipFile(tmp_path / "download.zip").namelist()
    assert {name.split("/")[0] for name in names} == {"train", "validation", "test", "unlabelled"}
    assert [name for name in names if name.count("/") > 2 or ".." in name.split("/")] == []
    assert names[-1].endswith("_bare.png")
