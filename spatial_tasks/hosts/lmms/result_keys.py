"""The keys that we add to lmms-eval's results."""

SUMMARIES = "spatial_tasks"
"""The key of our tasks' summaries in the host's results."""

UNASKED = "spatial_tasks_unasked"
"""The key of the tasks that --max_tokens did not reach, if there are any."""
