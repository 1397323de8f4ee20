"""Our own benchmark of generated questions about rendered rooms. Each seed gives a test that no model has seen."""

import hashlib
import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from itertools import count
from pathlib import Path
from typing import ClassVar

import joblib
from pydantic import TypeAdapter, ValidationError
from tqdm import tqdm

from spatial_tasks.benchmarks.base import Benchmark, Questions
from spatial_tasks.benchmarks.common.wording import plain_text
from spatial_tasks.data.image_files import StoredImage
from spatial_tasks.data.media import Media
from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.files import storage
from spatial_tasks.files.locations import cache_folder
from spatial_tasks.generate import VERSION
from spatial_tasks.generate.families import CATEGORIES, FAMILIES
from spatial_tasks.generate.stream import FORMS, ask, in_equal_shares
from spatial_tasks.item import Item, Prompt, images_then_text

PER_FAMILY = 44
_PER_ROOM = 10
_ROOMS_A_WORKER = 10  # Fewer do not pay for starting it.
_PATH = re.compile(rf"[a-z]+-v{VERSION}-\d+-\d+/[\w.-]+\.jpg")
_ITEMS = TypeAdapter(list[Item])


class _Rendered(Media):
    """A path starts with the name of its room, which is all that it takes to draw it. The cache keeps what is drawn."""

    def prepare(self, paths: Iterable[str]) -> None:
        rooms: dict[str, set[str]] = defaultdict(set)
        for path in paths:
            if not _cached(path).is_file():
                rooms[path.partition("/")[0]].add(path)
        if not rooms:
            return
        workers = max(1, min(joblib.cpu_count(), len(rooms) // _ROOMS_A_WORKER))
        jobs = (joblib.delayed(_draw)(room, {path: _cached(path) for path in own}) for room, own in rooms.items())
        finished = joblib.Parallel(workers, return_as="generator")(jobs)
        for _ in tqdm(finished, "Rendering", len(rooms), unit="room", delay=2):
            pass

    def stored(self, path: str) -> list[StoredImage]:
        self.prepare([path])
        file = _cached(path)
        return [StoredImage(file.read_bytes(), str(file), file)]


class Fresh(Benchmark):
    breakdowns: ClassVar = {"category": tuple(CATEGORIES), "family": tuple(FAMILIES), "form": tuple(FORMS.values())}
    training_split = "example"
    flips_every_question = True
    has_only_two_sides = True

    def load(self, subset: str, part: str | None = None) -> Questions:
        seed = self.options.test_seed
        per_family = 2 if subset == "example" else PER_FAMILY
        items = _questions(f"{subset}-v{VERSION}-{seed}", len(FAMILIES) * per_family)
        if subset == "example":  # "The first image" would be unclear after an example with two.
            items = [item for item in items if len(item.media) == 1]
        # With the hash, two machines that disagree on any question are not taken to have run the same test.
        digest = hashlib.sha256(_ITEMS.dump_json(items)).hexdigest()[:8]
        return Questions(items, f"seed-{seed}:generator-{VERSION}:{digest}")

    def media(self) -> Media:
        return _Rendered()

    def prompt(self, item: Item) -> Prompt:
        return images_then_text(item, plain_text(item))

    def reworded(self, item: Item, options: Mapping[str, str]) -> str:
        return item.question


def _questions(name: str, size: int) -> list[Item]:
    file = _in_cache(f"{name}.{size}.json")
    with suppress(OSError, ValidationError):
        return _ITEMS.validate_json(file.read_bytes())
    from spatial_tasks.generate.rooms import Room

    rooms = (Room(f"{name}-{number}").scene() for number in count())
    made = in_equal_shares(rooms, FAMILIES, range(size), per_scene=_PER_ROOM, turns=1)
    items = [one.item for one in tqdm(made, "Making questions", size, unit="question", delay=2)]
    with storage.writing_to(file.parent):
        storage.write_whole(file, _ITEMS.dump_json(items))
    return items


def _cached(path: str) -> Path:
    if not _PATH.fullmatch(path):
        raise SpatialTasksError(
            f"Version {VERSION} of the generator cannot draw {path}. Use the release that made the run."
        )
    return _in_cache(path)


def _in_cache(name: str) -> Path:
    folder = cache_folder("fresh").absolute()
    if (folder / name).is_file():
        return folder / name
    return storage.writable(folder) / name


def _draw(room: str, files: dict[str, Path]) -> None:
    from spatial_tasks.generate.rooms import Room

    scene = Room(room).scene()
    asked = filter(None, (ask(scene, name, family) for name, family in FAMILIES.items()))
    drawings = {path: drawing for made in asked for path, drawing in made.drawings.items()}
    for path, file in files.items():
        if path not in drawings:
            raise SpatialTasksError(
                f"The room {room} has no image {path} here. Delete {file.parents[1]}, and run again."
            )
        with storage.writing_to(file.parent):
            if not file.is_file():  # Another process may have held the lock to draw it.
                storage.write_whole(file, drawings[path].jpeg())


BENCHMARK = Fresh()
