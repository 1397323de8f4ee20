"""Moved to `common.wording`."""

from spatial_tasks.benchmarks.common.wording import plain_text as plain_text
