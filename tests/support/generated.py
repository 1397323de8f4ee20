"""Generated tests that are small enough to make in a test."""

from spatial_tasks.benchmarks.fresh import Fresh
from spatial_tasks.benchmarks.fresh_video import FreshVideo


def shrink_generated_tests(monkeypatch):
    for test in (Fresh, FreshVideo):
        monkeypatch.setattr(test, "recipe", test.recipe._replace(per_family=1))
