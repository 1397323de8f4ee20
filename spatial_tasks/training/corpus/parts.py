"""One part of a corpus, and the questions that it holds."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from spatial_tasks.errors import SpatialTasksError, warn
from spatial_tasks.generate import VERSION
from spatial_tasks.generate.rendered import rendered_questions
from spatial_tasks.generate.sources.frames import Frame
from spatial_tasks.generate.stream import GeneratedQuestion, until_spent
from spatial_tasks.generate.world import FRAMES, Scene
from spatial_tasks.training.corpus.family_names import FamilyName, families_named

RENDERED = "rendered"
TRAIN, VALIDATION = "train", "validation"
_PER_ROOM, _PER_PHOTO = 24, 8


@dataclass(frozen=True, kw_only=True)
class CorpusPart:
    """All that a worker needs to make one part, so that it need not read the source again."""

    number: int
    split: str
    question_numbers: range
    """Twins have none of their own."""
    seed: int
    kind: str
    family_names: tuple[FamilyName, ...]
    photos: Sequence[Frame]
    """Empty for rendered scenes."""
    skip_bad: bool
    level: int
    frames: int | None
    """How many each video has. None for questions about images."""
    twins: bool
    reasoning: bool
    geometry: bool

    @property
    def rows(self) -> int:
        return len(self.question_numbers) * (2 if self.twins else 1)

    def questions(self) -> Iterator[GeneratedQuestion]:
        """Yield its questions. No other part has its scenes."""
        return self._about_rendered_scenes() if self.kind == RENDERED else self._about_photos()

    def _about_rendered_scenes(self) -> Iterator[GeneratedQuestion]:
        # A scene's name starts with its split, so no seed leads to a scene of the other split, or of a test.
        prefix = f"{self.split}-v{VERSION}-{self.seed}-{self.number}"
        families = families_named(self.family_names, for_photos=False, video=bool(self.frames), twins=self.twins)
        frames = self.frames or FRAMES
        try:
            yield from rendered_questions(
                prefix,
                families,
                self.question_numbers,
                per_scene=_PER_ROOM,
                turns=8,
                level=self.level,
                frames=frames,
                twins=self.twins,
            )
        except SpatialTasksError as error:
            if frames < FRAMES:
                raise SpatialTasksError(f"{error} Or raise --frames, since {frames} may be too few for it.") from error
            raise

    def _about_photos(self) -> Iterator[GeneratedQuestion]:
        scenes = _Photos(self.photos, f"{self.kind}-{self.seed}", self.skip_bad)
        per_scene = min(_PER_PHOTO, math.ceil(self.rows / len(self.photos)))
        families = families_named(self.family_names, for_photos=True)
        return until_spent(scenes, families, self.rows, per_scene=per_scene, level=self.level)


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
