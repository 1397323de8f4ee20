"""Make lmms-eval find our tasks. It runs in every evaluation, so it imports little and never raises there."""

import importlib
import sys
from typing import Any

from spatial_tasks.errors import warn
from spatial_tasks.hosts.lmms import patches
from spatial_tasks.hosts.lmms.index import is_the_hosts_command
from spatial_tasks.secrets import redact_output_from_now_on


def entry_point() -> list[Any]:
    """Add our tasks and return our models. The host calls this, to ask for models, when its evaluator is imported."""
    try:
        from lmms_eval.models.registry_v2 import ModelManifest

        register()
        return [
            ModelManifest("spatial_hf", chat_class_path="spatial_tasks.hosts.lmms.model.SpatialHF"),
            ModelManifest("spatial_agent", chat_class_path="spatial_tasks.hosts.lmms.agent.SpatialAgent"),
        ]
    except Exception as error:  # An error here would stop the host from loading later plugins.
        warn(f'our tasks could not be added to lmms-eval ({error!r}). Pass --include_path "$(spatial-tasks path)".')
        return []


def register() -> None:
    patches.at_start()
    if is_the_hosts_command():
        import_loggers_first()
        redact_output_from_now_on()


def import_loggers_first() -> None:
    """Import Weights & Biases if it is used. It keeps what is written to the streams that it finds on import."""
    if any(argument.startswith("--wandb_args") for argument in sys.argv):
        importlib.import_module("wandb")
