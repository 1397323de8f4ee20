"""What this VLMEvalKit lacks of the things that we patch."""

from spatial_tasks.errors import SpatialTasksError

gone: list[str] = []


def require(task: str) -> None:
    """Stop `task` if the host lacks a target."""
    if gone:
        raise SpatialTasksError(
            f"{task} cannot run, since this VLMEvalKit has changed or removed {', '.join(gone)}. Install the release "
            'that we test with: pip install "ms-vlmeval==0.0.20"'
        )
