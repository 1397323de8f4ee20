"""Share work among processes that end when the one that started them does."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

import cv2
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

JobInput = TypeVar("JobInput")
Result = TypeVar("Result")


def in_processes(work: Callable[[JobInput], Result], jobs: Iterable[JobInput], processes: int) -> Iterator[Result]:
    """Yield the result of each job. An exception here, such as that of Ctrl-C, makes joblib kill the workers."""
    parallel = Parallel(processes, return_as="generator", batch_size=1, backend="loky")
    # Workers keep this from their start, so Ctrl-C does not make each of them print a traceback.
    with handling(signal.SIGINT, signal.SIG_IGN):
        results: Iterator[Result] = parallel(delayed(_on_one_core)(work, job, os.getpid()) for job in jobs)
    return results


@contextmanager
def handling(number: signal.Signals, handler: Any) -> Iterator[None]:
    """Handle a signal in another way for a while. Only the main thread may."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    before = signal.signal(number, handler)
    try:
        yield
    finally:
        signal.signal(number, before)


def _on_one_core(work: Callable[[JobInput], Result], job: JobInput, starter: int) -> Result:
    if os.getpid() != starter and os.name == "posix":
        _end_with(starter)
    threads = cv2.getNumThreads()
    cv2.setNumThreads(0)  # There is a process for each core already.
    try:
        with threadpool_limits(1):
            return work(job)
    finally:
        cv2.setNumThreads(threads)


@cache
def _end_with(starter: int) -> None:
    """End this worker once the process that started it is gone, which after SIGKILL could not see to that."""

    def watch() -> None:
        while os.getppid() == starter:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()
