"""Moved to `items.rows`."""

from spatial_tasks.benchmarks.items.rows import MARKER as MARKER
