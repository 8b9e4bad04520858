"""Threads for work that releases the GIL: decoding, resizing and LiteRT."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

from classifier.core.hardware import usable_cores

Input = TypeVar("Input")
Output = TypeVar("Output")

Progress = Callable[[str, int, int], None]
"""Called with what is being done, how much is done, and the total."""

_CHUNK_ITEMS = 16
_CHUNK_BYTES = 1_000_000


def no_progress(task: str, done: int, total: int) -> None:
    pass


def map_in_threads(
    work: Callable[[Input], Output],
    items: Iterable[Input],
    size: Callable[[Input], int] = lambda _: 0,
) -> Iterator[Output]:
    """Map in order, reading only a little ahead so that memory stays flat.

    Small items travel in chunks, because handing one over costs as much as decoding it.
    """
    chunks = _chunks(items, size)
    first = list(islice(chunks, 2))
    if sum(map(len, first)) == 1:  # Starting a thread would take as long as one prediction.
        yield work(first[0][0])
        return
    threads = min(usable_cores(), 8)
    pending: deque[Future[list[Output]]] = deque()
    with ThreadPoolExecutor(threads) as pool:
        for chunk in chain(first, chunks):
            pending.append(pool.submit(list, map(work, chunk)))
            if len(pending) > 2 * threads:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()


def _chunks(items: Iterable[Input], size: Callable[[Input], int]) -> Iterator[list[Input]]:
    """The first ones are short, so that a few slow items are still shared out."""
    chunk, total = [], 0
    for count, item in enumerate(items):
        chunk.append(item)
        total += size(item)
        if len(chunk) >= min(_CHUNK_ITEMS, count // 4) or total >= _CHUNK_BYTES:
            yield chunk
            chunk, total = [], 0
    if chunk:
        yield chunk
