import json

import pytest

import classifier
from classifier.jobs import queue
from classifier.runs.run import list_runs, open_run
from tests.builders import train_here, write_shapes
from tests.pages.reading import labelled, press, text_of


def test_a_stopped_run_says_so_once(visit, shapes, workspace):
    app = visit("train")
    press(app, "Start training")
    queue.stop(list_runs(workspace)[0])
    assert text_of(app.run()).count("Stopped") == 1


def test_try_several_values_and_compare_them(visit, bases, shapes, workspace):
    app = visit("train", preset="fast", tab="try_several")
    labelled(app.segmented_control, "Try").set_value("Values of one setting").run()
    labelled(app.text_input, "Values").set_value("0.003, lots").run()
    assert "lots" in app.error[0].value
    labelled(app.text_input, "Values").set_value("0.000001, 0.003").run()
    press(app, "Queue 2 runs")
    for run in list_runs(workspace):
        train_here(run)
    press(app.run(), "Compare them")
    compared = [open_run(workspace, id_) for id_ in labelled(app.multiselect, "Runs").value]
    assert [run.settings.learning_rate for run in compared] == [0.003, 1e-6]


def test_try_several_presets_takes_the_form_s_changes(visit, shapes, workspace):
    app = visit("train", preset="tiny", settings='{"epochs":3,"image_size":16}', tab="try_several")
    labelled(app.pills, "Presets").set_value(["cnn", "fast"]).run()
    assert "where it has the setting: epochs, image size" in text_of(app)
    press(app, "Queue 2 runs")
    runs = {run.info.preset: run.settings for run in list_runs(workspace)}
    assert (runs["cnn"].epochs, runs["cnn"].image_size, runs["fast"].epochs) == (3, 16, 3)


@pytest.mark.parametrize(
    ("button", "filters"), [("Add a block", [64, 24]), ("Remove block 1", [24])]
)
def test_a_tap_straight_after_typing_loses_nothing(visit, shapes, button, filters):
    blocks = {"blocks": [{"filters": 12}, {"filters": 24}]}
    app = visit("train", preset="tiny", settings=json.dumps(blocks))
    app.session_state["section_blocks"] = True
    labelled(app.run().number_input, "Filters").set_value(64)
    app.session_state["section_blocks"] = True
    press(app, button)
    kept = [block["filters"] for block in json.loads(app.query_params["settings"])["blocks"]]
    assert kept[:2] == filters


def test_train_shows_only_the_chosen_dataset_s_runs(visit, runs, tmp_path):
    other = classifier.load_dataset(write_shapes(tmp_path / "other", train=3, test=0))
    app = visit("train", run=runs[1].id)
    assert f">{runs[1].name}<" in text_of(app)
    labelled(app.selectbox, "Dataset").set_value(other.id).run()
    assert "on shapes" not in text_of(app)
    assert "the curves will grow here" in text_of(app)


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_past_run_of_another_dataset_can_be_opened(visit, runs, tmp_path, is_deleted):
    classifier.load_dataset(write_shapes(tmp_path / "other", train=3, test=0))
    if is_deleted:
        runs[0].dataset().delete()
    app = visit("train", tab="past_runs")
    assert "1 epoch at" in text_of(app)
    app.button(key=f"open_{runs[1].id}").click().run()
    assert f'wb-headline">{runs[1].name}<' in text_of(app)


def test_train_and_go_live_names_an_empty_class(visit, shapes, workspace):
    classifier.edit(shapes).add_class("star")
    app = visit("explore", tab="record")
    press(app, "Train and go live")
    assert "can't learn 'star'" in text_of(app)
    assert list_runs(workspace) == []


def test_a_class_with_no_training_images_is_named_before_training(visit, runs, workspace):
    dataset = runs[0].dataset()
    classifier.edit(dataset).exclude(
        image for image in dataset.snapshot.by_class["disc"] if image.split != "test"
    )
    app = visit("evaluate", tab="mistakes")
    press(app, "Train again")
    assert "can't learn 'disc'" in text_of(app)
    assert len(list_runs(workspace)) == len(runs)
    assert "can't learn 'disc'" in text_of(visit("train"))


@pytest.mark.parametrize("menu", ["Dataset", "Preset"])
def test_a_refresh_in_flight_brings_back_no_old_setting(visit, shapes, tmp_path, menu):
    more = classifier.load_dataset(write_shapes(tmp_path / "more", train=300, test=0))
    app = visit("train", dataset=shapes.id)
    old_epochs = labelled(app.number_input, "Epochs").value
    # While a run trains, the browser sends every widget's state twice a second.
    in_flight = app._tree.get_widget_states()
    labelled(app.selectbox, menu).set_value(more.id if menu == "Dataset" else "tiny").run()
    new_epochs = labelled(app.number_input, "Epochs").value
    assert new_epochs != old_epochs
    for state in reversed(list(in_flight.widgets)):
        if "epochs" not in state.id:
            in_flight.widgets.remove(state)
    app._run(in_flight)
    assert labelled(app.number_input, "Epochs").value == new_epochs
    assert app.query_params["settings"] == "{}"
