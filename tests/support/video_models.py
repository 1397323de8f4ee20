"""Models with no weights that say which frames of a video they were given, and at which times.

They read that from what the real processors of `transformers` made. Each frame of a test's video has a grey of its own.
"""

import re
import tempfile
from types import SimpleNamespace
from typing import NamedTuple

import cv2
import numpy as np
import torch
from transformers.image_utils import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD, OPENAI_CLIP_MEAN, OPENAI_CLIP_STD

from support import stubs

_CLIP, _HALF = (OPENAI_CLIP_MEAN[0], OPENAI_CLIP_STD[0]), (0.5, 0.5)
_IMAGENET = (IMAGENET_DEFAULT_MEAN[0], IMAGENET_DEFAULT_STD[0])
# The mean and the deviation by which each family's processor normalises the red of a video.
_SCALES = {"qwen3": _HALF, "smolvlm": _HALF, "llava": _HALF, "own": _IMAGENET}


class Seen(NamedTuple):
    """One question, as it reached a model."""

    question: int
    greys: list
    is_video: bool
    times: list | None = None
    """Each step's, if the prompt has them in words."""
    seconds_a_step: float | None = None


def seen_in(family, prompts, inputs):
    """Read a batch whose questions all have one video, or all have the same number of images."""
    is_video, reds = _reds(inputs, prompts)
    mean, deviation = _SCALES.get(family, _CLIP)
    if family == "qwen3" and not is_video:
        mean, deviation = _CLIP
    greys = np.array_split([round((float(red) * deviation + mean) * 255) for red in reds], len(prompts))
    steps = inputs.get("second_per_grid_ts", [None] * len(prompts))
    return [
        Seen(
            int(re.search(r"Question (\d+)", prompt)[1]),
            row.tolist(),
            is_video,
            _times_in(prompt),
            step and float(step),
        )
        for prompt, row, step in zip(prompts, greys, steps, strict=True)
    ]


def _reds(inputs, prompts):
    """Say whether the pixels are a video's, and give the mean red of each frame."""
    if "video_grid_thw" in inputs:  # A row is a patch of two frames: channel, frame, pixels.
        rows = inputs["pixel_values_videos"].split(
            [h * w for t, h, w in inputs["video_grid_thw"].tolist() for _ in range(t)]
        )
        return True, [red for step in rows for red in step.reshape(len(step), 3, 2, -1)[:, 0].mean((0, 2))]
    if "image_grid_thw" in inputs:
        rows = inputs["pixel_values"].split(inputs["image_grid_thw"].prod(1).tolist())
        return False, [image.reshape(len(image), 3, -1)[:, 0].mean() for image in rows]
    pixels = next(inputs[name] for name in ("pixel_values_videos", "pixel_values", "images") if name in inputs)
    pixels = torch.cat(list(pixels)) if isinstance(pixels, list) else pixels
    if "image_sizes" in inputs and pixels.ndim == 5 and "pixel_values_videos" not in inputs:
        pixels = pixels[:, 0]  # The whole image comes before its tiles.
    is_video = (
        "pixel_values_videos" in inputs or "modalities" in inputs or bool(re.search("Frame ?(1:|from)", prompts[0]))
    )
    return is_video, pixels.flatten(0, -4)[:, 0].float().flatten(1).median(1).values


def _times_in(prompt):
    of_qwen = [float(seconds) for seconds in re.findall(r"<([\d.]+) seconds>", prompt)]
    of_smolvlm = [60 * int(minutes) + int(seconds) for minutes, seconds in re.findall(r"from (\d\d):(\d\d)", prompt)]
    return of_qwen or of_smolvlm or None


def watcher(family, seen):
    """A class to stand for a model of that family, which adds what it is given to `seen`."""

    class Watcher(stubs.Counter):
        def generate(self, input_ids, max_new_tokens, **inputs):
            seen.extend(seen_in(family, self._tokenizer.batch_decode(input_ids.clamp(min=0)), inputs))
            reply = torch.tensor([self._tokenizer.encode("1<end>")] * len(input_ids))
            return torch.cat([input_ids] * self._returns_prompt + [reply], 1)

        def chat(self, tokenizer, pixel_values, question, generation_config, **options):
            tiles = options.get("num_patches_list") or [1] * len(pixel_values)
            firsts = np.cumsum([0, *tiles[:-1]]).tolist()
            seen.extend(seen_in(family, [question], {"pixel_values": pixel_values[firsts]}))
            return "1", []

    return Watcher


class LikeVllm:
    """Qwen3-VL's real processor behind what vLLM 0.36 does with a video, in its engine and in its server."""

    def __init__(self, seen):
        self._seen, (self.processor, _) = seen, stubs.processor("qwen3")

    def engine(self):
        def generate(_, prompts, sampling_params):
            for prompt in prompts:
                media = prompt["multi_modal_data"]
                self._process(
                    prompt["prompt"], media.get("image"), media.get("video"), prompt.get("mm_processor_kwargs")
                )
            output = SimpleNamespace(text="1", finish_reason="stop")
            return [SimpleNamespace(outputs=[output], prompt_token_ids=[0]) for _ in prompts]

        return type("LLM", (), {"__init__": lambda *_, **__: None, "generate": generate})

    def server(self, asked):
        loading = asked.settings.get("media_io_kwargs", {}).get("video", {})
        videos = [_loaded(data, **loading) for data in asked.videos]
        marks = "<|vision_start|><|video_pad|><|vision_end|>" * len(videos) + "<|image_pad|>|" * len(asked.urls)
        self._process(marks + asked.text, asked.opened(), videos, asked.settings.get("mm_processor_kwargs"))
        return "1"

    def _process(self, text, images, videos, options):
        if videos:
            frames, metadata = zip(*videos, strict=True)
            options = {"do_sample_frames": metadata[0].get("do_sample_frames", False), **(options or {})}
            metadata = [{name: one[name] for name in one if name != "do_sample_frames"} for one in metadata]
            options |= {"videos": list(frames), "video_metadata": metadata}
        inputs = self.processor(text=[text], images=images or None, return_tensors="pt", **(options or {}))
        self._seen.extend(seen_in("qwen3", self.processor.batch_decode(inputs["input_ids"]), inputs))


def _loaded(data, num_frames=32, video_backend="qwen3_vl"):
    """Decode with OpenCV. The loader of Qwen's family takes two frames a second, and the plain one `num_frames`."""
    with tempfile.NamedTemporaryFile(suffix=".mp4") as file:
        file.write(data)
        file.flush()
        capture = cv2.VideoCapture(file.name)
        total, rate = int(capture.get(cv2.CAP_PROP_FRAME_COUNT)), capture.get(cv2.CAP_PROP_FPS)
        frames = np.stack([capture.read()[1][..., ::-1] for _ in range(total)])
    wanted = num_frames if video_backend == "opencv" else max(4, int(total / rate * 2))
    indices = np.linspace(0, total - 1, min(total, wanted), dtype=int).tolist()
    metadata = {"total_num_frames": total, "fps": rate, "duration": total / rate, "frames_indices": indices}
    return frames[indices], metadata | {"do_sample_frames": len(indices) == total}
