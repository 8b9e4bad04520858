"""Real exported files, used as a person would use them."""

import base64
import hashlib
import json
import re
import runpy
import shutil
import subprocess
import sys
import threading
import zipfile
from functools import cache, partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from importlib import metadata

import numpy as np
import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from PIL import Image

import classifier
from benchmarks.harness import COMMAND
from classifier.core.errors import ExportError
from classifier.core.threads import no_progress
from classifier.exporting import build, exports, unfamiliar_layers
from classifier.exporting.web import library
from classifier.models import presets
from classifier.models.cnn.keras_model import KerasGraph
from classifier.models.kinds import design
from tests.builders import QUICK, copy_of, export_here, noise, train_here, write_shapes

module_owners = cache(metadata.packages_distributions)

WITHOUT_MODULES = """if True:
    import runpy, sys
    sys.modules.update(dict.fromkeys(sys.argv[1].split()))  # Importing these now fails.
    del sys.argv[:2]
    runpy.run_path(sys.argv[0])"""


@pytest.fixture(scope="module")
def photos(shapes_folder, tmp_path_factory):
    """A plain one first, then the kinds that cameras and editors save."""
    folder, plain = tmp_path_factory.mktemp("photos"), shapes_folder / "test" / "frame" / "0.png"
    picture, sideways = Image.open(plain), Image.Exif()
    sideways[274] = 6
    picture.resize((1900, 1400)).save(folder / "phone.jpg", exif=sideways)
    picture.save(folder / "phone.heic")
    picture.save(folder / "broken-profile.jpg", icc_profile=b"broken")
    Image.fromarray(np.asarray(picture.convert("L"), np.int32) * 8 - 999).save(
        folder / "signed.tif"
    )
    Image.fromarray(np.asarray(picture.convert("L"), np.uint16) * 16).save(folder / "12-bit.png")
    picture.putalpha(Image.linear_gradient("L").resize(picture.size))
    picture.save(folder / "faded.png")
    noise("stranger", (64, 64)).point(lambda level: 255 * (level > 128)).save(
        folder / "stranger.png"
    )
    (folder / "cut-short.png").write_bytes(plain.read_bytes()[:90])
    return [plain, *sorted(folder.iterdir())]


def installed_with(requirement):
    """The distributions that pip would install for it, as they are named in this environment."""
    name = canonicalize_name(requirement.name)
    if name == "tensorflow":  # It has a smaller build, under another name.
        [name] = set(map(canonicalize_name, module_owners()["tensorflow"]))
    found, extras = {name}, requirement.extras or {""}
    for needed in map(Requirement, metadata.requires(name) or ()):
        if not needed.marker or any(needed.marker.evaluate({"extra": e}) for e in extras):
            found |= installed_with(needed)
    return found


def modules_beyond_the_readme(folder):
    [names] = re.findall("pip install (.*)", (folder / "README.txt").read_text("utf-8"))
    installed = set().union(*(installed_with(Requirement(name)) for name in names.split()))
    return ["classifier"] + [
        module
        for module, owners in module_owners().items()
        if installed.isdisjoint(map(canonicalize_name, owners))
    ]


def assert_example_predicts_as_the_app(run, folder, photos, tolerance=1e-3):
    """The example can import only what its README says to install."""
    hidden = " ".join(modules_beyond_the_readme(folder))
    command = [sys.executable, "-I", "-c", WITHOUT_MODULES, hidden, folder / "example.py", *photos]
    lines = subprocess.check_output(command, cwd=folder.parent, text=True).splitlines()
    for theirs, ours in zip(map(json.loads, lines), classifier.predict(run, *photos), strict=True):
        if ours.error:
            assert theirs.keys() == {"path", "error"}
            continue
        assert theirs["probabilities"] == pytest.approx(ours.probabilities, abs=tolerance), (
            ours.path
        )
        assert tolerance > 1e-3 or theirs["label"] == ours.label
        assert theirs["unfamiliar"] == ours.unfamiliar
    assert (folder / "labels.txt").read_text("utf-8").splitlines() == run.classes


@pytest.fixture(scope="module")
def residual(shapes_beside_the_bases):
    """An own CNN with skip connections, in grey, whose unfamiliar check borrows a base."""
    blocks = [{"filters": n, "convolutions": 2, "skip": True} for n in (6, 8)]
    changes = {"blocks": blocks, "color": "grey", "epochs": 3}
    return train_here(shapes_beside_the_bases, **QUICK | changes)


@pytest.mark.parametrize("format", ["tflite", "onnx", "keras", "savedmodel"])
def test_an_example_runs_with_only_what_its_readme_installs(
    format, residual, trained, photos, tmp_path
):
    # The base takes seconds to convert, so half of the formats go without one.
    run = residual if format in ("tflite", "keras") else trained
    assert {p.unfamiliar for p in classifier.predict(run, *photos) if not p.error} == {True, False}
    folder = export_here(run, format, tmp_path / "out").folder
    readme = (folder / "README.txt").read_text("utf-8")
    assert ("MobileNetV3-Small" in readme, "ImageNet" in readme) == (run is residual,) * 2
    assert "GPL" in readme
    assert {"streamlit", "sklearn", "cv2"} < set(modules_beyond_the_readme(folder))
    assert_example_predicts_as_the_app(run, folder, photos)


def test_the_command_exports_once_and_a_repeat_starts_no_worker(
    trained, workspace, photos, tmp_path, monkeypatch
):
    run, out = copy_of(trained, workspace), tmp_path / "out"
    command = [*COMMAND, "export", run.name, "--format", "tflite", "--out", out, "--json"]
    printed = json.loads(subprocess.check_output(command))
    assert (printed["images"], printed["agreement"], printed["largest_gap"] < 1e-5) == (24, 1, True)
    assert_example_predicts_as_the_app(run, out, photos)
    monkeypatch.delattr(exports, "call_worker")
    assert classifier.export(run, "tflite", out).check.images == 24
    with (tmp_path / "download.zip").open("wb") as stream:
        exports.existing(run, "tflite").write_download(stream)
    zipped = {out / name for name in zipfile.ZipFile(stream.name).namelist()}
    assert zipped == set(out.rglob("*"))

    shutil.rmtree(out / "with-unfamiliar-check")
    answer = json.loads(subprocess.check_output([sys.executable, out / "example.py", photos[0]]))
    assert (answer["label"], answer["unfamiliar"]) == ("frame", None)


@pytest.mark.parametrize(
    ("name", "format"),
    [
        ("own", "tflite-quantised"),
        ("tuned", "savedmodel"),
        ("efficientnet-b0", "tflite"),
        ("mobilenet-v3-small", "tflite-quantised"),
        ("joined", "keras"),
    ],
)
@pytest.mark.slow
def test_an_example_program_predicts_what_the_app_does(
    name, format, trained, photos, tmp_path, request
):
    if name == "own":
        run = trained
    else:
        run = (
            request.getfixturevalue("fine_tuned")
            if name == "tuned"
            else request.getfixturevalue("on_base")[name]
        )
    export = export_here(run, format, tmp_path / "out")
    assert_example_predicts_as_the_app(
        run, export.folder, photos, 0.05 if "quantised" in format else 1e-3
    )
    assert ("size from" in export.check.describe()) == ("quantised" in format)


@pytest.mark.parametrize("resize", ["crop", "pad"])
@pytest.mark.slow
def test_calibration_a_sigmoid_grey_and_the_threshold_travel(resize, photos, tmp_path):
    dataset = classifier.load_dataset(write_shapes(tmp_path / "two", ("cross", "frame"), train=130))
    classifier.edit(dataset).rename_class("cross", 'a "猫" $info </script>')
    run = train_here(
        dataset, **QUICK | {"epochs": 2, "output": "sigmoid", "color": "grey", "resize": resize}
    )
    assert run.manifest.temperature != 1
    second = classifier.predict(run, photos[0])[0].probabilities["frame"]
    run.set_threshold((1 + second) / 2 if second > 0.5 else second / 2)  # Flips the first label.
    assert_example_predicts_as_the_app(
        run, export_here(run, "tflite", tmp_path / "out").folder, photos
    )


def test_a_failed_check_is_an_error_and_no_export(trained, workspace):
    run = copy_of(trained, workspace)
    weights = dict(np.load(run.files.weights))
    np.savez(run.files.weights, **weights | {"arr_0": -weights["arr_0"]})
    with pytest.raises(ExportError, match="does not predict what the app does"):
        build.build(run, "tflite", no_progress)
    assert exports.existing(run, "tflite") is None


def test_an_export_that_doubts_other_images_than_the_app_is_refused(
    trained, workspace, monkeypatch
):
    monkeypatch.setattr(unfamiliar_layers, "_COARSE_ERROR", 5)
    monkeypatch.setattr(library, "fetch", lambda *_: b"")
    with pytest.raises(ExportError, match=r"100.0% of the labels agree.*and unfamiliarity by [01]"):
        build.build(copy_of(trained, workspace), "html", no_progress)


def test_an_export_never_replaces_other_files(trained, tmp_path):
    (tmp_path / "index.html").write_text("mine")
    with pytest.raises(ExportError, match=r"would replace index\.html"):
        classifier.export(trained, "tfjs", tmp_path)
    export_here(trained, "keras", tmp_path)
    export_here(trained, "tflite", tmp_path)
    assert [(tmp_path / name).exists() for name in ("index.html", "model.keras")] == [True, False]
    with pytest.raises(ExportError, match="no format 'coreml'"):
        classifier.export(trained, "coreml", tmp_path / "new")


def test_a_model_that_teachable_machine_cannot_run_is_refused_at_once(
    on_base, tmp_path, monkeypatch
):
    monkeypatch.delattr(exports, "call_worker")
    with pytest.raises(ExportError, match=r"can't run DINOv2-small.*preset 'fast'"):
        classifier.export(on_base["joined"], "teachable", tmp_path / "out")


def test_tensorflow_js_is_fetched_once_and_known_by_its_hash(workspace, tmp_path, monkeypatch):
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    digest = base64.b64encode(hashlib.sha384(b"the library").digest()).decode()
    monkeypatch.setattr(library, "INTEGRITY", f"sha384-{digest}")
    monkeypatch.setattr(library, "URL", f"http://127.0.0.1:{server.server_port}/tf.min.js")
    monkeypatch.setenv("PATH", "")  # There is no npm.
    (tmp_path / "tf.min.js").write_bytes(b"a hotel's login page")
    with pytest.raises(ExportError, match=r"can't be downloaded.*fetch --from"):
        library.fetch(workspace, no_progress)
    (tmp_path / "tf.min.js").write_bytes(b"the library")
    library.fetch(workspace, no_progress)
    server.shutdown()
    server.server_close()
    assert library.fetch(workspace, no_progress) == b"the library"


def test_onnx_without_its_extra_says_what_to_install(trained, workspace, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "tf2onnx", None)
    with pytest.raises(ExportError, match=r"pip install .*\[onnx\]"):
        classifier.export(copy_of(trained, workspace), "onnx", tmp_path / "out")


EVERYTHING = {
    **{"output": "sigmoid", "color": "grey", "resize": "pad", "optimizer": "sgd", "shear": 0.1},
    **{"contrast": 0.1, "schedule": "linear", "early_stopping": True, "image_size": 32},
    **{"blocks": [{"pooling": "average", "dropout": 0.1}], "dense": [{"units": 5}]},
}


@pytest.mark.parametrize(("preset", "changes"), [("cnn", EVERYTHING), ("tiny", {})])
@pytest.mark.slow
def test_the_script_trains_the_same_network(preset, changes, tmp_path, monkeypatch):
    folder = write_shapes(tmp_path / "two", ("cross", "disc"), train=10, test=0) / "train"
    settings = presets.resolve(preset, classifier.load_dataset(folder), changes)
    (tmp_path / "train.py").write_text(script := design(settings, 2).keras_script())
    assert "classifier" not in script
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["train.py", str(folder), "1"])
    theirs = runpy.run_path("train.py")["model"]
    ours = KerasGraph(design(settings, 2).architecture).model

    depth = len(theirs.layers)

    def described(model):
        return [layer.get_config() | {"name": type(layer)} for layer in model.layers[-depth:]]

    assert (described(theirs), theirs.count_params()) == (described(ours), ours.count_params())
    assert (tmp_path / "model.keras").exists()
