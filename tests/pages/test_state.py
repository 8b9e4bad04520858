import pytest

from tests.pages.reading import go_to, labelled, text_of


@pytest.mark.parametrize("tab", ["health_check", "Health check"])
def test_a_link_names_a_tab_by_its_identifier_or_its_released_caption(visit, shapes, tab):
    app = visit("explore", tab=tab)
    assert "The images are" in text_of(app)
    assert app.query_params == {"dataset": shapes.id, "tab": "health_check"}


def test_a_link_s_preset_and_settings_fill_the_form(visit, shapes):
    app = visit("train", dataset=shapes.id, preset="tiny", settings='{"epochs":7}')
    assert labelled(app.selectbox, "Preset").value == "tiny"
    assert labelled(app.number_input, "Epochs").value == 7


def test_a_run_picked_before_a_refresh_is_the_one_to_export(visit, runs):
    older = runs[1]
    app = visit("evaluate")
    labelled(app.selectbox, "Model").set_value(older.id).run()
    app = visit("evaluate", **app.query_params)
    go_to(app, "export")
    assert labelled(app.selectbox, "Model").value == older.id


def test_a_refresh_keeps_the_split(visit, runs):
    app = visit("evaluate")
    labelled(app.selectbox, "Scored on").set_value("validation").run()
    app = visit("evaluate", **app.query_params)
    assert labelled(app.selectbox, "Scored on").value == "validation"


@pytest.mark.parametrize("kept", [0, 1])
def test_a_refresh_keeps_the_compared_runs(visit, runs, kept):
    ids = [run.id for run in runs[:kept]]
    app = visit("evaluate", tab="compare")
    labelled(app.multiselect, "Runs").set_value(ids).run()
    app = visit("evaluate", **app.query_params)
    assert labelled(app.multiselect, "Runs").value == ids
    assert "Pick two or more runs" in text_of(app)


def test_a_refresh_keeps_the_export_format(visit, runs):
    app = visit("export", format="onnx")
    labelled(app.radio, "Format").set_value("tfjs").run()
    assert labelled(visit("export", **app.query_params).radio, "Format").value == "tfjs"


def test_another_run_is_compared_whatever_was_picked_for_the_last(visit, runs):
    newer, older = runs
    app = visit("evaluate", tab="compare")
    labelled(app.multiselect, "Runs").set_value([newer.id]).run()
    labelled(app.selectbox, "Model").set_value(older.id).run()
    assert labelled(app.multiselect, "Runs").value == [older.id, newer.id]
