"""What a corpus is to hold, and how that is cut into parts. A part depends on the plan and its own number alone."""

import hashlib
import importlib
import inspect
import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

from spatial_tasks.errors import SpatialTasksError, some, warn
from spatial_tasks.generate import VERSION
from spatial_tasks.generate.families import FAMILIES
from spatial_tasks.generate.registry import LEVELS, Family
from spatial_tasks.generate.sources import kitti, omni3d, photos
from spatial_tasks.generate.sources.frames import Frame, PhotoSet
from spatial_tasks.generate.stream import GeneratedQuestion
from spatial_tasks.generate.world import FRAMES
from spatial_tasks.training.corpus.family_names import FamilyName, families_named
from spatial_tasks.training.corpus.parts import RENDERED, TRAIN, VALIDATION, CorpusPart

_RENDERED_TERMS = (
    "Every image is rendered or drawn by spatial-tasks, from shapes and textures that its code makes. The corpus "
    "holds nobody else's data, and spatial-tasks sets no terms on it."
)
_READERS = {"kitti": kitti.read, "omni3d": omni3d.read, "photos": photos.read}
_SMALLEST_PART, _LARGEST_PART = 46, 1000
_ENOUGH_PARTS = 64
_SMALLEST_VIDEO_PART = 130
"""A clip takes seconds to render, so many questions must share it."""
_MOST_ROWS = 9_000_000
"""Their parts still fit in a folder of the Hub, which may have 10,000 entries."""
_FEWEST_PHOTOS = 16
_FRAMES_RANGE, _FRAMES_FOR_ALL = (4, 128), 16
_PROBLEMS_SHOWN = 10


class _Split(NamedTuple):
    name: str
    question_numbers: range
    photos: Sequence[Frame]
    part_numbers: range


@dataclass(frozen=True)
class Plan:
    n: int
    """How many rows, with twins and both splits."""
    seed: int
    source: str = RENDERED
    family_names: tuple[FamilyName, ...] = ()
    images: Path | None = None
    skip_bad: bool = False
    _: KW_ONLY
    level: int = 1
    video: bool = False
    """Whether `all` means the families that ask about videos. Naming only such families comes to the same."""
    frames: int | None = None
    twins: bool = False
    reasoning: bool = False
    geometry: bool = False
    validation: float = 0

    def __post_init__(self) -> None:
        self._check_numbers()
        self._check_video()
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

    @property
    def licence(self) -> str:
        """As the Hub names it."""
        return self.album.licence if self.album else "cc0-1.0"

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
        return families_named(self.family_names, for_photos=self.kind != RENDERED, video=self.video, twins=self.twins)

    @cached_property
    def video_frames(self) -> int | None:
        """How many frames each video has. None for a corpus of images."""
        is_video = any(family.needs.is_video for family in self.families.values())
        return (self.frames or FRAMES) if is_video else None

    @cached_property
    def rows(self) -> dict[str, int]:
        """How many each split is to have."""
        if not self.validation:
            return {TRAIN: self.n}
        held_out = round(self.n * self.validation / self._rows_a_question) * self._rows_a_question
        return {TRAIN: self.n - held_out, VALIDATION: held_out}

    @property
    def parts(self) -> int:
        return self._splits[-1].part_numbers.stop

    def part(self, number: int) -> CorpusPart:
        [split] = (split for split in self._splits if number in split.part_numbers)
        place, parts, size = split.part_numbers.index(number), len(split.part_numbers), len(split.question_numbers)
        return CorpusPart(
            number=number,
            split=split.name,
            question_numbers=split.question_numbers[size * place // parts : size * (place + 1) // parts],
            seed=self.seed,
            kind=self.kind,
            family_names=self.family_names,
            photos=split.photos[place::parts],
            skip_bad=self.skip_bad,
            level=self.level,
            frames=self.video_frames,
            twins=self.twins,
            reasoning=self.reasoning,
            geometry=self.geometry,
        )

    def questions(self, part: int) -> Iterator[GeneratedQuestion]:
        return self.part(part).questions()

    def check_renderer(self) -> None:
        """Raise if the scenes are to be rendered, and the extra for that is not installed."""
        if self.kind == RENDERED:
            importlib.import_module("spatial_tasks.generate.rooms")

    def identity(self) -> dict[str, Any]:
        """Return all that the rows depend on, with no path in it. An option that is not set has no key."""
        digest = hashlib.sha256()
        for frame in self.album.frames if self.album else ():
            digest.update(frame.fingerprint())
        users_families = [family for name, family in self.families.items() if name not in FAMILIES]
        for family in users_families:
            with suppress(OSError, TypeError):  # Not every function has its source at hand.
                digest.update(Path(inspect.getfile(family.function)).read_bytes())
        fields = {"generator": VERSION, "n": self.n, "seed": self.seed, "source": self.kind}
        options = {
            "level": self.level if self.level > 1 else None,
            "frames": self.video_frames,
            "twins": self.twins,
            "reasoning": self.reasoning,
            "geometry": self.geometry,
            "validation": self.validation,
        }
        fields |= {name: value for name, value in options.items() if value}
        return fields | {"families": list(self.families), "inputs": digest.hexdigest()[:16]}

    @property
    def _rows_a_question(self) -> int:
        return 2 if self.twins else 1

    @cached_property
    def _splits(self) -> list[_Split]:
        splits, question, part = [], 0, 0
        for name, rows in self.rows.items():
            own_photos = self._photos_of(name)
            questions = range(question, question + rows // self._rows_a_question)
            parts = range(part, part + self._parts_for(rows, own_photos))
            splits.append(_Split(name, questions, own_photos, parts))
            question, part = questions.stop, parts.stop
        return splits

    def _parts_for(self, rows: int, own_photos: Sequence[Frame]) -> int:
        fewest, most = math.ceil(rows / _LARGEST_PART), math.ceil(rows / _SMALLEST_PART)
        if self.video_frames:
            most = min(most, max(2, rows // _SMALLEST_VIDEO_PART))
        if own_photos:
            most = min(most, max(1, len(own_photos) // _FEWEST_PHOTOS))
        return min(most, max(fewest, _ENOUGH_PARTS))

    def _photos_of(self, split: str) -> Sequence[Frame]:
        if not self.album:
            return []
        if not self.validation:
            return self.album.frames
        own = [photo for photo in self.album.frames if _split_of(photo, self.validation) == split]
        if not own:
            raise SpatialTasksError(
                f"With --validation {self.validation:g}, none of the {len(self.album.frames):,} photos falls in the "
                f"split {split}. Give more photos, or a share nearer to 0.5."
            )
        return own

    def _check_numbers(self) -> None:
        _check_range("--n", self.n, 1, _MOST_ROWS, "For more, write several corpora with different seeds.")
        _check_range("--level", self.level, LEVELS[0], LEVELS[-1])
        if not isinstance(self.seed, int) or self.seed < 0:
            raise SpatialTasksError(f"--seed is {self.seed!r}. Give a whole number, 0 or more.")
        if self.frames is not None:
            _check_range("--frames", self.frames, *_FRAMES_RANGE)
        if self.twins and self.n % 2:
            raise SpatialTasksError(f"--n is {self.n:,}, and with --twins rows come in pairs. Give an even number.")
        if not 0 <= self.validation < 1:
            raise SpatialTasksError(f"--validation is {self.validation:g}. Give a share under 1, such as 0.1.")
        if not all(self.rows.values()):
            raise SpatialTasksError(
                f"--validation {self.validation:g} of {self.n:,} rows leaves a split empty. Raise --n, or give a share "
                "nearer to 0.5."
            )

    def _check_video(self) -> None:
        if not (self.video or self.video_frames):
            if self.frames:
                raise SpatialTasksError("--frames is only for videos. Add --video, or leave it out.")
            return
        if self.kind != RENDERED:
            raise SpatialTasksError(
                "Videos are rendered, and cannot be made of photos. Leave out --source, or --video and its families."
            )
        if of_images := [name for name, family in self.families.items() if not family.needs.is_video]:
            raise SpatialTasksError(
                f"A corpus has videos or images, and these families ask about images: {some(of_images)}. Write a "
                "corpus of each kind. With --video, `all` means the families that ask about videos."
            )
        if self.frames and self.frames < _FRAMES_FOR_ALL and "all" in (self.family_names or ("all",)):
            raise SpatialTasksError(
                f"Routes and trajectories cannot be told from {self.frames} frames. Give --frames {_FRAMES_FOR_ALL} or "
                "more, or name families that need fewer, as in --family walk_counting."
            )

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


def _check_range(flag: str, value: int, least: int, most: int, advice: str = "") -> None:
    if not isinstance(value, int) or not least <= value <= most:
        raise SpatialTasksError(f"{flag} is {value!r}. Give a whole number from {least} to {most:,}. {advice}".strip())


def _split_of(photo: Frame, share: float) -> str:
    """Go by the name alone, so that no seed and no other photo moves a photo to the other side."""
    along = int(hashlib.sha256(ascii(photo.name).encode()).hexdigest()[:12], 16) / 16**12
    return VALIDATION if along < share else TRAIN
