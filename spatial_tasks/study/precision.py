"""How many questions it takes to know a score, or a difference, to a wanted precision."""

import math
from collections.abc import Sequence

from spatial_tasks.errors import SpatialTasksError

USUAL_POINTS = (5.0, 2.0, 1.0)


def check_points(points: Sequence[float]) -> None:
    if wrong := [one for one in points if not 0.01 <= one <= 50]:
        raise SpatialTasksError(f"--precision is {wrong[0]:g}. Give points from 0.01 to 50, such as 2 for ±2 points.")


def questions_for(points: float, n: int, ci95: tuple[float, float]) -> int:
    """Return how many questions narrow an interval that `n` gave, so that it reaches so many points each way."""
    low, high = ci95
    return math.ceil(n * (100 * (high - low) / 2 / points) ** 2)


def with_shared_scenes(questions: int, scene_sizes: Sequence[int]) -> int | None:
    """Return how many a sample of a task needs instead, if all questions about a scene score alike.

    It is None if no number would do.
    """
    size = sum(scene_sizes)
    sharing = sum(own * (own - 1) for own in scene_sizes) / max(1, size * (size - 1))  # The chance for two questions.
    return math.ceil(questions * (1 - sharing) / (1 - questions * sharing)) if questions * sharing < 1 else None
