"""Render a clip of a home at any moment."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property, partial

import cv2
import numpy as np
from PIL import Image

from spatial_tasks.generate.clips import FRAME_SIZE, SceneClip, name_of
from spatial_tasks.generate.rooms.homes.shell import Patch, Shell, shadow_under
from spatial_tasks.generate.rooms.layout import Placed
from spatial_tasks.generate.rooms.tracer import Mesh, Tracer, photographed
from spatial_tasks.generate.world import Array, Camera, Rectangle, Sighting, Thing

_KEPT_MOMENTS = 32
_EDGE_STEP_PX = 4


class _Set:
    """All that stands in a home at one moment."""

    def __init__(self, patches: Sequence[Patch], meshes: Sequence[Mesh], lamps: Sequence[Array]) -> None:
        """Each mesh has the lamp of its room."""
        self._shell = np.concatenate([patch.triangles for patch in patches])
        self._to_atlas = np.repeat([one.to_atlas for one in patches], [len(one.triangles) for one in patches], axis=0)
        self._lamps = np.repeat(lamps, [len(mesh.triangles) for mesh in meshes], axis=0)
        self.tracer = Tracer(self._shell, meshes)

    def colours_at(self, atlas: Array, camera: Camera, pixels: Array) -> Array:
        eye, rays = camera.position.astype(np.float32), camera.rays(pixels.reshape(-1, 2))
        faces = self.tracer.faces_at(eye, rays)
        to_atlas = self._from_rays(eye).take(faces, axis=0, mode="clip")
        column, row, scale = np.einsum("ijk,ik->ji", to_atlas, rays).reshape(3, *pixels.shape[:2])
        with np.errstate(divide="ignore", invalid="ignore"):  # Rays that meet a thing get their colours below.
            colours = cv2.remap(atlas, column / scale, row / scale, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        on_things = np.flatnonzero(faces >= len(self._shell))
        faces = faces[on_things]
        lit = self.tracer.thing_colours(eye, rays[on_things], faces, self._lamps[faces - len(self._shell)])
        colours.reshape(-1, 3)[on_things] = lit
        return np.asarray(colours)

    def _from_rays(self, eye: Array) -> Array:
        """Return, for each triangle of the shell, the homography that takes a ray to its place in the atlas."""
        first, second, third = self._shell.transpose(1, 0, 2)
        normals = np.cross(second - first, third - first)
        reach = ((first - eye) * normals).sum(axis=1)
        at_the_eye = self._to_atlas @ np.append(eye, 1)
        places = self._to_atlas[..., :3] * reach[:, None, None] + at_the_eye[..., None] * normals[:, None]
        return np.concatenate([places, normals[:, None]], axis=1).astype(np.float32)


class HomeStudio:
    def __init__(self, clip: SceneClip, looks: Iterable[Placed]) -> None:
        """`looks` has the model and the paint of each thing that may be in the clip, wherever that stands."""
        # The clip itself is not kept, since the two would then hold each other's memory until Python collects them.
        self._plan, self._tracks = clip.plan, clip.tracks
        self._things_at, self._camera_at = clip.things_at, clip.camera_at
        self._looks = {name_of(one.thing): one for one in looks}
        self._numbers = {name: number for number, name in enumerate(clip.named)}
        self._still = [thing for name, thing in clip.named.items() if name not in clip.tracks]
        self._shell = Shell(clip.plan, clip.id)
        self._sets: dict[float, _Set] = {}
        self._sightings: dict[tuple[float, str], Sighting | None] = {}

    def photo(self, seconds: float) -> Image.Image:
        return photographed(self._camera_at(seconds), partial(self._set_at(seconds).colours_at, self._atlas))

    def depth_at(self, seconds: float, pixels: Array) -> Array:
        return self._set_at(seconds).tracer.depth_at(self._camera_at(seconds), pixels)

    def owners_at(self, seconds: float, pixels: Array) -> Array:
        """Return the place among the clip's things of the one at each pixel, or -1 for the home itself."""
        return self._set_at(seconds).tracer.owners_at(self._camera_at(seconds), pixels)

    def sighting(self, seconds: float, name: str) -> Sighting | None:
        if (seconds, name) not in self._sightings:
            self._sightings[seconds, name] = self._sighted(seconds, self._numbers[name])
        return self._sightings[seconds, name]

    def _sighted(self, seconds: float, number: int) -> Sighting | None:
        camera, thing = self._camera_at(seconds), self._things_at(seconds)[number]
        if not camera.may_see(thing.corners):
            return None
        sighting = self._set_at(seconds).tracer.sighting(camera, number)
        if not sighting or not (sighting.share or self._shows_at_the_edge(seconds, number, sighting.box)):
            return None
        return self._placed(thing).as_recognised(sighting, camera)

    def _shows_at_the_edge(self, seconds: float, number: int, box: Rectangle) -> bool:
        """Look again for a thing that the frame cuts off, since few or none of a sighting's probes are then inside."""
        left, top, right, bottom = box
        if left > 0 and top > 0 and right < FRAME_SIZE[0] and bottom < FRAME_SIZE[1]:
            return False
        grid = np.meshgrid(np.arange(left + 0.5, right, _EDGE_STEP_PX), np.arange(top + 0.5, bottom, _EDGE_STEP_PX))
        pixels = np.stack(grid, axis=-1).reshape(-1, 2)
        return len(pixels) > 0 and number in self.owners_at(seconds, pixels)

    def _set_at(self, seconds: float) -> _Set:
        if not self._tracks:
            return self._still_set
        if seconds not in self._sets:
            if len(self._sets) == _KEPT_MOMENTS:
                self._sets.popitem()
            self._sets[seconds] = self._set_of(self._things_at(seconds))
        return self._sets[seconds]

    def _set_of(self, things: Sequence[Thing]) -> _Set:
        shadows = [shadow_under(thing) for thing in things if thing.name in self._tracks]
        meshes = [self._placed(thing).mesh for thing in things]
        lamps = [self._shell.lamps[self._plan.room_at(thing.centre)] for thing in things]
        return _Set([*self._shell.patches, *shadows], meshes, lamps)

    def _placed(self, thing: Thing) -> Placed:
        """A thing that has not moved keeps its mesh, also from one clip to its twin."""
        look = self._looks[name_of(thing)]
        return look if look.thing is thing else replace(look, thing=thing)

    @cached_property
    def _still_set(self) -> _Set:
        return self._set_of(self._still)

    @cached_property
    def _atlas(self) -> Array:
        return self._shell.atlas(self._still_set.tracer)
