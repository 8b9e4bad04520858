import io
import shutil
import stat
import sys
import tarfile
import unicodedata
import zipfile

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import classifier
from classifier.core.errors import DatasetError
from classifier.data.intake import list_source
from classifier.data.sources import opening
from tests.builders import encoded, in_folders, noise, write

PATHS = in_folders("train/cat", "train/猫", "test/cat")


def zip_of(path, names, encoding=None):
    """With `encoding`, names are stored in it unmarked, as macOS and Windows do."""

    class Unmarked(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):  # noqa: N802
            return self.filename.encode(encoding), self.flag_bits

    with zipfile.ZipFile(path, "w") as archive:
        for name in names:
            archive.writestr(Unmarked(name) if encoding else name, encoded(noise(name)))
    return path


def zipped(files):
    """The bytes of a zip, from what `write` takes."""
    contents = files if isinstance(files, dict) else dict.fromkeys(files)
    with zipfile.ZipFile(stream := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in contents.items():
            archive.writestr(name, content or encoded(noise(name)))
    return stream.getvalue()


@pytest.mark.parametrize("kind", ["zip", "tar", "gztar"])
def test_an_archive_gives_the_same_dataset_as_its_folder(tmp_path, kind):
    folder = write(tmp_path / "pets", PATHS)
    archive = shutil.make_archive(tmp_path / "packed", kind, folder)
    first, second = (classifier.load_dataset(data).contents.images for data in (folder, archive))
    assert [(i.path, i.digest, i.label, i.split) for i in first] == [
        (i.path, i.digest, i.label, i.split) for i in second
    ]


def test_backslashes_are_folders(tmp_path):
    archive = zip_of(tmp_path / "a.zip", [path.replace("/", "\\") for path in PATHS])
    assert sorted(classifier.inspect(archive).placed) == sorted(PATHS)


@pytest.mark.parametrize(
    ("classes", "encoding"),
    [
        (["café", "猫"], "utf-8"),
        (["Käfer", "Möwe"], "utf-8"),
        (["Käfer", "Möwe"], "cp850"),
        (["小狗", "小猫"], "gbk"),
        (["кошки", "собаки"], "cp866"),
        (["犬の画像", "猫の画像"], "cp932"),
    ],
)
def test_names_in_any_script(tmp_path, classes, encoding):
    form = "NFD" if encoding == "utf-8" else "NFC"
    names = in_folders(*(unicodedata.normalize(form, name) for name in classes))
    assert classifier.inspect(zip_of(tmp_path / "a.zip", names, encoding)).classes == classes


def test_names_too_short_to_judge_raise_the_question(tmp_path):
    archive = zip_of(tmp_path / "a.zip", in_folders("猫", "狗"), "gbk")
    with pytest.raises(DatasetError, match="--zip-encoding gb18030"):
        classifier.inspect(archive)
    dataset = classifier.load_dataset(archive, zip_encoding="gb18030")
    assert {(i.folder, i.label) for i in dataset.contents.images} == {("猫", "猫"), ("狗", "狗")}


def test_archives_inside_an_archive_are_folders(tmp_path):
    inner = {
        "train.zip": zipped(f"train/{pet}.{n}.jpg" for pet in ("cat", "dog") for n in range(2)),
        "test1.zip": zipped(["test1/1.jpg"]),
        "notes.zip": b"PK cut short",
    }
    layout = classifier.inspect(write(tmp_path, {"all.zip": zipped(inner)}) / "all.zip")
    assert (layout.counts(), len(layout.unlabelled)) == ({"train": {"cat": 2, "dog": 2}}, 1)
    assert [file.path for file in layout.skipped] == ["notes.zip"]


def test_an_archive_beside_its_own_folder_is_not_read_twice(tmp_path):
    files = dict.fromkeys(in_folders("cat", "dog")) | {"cat.zip": zipped(in_folders("cat"))}
    layout = classifier.inspect(write(tmp_path / "pets", files))
    assert (layout.counts(), len(layout.skipped)) == ({"train": {"cat": 2, "dog": 2}}, 1)


def test_archives_inside_archives_have_limits(tmp_path, monkeypatch):
    content = zipped(["1.png"])
    for _ in range(5):
        content = zipped({"again.zip": content})
    with pytest.raises(DatasetError, match="inside 3 other archives"):
        classifier.inspect(write(tmp_path, {"deep.zip": content}) / "deep.zip")
    monkeypatch.setattr("classifier.data.sources.source.MAX_UNPACKED_BYTES", 15_000)
    halves = {f"{name}.zip": zipped({"1.png": bytes(10_000)}) for name in "ab"}
    with pytest.raises(DatasetError, match="unpacks to over"):
        classifier.inspect(write(tmp_path / "halves", halves))


@pytest.mark.parametrize("cut", [False, True])
def test_one_part_of_a_download_brings_the_others(tmp_path, cut):
    paths = [f"pets/{path}" for path in PATHS]
    if cut:
        parts = {"pets.zip.001": zipped(paths)[:700], "pets.zip.002": zipped(paths)[700:]}
    else:
        parts = {f"pets-20250301T101500Z-00{n + 1}.zip": zipped(paths[n::2]) for n in range(2)}
    write(tmp_path / "downloads", parts | {"other-20250301T101500Z-001.zip": zipped(["1.png"])})
    dataset = classifier.load_dataset(tmp_path / "downloads" / min(parts))
    assert (dataset.name, dataset.classes) == ("pets", ["cat", "猫"])
    assert (len(dataset.contents.images), dataset.counts["test"]) == (6, {"cat": 2})


@pytest.mark.parametrize("name", ["../x.png", "a/../../x.png", "/etc/x.png", "C:\\x.png", "..\\x"])
def test_a_member_outside_the_archive_is_refused(tmp_path, name):
    with pytest.raises(DatasetError, match="points outside"):
        classifier.load_dataset(zip_of(tmp_path / "a.zip", [*PATHS, name]))


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(st.sampled_from(["..", ".", "/", "\\", "a", "C:", " ", "猫"]), min_size=1).map("".join)
)
def test_any_member_name_is_refused_or_stays_inside(name):
    try:
        with opening.open_archive("a.zip", zip_of(io.BytesIO(), [name])) as source:
            paths = [file.path for file in source.files] + source.folders
    except DatasetError:
        return
    for path in paths:
        assert "\\" not in path
        assert not {"", ".", ".."} & set(path.split("/"))


def test_links_in_archives_are_refused(tmp_path):
    link = zipfile.ZipInfo("cat/link.png")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr(link, "../secret")
    member = tarfile.TarInfo("cat/link.png")
    member.type, member.linkname = tarfile.SYMTYPE, "../secret"
    with tarfile.open(tmp_path / "a.tar", "w") as archive:
        archive.addfile(member)
    for name in ("a.zip", "a.tar"):
        with pytest.raises(DatasetError, match="is a link"):
            classifier.inspect(tmp_path / name)


@pytest.mark.skipif(sys.platform == "win32", reason="making a link takes an administrator")
def test_links_in_a_folder_are_followed_but_not_in_circles(tmp_path):
    folder = write(tmp_path / "pets", in_folders("cat"))
    (folder / "dog").symlink_to(write(tmp_path / "elsewhere", ["1.png", "2.png"]))
    (folder / "cat" / "loop").symlink_to(folder)
    (folder / "cat" / "gone.png").symlink_to(tmp_path / "nothing")
    layout = classifier.inspect(folder)
    assert layout.counts() == {"train": {"cat": 2, "dog": 2}}
    assert [file.path for file in layout.skipped] == ["cat/gone.png"]


@pytest.mark.parametrize("kind", ["zip", "gztar"])
def test_a_cut_archive_is_explained(tmp_path, kind):
    archive = tmp_path / shutil.make_archive(tmp_path / "a", kind, write(tmp_path / "pets", PATHS))
    archive.write_bytes(archive.read_bytes()[:-300])
    with pytest.raises(DatasetError, match="Download it again"):
        classifier.inspect(archive)


def test_a_pasted_path_may_have_quotes(tmp_path):
    folder = write(tmp_path / "my pets", PATHS)
    assert classifier.inspect(f' "{folder}" ').classes == ["cat", "猫"]
    with pytest.raises(DatasetError, match="Check the spelling"):
        classifier.inspect(tmp_path / "pets")


def test_uploads_with_one_name_are_all_kept():
    uploads = [("image.jpg", io.BytesIO(b"1")), ("image.jpg", io.BytesIO(b"2"))]
    with opening.open_uploads(uploads) as source:
        contents = {file.path: file.read() for file in source.files}
    assert contents == {"image.jpg": b"1", "image (2).jpg": b"2"}


def test_a_broken_archive_among_uploads_does_not_stop_the_rest():
    uploads = [("a.png", io.BytesIO(encoded(noise(1)))), ("b.zip", io.BytesIO(b"PK"))]
    with opening.open_uploads(uploads) as source:
        listing = list_source(source, lambda *_: None)
    assert (listing.images, [file.path for file in listing.unreadable]) == (["a.png"], ["b.zip"])
