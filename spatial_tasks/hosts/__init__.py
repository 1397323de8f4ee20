"""The adapters, and the only place that imports a host."""

from functools import cache


@cache
def register_on_import() -> None:
    """Importing a host takes seconds, and importing VLMEvalKit turns off certificate checks for the whole process."""
    from wrapt import register_post_import_hook

    from spatial_tasks.hosts.lmms import registration as lmms
    from spatial_tasks.hosts.vlmeval import registration as vlmeval

    register_post_import_hook(lambda _: lmms.register(), "lmms_eval.tasks")
    register_post_import_hook(vlmeval.add_tasks, "vlmeval.dataset")
    register_post_import_hook(vlmeval.add_agent, "vlmeval.api")
    register_post_import_hook(lambda module: vlmeval.guard_images(module.BaseModel), "vlmeval.vlm.base")
    register_post_import_hook(lambda module: vlmeval.guard_images(module.BaseAPI), "vlmeval.api.base")
