"""A shared server: its door, its quotas, its queue and its cluster. All on loopback."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from datetime import timedelta

import psutil
import pytest
import requests
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

import classifier
from benchmarks.harness import COMMAND, SHARING, Server, free_port
from classifier.classroom import handouts, leaderboard
from classifier.classroom.room import Room
from classifier.core import quotas
from classifier.core.errors import DatasetError, QuotaError, RunError
from classifier.core.threads import no_progress
from classifier.data.importing import create_empty
from classifier.data.store.dataset import find_dataset
from classifier.jobs import queue
from classifier.models import presets
from tests.builders import QUICK, interpreter, needs_dask, train_here, wait_for, write_shapes
from tests.hosting.test_server import STREAMLIT_RUN
from tests.test_docs import documented_certificate

SMALL = {"base": "mobilenet-v3-small"}


@pytest.fixture(autouse=True)
def _end_workers(workspace):
    yield
    for run in queue.active_runs(workspace, everybody=True):
        queue.delete(run)


@pytest.fixture
def students(shapes, workspace):
    """One handed-out dataset, as each of three guests sees it."""
    handout = handouts.hand_out(shapes)
    return [find_dataset(workspace.guest(name), handout.id) for name in "abc"]


def submit(dataset, preset="cnn", **changes):
    return queue.submit(dataset, presets.resolve(preset, dataset, changes), preset)


def limit(workspace, **limits):
    workspace.classroom.mkdir(parents=True, exist_ok=True)
    quotas.Quotas(**limits).write(quotas.quotas_file(workspace))


@pytest.mark.parametrize(
    "command",
    [SHARING, (*STREAMLIT_RUN[:-1], "--server.address=0.0.0.0", "--server.port")],
    ids=["share", "streamlit"],
)
def test_without_the_code_a_visitor_gets_nothing(command, shapes, workspace):
    limit(workspace, upload_mb=1)
    picture = f"/api/datasets/{shapes.id}/{shapes.images('train')[0].digest}.jpg"
    with Server(workspace.root, command) as server:
        secrets = Room(workspace).secrets
        for path in (
            "/",
            "/train",
            picture,
            "/join",
            "/join/AAAAAAAA",
            "/teach/x",
            f"/teach/{secrets.code}",
        ):
            assert requests.get(server.url + path).status_code == 403
        assert requests.get(f"{server.url}/_stcore/health").text == "ok"
        forged = {"cnn_workbench": "a" * 24 + "." + "0" * 64}
        assert requests.get(server.url, cookies=forged).status_code == 403
        with pytest.raises(InvalidStatus):
            connect(f"ws://127.0.0.1:{server.port}/_stcore/stream", proxy=None)

        student, teacher = requests.Session(), requests.Session()
        joined = student.get(f"{server.url}/join/{secrets.code}")
        assert (joined.status_code, "HttpOnly" in joined.history[0].headers["set-cookie"]) == (
            200,
            True,
        )
        teacher.get(f"{server.url}/teach/{secrets.teacher}")
        assert [each.get(server.url + picture).status_code for each in (teacher, student)] == [
            200,
            404,
        ]
        assert (
            student.get(f"{server.url}/teach/{student.cookies['cnn_workbench']}").status_code == 403
        )
        student.get(f"{server.url}/teach/{secrets.teacher}")
        assert student.get(server.url + picture).status_code == 200
        assert student.get(f"{server.url}/leave").status_code == 200
        assert student.get(server.url + picture).status_code == 404
        too_much = student.put(f"{server.url}/_stcore/upload_file/a/b", data=iter([b"x"]))
        assert (too_much.status_code, "at most 1 MB" in too_much.text) == (413, True)


def test_a_public_demo_over_https(workspace, tmp_path):
    certificate, key = documented_certificate(tmp_path)
    options = ("--no-code", "--certificate", certificate, "--key", key)
    with Server(workspace.root, (*SHARING[:-1], *options, "--port")) as server:
        visitors = [requests.Session(), requests.Session()]
        for visitor in visitors:
            assert (
                visitor.get(
                    f"https://127.0.0.1:{server.port}",
                    verify=certificate,
                    headers={"Connection": "close"},
                ).status_code
                == 200
            )
    first, second = (
        next(c for c in each.cookies if c.name == "cnn_workbench") for each in visitors
    )
    assert (first.secure, first.value != second.value) == (True, True)


def test_a_private_server_refuses_a_proxy_and_other_sites_posts(workspace):
    with Server(workspace.root) as server:
        assert requests.get(server.url, headers={"X-Forwarded-For": "192.0.2.1"}).status_code == 403
        assert (
            requests.post(f"{server.url}/api/datasets/00000000/bursts", data="{}").status_code
            == 403
        )


@pytest.mark.parametrize("test_images", [10, 0])
def test_a_handout_is_read_only_and_holds_no_test_image(test_images, tmp_path, workspace):
    own = classifier.load_dataset(write_shapes(tmp_path / "shapes", test=test_images))
    held = own.images("test") or own.images("validation")
    handout = find_dataset(workspace.guest("a"), handouts.hand_out(own).id)
    assert {i.digest for i in handouts.held_out_of(workspace, handout.id).images("test")} == {
        i.digest for i in held
    }
    assert not any(own.pack.read(image) in handout.pack.path.read_bytes() for image in held)
    assert (len(handout.snapshot.images), handout.is_trainable) == (
        len(own.snapshot.images) - len(held),
        True,
    )
    for change in (
        handout.delete,
        lambda: handout.rename("x"),
        lambda: classifier.edit(handout).remove_class("disc"),
    ):
        with pytest.raises(DatasetError, match="handed out"):
            change()


def test_features_are_shared_and_submissions_are_ranked(bases, students, workspace):
    good = train_here(students[0], "fast", **SMALL)
    poor = train_here(students[1], "tiny", epochs=1, learning_rate=1e-6)
    again = train_here(students[2], "fast", **SMALL)
    assert (
        b"Extracting features" in good.files.events.read_bytes(),
        b"Extracting features" in again.files.events.read_bytes(),
    ) == (True, False)
    for run, name in ((poor, "second"), (good, "first"), (good, "first")):
        leaderboard.submit(run, name, no_progress)
    ranked = leaderboard.standings(workspace, students[0].id)
    assert [(s.student, s.tries, s.test_accuracy > 0.9) for _, _, s, _ in ranked] == [
        ("first", 2, True),
        ("second", 1, False),
    ]


def test_the_queue_takes_turns_and_tells_each_their_wait(students, workspace):
    ann, ben, cy = students
    a1, a2, a3, b1, b2 = map(submit, (ann, ann, ann, ben, ben))
    queue.stop(a1)
    c1 = submit(cy)
    assert [run.id for run in queue.active_runs(workspace, everybody=True)] == [
        run.id for run in (b1, c1, a2, b2, a3)
    ]
    assert [run.id for run in queue.active_runs(cy.workspace)] == [c1.id]
    wait = b1.job.seconds + c1.job.seconds
    assert queue.activity(a2, a2.history)[0] == f"Waiting in the queue: 2 ahead, about {wait:.0f} s"


def test_each_quota_says_what_it_is(students, workspace, tmp_path):
    limit(workspace, disk_mb=1, queued_runs=1, run_minutes=1)
    ann = students[0]
    with pytest.raises(QuotaError, match="this server allows 60 s"):
        submit(ann, epochs=1000, image_size=256)
    submit(ann, **QUICK)
    with pytest.raises(RunError, match="1 can wait"):
        submit(ann, **QUICK)
    with pytest.raises(QuotaError, match="keeps 1 MB for each person"):
        classifier.load_dataset("fashion-mnist", workspace=ann.workspace)


def test_a_class_admits_no_more_than_its_limit_and_says_so_in_a_readable_page(workspace):
    limit(workspace, guests=1)
    with Server(workspace.root, SHARING) as server:
        link = f"{server.url}/join/{Room(workspace).secrets.code}"
        requests.get(link, allow_redirects=False)  # A chat app's preview keeps no cookie.
        browsers = [requests.Session() for _ in range(3)]
        assert [browser.get(link).status_code for browser in browsers] == [200, 503, 503]
        assert len(workspace.guests()) == 1
        limit(workspace, guests=2)
        answers = [browser.get(server.url) for browser in browsers]
        assert [answer.status_code for answer in answers] == [200, 200, 503]
        Room(workspace).end()
        for answer, text in ((answers[2], "is full"), (browsers[0].get(link), "has ended")):
            assert text in answer.text
            assert 'content="width=device-width' in answer.text


@pytest.mark.parametrize(("has_stored", "hours"), [(True, 24), (False, 0.25)])
def test_only_a_full_public_demo_drops_an_idle_guest(has_stored, hours, workspace):
    limit(workspace, guests=1)
    room, first, second = Room(workspace), workspace.guest("a"), workspace.guest("b")
    room.admit(first)
    changed = create_empty(first, "mine").folder if has_stored else first.root

    def admit_after(idle_hours, make_room):
        os.utime(changed, (0, time.time() - 3600 * idle_hours))
        room.admit(second, make_room)

    with pytest.raises(QuotaError, match="full"):
        admit_after(0.9 * hours, make_room=True)
    with pytest.raises(QuotaError, match="full"):
        admit_after(1.1 * hours, make_room=False)
    admit_after(1.1 * hours, make_room=True)
    assert workspace.guests() == [second]


def test_queued_runs_survive_a_killed_server_and_an_overlong_one_is_stopped(
    bases, students, workspace
):
    endless = submit(
        students[0],
        "fast",
        **SMALL,
        epochs=1000,
        batch_size=1,
        hidden_units=2048,
        cross_validation=False,
    )
    with Server(workspace.root, SHARING) as server:
        student = requests.Session()
        student.get(f"{server.url}/join/{Room(workspace).secrets.code}")
        wait_for(lambda: endless.history.epochs)
        server.process.kill()
        server.process.wait()

        # The worker is paused and its run backdated, so that no speed decides what follows.
        worker = interpreter(endless.job.worker.pid)
        worker.suspend()
        an_hour_ago = endless.job.started - timedelta(hours=1)
        endless.job.model_copy(update={"started": an_hour_ago}).write(endless.files.job)
        waiting = [submit(each, "fast", **SMALL) for each in students]
        assert [run.state for run in (endless, *waiting)] == ["running", *["queued"] * 3]

        server.start()
        assert student.get(server.url).status_code == 200
        wait_for(
            lambda: endless.files.stop_request.exists() and endless.files.stop_request.read_text()
        )
        worker.resume()
        wait_for(lambda: not queue.active_runs(workspace, everybody=True), seconds=300)
    assert [run.state for run in (endless, *waiting)] == ["stopped", *["finished"] * 3]
    assert "allows 5 min" in endless.outcome.message
    assert endless.manifest


@needs_dask
def test_a_cluster_finishes_a_run_whose_worker_is_killed(
    bases, shapes, workspace, monkeypatch, tmp_path
):
    monkeypatch.setenv("DASK_TEMPORARY_DIRECTORY", str(tmp_path))
    address = f"tcp://127.0.0.1:{free_port()}"
    quiet = ("--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    with ExitStack() as stack:

        def dask(*words):
            command = [sys.executable, "-m", "dask", *words, *quiet]
            process = stack.enter_context(psutil.Popen(command, stderr=subprocess.DEVNULL))
            stack.callback(lambda: process.poll() is None and process.kill())
            return process

        dask("scheduler", "--host", address)
        workers = [
            dask("worker", address, "--host", "127.0.0.1", "--nthreads", "1", "--no-nanny")
            for _ in range(2)
        ]
        stack.enter_context(
            Server(workspace.root, (*COMMAND, "app", "--cluster", address, "--port"))
        )
        slow = SMALL | {"batch_size": 1, "hidden_units": 64, "cross_validation": False}
        run = submit(shapes, "fast", **slow, epochs=120)
        wait_for(lambda: run.history.epochs >= 5)
        [victim] = [worker for worker in workers if interpreter(worker.pid).children()]
        for process in (victim, *victim.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        assert run.state == "running"
        wait_for(lambda: not run.is_active)
        assert (run.state, run.test_accuracy >= 0.9) == ("finished", True)
        assert [point.epoch for point in run.history.curve("validation", whole=True)] == list(
            range(1, 121)
        )

        stopped = submit(shapes, "fast", **slow, epochs=1000)
        wait_for(lambda: stopped.history.epochs)
        queue.stop(stopped)
        wait_for(lambda: stopped.state == "stopped")
        assert stopped.manifest
