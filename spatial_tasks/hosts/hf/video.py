"""Give a processor of `transformers` a video's frames with their true times, and keep it from sampling them again."""

import inspect
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import transformers

from spatial_tasks.data.clips import spacing
from spatial_tasks.errors import SpatialTasksError

_TICKS_A_SECOND = 1000  # A time can be given only as a frame's number and a rate.
_AS_IMAGES = "unset SPATIAL_TASKS_VIDEO to send the frames as images"


class TimedFrames(NamedTuple):
    frames: Any
    """A list of Pillow images, or the tensor that a wrapper has made of them."""
    times: Sequence[float]
    duration: float

    def metadata(self) -> dict[str, Any]:
        """Return the fields of a `VideoMetadata`. Frames beyond the `times` are repeats of the last.

        Its total is the one from which `transformers` works out the frames' true rate.
        """
        times = [*self.times, *[self.times[-1]] * (len(self.frames) - len(self.times))]
        return {
            "fps": _TICKS_A_SECOND,
            "frames_indices": [round(time * _TICKS_A_SECOND) for time in times],
            "total_num_frames": max(1, round(len(times) * spacing(self.times, self.duration) * _TICKS_A_SECOND)),
            "duration": self.duration,
        }


def check_takes_video(processor: Any) -> None:
    name = type(processor).__name__
    if not _takes_times() and not name.startswith("Qwen2"):
        raise SpatialTasksError(
            f"Under transformers {transformers.__version__}, {name} cannot be told which frames a video has, and "
            f"when. Use transformers 4.56 or later, or {_AS_IMAGES}."
        )
    if not getattr(processor, "video_token", None):
        raise SpatialTasksError(
            f"This model has no input for video, as its {name} shows. Use another, or {_AS_IMAGES}."
        )


def with_videos(processor: Any, videos: Sequence[TimedFrames], /, **arguments: Any) -> Any:
    """Call the processor with its `arguments`, and these videos in place of any that they have."""
    check_takes_video(processor)
    _check_prompt(processor, len(videos), arguments)
    step = _frames_a_step(processor)
    videos = [_in_whole_steps(video, step) for video in videos]
    arguments = arguments | {"images": arguments.get("images") or None, "videos": [one.frames for one in videos]}
    if _takes_times():
        arguments |= {"video_metadata": [video.metadata() for video in videos], "do_sample_frames": False}
    inputs = processor(**arguments)
    if "second_per_grid_ts" in inputs:  # Qwen2.5-VL's seconds for each step, which most releases take from elsewhere.
        seconds, given = [step * spacing(one.times, one.duration) for one in videos], inputs["second_per_grid_ts"]
        inputs["second_per_grid_ts"] = seconds if isinstance(given, list) else given.float().new_tensor(seconds)
    return inputs


def _takes_times() -> bool:
    metadata = getattr(getattr(transformers, "video_utils", None), "VideoMetadata", None)
    return metadata is not None and "frames_indices" in inspect.signature(metadata).parameters


def _check_prompt(processor: Any, videos: int, arguments: dict[str, Any]) -> None:
    text = arguments["text"]
    if "".join(text).count(processor.video_token) < videos:
        raise SpatialTasksError(f"This model's chat template drops a video. Use another template, or {_AS_IMAGES}.")
    if arguments.get("images") and _has_one_input_for_both(processor):
        raise SpatialTasksError(
            f"{type(processor).__name__} would lose the images of a question that also has a video. Leave out such "
            f"questions with SPATIAL_TASKS_ITEMS, or {_AS_IMAGES}."
        )


def _has_one_input_for_both(processor: Any) -> bool:
    return "pixel_values" in getattr(getattr(processor, "video_processor", None), "model_input_names", ())


def _frames_a_step(processor: Any) -> int:
    """Return how many neighbouring frames the model merges."""
    inner = getattr(processor, "video_processor", None) or processor.image_processor
    return int(getattr(inner, "temporal_patch_size", 1))


def _in_whole_steps(video: TimedFrames, step: int) -> TimedFrames:
    """Return the frames as one array, in which the last is repeated only as far as the model's last step needs."""
    count = len(video.times)
    numbers = [*range(count), *[count - 1] * (-count % step)]
    frames = np.stack(video.frames) if isinstance(video.frames, list) else video.frames
    return video._replace(frames=frames[numbers])
