"""What the processes of a run under torchrun or accelerate tell each other."""

from typing import TypeVar

import torch.distributed as distributed

T = TypeVar("T")


def gathered(value: T) -> list[T]:
    """Gather the value of each process."""
    if not distributed.is_initialized() or distributed.get_world_size() == 1:
        return [value]
    values = [value] * distributed.get_world_size()
    distributed.all_gather_object(values, value)
    return values
