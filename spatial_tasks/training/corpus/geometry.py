"""The cameras and boxes behind an image or a video, as plain lists and numbers. `generate/world.py` has the axes."""

from typing import Any

import numpy as np

from spatial_tasks.generate.drawing import Filming, Visual
from spatial_tasks.generate.world import SceneView, Sighting, Thing, frame_times

ViewGeometry = dict[str, Any]


def views_in(visual: Visual) -> list[ViewGeometry]:
    """Return one entry for an image of a view, one for each frame of a video, and none where no camera fits."""
    if not isinstance(visual, Filming):
        return [_view(visual.view)] if visual.view and visual.view.camera and not visual.is_warped else []
    if not visual.view_at:
        return []
    return [{"seconds": round(seconds, 4), **_view(visual.view_at(seconds))} for seconds in frame_times(visual.frames)]


def _view(view: SceneView) -> ViewGeometry:
    camera = view.lens
    return {
        "width": camera.width,
        "height": camera.height,
        "intrinsics": _rounded(camera.intrinsics, 3),
        "rotation": _rounded(camera.rotation, 6),
        "position": _rounded(camera.position, 4),
        "things": [_thing(thing, sighting) for thing, sighting in view.seen.items()],
    }


def _thing(thing: Thing, sighting: Sighting) -> dict[str, Any]:
    box = {"centre": _rounded(thing.centre, 4), "size": _rounded(thing.size, 4), "axes": _rounded(thing.axes, 6)}
    return {
        "kind": thing.kind,
        "name": thing.name,
        "box_2d": _rounded(sighting.box, 1),
        "visible": _rounded(sighting.share, 2),
        "box_3d": box if thing.size.any() else None,  # A photo's annotation may have none to trust.
    }


def _rounded(numbers: Any, digits: int) -> Any:
    return np.round(np.asarray(numbers, float), digits).tolist()
