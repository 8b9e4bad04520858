import csv
import json
import shutil
import signal
import subprocess
import sys

import pytest

import classifier
from benchmarks.harness import COMMAND, ROOT
from classifier.core.spreadsheet import to_csv
from tests.builders import QUICK, copy_of, wait_for, write


def cli(*words):
    return subprocess.run([*COMMAND, *map(str, words)], cwd=ROOT, capture_output=True, text=True)


def as_json(*words):
    result = cli(*words, "--json")
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)


def test_inspect(shapes_folder, workspace):
    report = as_json("inspect", shapes_folder)
    assert report["classes"] == ["cross", "disc", "frame"]
    assert report["splits"] == {
        "train": {"cross": 40, "disc": 40, "frame": 40},
        "test": {"cross": 10, "disc": 10, "frame": 10},
    }
    assert (report["unlabelled"], report["skipped"], workspace.root.exists()) == (0, [], False)
    assert "(all)  120    30" in cli("inspect", shapes_folder).stdout


def test_check(shapes_folder, tmp_path):
    folder = shutil.copytree(shapes_folder, tmp_path / "leaky")
    shutil.copy(folder / "test/disc/0.png", folder / "train/disc/copy.png")
    [leaks] = [finding for finding in as_json("check", folder) if finding["kind"] == "leaks"]
    assert "train/disc/copy.png" in leaks["to_exclude"]


def test_train_with_a_config_file_and_flags_then_list(shapes_folder, tmp_path):
    config = tmp_path / "settings.json"
    config.write_text(json.dumps(QUICK | {"preset": "tiny"}), encoding="utf-16")
    report = as_json("train", shapes_folder, "--config", config, "--epochs", 2, "--seed", 7)
    run = classifier.load_run(report["run"])
    assert (run.settings.image_size, run.settings.seed, report["epochs"]) == (24, 7, 2)
    assert report["validation_accuracy"] == run.validation_accuracy
    assert report["test_accuracy"] == run.test_accuracy
    assert report["preset"] == "tiny"
    assert as_json("runs") == [report]


def test_predict_files_folders_and_archives(trained, workspace, shapes_folder, tmp_path):
    run, discs = copy_of(trained, workspace), shapes_folder / "test" / "disc"
    archive = shutil.make_archive(tmp_path / "discs", "zip", discs)
    bad = write(tmp_path, {"bad.jpg": b""}) / "bad.jpg"
    table = tmp_path / "out.csv"
    found = as_json("predict", run.id, discs / "0.png", bad, discs, archive, "--csv", table)
    assert len(found) == 22
    assert found[0] == found[2] == {**found[12], "path": str(discs / "0.png")}
    assert found[0]["probabilities"][found[0]["label"]] == found[0]["confidence"]
    assert sum(found[0]["probabilities"].values()) == pytest.approx(1, abs=1e-5)
    assert (found[1].keys(), found[1]["path"]) == ({"path", "error"}, str(bad))
    rows = csv.DictReader(table.read_text("utf-8-sig").splitlines())
    assert [row["label"] for row in rows] == [item.get("label", "") for item in found]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["inspect", "nowhere"], "no file or folder at 'nowhere'"),
        (["inspect", "pyproject.toml"], "not a folder or a complete zip"),
        (["train", "fashion-mnist", "--preset", "huge"], "Choose from cnn, tiny, fast"),
        (["train", "fashion-mnist", "--epochs", "0"], "'epochs' can't be 0"),
        (["train", "fashion-mnist", "--epochs", "many"], "invalid int value"),
        (["train", "fashion-mnist", "--config", "Makefile"], "not valid JSON or TOML"),
        (["predict", "../..", "x.jpg"], "no run '../..'"),
        (["predict", "RUN", "x.jpg"], "no file or folder at 'x.jpg'"),
    ],
)
def test_a_mistake_gets_one_line(words, message, trained, workspace):
    run = copy_of(trained, workspace)
    result = cli(*(run.id if word == "RUN" else word for word in words), "--json")
    assert (result.returncode != 0, result.stdout) == (True, "")
    [line] = result.stderr.splitlines()
    assert message in line


@pytest.mark.skipif(sys.platform == "win32", reason="it takes POSIX signals")
def test_ctrl_c_keeps_the_best_model(shapes_folder):
    words = ["train", shapes_folder, "--epochs", "1000", "--json"]
    process = subprocess.Popen(
        [*COMMAND, *words],
        cwd=ROOT,
        stdout=subprocess.PIPE,
        # As in a terminal: a test run in the background would pass on an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    wait_for(lambda: any(run.history.epochs for run in classifier.list_runs()))
    process.send_signal(signal.SIGINT)
    report = json.loads(process.communicate(timeout=60)[0])
    assert (report["state"], report["validation_accuracy"] > 0) == ("stopped", True)


def test_predicting_loads_neither_tensorflow_nor_streamlit(trained, workspace, shapes_folder):
    script = """if True:
        import sys, classifier
        classifier.predict(*sys.argv[1:])
        print({"tensorflow", "keras", "streamlit"} & set(sys.modules))"""
    command = [sys.executable, "-c", script, copy_of(trained, workspace).id, shapes_folder]
    assert subprocess.check_output(command, cwd=ROOT, text=True).strip() == "set()"


def test_names_cannot_act_as_formulas():
    content = to_csv([["=1+1", "@x", "a\"b'c", "猫", -1.5]]).decode("utf-8-sig")
    assert next(csv.reader([content])) == ["'=1+1", "'@x", "a\"b'c", "猫", "-1.5"]
