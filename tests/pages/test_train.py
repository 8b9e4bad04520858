import io
import json
import re
from xml.etree import ElementTree

import pytest

import classifier
from classifier.classroom import handouts, homework
from classifier.jobs import queue
from classifier.models import presets
from classifier.models.kinds import design_for
from classifier.runs.run import list_runs, open_run
from tests.builders import QUICK, encoded, in_folders, noise, train_here, write, write_shapes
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


def test_compare_names_a_clear_winner_beside_its_size(visit, runs):
    untrained = train_here(runs[0].dataset(), **QUICK | {"epochs": 1, "learning_rate": 1e-6})
    app = visit("evaluate", tab="compare")
    labelled(app.multiselect, "Runs").set_value([untrained.id, runs[0].id]).run()
    lead = 100 * (runs[0].validation_accuracy - untrained.validation_accuracy)
    assert f"'{runs[0].name}' wins by {lead:.1f} points" in text_of(app)
    assert f">{runs[0].model.architecture.parameters:,}<" in text_of(app)


def test_try_several_presets_takes_the_form_s_changes(visit, shapes, workspace):
    app = visit("train", preset="tiny", settings='{"epochs":3,"image_size":16}', tab="try_several")
    labelled(app.pills, "Presets").set_value(["cnn", "fast"]).run()
    assert "where it has the setting: epochs, image size" in text_of(app)
    press(app, "Queue 2 runs")
    runs = {run.info.preset: run.settings for run in list_runs(workspace)}
    assert (runs["cnn"].epochs, runs["cnn"].image_size, runs["fast"].epochs) == (3, 16, 3)


@pytest.mark.slow
def test_try_several_depths_and_widths(visit, shapes, workspace):
    app = visit("train", preset="tiny", tab="try_several")
    for way, label, values in (("Depth", "Blocks", [3, 1]), ("Width", "Filters", [0.5, 2])):
        labelled(app.segmented_control, "Try").set_value(way).run()
        labelled(app.pills, label).set_value(values).run()
        press(app, "Queue 2 runs")
        for run in list_runs(workspace):
            queue.stop(run)
    assert {run.name: filters_of(run.settings.model_dump()) for run in list_runs(workspace)} == {
        "tiny, 1 block": [16],
        "tiny, 3 blocks": [16, 32, 32],
        "tiny, 8-16 filters": [8, 16],
        "tiny, 32-64 filters": [32, 64],
    }


def filters_of(settings):
    return [block["filters"] for block in settings["blocks"]]


def diagram_of(app):
    [diagram] = (each for each in app.get("bidi_component") if "wb-network" in each.proto.json)
    return json.loads(diagram.proto.json)["html"]


@pytest.mark.parametrize(
    ("button", "filters"), [("Add a block", [64, 24, 24]), ("Copy", [64, 64, 24]), ("Remove", [24])]
)
def test_a_tap_straight_after_typing_loses_nothing(visit, shapes, button, filters):
    blocks = {"blocks": [{"filters": 12}, {"filters": 24}]}
    app = visit("train", preset="tiny", settings=json.dumps(blocks), part="block-1")
    number = labelled(app.number_input, "Filters").set_value(64)
    labelled(app.button, button).click()
    # A browser sends what was typed before the tap that follows it.
    states = app._tree.get_widget_states()
    states.widgets.sort(key=lambda state: state.id != number.id)
    app._run(states)
    assert filters_of(json.loads(app.query_params["settings"])) == filters


def test_a_block_that_cannot_be_built_can_still_be_removed(visit, shapes):
    settings = {"image_size": 8, "blocks": [{}] * 4}
    app = visit("train", preset="tiny", settings=json.dumps(settings), part="block-4")
    assert "Block 4 would pool" in text_of(app)
    assert 'value="block-4"' in diagram_of(app)
    press(app, "Remove")
    assert not labelled(app.button, "Start training").disabled


@pytest.mark.parametrize("preset", ["resnet", "lenet", "accurate"])
def test_the_saved_diagram_has_a_picture_every_parameter_and_every_skip(visit, shapes, preset):
    app, file = visit("train", preset=preset, part="output"), io.BytesIO()
    app.session_state["offer_Save as SVG"].write(file)
    svg = ElementTree.fromstring(file.getvalue())
    settings = presets.resolve(preset, shapes, {})
    captions = [text.text or "" for text in svg.iterfind(".//{*}text")]
    counts = [int(re.sub(r"\D", "", text)) for text in captions if text.endswith("parameters")]
    assert sum(counts) == design_for(shapes, settings).architecture.parameters
    skips = sum(block.skip for block in getattr(settings, "blocks", ()))
    assert len(svg.findall(".//*[@class='wb-skip']")) == skips
    assert svg.find(".//{*}image").get("href").startswith("data:image/jpeg")


@pytest.mark.slow
def test_the_form_opens_on_the_recommended_preset(visit, sign_in, shapes, workspace, tmp_path):
    files = {name: encoded(noise(name, (80, 80))) for name in in_folders("a", "b", count=12)}
    photos = classifier.load_dataset(write(tmp_path / "photos", files))
    sign_in()
    app = visit("train", dataset=shapes.id)
    for dataset, preset in ((photos, "fast"), (shapes, "cnn")):
        labelled(app.selectbox, "Dataset").set_value(dataset.id).run()
        assert labelled(app.selectbox, "Preset").value == preset
    labelled(app.selectbox, "Preset").set_value("Famous networks").run()
    labelled(app.selectbox, "Dataset").set_value(photos.id).run()
    assert labelled(app.selectbox, "Preset").value == "lenet"

    handout = handouts.hand_out(photos)
    homework.set_rules(workspace, handout.id, homework.Rules(allows_pretrained=False))
    sign_in("ann")
    assert labelled(visit("train").selectbox, "Preset").value == "cnn"


@pytest.mark.slow
def test_a_time_budget_gives_ordinary_settings_whatever_came_before(visit, shapes):
    app, chosen = visit("train", preset="cnn", settings='{"seed":5}'), []
    for seconds in (10, 3600, 10, None):
        labelled(app.selectbox, "Train for about").set_value(seconds).run()
        chosen.append(json.loads(app.query_params["settings"]))
    assert chosen[0] == chosen[2]
    assert filters_of(chosen[1])[-1] > presets.resolve("cnn", shapes, chosen[0]).blocks[-1].filters
    assert chosen[3] == {"seed": 5}
    labelled(app.selectbox, "Train for about").set_value(60).run()
    labelled(app.number_input, "Epochs").set_value(3).run()
    assert labelled(app.selectbox, "Train for about").value is None
    assert json.loads(app.query_params["settings"])["epochs"] == 3


def test_train_shows_only_the_chosen_dataset_s_runs(visit, runs, tmp_path):
    other = classifier.load_dataset(write_shapes(tmp_path / "other", train=3, test=0))
    app = visit("train", run=runs[1].id)
    assert f">{runs[1].name}<" in text_of(app)
    labelled(app.selectbox, "Dataset").set_value(other.id).run()
    assert runs[1].name not in text_of(app)
    assert "watch it learn here" in text_of(app)


@pytest.mark.parametrize("is_deleted", [False, True])
def test_a_past_run_of_another_dataset_can_be_opened(visit, runs, tmp_path, is_deleted):
    classifier.load_dataset(write_shapes(tmp_path / "other", train=3, test=0))
    if is_deleted:
        runs[0].dataset().delete()
    app = visit("train", tab="past_runs")
    assert "1 epoch · learning rate" in text_of(app)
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
@pytest.mark.slow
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
