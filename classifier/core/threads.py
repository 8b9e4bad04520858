"""Share work among the cores, in order, reading only a little ahead so that memory stays flat."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from classifier.core.hardware import usable_cores

Input = TypeVar("Input")
Output = TypeVar("Output")

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how much is done, and the total."""

_MAX_WORKERS = 8
# Small items travel in chunks, because handing one over costs as much as decoding it.
_THREAD_CHUNK_ITEMS, _PROCESS_CHUNK_ITEMS = 16, 256
_CHUNK_BYTES = 1_000_000


def no_progress(task: str, done: int, total: int) -> None:
    pass


def map_in_threads(
    work: Callable[[Input], Output],
    items: Iterable[Input],
    size: Callable[[Input], int] = lambda _: 0,
) -> Iterator[Output]:
    """For work that releases the GIL: decoding a photo, resizing and LiteRT."""
    chunks = _chunks(items, size, _THREAD_CHUNK_ITEMS)
    first = list(islice(chunks, 2))
    if sum(map(len, first)) == 1:  # Starting a thread would take as long as one prediction.
        yield work(first[0][0])
    else:
        yield from _map_chunks(ThreadPoolExecutor(worker_count()), work, chain(first, chunks))


def map_in_processes(
    work: Callable[[Input], Output], items: Iterable[Input], size: Callable[[Input], int]
) -> Iterator[Output]:
    """For seconds of work that holds the GIL. The work and the items are pickled."""
    # `multiprocessing` would run the Streamlit script, or a user's, again in each process.
    from loky import ProcessPoolExecutor

    pool = ProcessPoolExecutor(
        worker_count(),
        initializer=_follow_parent,
        initargs=(os.getpid(),),
        env={"OPENBLAS_NUM_THREADS": "1"},
    )
    return _map_chunks(pool, work, _chunks(items, size, _PROCESS_CHUNK_ITEMS))


def _follow_parent(parent_id: int) -> None:
    """Leave Ctrl+C to the parent process, and end with it even if it is killed."""
    import psutil

    def wait() -> None:
        try:
            psutil.Process(parent_id).wait()
        finally:
            os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, daemon=True).start()


def worker_count() -> int:
    return min(usable_cores(), _MAX_WORKERS)


def _map_chunks(
    pool: Executor, work: Callable[[Input], Output], chunks: Iterable[list[Input]]
) -> Iterator[Output]:
    pending: deque[Future[list[Output]]] = deque()
    ahead = 2 * worker_count()
    with pool:
        for chunk in chunks:
            pending.append(pool.submit(_map_chunk, work, chunk))
            if len(pending) > ahead:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()


def _map_chunk(work: Callable[[Input], Output], chunk: list[Input]) -> list[Output]:
    return [work(item) for item in chunk]


def _chunks(
    items: Iterable[Input], size: Callable[[Input], int], most: int
) -> Iterator[list[Input]]:
    """The first ones are short, so that a few slow items are still shared out."""
    chunk, total = [], 0
    for count, item in enumerate(items):
        chunk.append(item)
        total += size(item)
        if len(chunk) >= min(most, count // 4) or total >= _CHUNK_BYTES:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk
