"""Moved to `common.options`."""

from spatial_tasks.benchmarks.common.options import without_options as without_options
