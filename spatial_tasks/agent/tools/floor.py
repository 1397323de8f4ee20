"""Tools that measure on an indoor floor, by perspective alone."""

import cmath
import math
from collections.abc import Sequence
from typing import Annotated, Any

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from pydantic import BaseModel, Field

from spatial_tasks.agent.tool import ToolError, tool
from spatial_tasks.agent.tools.targets import FocalLength, Pixel
from spatial_tasks.agent.view import View
from spatial_tasks.agent.vision.floors import FloorInView, Place, joined

Metres = Annotated[float, Field(gt=0.01, lt=1000)]

_SIDE_PX = 720
_LEAST_REACH, _MOST_REACH = 4, 12
"""How much floor is drawn, in camera heights."""


class FloorSpot(BaseModel, extra="forbid"):
    name: Annotated[str, Field(min_length=1, max_length=40)]
    pixel: Pixel


class KnownLength(BaseModel, extra="forbid"):
    start: Pixel
    end: Pixel
    metres: Metres


@tool
def view_from_above(
    image: View,
    floor_points: Annotated[list[Pixel], Field(max_length=20)] | None = None,
    known_length: KnownLength | None = None,
    focal_length_px: FocalLength | None = None,
) -> dict[str, Any]:
    """An indoor floor as seen from above, and where some of its pixels lie from the camera. They are drawn as P1, P2...

    Lengths are in this camera's heights, or in metres if you give a `known_length` between two floor pixels, such as
    the corners of a row of tiles. Whatever stands on the floor is smeared, and only its foot is in its true place.
    A pixel may lie outside the image.
    """
    floor = FloorInView.of(image, focal_length_px)
    height = _camera_height(floor, known_length)
    places = [floor.place_of(point) for point in floor_points or ()]
    return {
        **_unit(height, known_length),
        "points": {f"P{number}": _told(place * height) for number, place in enumerate(places, 1)},
        "from above": _drawn(floor, places, height),
    }


@tool
def floor_plan(
    images: list[View],
    spots: list[Annotated[list[FloorSpot], Field(max_length=12)]],
    known_length: KnownLength | None = None,
    focal_length_px: FocalLength | None = None,
) -> dict[str, Any]:
    """Put several views of one room on one floor plan, however far apart: every camera and spot, from the first camera.

    `spots` has a list for each image, of named pixels on the floor, such as where an object stands. Each later list
    must share two names or more with earlier ones. A `known_length` on the first image's floor gives metres.
    """
    if not images or len(spots) != len(images):
        raise ToolError("Give one list of spots for each image.")
    floors = []
    for number, image in enumerate(images, 1):
        try:
            floors.append(FloorInView.of(image, focal_length_px))
        except ToolError as error:
            raise ToolError(f"In number {number} of these images: {error}") from error
    places = [{spot.name: floor.place_of(spot.pixel) for spot in own} for floor, own in zip(floors, spots, strict=True)]
    stations, known = joined(floors, places)
    height = _camera_height(floors[0], known_length)
    cameras = [
        _told(station.place * height)
        | {"height": round(abs(station.factor) * height, 2), "its_spots_miss_by": round(station.miss * height, 2)}
        | {"turned_right_deg": round(-math.degrees(cmath.phase(station.factor)))}
        for station in stations
    ]
    told = {name: _told(place * height) for name, place in known.items()}
    return {**_unit(height, known_length), "cameras": cameras, "spots": told}


def _camera_height(floor: FloorInView, known: KnownLength | None) -> float:
    if not known:
        return 1
    start, end = (floor.place_of(pixel) for pixel in (known.start, known.end))
    if abs(start - end) < 0.05:
        raise ToolError("The ends of the known length are too near each other. Take a longer one.")
    return known.metres / abs(start - end)


def _unit(height: float, known: KnownLength | None) -> dict[str, Any]:
    return {"unit": "m", "camera_height_m": round(height, 2)} if known else {"unit": "the camera's height"}


def _told(place: Place) -> dict[str, float]:
    return {"right": round(place.real, 2), "forward": round(place.imag, 2)}


def _drawn(floor: FloorInView, places: Sequence[Place], height: float) -> Image.Image:
    """Draw the floor with the camera at the middle of its lower edge, a grid in its units, and the points."""
    needed = (1.15 * max(place.imag, 2 * abs(place.real)) for place in places)
    reach = min(max([_LEAST_REACH, *needed]), _MOST_REACH)
    scale, middle, (view, focal) = _SIDE_PX / reach, _SIDE_PX / 2, floor.shot
    to_floor = np.array([[1 / scale, 0, -reach / 2], [0, 0, 1], [0, -1 / scale, reach]])
    lens = np.array([[focal, 0, (view.width - 1) / 2], [0, focal, (view.height - 1) / 2], [0, 0, 1]])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    matrix = lens @ floor.level.T @ to_floor
    plan = Image.fromarray(cv2.warpPerspective(np.asarray(view.image), matrix, (_SIDE_PX, _SIDE_PX), flags=flags))
    draw, font = ImageDraw.Draw(plan), ImageFont.load_default(15)

    def write(x: float, y: float, text: str, anchor: str) -> None:
        draw.text((x, y), text, "white", font, anchor, stroke_width=2, stroke_fill="black")

    step = 10 ** math.ceil(math.log10(reach * height / 10))
    for length in np.arange(0, reach * height, step):
        offset = length / height * scale
        draw.line((0, _SIDE_PX - offset, _SIDE_PX, _SIDE_PX - offset), "yellow")
        write(3, _SIDE_PX - offset, f"forward {length:g}", "ld")
        for right in {length, -length or 0.0} if offset < middle - 35 else ():
            x = middle + right / height * scale
            draw.line((x, 0, x, _SIDE_PX), "yellow")
            write(x, 3, f"right {right:g}", "ma")
    for number, place in enumerate(places, 1):
        x, y = middle + place.real * scale, _SIDE_PX - place.imag * scale
        draw.ellipse((x - 4, y - 4, x + 4, y + 4), "red", "white")
        write(x + 7, y, f"P{number}", "lm")
    return plan
