"""How many tokens a row can take in Qwen2.5-VL, worked out without its processor. Each figure is an upper bound."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spatial_tasks.training.corpus.encoding import Encoded

_PATCH_PX = 28
_ENLARGED = 160
"""Loaders enlarge a small image or frame to as many as 128 patches, and round each of its sides up."""
_AROUND_AN_IMAGE, _AROUND_A_PROMPT, _AFTER_AN_ANSWER = 2, 32, 2


class Lengths(NamedTuple):
    prompt_tokens: int = 0
    answer_tokens: int = 0
    pixels: int = 0
    """Of the largest image or frame, in whole patches."""

    @classmethod
    def of(cls, prompt: str, answer: str, media: Sequence[Encoded], *, pairs_frames: bool) -> "Lengths":
        """Count each byte of text as a token. With `pairs_frames`, two frames of a video share their tokens."""
        tokens, most = _AROUND_A_PROMPT + len(prompt.encode()), 0
        for one in media:
            patches = max(_ENLARGED, math.prod(math.ceil(side / _PATCH_PX) for side in one.size))
            images = one.frames or 1
            tokens += (math.ceil(images / 2) if pairs_frames else images) * (patches + _AROUND_AN_IMAGE)
            most = max(most, patches)
        return cls(tokens, len(answer.encode()) + _AFTER_AN_ANSWER, most * _PATCH_PX**2)

    @classmethod
    def longest(cls, rows: Iterable["Lengths"]) -> "Lengths":
        return cls(*map(max, zip(*rows, strict=True)))

    @property
    def row_tokens(self) -> int:
        return self.prompt_tokens + self.answer_tokens
