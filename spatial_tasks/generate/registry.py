"""What a question family is, and how it declares itself."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from random import Random
from typing import Any, TypeVar

from spatial_tasks.generate.drafts import Draft

LEVELS = (1, 2, 3)
L = TypeVar("L")


class Need(Enum):
    """What a family must be given. The first three get a Scene, and the others a SceneClip."""

    NOTHING = auto()
    """It draws a puzzle of its own."""
    PHOTO = auto()
    BOXES = auto()
    """Views with their cameras, and things with their 3D boxes."""
    WALK = auto()
    """A walk through a home, in which nothing moves."""
    MOTION = auto()
    """One room, in which things move."""
    TIMES = auto()
    """Only the times of a clip's frames. It draws a video of its own."""

    @property
    def is_video(self) -> bool:
        return self in (Need.WALK, Need.MOTION, Need.TIMES)


@dataclass(frozen=True)
class Family:
    """One kind of question."""

    name: str
    category: str
    needs: Need
    function: Callable[..., Draft | None]
    levels: tuple[Any, ...] = ()
    """What the function is told at each level. With none, it is told nothing, and is the same at every level."""
    only_by_name: bool = False
    """Whether `all` passes over it, so that the corpus which a seed gives by default stays as it is."""
    has_twins: bool = True
    """False where no change of a scene changes an answer. A corpus of twins then passes over it."""

    def __call__(self, scene: Any, random: Random, level: int = 1) -> Draft | None:
        if not self.levels:
            return self.function(scene, random)
        return self.function(scene, random, self.levels[level - 1])


def family(
    category: str,
    *,
    needs: Need = Need.BOXES,
    levels: tuple[L, L, L] | tuple[()] = (),
    only_by_name: bool = False,
    has_twins: bool = True,
) -> Callable[[Callable[..., Draft | None]], Family]:
    """Make a family of a function, which takes a scene, a `random.Random` and, if it has `levels`, one of them."""
    return lambda function: Family(function.__name__, category, needs, function, levels, only_by_name, has_twins)
