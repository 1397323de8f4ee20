"""End the processes of a run under torchrun or accelerate cleanly."""

import atexit
from functools import cache

import torch.distributed as distributed

from spatial_tasks.hosts.lmms.preflight import world_size


@cache
def end_group_at_exit() -> None:
    """Have a Gloo process group ended before the interpreter is, which the host never does.

    Its threads free tensors after the last barrier. If Python is shutting down by then, a finished run aborts.
    NCCL is left alone, since ending it can wait for ever on a process that has failed.
    """
    atexit.register(_end_group)


def _end_group() -> None:
    if world_size() > 1 and distributed.is_initialized() and "nccl" not in distributed.get_backend_config():
        distributed.destroy_process_group()
