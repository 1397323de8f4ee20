"""The global random generators, from which a model in this process samples. PyTorch's count only if it is loaded."""

import random
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import numpy as np


def seed_generators(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    if torch := sys.modules.get("torch"):
        torch.manual_seed(seed)


@contextmanager
def random_state_kept() -> Iterator[None]:
    """Put every generator back as it was, so that the caller draws the numbers that it would have drawn anyway."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())
        if torch := sys.modules.get("torch"):
            stack.enter_context(torch.random.fork_rng(devices=range(torch.cuda.device_count())))
            if torch.backends.mps.is_available():
                stack.callback(torch.mps.set_rng_state, torch.mps.get_rng_state())
        yield
