"""A shared server's pages, as its teacher and its students see them."""

import csv
import io

import pytest

import classifier
from classifier.classroom import handouts, homework, leaderboard
from classifier.core import quotas
from classifier.core.threads import no_progress
from classifier.data.sources.samples import SAMPLES
from classifier.data.store.dataset import find_dataset, list_datasets
from classifier.jobs import queue
from classifier.models import presets
from tests.builders import QUICK, train_here, write_shapes
from tests.pages.reading import labelled, press, text_of


def test_each_saved_limit_is_stored(visit, sign_in):
    teacher = sign_in()
    app = visit("class", tab="limits_and_ending")
    for megabytes in (400, 300, 200, 100):
        labelled(app.number_input, "Disk for each").set_value(megabytes)
        press(app, "Save the limits")
        assert quotas.class_quotas(teacher).disk_mb == megabytes


def test_a_class_link_opens_its_dataset_for_student_and_teacher(
    visit, sign_in, shapes, workspace, tmp_path
):
    handout = handouts.hand_out(shapes)
    classifier.load_dataset(write_shapes(tmp_path / "newer", train=3, test=0))
    link = {"dataset": handout.id, "handout": handout.id, "preset": "tiny", "settings": "{}"}
    for name, expected in (("ann", handout), (None, shapes)):
        sign_in(name)
        app = visit("train", **link)
        assert labelled(app.selectbox, "Dataset").value == expected.id
        assert not [*app.error, *app.warning]
    handouts.take_back(workspace, handout.id)
    sign_in("ann")
    assert "was taken back" in text_of(visit("train", **link))


def test_the_queue_shows_the_name_that_a_student_gave(visit, sign_in, shapes, workspace):
    handout = handouts.hand_out(shapes)
    anns, bens = (find_dataset(workspace.guest(name), handout.id) for name in ("aaaa", "bbbb"))
    leaderboard.submit(train_here(anns, **QUICK | {"epochs": 1}), "Ann", no_progress)
    for dataset in (anns, bens):
        queue.submit(dataset, presets.resolve("tiny", dataset, {"epochs": 1}), "tiny")
    sign_in()
    text = text_of(visit("class", tab="queue"))
    assert "Ann (AAAA) · queued · 1 epoch<" in text
    assert "Student BBBB" in text


def test_deleting_my_data_asks_first_and_says_that_it_is_done(visit, sign_in, shapes_folder):
    ann = sign_in("ann")
    classifier.load_dataset(shapes_folder, workspace=ann)
    app = visit("class")
    press(app, "Delete my data")
    assert len(list_datasets(ann)) == 1
    press(app, "Delete it all for good")
    assert list_datasets(ann) == []
    assert "are deleted" in text_of(app)


def test_the_upload_limit_is_for_all_the_files_together(visit, sign_in, workspace):
    ann = sign_in("ann")
    ann.root.mkdir(parents=True)
    quotas.Quotas(upload_mb=1).write(quotas.quotas_file(workspace))
    app = visit("explore")
    files = [(f"a/{number}.png", bytes(2**19), "image/png") for number in range(3)]
    labelled(app.file_uploader, "The folder").set_value(files).run()
    assert "come to 1.5 MB, and an upload can be at most 1 MB" in text_of(app)


@pytest.mark.slow
def test_the_sample_leads_a_student_to_the_handout(visit, sign_in, workspace):
    # By its path, it has nothing but its pictures to be recognised by.
    handout = handouts.hand_out(classifier.load_dataset(SAMPLES["fashion-mnist"].path))
    ann = sign_in("ann")
    app = visit("explore")
    press(app, "Add a dataset")
    press(app, "Use the sample")
    app = visit("predict")
    press(app, "Train one on fashion")
    press(app, "Start training")
    assert [dataset.id for dataset in list_datasets(ann)] == [handout.id]
    assert [run.info.dataset_id for run in classifier.list_runs(workspace=ann)] == [handout.id]
    assert handouts.in_place_of_sample(workspace, "fashion-mnist") is None


def test_another_handout_does_not_stand_in_for_the_sample(shapes, workspace):
    handouts.hand_out(shapes)
    assert handouts.in_place_of_sample(workspace.guest("ann"), "fashion-mnist") is None


@pytest.mark.slow
def test_homework_is_shown_enforced_and_downloaded(visit, sign_in, runs, workspace):
    handout = handouts.hand_out(runs[0].dataset())
    anns, bens = (find_dataset(workspace.guest(name), handout.id) for name in ("aaaa", "bbbb"))
    small = train_here(anns, **QUICK | {"epochs": 1, "learning_rate": 1e-6})
    large = train_here(bens, **QUICK | {"epochs": 1, "blocks": [{"filters": 200}]})
    leaderboard.submit(small, "=Ann", no_progress)
    leaderboard.submit(large, "Ben", no_progress)
    budget = small.model.architecture.parameters
    too_large = f"It has 6,803 parameters, and the budget is {budget:,}."

    sign_in()
    app = visit("class", tab="homework")
    labelled(app.selectbox, "Baseline run").set_value(runs[0].id)
    labelled(app.number_input, "Parameter budget").set_value(budget)
    labelled(app.toggle, "Allow pretrained").set_value(False)
    press(app, "Set the homework")
    baseline_accuracy = runs[0].test_accuracy
    queue.delete(runs[0])
    press(visit("class", tab="homework"), "Set the homework")  # Saving again changes nothing.
    app, file = visit("class", tab="leaderboard"), io.BytesIO()
    assert f"Not ranked. {too_large}" in text_of(app)
    app.session_state["offer_Download shapes as CSV"].write(file)
    rows = list(csv.DictReader(file.getvalue().decode("utf-8-sig").splitlines()))
    assert [(row["place"], row["student"], row["broken_rule"]) for row in rows] == [
        ("", "Baseline", ""),
        ("1", "'=Ann", ""),
        ("", "Ben", too_large),
    ]
    assert float(rows[0]["test_accuracy"]) == round(baseline_accuracy, 4)

    sign_in("bbbb")
    text = text_of(visit("train", preset="fast"))
    assert f"Use at most {budget:,} parameters" in text
    assert "baseline to beat" in text
    assert "but not submit it. It uses a pretrained base" in text
    app = visit("train", tab="training")
    press(app, "Hand it in")
    assert app.title[0].value == "Class"
    app = visit("class")
    assert f"not ranked. {too_large}" in text_of(app)
    press(app, "Submit")
    assert "breaks the homework's rules" in text_of(app)
    assert leaderboard.submission_of(bens.workspace, handout.id).tries == 1


def test_an_entry_of_unknown_size_is_ranked_only_without_rules():
    stored = '{"student":"a","run_name":"b","validation_accuracy":1,"test_accuracy":1,"tries":1}'
    sent = leaderboard.Submission.model_validate_json(stored)
    assert sent.objection(homework.Rules()) == ""
    assert "submitted again" in sent.objection(homework.Rules(allows_pretrained=False))
