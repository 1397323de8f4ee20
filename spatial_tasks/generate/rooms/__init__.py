"""Furnished rooms, made from a seed and ray-traced. It needs the extra `generate`."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from random import Random

import numpy as np
from PIL import Image

from spatial_tasks.errors import SpatialTasksError
from spatial_tasks.generate.world import Array, Camera, Change, Scene, SceneView, Sighting, Thing

try:
    from spatial_tasks.generate.rooms.layout import (
        Placed,
        against_wall,
        cameras_in,
        has_its_back_to_a_wall,
        is_free,
        things_in,
    )
    from spatial_tasks.generate.rooms.painter import BoxPainter
    from spatial_tasks.generate.rooms.shapes import box
    from spatial_tasks.generate.rooms.surfaces import painted
    from spatial_tasks.generate.rooms.tracer import Tracer, photographed
except ModuleNotFoundError as error:
    raise SpatialTasksError(
        f'Rendering scenes needs {error.name}, which is not installed. In a clone, run: pip install ".[generate]"'
    ) from error


class Room:
    """Its name is the seed of all that is in it."""

    def __init__(self, name: str, placed: Sequence[Placed] | None = None) -> None:
        random = Random(f"room {name}")
        self.name, self.tile_cm = name, random.choice((40, 50, 60, 75))
        self.size = np.array([round(random.uniform(*limits), 1) for limits in ((7, 8.5), (7, 8.5), (2.7, 3.1))])
        self.cameras = cameras_in(self.size, random)
        self._placed = things_in(self.size, self.cameras, random) if placed is None else placed
        self.things = [one.thing for one in self._placed]

    @cached_property
    def tracer(self) -> Tracer:
        shell = box((0, self.size[0]), (0, self.size[1]), (0, self.size[2])).triangles
        return Tracer(shell, [one.mesh for one in self._placed])

    def changed(self, change: Change) -> "Room | None":
        """Return the room after a change, if its things then stand as they might have from the start."""
        after = ((one, change.get(one.thing, one.thing)) for one in self._placed)
        placed = [one if thing is one.thing else replace(one, thing=thing) for one, thing in after if thing]
        new = [one for one in placed if one.thing not in self.things]
        if any(one.model.is_flat_behind and not has_its_back_to_a_wall(one.thing, self.size) for one in new):
            return None
        for one in new:
            if not is_free(one.thing, self.size, self.cameras, [other for other in placed if other is not one]):
                return None
        return Room(self.name, placed)

    def scene(self) -> Scene:
        views = [
            SceneView(
                f"view-{number}",
                partial(self.photo, camera),
                camera,
                partial(self._sightings, camera),
                partial(self._depth_at, camera),
                is_complete=True,
                scale_cue=f"The floor tiles are {self.tile_cm} cm squares.",
            )
            for number, camera in enumerate(self.cameras)
        ]
        return Scene(self.name, views, self.things, changed=self._changed_scene, on_each_wall=self._on_each_wall)

    def _changed_scene(self, change: Change) -> Scene | None:
        room = self.changed(change)
        return room.scene() if room else None

    def _on_each_wall(self, thing: Thing) -> list[Thing]:
        if not any(one.thing is thing and one.model.is_flat_behind for one in self._placed):
            return []
        return [against_wall(thing, wall, self.size) for wall in range(4)]

    def photo(self, camera: Camera) -> Image.Image:
        return photographed(camera, self._painter.colours_at)

    @cached_property
    def _painter(self) -> BoxPainter:
        return BoxPainter(self.tracer, self.size, painted(self.size, self.tile_cm / 100, Random(f"paint {self.name}")))

    def _depth_at(self, camera: Camera, pixels: Array) -> Array:
        return self.tracer.depth_at(camera, pixels)

    def _sightings(self, camera: Camera) -> dict[Thing, Sighting]:
        found = {}
        for number, one in enumerate(self._placed):
            if sighting := self.tracer.sighting(camera, number):
                found[one.thing] = one.as_recognised(sighting, camera)
        return found
