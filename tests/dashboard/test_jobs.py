import threading
from contextlib import closing

import pytest
from joblib import parallel_config

from marlr_core.dashboard import jobs
from marlr_core.dashboard.pool import FairPool
from marlr_core.parallel import run_tasks

PATIENCE = 30


class MovedOn(BaseException):
    """Like what Streamlit raises in a run that is no longer wanted."""


@pytest.fixture(autouse=True)
def pool(monkeypatch):
    monkeypatch.setattr(jobs, "_POOL", FairPool(cores=1, remembered=100))
    monkeypatch.setattr(jobs, "_visitor", lambda: "visitor")
    return jobs._POOL


def drain(pool):
    pool.submit("visitor", lambda: None).result(PATIENCE)


def test_core_tasks_and_their_own_tasks_run_on_the_pool_in_order():
    def task(item):
        inner = set(run_tasks(lambda _: threading.current_thread().name, range(3)))
        return item, threading.current_thread().name, inner

    with jobs.shared_workers():
        results = list(run_tasks(task, range(50)))
    assert results == [(item, "marlr-worker", {"marlr-worker"}) for item in range(50)]


def test_the_work_between_tasks_takes_a_turn_of_the_pool_too(pool):
    with jobs.shared_workers():
        for _ in range(2):
            queued = pool.submit("visitor", lambda: None)
            with pytest.raises(TimeoutError):
                queued.result(0.05)
            assert list(run_tasks(abs, [-1, -2])) == [1, 2]
            assert queued.done()
    drain(pool)


def test_a_tasks_error_reaches_the_page():
    with jobs.shared_workers(), pytest.raises(ZeroDivisionError):
        list(run_tasks(lambda item: 1 / item, [2, 1, 0, 3]))


def through_joblib(task, items):
    with jobs.shared_workers():
        return list(run_tasks(task, items))


def through_cache(task, items):
    return list(jobs.cached_tasks(task, items))


@pytest.mark.parametrize("run", [through_joblib, through_cache])
def test_work_stops_when_the_visitor_moves_on_in_the_middle_of_a_task(run, pool, monkeypatch):
    started, released = [], threading.Event()

    def visitor():
        if started:
            raise MovedOn
        return "visitor"

    def task(item):
        started.append(item)
        assert released.wait(PATIENCE)

    monkeypatch.setattr(jobs, "_visitor", visitor)
    with pytest.raises(MovedOn):
        run(task, range(50))
    released.set()
    drain(pool)
    assert started == [0]


def test_shared_work_runs_once_and_survives_the_visitor_who_asked_first():
    calls, released = [], threading.Event()

    def square(item):
        calls.append(item)
        assert item == 0 or released.wait(PATIENCE)
        return item**2

    second = jobs.cached_tasks(square, range(6))
    with closing(jobs.cached_tasks(square, range(6))) as first:
        assert next(first) == next(second) == 0
    released.set()
    assert list(second) == [1, 4, 9, 16, 25]
    assert list(jobs.cached_tasks(square, range(6))) == [0, 1, 4, 9, 16, 25]
    assert calls == [0, 1, 2, 3, 4, 5]


def test_a_task_submitted_as_its_run_is_aborted_is_dropped_and_the_next_run_works(pool):
    released, backend = threading.Event(), jobs._PoolBackend()
    pool.submit("visitor", lambda: released.wait(PATIENCE))
    backend.abort_everything()
    late = backend.submit(lambda: "late")
    released.set()
    assert late.cancelled()
    with parallel_config(backend=backend):
        assert list(run_tasks(abs, range(-9, 0))) == list(range(9, 0, -1))
