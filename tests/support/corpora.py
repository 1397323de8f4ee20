"""Families that cost next to nothing, for tests of how a corpus is written."""

from PIL import Image, ImageStat

from spatial_tasks.generate.drafts import Solution, yes_no
from spatial_tasks.generate.drawing import Drawing, Filming
from spatial_tasks.generate.registry import Need, family
from spatial_tasks.generate.steps import Apart
from spatial_tasks.generate.world import frame_times

DRAWN = []
"""The seconds of each frame that was drawn."""
_GREYS_A_SECOND = 14


def _frame(seconds):
    DRAWN.append(seconds)
    return Image.new("RGB", (112, 84), (round(_GREYS_A_SECOND * seconds),) * 3)


def frame_numbers(images, frames):
    """Tell which frames of a `brightening` video these are."""
    greys = [_GREYS_A_SECOND * seconds for seconds in frame_times(frames)]
    means = (ImageStat.Stat(image.convert("L")).mean[0] for image in images)
    return [min(range(frames), key=lambda frame: abs(greys[frame] - mean)) for mean in means]


@family("Other", needs=Need.TIMES)
def brightening(clip, random):
    number = random.randrange(10**6)
    video = Filming(_frame, clip.frames, name="brightening")
    draft = yes_no(f"Does lamp {number} get brighter?", [video], is_true=True, about=number)
    return draft.solved([Apart("the lamp", "the camera", 2)])


@family("Other", needs=Need.NOTHING, levels=(10, 20, 30))
def dark(scene, random, width):
    def solution(answer, colour):
        return Solution(answer, [Drawing(lambda: Image.new("RGB", (width, 10), colour))], [Apart(colour, "grey", 1)])

    first = solution("yes", "black")
    draft = yes_no(f"Is card {random.randrange(10**6)} dark?", first.images, is_true=True)
    return draft.solved(first.steps, lambda: [solution("no", "white")])
