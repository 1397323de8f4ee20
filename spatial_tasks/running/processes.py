"""What the processes of a run under torchrun or accelerate tell each other. A run in one needs no PyTorch."""

import sys
from typing import Any, TypeVar

T = TypeVar("T")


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


def _group() -> Any:
    """Return `torch.distributed` if it joins this process to others."""
    distributed = sys.modules.get("torch.distributed")
    is_joined = distributed and distributed.is_available() and distributed.is_initialized()
    return distributed if distributed and is_joined and distributed.get_world_size() > 1 else None
