from classifier.jobs import queue
from classifier.runs.run import list_runs
from tests.pages.reading import press, text_of


def test_a_stopped_run_says_so_once(visit, shapes, workspace):
    app = visit("train")
    press(app, "Start training")
    queue.stop(list_runs(workspace)[0])
    assert text_of(app.run()).count("Stopped") == 1
