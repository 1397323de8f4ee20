"""Fingerprint a stream of samples on every core, in bounded memory, and keep the results for the next search."""

import hashlib
import multiprocessing
import sqlite3
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from itertools import islice

from joblib import cpu_count

from spatial_tasks.checks.leaks.fingerprints import FORMAT
from spatial_tasks.checks.leaks.samples import Sample, Shown
from spatial_tasks.data.images import ImageError
from spatial_tasks.data.local import Found
from spatial_tasks.data.own_files import is_video
from spatial_tasks.data.video import Sampling, decoded_frames
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files import storage
from spatial_tasks.files.locations import cache_folder

_SAMPLES_AT_A_TIME = 32
_IMAGES_BEFORE_WORKERS = 128
"""So few take less time than starting a process does."""

Method = Callable[[bytes], bytes]
Outcome = bytes | str
"""An image's fingerprints, or why it has none."""


class Hasher:
    def __init__(self, cache: sqlite3.Connection, pool: ProcessPoolExecutor) -> None:
        self._cache, self._pool, self._sampling = cache, pool, Sampling(Sampling.from_environment().frames)
        self._computed = 0

    def outcomes(self, samples: Iterable[Sample], method: Method) -> Iterator[tuple[Sample, list[Outcome]]]:
        """Yield each sample, in order, with the outcome of each of its images."""
        waiting = deque[Iterator[tuple[Sample, list[Outcome]]]]()
        stream, most_waiting = iter(samples), 3 * cpu_count()
        while batch := list(islice(stream, _SAMPLES_AT_A_TIME)):
            waiting.append(self._started(batch, method))
            if len(waiting) > most_waiting:
                yield from waiting.popleft()
        while waiting:
            yield from waiting.popleft()

    def _started(self, batch: Sequence[Sample], method: Method) -> Iterator[tuple[Sample, list[Outcome]]]:
        """Start on the images that are not in the cache, and return what waits for them."""
        known, jobs = dict[bytes, Outcome](), dict[bytes, Found | list[bytes]]()

        def key_of(image: Shown) -> bytes | str:
            if isinstance(content := image.content, str):
                return content
            try:
                identity = (
                    content if isinstance(content, bytes) else ascii((content.identity(), self._sampling)).encode()
                )
                if (key := hashlib.sha256(method.__name__.encode() + b" " + identity).digest()[:16]) not in jobs:
                    if row := self._cache.execute("SELECT value FROM fingerprints WHERE key = ?", (key,)).fetchone():
                        known[key] = row[0]
                    elif isinstance(content, Found) and not content.member:
                        jobs[key] = content
                    else:  # An open archive cannot be sent to another process.
                        jobs[key] = _images(content, self._sampling)
            except (ImageError, SpatialTasksError) as error:
                return _reason(error)
            return key

        keys = [list(map(key_of, sample.images)) for sample in batch]
        work = partial(_work, list(jobs.values()), method, self._sampling)
        self._computed += len(jobs)
        result = self._pool.submit(work).result if jobs and self._computed > _IMAGES_BEFORE_WORKERS else work

        def finished() -> Iterator[tuple[Sample, list[Outcome]]]:
            new = dict(zip(jobs, result(), strict=True))
            with self._cache:
                rows = (row for row in new.items() if isinstance(row[1], bytes))
                self._cache.executemany("INSERT OR REPLACE INTO fingerprints VALUES (?, ?)", rows)
            known.update(new)
            for sample, own in zip(batch, keys, strict=True):
                yield sample, [key if isinstance(key, str) else known[key] for key in own]

        return finished()


@contextmanager
def hasher() -> Iterator[Hasher]:
    folder = storage.writable(cache_folder("leaks"))
    with storage.writing_to(folder):  # It makes the folder, or says why it cannot.
        path = folder / f"fingerprints-{FORMAT}.sqlite"
    pool = ProcessPoolExecutor(cpu_count(), multiprocessing.get_context("spawn"))
    try:
        with closing(sqlite3.connect(path, timeout=60)) as cache:
            cache.execute("PRAGMA synchronous = OFF")
            cache.execute("CREATE TABLE IF NOT EXISTS fingerprints (key BLOB PRIMARY KEY, value BLOB)")
            yield Hasher(cache, pool)
    except sqlite3.Error as error:
        raise SpatialTasksError(
            f"Cannot use {path}: {error}. Delete it, or set SPATIAL_TASKS_CACHE to a folder on a local disk with room."
        ) from error
    except BrokenExecutor as error:
        raise SpatialTasksError(
            "A process that reads images was killed, perhaps for lack of memory. Run again, with fewer cores if need "
            "be (LOKY_MAX_CPU_COUNT=4). Finished images are kept."
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _work(jobs: Sequence[Found | list[bytes]], method: Method, sampling: Sampling) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for job in jobs:
        try:
            outcomes.append(b"".join(map(method, job if isinstance(job, list) else _images(job, sampling))))
        except (ImageError, SpatialTasksError) as error:
            outcomes.append(_reason(error))
    return outcomes


def _images(content: Found | bytes, sampling: Sampling) -> list[bytes]:
    if isinstance(content, bytes):
        return [content]
    return decoded_frames(content, sampling) if is_video(content.name) else [content.read()]


def _reason(error: Exception) -> str:
    """Say why a file cannot be read. The usual advice, to have it fetched again, is for a benchmark's files."""
    cause = error.__cause__ if isinstance(error, SpatialTasksError) else None
    return str(getattr(cause, "strerror", None) or cause or error)
