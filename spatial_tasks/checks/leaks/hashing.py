"""Fingerprint a stream of samples on every core, in bounded memory, and keep the results for the next search."""

import hashlib
import io
import sqlite3
import struct
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager
from dataclasses import dataclass, field

from joblib import Parallel, cpu_count, delayed
from PIL import Image

from spatial_tasks.checks.leaks.fingerprints import FORMAT
from spatial_tasks.checks.leaks.samples import Sample, SampleImage
from spatial_tasks.data.images import ImageError, encode_png
from spatial_tasks.data.local import Found
from spatial_tasks.data.media_kinds import has_frames, is_video
from spatial_tasks.data.timeline import Timeline
from spatial_tasks.data.video import FRAMES_FORMAT, Sampling, SamplingInTime, decoded_frames
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files import storage
from spatial_tasks.files.locations import cache_folder

_IMAGES_A_CORE = 64
"""A batch has so many for each core. Three batches are in memory: one being read, one hashed, one searched."""
_IMAGES_A_CALL = 8
_IMAGES_BEFORE_WORKERS = 128
"""So few take less time than starting a process does."""
_DAMAGE = (OSError, SyntaxError, ValueError, EOFError, IndexError, struct.error, Image.DecompressionBombError)

Method = Callable[[bytes], bytes]
Hashed = bytes | str
"""An image's fingerprints, or why it has none."""
_Readable = Found | list[bytes]
"""What a worker gets: a file, or the images that were read from one."""


@dataclass
class _HashingBatch:
    samples: Sequence[Sample] = ()
    keys: list[list[bytes | str]] = field(default_factory=list)
    """For each sample, each image's key in the cache, or why the image cannot be read."""
    known: dict[bytes, Hashed] = field(default_factory=dict)
    to_hash: dict[bytes, _Readable] = field(default_factory=dict)

    def results(self) -> Iterator[tuple[Sample, list[Hashed]]]:
        for sample, keys in zip(self.samples, self.keys, strict=True):
            yield sample, [key if isinstance(key, str) else self.known[key] for key in keys]


class _EitherSampling(Sampling):
    """The frames that SIBench would show of a video, those that an own task would, and the ends, which others show."""

    def choose(self, timeline: Timeline) -> list[int]:
        ends = (0, len(timeline.times) - 1)
        return sorted({*super().choose(timeline), *SamplingInTime(self.frames).choose(timeline), *ends})


class Hasher:
    """It gives joblib one batch at a time, since joblib would read on however many results were waiting."""

    def __init__(self, cache: sqlite3.Connection, sampling: Sampling) -> None:
        self._cache = cache
        self._sampling = sampling
        self._images_so_far = 0
        self._running: Generator[Hashed, None, None] | None = None

    def hashed(self, samples: Iterable[Sample], method: Method) -> Iterator[tuple[Sample, list[Hashed]]]:
        """Yield each sample, in order, with what each of its images gave."""
        previous = _HashingBatch()
        for some in _in_batches(samples):
            batch = self._looked_up(some, method)
            self._finish(previous)
            self._start(batch, method)
            yield from previous.results()
            previous = batch
        self._finish(previous)
        yield from previous.results()

    def stop(self) -> None:
        """End the workers, if they are still busy."""
        if self._running:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # joblib warns that their results go unused.
                self._running.close()

    def _looked_up(self, samples: Sequence[Sample], method: Method) -> _HashingBatch:
        batch = _HashingBatch(samples)
        for sample in samples:
            batch.keys.append([self._add(batch, image, method) for image in sample.images])
        return batch

    def _add(self, batch: _HashingBatch, image: SampleImage, method: Method) -> bytes | str:
        """Note an image as known or as yet to be hashed. Return its key, or why it cannot be read."""
        content = image.content
        if isinstance(content, str):
            return content
        try:
            key = self._key(content, method)
            if key in batch.to_hash:
                return key
            if row := self._cache.execute("SELECT value FROM fingerprints WHERE key = ?", (key,)).fetchone():
                batch.known[key] = row[0]
            elif isinstance(content, Found) and not content.member:
                batch.to_hash[key] = content
            else:  # An open archive cannot be sent to another process.
                batch.to_hash[key] = _images(content, self._sampling)
        except (ImageError, SpatialTasksError) as error:
            return _reason(error)
        return key

    def _key(self, content: Found | bytes, method: Method) -> bytes:
        identity = content if isinstance(content, bytes) else ascii(content.identity()).encode()
        identity += b" %d" % self._sampling.frames
        if isinstance(content, Found) and is_video(content.name):
            identity += b" %d" % FRAMES_FORMAT
        return hashlib.sha256(method.__name__.encode() + b" " + identity).digest()[:16]

    def _start(self, batch: _HashingBatch, method: Method) -> None:
        if not batch.to_hash:
            return
        self._images_so_far += len(batch.to_hash)
        processes = cpu_count() if self._images_so_far > _IMAGES_BEFORE_WORKERS else 1
        parallel = Parallel(processes, return_as="generator", batch_size=_IMAGES_A_CALL)
        self._running = parallel([delayed(_hash)(one, method, self._sampling) for one in batch.to_hash.values()])

    def _finish(self, batch: _HashingBatch) -> None:
        """Wait for the batch that was started last, and keep its fingerprints."""
        if not self._running:
            return
        new = dict(zip(batch.to_hash, self._running, strict=True))
        self._running = None
        rows = [(key, value) for key, value in new.items() if isinstance(value, bytes)]
        with self._cache:
            self._cache.executemany("INSERT OR REPLACE INTO fingerprints VALUES (?, ?)", rows)
        batch.known.update(new)


@contextmanager
def open_hasher(*, frames: int) -> Iterator[Hasher]:
    """Give a Hasher that takes so many `frames` of each video. Its workers end with the block."""
    folder = storage.writable(cache_folder("leaks"))
    with storage.writing_to(folder):  # It makes the folder, or says why it cannot.
        path = folder / f"fingerprints-{FORMAT}.sqlite"
    try:
        with closing(sqlite3.connect(path, timeout=60)) as cache:
            cache.execute("PRAGMA synchronous = OFF")
            cache.execute("CREATE TABLE IF NOT EXISTS fingerprints (key BLOB PRIMARY KEY, value BLOB)")
            hasher = Hasher(cache, Sampling(frames))
            try:
                yield hasher
            finally:
                hasher.stop()
    except sqlite3.Error as error:
        raise SpatialTasksError(
            f"Cannot use {path}: {error}. Delete it, or set SPATIAL_TASKS_CACHE to a folder on a local disk with room."
        ) from error
    except BrokenExecutor as error:
        raise SpatialTasksError(
            "A process that reads images was killed, perhaps for lack of memory. Run again, with fewer cores if need "
            "be (LOKY_MAX_CPU_COUNT=4). Finished images are kept."
        ) from error


def _in_batches(samples: Iterable[Sample]) -> Iterator[list[Sample]]:
    most = _IMAGES_A_CORE * cpu_count()
    batch, size = [], 0
    for sample in samples:
        batch.append(sample)
        size += max(1, len(sample.images))
        if size >= most:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _hash(readable: _Readable, method: Method, sampling: Sampling) -> Hashed:
    try:
        images = readable if isinstance(readable, list) else _images(readable, sampling)
        return b"".join(method(frame) for image in images for frame in _frames_of(image, sampling))
    except (ImageError, SpatialTasksError) as error:
        return _reason(error)


def _images(content: Found | bytes, sampling: Sampling) -> list[bytes]:
    if isinstance(content, bytes):
        return [content]
    if has_frames(content):
        return [frame.data for frame in decoded_frames(content, _EitherSampling(sampling.frames))]
    return [content.read()]


def _frames_of(data: bytes, sampling: Sampling) -> list[bytes]:
    """Sample an animation that has no video's name, such as a WebP or the bytes in a row. A still is its one frame."""
    try:
        image = Image.open(io.BytesIO(data), formats=("GIF", "PNG", "WEBP"))
    except _DAMAGE:
        return [data]  # Decoding it will say what is wrong, if anything.
    try:
        if (length := getattr(image, "n_frames", 1)) == 1:
            return [data]
        frames = []
        for index in sorted({0, *sampling.indices(length)}):
            image.seek(index)
            frames.append(encode_png(image.convert("RGB")))
    except _DAMAGE as error:
        raise ImageError(f"some of its frames are damaged: {error}") from error
    return frames


def _reason(error: Exception) -> str:
    """Say why a file cannot be read, without the advice to replace it."""
    cause = error.__cause__ if isinstance(error, SpatialTasksError) else None
    return str(getattr(cause, "strerror", None) or cause or error)
