"""Pretrained bases, with their real weights."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import keras
import numpy as np
import pytest

import classifier
from classifier.core.errors import PretrainedBaseError, SettingsError, WorkbenchError
from classifier.core.images import InputSpec
from classifier.inference.predictor import Predictor
from classifier.jobs import queue, sweep
from classifier.models import presets
from classifier.models.pretrained.bases import base_files
from classifier.models.pretrained.bases.catalog import BASES, SMALL, USUAL_BASES
from classifier.models.pretrained.bases.features import Copy, features
from classifier.models.pretrained.head import Head
from classifier.models.pretrained.head_learner import HeadFitter
from classifier.models.pretrained.settings import PretrainedSettings
from classifier.models.scaling import Scaling
from scripts import make_reference
from tests.builders import copy_of, train_here, write_shapes

REFERENCE = json.loads((Path(__file__).parents[1] / "reference-features.json").read_text())
SMALL_BASE = {"base": SMALL.name}


@pytest.mark.parametrize("name", [base.name for base in USUAL_BASES])
def test_a_base_computes_what_its_publishers_code_does(name, bases, workspace):
    files, expected = base_files.BaseFiles(workspace, BASES[name]), REFERENCE[name]
    [embedding] = files.network.run(make_reference.picture())
    assert embedding.shape == (BASES[name].features,)
    ours = embedding[:: make_reference.EVERY][: len(expected["features"])]
    assert ours == pytest.approx(expected["features"], abs=2e-3)
    if "logits" in expected:
        logits = Head.read(files.imagenet_head).logits(embedding)
        assert logits[:: make_reference.EVERY] == pytest.approx(expected["logits"], abs=2e-3)


def test_every_base_learns_and_predicts_what_it_scored(on_base, shapes_folder):
    for run in on_base.values():
        assert run.test_accuracy >= 0.9
        examples = run.examples.splits["test"][:4]
        predictions = classifier.predict(run, *(shapes_folder / e.path for e in examples))
        scored = np.load(run.files.scores)["test"][:4]
        assert np.array([[*p.probabilities.values()] for p in predictions]) == pytest.approx(
            scored, abs=1e-5
        )


def test_imagenet_needs_no_training(bases, shared_data, tmp_path):
    shutil.unpack_archive(shared_data / "monkeys.zip", tmp_path)
    predictions = classifier.predict("imagenet", tmp_path / "validation" / "validation" / "n7")
    assert np.mean([p.label == "squirrel monkey" for p in predictions]) > 0.8
    assert len(predictions[0].probabilities) == 1000


def test_features_are_computed_once_and_copies_differ(bases, shapes):
    settings, tasks = presets.resolve("fast", shapes, SMALL_BASE | {"rotation": 30}), []
    digests = [image.digest for image in shapes.images("train")]

    def computed(chosen, copy=0):
        tasks.clear()
        bases, spec = [base_files.BaseFiles(shapes.workspace, SMALL)], InputSpec(192, "rgb", "pad")
        augmented = Copy(copy, settings) if copy else None
        rows = features(shapes, chosen, bases, spec, lambda *task: tasks.append(task), augmented)
        return rows, len(tasks)

    first, count = computed(digests[:5])
    classifier.edit(shapes).relabel(shapes.images("train")[:3], "disc")
    again, more = computed(digests[:7])
    assert (count, more, np.array_equal(first, again[:5])) == (5, 2, True)
    one, two = computed(digests[:5], 1)[0], computed(digests[:5], 2)[0]
    assert min(np.abs(one - first).max(), np.abs(one - two).max()) > 0.01


def test_five_images_a_class_with_augmentation_a_hidden_layer_and_more_epochs(bases, tmp_path):
    folder = write_shapes(tmp_path / "few", train=5)
    assert classifier.train(folder, "fast").test_accuracy >= 0.9
    run = classifier.train(folder, "fast", hidden_units=32, zoom=0.2, epochs=10)
    assert run.test_accuracy >= 0.9
    assert {point.images for point in run.history.curve("train", whole=True)} == {15}
    assert classifier.resume(run, 5).outcome.epochs == 15


def test_training_a_head_never_loads_tensorflow(bases, shapes):
    program = """if True:
        import sys, classifier
        from classifier import worker
        from classifier.jobs import queue
        from classifier.models import presets
        dataset = classifier.load_dataset("shapes")
        run = queue.submit(dataset, presets.resolve("fast", dataset, {}), "fast")
        print(worker.train(run).state, "tensorflow" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "finished False\n"


@pytest.mark.parametrize("hidden", [0, 7])
def test_the_head_takes_the_steps_that_keras_would(hidden):
    random = np.random.default_rng(0)
    rows, labels = random.normal(size=(21, 6)).astype("f"), np.arange(21, dtype=np.int32) % 3
    settings = PretrainedSettings(hidden_units=hidden, regularisation=2, label_smoothing=0.1)
    learner = HeadFitter(Scaling.fit(rows, [6], 30), labels, 3, settings)
    penalty = {"kernel_regularizer": keras.regularizers.L2(2 / 21 / 2)}
    layers = [keras.layers.Dense(hidden or 1, "relu", **penalty), keras.layers.Dense(3, **penalty)]
    model = keras.Sequential([keras.Input((6,)), *(layers if hidden else layers[1:])])
    model.set_weights(learner.weights)
    loss = keras.losses.CategoricalCrossentropy(from_logits=True, label_smoothing=0.1)
    model.compile(keras.optimizers.Adam(0.01), loss)
    scaled = learner.scaling(rows)
    for _ in range(5):
        learner.step(scaled, labels, 0.01)
        model.train_on_batch(scaled, np.eye(3)[labels])
    assert learner.head(learner.weights).logits(rows) == pytest.approx(
        model(scaled).numpy(), abs=2e-3
    )


def test_fine_tuning_is_kept_when_validation_improves(fine_tuned):
    head, *tuned = fine_tuned.history.curve("validation", whole=True)
    assert (fine_tuned.files.weights.exists(), len(tuned)) == (True, 2)
    assert min(point.loss for point in tuned) < head.loss
    base = base_files.BaseFiles(fine_tuned.workspace, SMALL)
    assert fine_tuned.files.body(0).read_bytes() != base.body.read_bytes()


def test_a_fine_tuned_run_continues_fine_tuning(fine_tuned, bases, workspace):
    run = copy_of(fine_tuned, workspace)
    head_checkpoint = (run.folder / "checkpoint.npz").read_bytes()
    queue.resume(run, 2)
    validated = train_here(run).history.curve("validation", whole=True)
    assert [point.epoch for point in validated] == [1, 2, 3, 4, 5]
    assert run.manifest.epoch > fine_tuned.manifest.epoch
    assert run.files.weights.read_bytes() != fine_tuned.files.weights.read_bytes()
    assert (run.folder / "checkpoint.npz").read_bytes() == head_checkpoint


def test_fine_tuning_that_does_harm_is_dropped(bases, shapes):
    run = train_here(
        shapes, "fast", **SMALL_BASE, fine_tune_stages=2, fine_tune_epochs=1, fine_tune_rate=0.01
    )
    assert (run.files.weights.exists(), run.manifest.epoch) == (False, run.settings.epochs)
    assert "did not improve" in run.outcome.message
    assert run.test_accuracy >= 0.9


def test_a_run_outlives_the_cache_of_bases(on_base, workspace, monkeypatch, tmp_path):
    run = copy_of(on_base[SMALL.name], workspace)
    monkeypatch.setenv("CNN_WORKBENCH_BASES", str(tmp_path / "none"))
    assert Predictor.of(run).predict_pixels(make_reference.picture()).unfamiliar
    assert classifier.evaluate(run, run.dataset()).accuracy >= 0.9


def test_offline_says_so_and_a_folder_serves_instead(
    bases, workspace, monkeypatch, tmp_path, shapes
):
    monkeypatch.delenv("CNN_WORKBENCH_BASES")
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(WorkbenchError, match=r"offline.*'cnn'"):
        classifier.train(shapes, "fast", **SMALL_BASE)
    (stick := tmp_path / "stick").mkdir()
    (stick / "model.safetensors").write_bytes(b"\0" * SMALL.size)
    with pytest.raises(PretrainedBaseError, match="holds no base's weights"):
        classifier.fetch_bases(stick)
    shutil.copy(bases / SMALL.name / "model.safetensors", stick / "renamed.safetensors")
    assert classifier.fetch_bases(stick) == [SMALL.name]
    [failed] = classifier.list_runs()
    assert classifier.resume(failed, 10).test_accuracy >= 0.9


def test_a_damaged_base_is_reported_and_dropped(workspace):
    files = base_files.BaseFiles(workspace, SMALL)
    files.folder.mkdir()
    files.body.write_bytes(b"not a model")
    with pytest.raises(PretrainedBaseError, match="made anew"):
        files.network  # noqa: B018
    assert not files.is_ready


@pytest.mark.parametrize(
    ("preset", "changes", "message"),
    [
        ("fast", {"image_size": 64}, "'image_size' is for an own CNN"),
        ("fast", {"base": "none"}, "'base' can't be 'none'"),
        ("cnn", {"base": "dinov2-small"}, "use the preset 'fast'"),
        ("accurate", {"fine_tune_stages": 1}, "single convolutional base"),
    ],
)
def test_settings_of_the_other_kind_are_refused(preset, changes, message, shapes):
    with pytest.raises(SettingsError, match=message):
        classifier.train(shapes, preset, **changes)


@pytest.mark.parametrize(
    "typed", ["0.1, 0.5", "0.1,0.5", " 0.1  0.5 ", "0,1; 0,5", "0,1 0,5", "1e-1,.5"]
)
def test_values_to_try_as_people_type_them(typed, shapes):
    trials = sweep.of_values(shapes, "tiny", {}, "learning_rate", sweep.split_values(typed, float))
    assert [settings.learning_rate for _, settings in trials.values()] == [0.1, 0.5]


def test_several_are_queued_all_or_none(shapes):
    with pytest.raises(WorkbenchError, match="8 can wait"):
        sweep.submit(shapes, sweep.of_values(shapes, "tiny", {}, "seed", range(9)))
    with pytest.raises(SettingsError, match="would pool"):
        sweep.submit(
            shapes, sweep.of_values(shapes, "classic-id-cards", {}, "image_size", [180, 8])
        )
    assert classifier.list_runs() == []
