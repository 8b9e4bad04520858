"""Each stated limit is refused by the real command, under a cap on memory and processor time."""

import os
import struct
import subprocess
import tarfile
import zipfile
from types import SimpleNamespace

import pytest

import classifier
from benchmarks.harness import COMMAND, ROOT
from classifier.cli.settings_file import read_settings
from classifier.core.errors import DatasetError, SettingsError
from tests.builders import encoded, in_folders, noise, write
from tests.test_images import png_claiming


def capped(*words):
    def cap():
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (10**9, 10**9))
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))

    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(
        [*COMMAND, *words],
        cwd=ROOT,
        env=environment,
        preexec_fn=cap if os.name == "posix" else None,
        capture_output=True,
        text=True,
    )


def many_files(path):
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(200_001):
            archive.writestr(f"a/{number}", b"")


def huge_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        for number in range(6):
            archive.writestr(f"a/{number}.png", b"1234567")
    path.write_bytes(
        path.read_bytes().replace(struct.pack("<II", 7, 7), struct.pack("<II", 7, 4 * 10**9))
    )


def huge_tar(path):
    member = tarfile.TarInfo("a/1.png")
    member.size = 21 * 10**9
    path.write_bytes(member.tobuf() + bytes(1024))


def many_classes(path):
    with zipfile.ZipFile(path, "w") as archive:
        for name in in_folders(*map(str, range(1001))):
            archive.writestr(name, encoded(noise(name)))


def deep_zip(path):
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("a/" * 1500 + "1.png", encoded(noise(1)))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (many_files, "over 200,000 files"),
        (huge_zip, "over 20 GB"),
        (huge_tar, "over 20 GB"),
        (deep_zip, "over 50 levels deep"),
        (many_classes, "the limit is 1,000"),
    ],
)
@pytest.mark.slow
def test_an_archive_over_a_limit(make, message, tmp_path):
    make(tmp_path / "data.zip")
    result = capped("check", tmp_path / "data.zip")
    assert result.returncode == 1
    assert message in result.stderr.splitlines()[-1]


def test_a_folder_that_is_too_deep(tmp_path):
    with pytest.raises(DatasetError, match="over 50 levels deep"):
        classifier.inspect(write(tmp_path / "data", ["a/" * 60 + "1.png"]))


@pytest.mark.parametrize("depth", [30, 5000])
@pytest.mark.parametrize("form", ['{{"blocks": {}}}', "blocks = {}"])
def test_a_settings_file_that_is_too_deep(tmp_path, form, depth):
    (tmp_path / "settings").write_text(form.format("[" * depth + "]" * depth))
    with pytest.raises(SettingsError, match="over 20 levels deep"):
        read_settings(tmp_path / "settings")


def test_an_image_over_the_limit_is_listed_and_the_rest_goes_on(tmp_path):
    files = dict.fromkeys(in_folders("a", "b")) | {"a/huge.png": png_claiming(20_000)}
    assert "250 megapixels" in capped("inspect", write(tmp_path / "data", files)).stdout


def test_a_network_too_large_for_memory(shapes_folder):
    words = ("--preset", "classic-rps", "--image-size", "512", "--batch-size", "1024")
    assert "GB of memory" in capped("train", shapes_folder, *words).stderr


def test_a_full_disk_says_how_much_to_free(shapes, shapes_folder, tmp_path, monkeypatch):
    classifier.save_project(shapes, tmp_path / "shapes.cnnproject")
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=90 * 10**6))
    with pytest.raises(DatasetError, match="Free at least 11 MB more"):
        classifier.load_dataset(shapes_folder, hold_out=True)
    with pytest.raises(DatasetError, match="Free at least 11 MB more"):
        classifier.open_project(tmp_path / "shapes.cnnproject")


def test_videos_among_the_photos_are_listed_without_being_loaded(tmp_path):
    folder = write(tmp_path / "data", in_folders("a", "b"))
    for number in range(3):
        with (folder / "a" / f"{number}.mov").open("wb") as video:
            video.truncate(990 * 10**6)
    assert capped("inspect", folder).stdout.count(".mov: It is a video") == 3
