"""Spreading batches of photos over cores and GPUs, so that reading overlaps with computing."""

import contextlib
import itertools
import math
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from typing import Any, TypeVar

import torch

from protection.device import ASSIGNED, choose_device, list_devices
from protection.progress import Advance

Item = TypeVar("Item")
Result = TypeVar("Result")

MAX_PER_DEVICE = 4  # More threads than this mostly wait for Python's interpreter lock.
TURNS: dict[torch.device, threading.RLock] = {}
REPORT_EVERY_S = 0.1


def count_workers() -> int:
    devices = list_devices()
    if devices[0].type == "cpu":
        return min(MAX_PER_DEVICE, torch.get_num_threads())
    return MAX_PER_DEVICE * len(devices)


def take_turn() -> contextlib.AbstractContextManager[Any]:
    """Hold this thread's GPU, while its other workers read and write. Cores are not shared."""
    device = choose_device()
    if device.type == "cpu":
        return contextlib.nullcontext()
    return TURNS.setdefault(device, threading.RLock())


def split_evenly(items: Sequence[Item], most: int, workers: int) -> list[Sequence[Item]]:
    """Cut items into batches of at most `most`, so that all workers finish together."""
    count = min(len(items), math.ceil(len(items) / most / workers) * workers)
    ends = [len(items) * number // max(1, count) for number in range(count + 1)]
    return [items[start:end] for start, end in itertools.pairwise(ends)]


def map_batches(
    work: Callable[[Sequence[Item], Advance], list[Result]],
    items: Sequence[Item],
    most: int,
    advance: Advance,
) -> Iterator[Result]:
    """Give the results in order. Only a few batches are under way, however many items there are.

    Progress reaches `advance` on the caller's thread. If the caller stops, so does the work.
    """
    threads, devices = torch.get_num_threads(), list_devices()
    batches = split_evenly(items, most, count_workers())
    workers = max(1, min(count_workers(), len(batches)))
    numbers, stopped = itertools.count(), threading.Event()
    done: deque[float] = deque()
    pending: deque[Future[list[Result]]] = deque()

    def start() -> None:
        torch.get_num_threads()  # Torch sets a thread up on first use, which would undo the next.
        torch.set_num_threads(max(1, threads // workers))
        ASSIGNED.device = device = devices[next(numbers) % len(devices)]
        if device.type == "cuda":
            torch.cuda.set_device(device)

    def report(amount: float) -> None:
        if stopped.is_set():
            raise CancelledError
        done.append(amount)

    def collect() -> list[Result]:
        future, finished = pending.popleft(), False
        while not finished:
            finished = bool(wait([future], REPORT_EVERY_S).done)
            advance(sum(done.popleft() for _ in range(len(done))))
        return future.result()

    pool = ThreadPoolExecutor(workers, initializer=start)
    try:
        for batch in batches:
            pending.append(pool.submit(work, batch, report))
            if len(pending) > 2 * workers:
                yield from collect()
        while pending:
            yield from collect()
    finally:
        stopped.set()
        pool.shutdown(cancel_futures=True)
        torch.set_num_threads(threads)
