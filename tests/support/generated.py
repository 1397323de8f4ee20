"""Generated tests that are small enough to make in a test."""

from spatial_tasks.benchmarks.fresh import Fresh
from spatial_tasks.benchmarks.fresh_hard import FreshHard
from spatial_tasks.benchmarks.fresh_video import FreshVideo


def shrink_generated_tests(monkeypatch):
    """Leave one question of each family of images, and three about clips."""
    for test in (Fresh, FreshHard):
        monkeypatch.setattr(test, "recipe", test.recipe._replace(per_family=1))
    families = ("walk_counting", "appearance_order", "maze_in_the_dark")
    monkeypatch.setattr(FreshVideo, "recipe", FreshVideo.recipe._replace(families=families, per_family=1, levels=(1,)))
