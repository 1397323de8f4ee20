"""The adapters, and the only place that imports a host."""

from functools import cache


@cache
def register_on_import() -> None:
    """Register with each host once it is imported, without importing it.

    Importing a host takes seconds, and importing VLMEvalKit turns off certificate checks for the whole process.
    """
    from wrapt import register_post_import_hook

    from spatial_tasks.hosts.lmms import registration as lmms
    from spatial_tasks.hosts.vlmeval import patches as vlmeval

    register_post_import_hook(lambda _: lmms.register(), "lmms_eval.tasks")
    vlmeval.on_import()
