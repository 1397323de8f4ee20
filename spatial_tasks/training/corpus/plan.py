"""What a corpus is to hold, and how that is cut into parts. A part depends on the plan and its own number alone."""

import hashlib
import importlib
import inspect
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any

from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.generate import VERSION
from spatial_tasks.generate.families import FAMILIES
from spatial_tasks.generate.registry import Family
from spatial_tasks.generate.rendered import rendered_questions
from spatial_tasks.generate.sources import kitti, omni3d, photos
from spatial_tasks.generate.sources.frames import Frame, PhotoSet
from spatial_tasks.generate.stream import GeneratedQuestion, until_spent
from spatial_tasks.generate.world import Scene
from spatial_tasks.training.corpus.family_names import families_named

RENDERED = "rendered"
_RENDERED_TERMS = (
    "Every image is rendered or drawn by spatial-tasks, from shapes and textures that its code makes. The corpus "
    "holds nobody else's data, and spatial-tasks sets no terms on it."
)
_READERS = {"kitti": kitti.read, "omni3d": omni3d.read, "photos": photos.read}
_SMALLEST_PART, _LARGEST_PART = 46, 1000
_ENOUGH_PARTS = 64
_FEWEST_FRAMES = 16
_PER_ROOM, _PER_PHOTO = 24, 8
_PROBLEMS_SHOWN = 10


@dataclass(frozen=True)
class CorpusPart:
    """All that a worker needs to make one part, so that it need not read the source again."""

    number: int
    question_numbers: range
    seed: int
    kind: str
    family_names: tuple[str, ...]
    frames: Sequence[Frame]
    """Empty for rendered scenes."""
    skip_bad: bool
    level: int
    twins: bool
    reasoning: bool

    @property
    def rows(self) -> int:
        return len(self.question_numbers) * (2 if self.twins else 1)

    def questions(self) -> Iterator[GeneratedQuestion]:
        """Yield its questions. No other part has its scenes."""
        families = families_named(self.family_names, for_photos=self.kind != RENDERED)
        if self.kind == RENDERED:
            # The names of the tests' scenes never start with "train", so no seed leads to one of them here.
            prefix = f"train-v{VERSION}-{self.seed}-{self.number}"
            return rendered_questions(
                prefix,
                families,
                self.question_numbers,
                per_scene=_PER_ROOM,
                turns=8,
                level=self.level,
                twins=self.twins,
            )
        scenes = _Photos(self.frames, f"{self.kind}-{self.seed}", self.skip_bad)
        wanted = len(self.question_numbers)
        per_scene = min(_PER_PHOTO, math.ceil(wanted / len(self.frames)))
        return until_spent(scenes, families, wanted, per_scene=per_scene, level=self.level)


@dataclass(frozen=True)
class Plan:
    n: int
    seed: int
    source: str = RENDERED
    family_names: tuple[str, ...] = ()
    images: Path | None = None
    skip_bad: bool = False
    level: int = 1
    twins: bool = False
    reasoning: bool = False

    def __post_init__(self) -> None:
        if self.twins and self.n % 2:
            raise SpatialTasksError(f"--n is {self.n:,}, and with --twins rows come in pairs. Give an even number.")
        if self.twins and self.kind != RENDERED:
            raise SpatialTasksError(
                "A twin needs a changed scene, and a photo cannot be changed. Leave out --twins, or --source."
            )

    @property
    def kind(self) -> str:
        return self.source.partition(":")[0]

    @property
    def terms(self) -> str:
        return self.album.terms if self.album else _RENDERED_TERMS

    @cached_property
    def album(self) -> PhotoSet | None:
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
            self._report_problems(album)
        if not album.frames:
            raise SpatialTasksError(f"{path} lists no photo. Check that it is the right file.")
        Random(self.seed).shuffle(album.frames)
        return album

    @cached_property
    def families(self) -> dict[str, Family]:
        return families_named(self.family_names, for_photos=self.kind != RENDERED)

    @cached_property
    def parts(self) -> int:
        fewest, most = math.ceil(self.n / _LARGEST_PART), math.ceil(self.n / _SMALLEST_PART)
        parts = min(most, max(fewest, _ENOUGH_PARTS))
        if self.album:
            return min(parts, max(1, len(self.album.frames) // _FEWEST_FRAMES))
        return parts

    def part(self, number: int) -> CorpusPart:
        n = self.n // 2 if self.twins else self.n
        question_numbers = range(n * number // self.parts, n * (number + 1) // self.parts)
        frames = self.album.frames[number :: self.parts] if self.album else []
        options = self.skip_bad, self.level, self.twins, self.reasoning
        return CorpusPart(number, question_numbers, self.seed, self.kind, self.family_names, frames, *options)

    def questions(self, part: int) -> Iterator[GeneratedQuestion]:
        return self.part(part).questions()

    def check_renderer(self) -> None:
        """Raise if the scenes are to be rendered, and the extra for that is not installed."""
        if self.kind == RENDERED:
            importlib.import_module("spatial_tasks.generate.rooms")

    def identity(self) -> dict[str, Any]:
        """Return all that the questions depend on, with no path in it."""
        digest = hashlib.sha256()
        for frame in self.album.frames if self.album else ():
            digest.update(frame.fingerprint())
        users_families = [family for name, family in self.families.items() if name not in FAMILIES]
        for family in users_families:
            with suppress(OSError, TypeError):  # Not every function has its source at hand.
                digest.update(Path(inspect.getfile(family.function)).read_bytes())
        fields = {"generator": VERSION, "n": self.n, "seed": self.seed, "source": self.kind}
        chosen = {"level": self.level > 1 and self.level, "twins": self.twins, "reasoning": self.reasoning}
        fields |= {name: value for name, value in chosen.items() if value}
        return fields | {"families": list(self.families), "inputs": digest.hexdigest()[:16]}

    def _report_problems(self, album: PhotoSet) -> None:
        """Refuse annotations that cannot be used, or with `skip_bad` warn of them."""
        heading = f"{len(album.problems):,} of the annotations cannot be used"
        if len(album.problems) > _PROBLEMS_SHOWN:
            heading += ", such as"
        message = "\n  ".join([f"{heading}:", *album.problems[:_PROBLEMS_SHOWN]])
        if not album.frames:
            raise SpatialTasksError(f"{message}\nMend them, since no other photo is left.")
        if not self.skip_bad:
            raise SpatialTasksError(f"{message}\nMend that, or add --skip-bad to leave such photos out.")
        warn(f"{message}\nTheir photos are left out.")


class _Photos:
    """The scenes of some frames, a few at a time. Every fourth scene takes wrong options from the three before it.

    Each photo supplies wrong options to one scene at most, or a rare one would be asked about again and again.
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
            if len(before) == 3 or frame is self._frames[-1]:
                yield replace(scene, elsewhere=before)
                before = []
            else:
                yield scene
                before.append(scene)
