from classifier.jobs import queue
from classifier.runs.run import list_runs, open_run
from tests.builders import train_here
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
