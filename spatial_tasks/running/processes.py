"""What the processes of a run under torchrun or accelerate tell each other. A run in one needs no PyTorch."""

import atexit
import sys
from functools import cache
from typing import Any, TypeVar

from spatial_tasks.environment import world_size

T = TypeVar("T")


def join_launched() -> None:
    """Join the processes that a launcher has started, unless the caller's script has done so."""
    if world_size() > 1 and not _group():
        import torch
        from accelerate import PartialState

        PartialState(cpu=not torch.cuda.is_available())
        end_group_at_exit()


def gathered(value: T) -> list[T]:
    """Gather the value of each process."""
    if not (group := _group()):
        return [value]
    values = [value] * group.get_world_size()
    group.all_gather_object(values, value)
    return values


def place() -> tuple[int, int]:
    """Return this process's rank, and how many processes there are."""
    group = _group()
    return (group.get_rank(), group.get_world_size()) if group else (0, 1)


@cache
def end_group_at_exit() -> None:
    """Have a Gloo process group ended before the interpreter is, which neither accelerate nor lmms-eval does.

    Its threads free tensors after the last barrier. If Python is shutting down by then, a finished run aborts.
    NCCL is left alone, since ending it can wait for ever on a process that has failed.
    """
    atexit.register(_end_group)


def _end_group() -> None:
    if (group := _group()) and "nccl" not in group.get_backend_config():
        group.destroy_process_group()


def _group() -> Any:
    """Return `torch.distributed` if it joins this process to others."""
    distributed = sys.modules.get("torch.distributed")
    is_joined = distributed and distributed.is_available() and distributed.is_initialized()
    return distributed if distributed and is_joined and distributed.get_world_size() > 1 else None
