"""The generator's rooms, and stand-ins for perception that know them."""

import io
from functools import cache

import numpy as np
from PIL import Image

from spatial_tasks.agent.perception import Depth, Detection, FeatureMatcher, Perception
from spatial_tasks.agent.view import overlap
from spatial_tasks.generate.drawing import as_jpeg
from spatial_tasks.generate.rooms import Room


@cache
def room_and_scene(name="tools-1"):
    room = Room(name)
    return room, room.scene()


def as_saved(image):
    return Image.open(io.BytesIO(as_jpeg(image)))


class RoomTruth:
    """A detector, a segmenter and a depth model. It counts the images whose depth it has worked out."""

    problem, checkpoint, knows_focal_length, sure_from = None, "truth", False, 0.5

    def __init__(self, room, scene):
        self._room, self._scene, self.depth_passes = room, scene, 0

    def _source(self, view):
        """The view of the room that an image shows, with or without marks."""

        def difference(source):
            return np.abs(np.asarray(source.image.convert("L"), int) - view.grey).mean()

        return view.remembered("source", lambda: min(self._scene.views, key=difference))

    def _everywhere(self, view, function):
        pixels = np.stack(np.meshgrid(np.arange(view.width), np.arange(view.height)), axis=2) + 0.5
        return function(self._source(view).lens, pixels.reshape(-1, 2)).reshape(view.height, view.width)

    def detect(self, view, name):
        seen = self._source(view).seen
        named = (thing for thing in seen if name in (thing.kind, f"{thing.kind}s") or thing.name == f"the {name}")
        return [Detection(tuple(map(float, seen[thing].box)), 0.9) for thing in named]

    def mask(self, view, box):
        seen = self._source(view).seen
        thing = max(seen, key=lambda thing: overlap(seen[thing].box, box))
        return self._everywhere(view, self._room.tracer.owners_at) == self._room.things.index(thing)

    def estimate(self, view):
        def work_out():
            self.depth_passes += 1
            return Depth(self._everywhere(view, self._room.tracer.depth_at).astype(np.float32), None)

        return view.remembered(self, work_out)


def knowing(room, scene):
    return Perception(*[RoomTruth(room, scene)] * 3, FeatureMatcher("none", "cpu", "float32"))
