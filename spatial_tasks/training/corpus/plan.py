"""What a corpus is to hold, and how that is cut into parts. A part depends on the plan and its own number alone."""

import hashlib
import importlib.util
import inspect
import math
import pkgutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from pathlib import Path
from random import Random
from typing import Any

from spatial_tasks.errors import SpatialTasksError, did_you_mean, some, warn
from spatial_tasks.generate import VERSION
from spatial_tasks.generate.families import FAMILIES, Family
from spatial_tasks.generate.sources import kitti, omni3d, photos
from spatial_tasks.generate.sources.frames import Album, Frame
from spatial_tasks.generate.stream import Made, in_equal_shares, until_spent
from spatial_tasks.generate.world import Scene

RENDERED = "rendered"
_RENDERED_TERMS = (
    "Every image is rendered or drawn by spatial-tasks, from shapes and textures that its code makes. The corpus "
    "holds nobody else's data, and spatial-tasks sets no terms on it."
)
_READERS = {"kitti": kitti.read, "omni3d": omni3d.read, "photos": photos.read}
_PART_SIZES, _ENOUGH_PARTS = (46, 1000), 64
_FEWEST_FRAMES = 16
_PER_ROOM, _PER_PHOTO = 24, 8
_BAD = "Mend that, or add --skip-bad to leave such photos out."


@dataclass(frozen=True)
class Plan:
    n: int
    seed: int
    source: str = RENDERED
    family_names: tuple[str, ...] = ()
    images: Path | None = None
    skip_bad: bool = False

    @property
    def kind(self) -> str:
        return self.source.partition(":")[0]

    @property
    def terms(self) -> str:
        return self.album.terms if self.album else _RENDERED_TERMS

    @cached_property
    def album(self) -> Album | None:
        """The user's frames, in an order that the seed decides. None for rendered scenes, which have no end."""
        kind, _, path = self.source.partition(":")
        if self.images and kind not in ("kitti", "omni3d"):
            raise SpatialTasksError("--images is only for kitti and omni3d. Give a folder of photos as photos:DIR.")
        if self.source == RENDERED:
            return None
        if kind not in _READERS or not path:
            raise SpatialTasksError(
                f"--source is {self.source!r}. Give {RENDERED}, kitti:DIR, omni3d:FILE or photos:DIR."
            )
        album = _READERS[kind](Path(path).expanduser(), self.images)
        if album.problems:
            heading = f"{len(album.problems):,} of the annotations cannot be used"
            message = "\n  ".join([heading + ", such as" * (len(album.problems) > 10) + ":", *album.problems[:10]])
            if not (self.skip_bad and album.frames):
                raise SpatialTasksError(
                    f"{message}\n{_BAD if album.frames else 'Mend them, since no other photo is left.'}"
                )
            warn(f"{message}\nTheir photos are left out.")
        if not album.frames:
            raise SpatialTasksError(f"{path} lists no photo. Check that it is the right file.")
        Random(self.seed).shuffle(album.frames)
        return album

    @cached_property
    def families(self) -> dict[str, Family]:
        found: dict[str, Family] = {}
        for given in self.family_names or ("all",):
            for name, family in self._named(given).items():
                if found.setdefault(name, family) is not family or FAMILIES.get(name, family) is not family:
                    raise SpatialTasksError(f"Two families are named {name}. Give yours another name.")
        return dict(sorted(found.items()))

    @cached_property
    def parts(self) -> int:
        fewest, most = (math.ceil(self.n / size) for size in reversed(_PART_SIZES))
        parts = min(most, max(fewest, _ENOUGH_PARTS))
        return min(parts, max(1, len(self.album.frames) // _FEWEST_FRAMES)) if self.album else parts

    def numbers(self, part: int) -> range:
        return range(self.n * part // self.parts, self.n * (part + 1) // self.parts)

    def questions(self, part: int) -> Iterator[Made]:
        """Yield a part's questions. No other part has its scenes."""
        if self.album:
            frames, wanted = self.album.frames[part :: self.parts], len(self.numbers(part))
            scenes = _Photos(frames, f"{self.kind}-{self.seed}", self.skip_bad)
            return until_spent(
                scenes, self.families, wanted, per_scene=min(_PER_PHOTO, math.ceil(wanted / len(frames)))
            )
        from spatial_tasks.generate.rooms import Room

        # The names of spatial_fresh's rooms start with "test", so no seed leads to one of them here.
        rooms = (Room(f"train-v{VERSION}-{self.seed}-{part}-{number}").scene() for number in count())
        return in_equal_shares(rooms, self.families, self.numbers(part), per_scene=_PER_ROOM, turns=8)

    def identity(self) -> dict[str, Any]:
        """Return all that the questions depend on, with no path in it."""
        digest = hashlib.sha256()
        for frame in self.album.frames if self.album else ():
            digest.update(frame.fingerprint())
        for family in (family for name, family in self.families.items() if name not in FAMILIES):
            with suppress(OSError, TypeError):  # Not every function has its source at hand.
                digest.update(Path(inspect.getfile(family)).read_bytes())
        fields = {"generator": VERSION, "n": self.n, "seed": self.seed, "source": self.kind}
        return fields | {"families": list(self.families), "inputs": digest.hexdigest()[:16]}

    def _named(self, given: str) -> dict[str, Family]:
        if given == "all":  # The puzzles have nothing to do with a user's photos.
            return {name: one for name, one in FAMILIES.items() if not (self.album and name.startswith("rotation_"))}
        if given in FAMILIES:
            return {given: FAMILIES[given]}
        place, _, name = given.rpartition(":")
        if not place:
            advice = did_you_mean(given, FAMILIES) or f"Ours are {some(FAMILIES, len(FAMILIES))}."
            raise SpatialTasksError(f"There is no family named {given!r}. {advice} Give your own as FILE.py:FUNCTION.")
        try:
            family = (
                getattr(_module(Path(place).expanduser()), name)
                if place.endswith(".py")
                else pkgutil.resolve_name(given)
            )
        except (OSError, ImportError, AttributeError, SyntaxError, ValueError) as error:
            raise SpatialTasksError(f"Cannot load the family {given}: {error}. Give it as FILE.py:FUNCTION.") from error
        if not callable(family):
            raise SpatialTasksError(f"{given} is not a function. A family takes a Scene and a Random.")
        return {name: family}


def _module(file: Path) -> Any:
    spec: Any = importlib.util.spec_from_file_location(f"_family_{file.stem}", file)
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


class _Photos:
    """The scenes of some frames, a few at a time. Each fourth has the three before it as `elsewhere`.

    No photo is elsewhere to two scenes, or a rare one would be asked the same thing again and again.
    """

    def __init__(self, frames: Sequence[Frame], prefix: str, skip_bad: bool) -> None:
        self._frames, self._prefix, self._skip_bad = list(frames), prefix, skip_bad

    def __iter__(self) -> Iterator[Scene]:
        before: list[Scene] = []
        for frame in list(self._frames):
            try:
                scene = frame.scene(self._prefix)
            except SpatialTasksError as error:
                if not self._skip_bad:
                    raise SpatialTasksError(f"{error}. Add --skip-bad to go on without it.") from error
                warn(f"{error}, so it is left out.")
                self._frames = [other for other in self._frames if other is not frame]
                continue
            is_last = len(before) == 3 or frame is self._frames[-1]
            yield replace(scene, elsewhere=before) if is_last else scene
            before = [] if is_last else [*before, scene]
