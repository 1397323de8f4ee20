"""Furnished rooms, made from a seed and ray-traced. It needs the extra `generate`."""

from functools import cached_property, partial
from random import Random

import numpy as np
from PIL import Image

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.generate.world import Array, Camera, Scene, SceneView, Sighting, Thing

try:
    from spatial_tasks.generate.rooms.layout import Placed, cameras_in, things_in
    from spatial_tasks.generate.rooms.surfaces import painted
    from spatial_tasks.generate.rooms.tracer import Mesh, Tracer
except ModuleNotFoundError as error:
    raise SpatialTasksError(
        f'Rendering scenes needs {error.name}, which is not installed. In a clone, run: pip install ".[generate]"'
    ) from error

_SMALLEST_PX = 36


class Room:
    """Its name is the seed of all that is in it."""

    def __init__(self, name: str) -> None:
        random = Random(f"room {name}")
        self.name, self.tile_cm = name, random.choice((40, 50, 60, 75))
        self.size = np.array([round(random.uniform(*limits), 1) for limits in ((7, 8.5), (7, 8.5), (2.7, 3.1))])
        self.cameras = cameras_in(self.size, random)
        placed = things_in(self.size, self.cameras, random)
        self.things = [one.thing for one in placed]
        self._flat_behind = {one.thing for one in placed if one.model.is_flat_behind}
        self.tracer = Tracer(self.size, list(map(_mesh, placed)))

    def scene(self) -> Scene:
        views = [
            SceneView(
                f"view-{number}",
                partial(self.photo, camera),
                camera,
                partial(self._sightings, camera),
                partial(self.tracer.depth_at, camera),
                is_complete=True,
                scale_cue=f"The floor tiles are {self.tile_cm} cm squares.",
            )
            for number, camera in enumerate(self.cameras)
        ]
        return Scene(self.name, views, self.things)

    def photo(self, camera: Camera) -> Image.Image:
        return self.tracer.photo(camera, self._atlas)

    @cached_property
    def _atlas(self) -> Array:
        return self.tracer.lit(painted(self.size, self.tile_cm / 100, Random(f"paint {self.name}")))

    def _sightings(self, camera: Camera) -> dict[Thing, Sighting]:
        found = {}
        for number, thing in enumerate(self.things):
            if sighting := self.tracer.sighting(camera, number):
                left, top, right, bottom = sighting.box
                towards = (camera.position - thing.centre)[:2]
                squareness = towards @ thing.axes[0, :2] / np.linalg.norm(towards)
                is_blank = thing in self._flat_behind and squareness < 0.45
                is_end_on = thing.kind == "bicycle" and abs(squareness) > 0.9
                is_small = max(right - left, bottom - top) < _SMALLEST_PX
                found[thing] = sighting._replace(share=0) if is_blank or is_end_on or is_small else sighting
        return found


def _mesh(placed: Placed) -> Mesh:
    thing, model, paint = placed
    axes, foot = thing.axes * (thing.size / model.size)[:, None], thing.centre * (1, 1, 0)
    triangles = (model.triangles.reshape(-1, 3) @ axes + foot).reshape(-1, 3, 3)
    return Mesh(triangles, model.colours(paint), model.hull @ axes + foot)
