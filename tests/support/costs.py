"""Made-up costs for a task with SIBench's settings, sizes and mix of images and video."""

import math

from spatial_tasks.item import Item
from spatial_tasks.study.projection import Load
from spatial_tasks.study.usage import Spent
from spatial_tasks.tasks import interleave

# Each setting's questions about one image, about several views, and about a video, going by the paper's chart.
SETTINGS = [
    *[(size, 0, 0) for size in (40, 600, 40, 500, 214, 800, 252, 400, 400, 897, 676, 482, 400)],
    *[(0, 130, 0), (0, 943, 0), (0, 0, 78), (0, 0, 11), (0, 0, 59)],
    *[(140, 0, 98), (252, 0, 216), (291, 0, 304), (74, 0, 270), (122, 0, 199)],
]
FRAMES = 30


def _loads():
    for number, (single, several, videos) in enumerate(SETTINGS):
        name = f"setting {number}"
        yield from [Load(name)] * single
        yield from (Load(name, images=2 + question % 5) for question in range(several))
        yield from [Load(name, has_video=True, images=FRAMES)] * videos


LOADS = {str(number): load for number, load in enumerate(_loads())}
_ITEMS = [
    Item(id=id_, question="", kind="yesno", gold="yes", cluster=id_, categories={"setting": load.category})
    for id_, load in LOADS.items()
]
_PLACES = [LOADS[item.id].category for item in interleave(_ITEMS, ["setting"])]


def trial(random, size):
    """The ids that --limit would choose, had the questions other ids. It takes each setting in proportion."""
    wanted = _PLACES[:size]
    by_setting = {name: [] for name in wanted}
    for id_, load in LOADS.items():
        by_setting.get(load.category, []).append(id_)
    return [id_ for name, ids in by_setting.items() for id_ in random.sample(ids, wanted.count(name))]


def costs(random, *, frame_share, output, output_spread):
    """Each setting has its own size of image, which varies within it too. A frame takes `frame_share` of an image."""
    kinds = sorted({(load.category, load.has_video) for load in LOADS.values()})
    per_image = {kind: 600 * random.lognormvariate(0, 0.6) for kind in kinds}
    per_reply = {kind: output * random.lognormvariate(0, output_spread / 2) for kind in kinds}
    found = {}
    for id_, load in LOADS.items():
        kind = load.category, load.has_video
        image = per_image[kind] * math.exp(random.gauss(0, 0.4)) * (frame_share if load.has_video else 1)
        reply = per_reply[kind] * math.exp(random.gauss(0, output_spread))
        found[id_] = Spent(round(40 + 120 * random.random() + load.images * image), 0, math.ceil(reply))
    return found
