"""Measure a rendered room from its depths and masks, and read marks from pixels. None of the families' code is used."""

import itertools
import math
from functools import cache, cached_property

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont
from scipy import ndimage

from spatial_tasks.generate.rooms import Room
from spatial_tasks.generate.world import Camera

STEP = 2
_GRID = np.stack(np.meshgrid(np.arange(1, 640, STEP), np.arange(1, 480, STEP)), axis=-1).astype(np.float32)


def turn_deg(first, second):
    """How far anticlockwise the second of two directions is from the first."""
    return math.degrees(np.angle(complex(*second[:2]) / complex(*first[:2])))


class Shot:
    """A depth map and a mask of the things, with what they alone tell of the camera."""

    def __init__(self, room, camera):
        self.camera, flat = camera, _GRID.reshape(-1, 2)
        self.depth = room.tracer.depth_at(camera, flat).reshape(_GRID.shape[:2]).astype(float)
        self.mask = room.tracer.owners_at(camera, flat).reshape(_GRID.shape[:2])

    @cached_property
    def _planes(self):
        """The floor, and patches of the walls, each as the (a, b, c) of 1 / depth = a * u + b * v + c."""
        inverse, (u, v) = 1 / np.where(self.mask < 0, self.depth, np.nan), (_GRID - (320, 240)).transpose(2, 0, 1)
        a, b = ((np.roll(inverse, -4, axis) - inverse) / (4 * STEP) for axis in (1, 0))
        planes = np.stack([a, b, inverse - a * u - b * v], axis=-1)[:-4:4, :-4:4]
        planes = planes[np.isfinite(planes).all(axis=-1)]
        is_floor = (np.abs(planes[:, 0]) < 1e-6) & (planes[:, 1] > 2e-4)
        return np.median(planes[is_floor], axis=0), planes[planes[:, 1] < 0][planes[planes[:, 1] < 0, 2] > 0.05]

    @cached_property
    def focal(self):
        """Only one focal length makes the walls stand at right angles to the floor."""
        floor, walls = self._planes
        return math.sqrt(np.median(-walls[:, 2] * floor[2] / (walls[:, :2] @ floor[:2])))

    @property
    def field_deg(self):
        return 2 * math.degrees(math.atan(320 / self.focal))

    @cached_property
    def level(self):
        """The camera's right, ahead along the floor, and up, in its own axes."""
        down = self._planes[0] * (self.focal, self.focal, 1)
        up = -down / np.linalg.norm(down)
        return np.array([(1, 0, 0), np.cross(up, (1, 0, 0)), up])

    @cached_property
    def points(self):
        return (
            np.dstack([(_GRID - (320, 240)) / self.camera.intrinsics[0, 0], np.ones_like(self.depth)])
            * self.depth[..., None]
        )

    def box(self, number):
        pixels = _GRID[self.mask == number]
        return np.array([*pixels.min(axis=0), *pixels.max(axis=0)])

    def shown(self, least=1):
        return [number for number, size in enumerate(np.bincount(self.mask.ravel() + 1)[1:]) if size >= least]

    def step_to(self, other):
        """Lay the things that both show over each other. Return the turn to the left, the tilt up, right and ahead."""
        shared = set(self.shown(30)) & set(other.shown(30))
        boxes = {number: np.array([self.box(number), other.box(number)]) for number in shared}
        whole = [number for number, box in boxes.items() if (box > 2).all() and (box[:, 2:] < (638, 478)).all()]
        clouds = [
            [(shot.points[shot.mask == number] @ shot.level.T)[:, :2] @ (1, 1j) for shot in (self, other)]
            for number in (whole if len(whole) > 1 else shared)
        ]
        here, there = np.array([[_middle(cloud) for cloud in pair] for pair in clouds]).T
        turn = np.exp(1j * np.angle(np.vdot(there - there.mean(), here - here.mean())))
        place = here.mean() - turn * there.mean()
        tilt = math.degrees(math.asin(other.level[2, 2]) - math.asin(self.level[2, 2]))
        return math.degrees(np.angle(turn)), tilt, place.real, place.imag


def _middle(cloud):
    along = cloud.mean() / abs(cloud.mean())
    own = cloud / along
    return along * complex((own.real.min() + own.real.max()) / 2 + 0.05, (own.imag.min() + own.imag.max()) / 2)


class Survey:
    """Each thing of a room as a cloud of points, from the room's own views and from the corners of its ceiling."""

    def __init__(self, room):
        self.room, self.shots = room, [Shot(room, camera) for camera in room.cameras]
        above = [
            Camera.level(room.size * (x, y, 0.98), heading_deg=heading, pitch_deg=-42, field_deg=100, size=(640, 480))
            for x, y, heading in ((0.1, 0.1, 45), (0.9, 0.1, 135), (0.9, 0.9, 225), (0.1, 0.9, 315))
        ]
        shots = [*self.shots, *(Shot(room, camera) for camera in above)]
        self.clouds = [
            np.concatenate([s.points[s.mask == number] @ s.camera.rotation + s.camera.position for s in shots])
            for number in range(len(room.things))
        ]

    def height(self, number):
        return self.clouds[number][:, 2].max()

    def footprint(self, number):
        middle, sides, _ = cv2.minAreaRect(self.clouds[number][:, :2].astype(np.float32))
        return np.array(middle), sorted(sides, reverse=True)

    def centre(self, number):
        return np.array([*self.footprint(number)[0], self.height(number) / 2])

    def front(self, number):
        """Tell from its shape, or from the wall behind it, which way a thing faces."""
        cloud, kind, middle = self.clouds[number], self.room.things[number].kind, self.footprint(number)[0]
        level = cloud[:, 2] / self.height(number)
        if kind == "person":  # The hands are held out.
            head, hands = cloud[level > 0.9, :2].mean(axis=0), cloud[(level > 0.5) & (level < 0.57), :2]
            hands = hands[np.linalg.norm(hands - head, axis=1) > 0.26]
            return np.array(cv2.minAreaRect(hands.astype(np.float32))[0]) - head
        if kind == "bicycle":  # Its wheels are in a line, and its handlebar is highest.
            along = np.linalg.eigh(np.cov(cloud[level < 0.5, :2].T))[1][:, -1]
            return along * np.sign((cloud[level > 0.96, :2].mean(axis=0) - middle) @ along)
        if kind in ("chair", "sofa", "toilet"):  # The back is highest.
            return middle - np.array(cv2.minAreaRect(cloud[level > 0.85, :2].astype(np.float32))[0])
        gaps = [*cloud[:, :2].min(axis=0), *(self.room.size[:2] - cloud[:, :2].max(axis=0))]
        return np.array([(1, 0), (0, 1), (-1, 0), (0, -1)][np.argmin(gaps)])


@cache
def survey(name):
    return Survey(Room(name))


def find_text(image, text, size, background="white"):
    """Return the middle of the place that looks most like the text."""
    pattern = _pattern(text, size, background)
    errors = cv2.matchTemplate(np.asarray(image), np.asarray(pattern), cv2.TM_SQDIFF)
    return np.add(cv2.minMaxLoc(errors)[2], np.divide(pattern.size, 2))


@cache
def _pattern(text, size, background):
    font = ImageFont.load_default(size)
    pattern = Image.new("RGB", (2 * round(font.getlength(text) / 2) + 6, size - size % 2 - 2), background)
    ImageDraw.Draw(pattern).text((pattern.width / 2, pattern.height / 2), text, "black", font, anchor="mm")
    return pattern


def read_tags(image):
    """Return the middle of each cyan tag, by the digit that it looks most like."""
    pixels = np.asarray(image)
    is_cyan = (pixels[..., 0] == 0) & (pixels[..., 1] == 255) & (pixels[..., 2] == 255)
    _, _, parts, _ = cv2.connectedComponentsWithStats(is_cyan.astype(np.uint8), connectivity=4)
    found = {}
    for left, top, width, height, _ in parts[(parts[:, 2] == 21) & (parts[:, 3] == 21) & (parts[:, 4] > 250)]:
        tag = pixels[top : top + height, left : left + width]
        errors = {
            digit: cv2.matchTemplate(tag, np.asarray(_pattern(digit, 20, "cyan")), cv2.TM_SQDIFF).min()
            for digit in "1234567"
        }
        found[min(errors, key=errors.get)] = np.array([left + width / 2, top + height / 2])
    return found


def find_tag(image, number):
    return find_text(image, str(number), 20, "cyan")


def find_rings(image):
    """Return the middles of the cyan rings."""
    parts, _ = ndimage.label((np.asarray(image) == (0, 255, 255)).all(axis=-1))
    sides = [(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(parts)]
    return np.array(
        [((a + c) / 2, (b + d) / 2) for a, b, c, d in sides if 13 <= min(c - a, d - b) <= max(c - a, d - b) <= 19]
    )


def panels(image, titles, side):
    """Cut out the square under each title."""
    middles = {title: find_text(image, title, 22) for title in titles}
    return {title: image.crop((x - side / 2, y + 16, x + side / 2, y + 16 + side)) for title, (x, y) in middles.items()}


def chain_in(panel):
    """Return the lengths of a chain's three arms from its red end, and its handedness, from the faces that show."""
    pixels = np.asarray(panel).astype(int)
    faces = []
    for colour in (
        c for c, n in zip(*np.unique(pixels.reshape(-1, 3), axis=0, return_counts=True), strict=True) if n > 120
    ):
        parts, count = ndimage.label((pixels == colour).all(axis=-1))
        for part in range(1, count + 1):
            if 120 < (found := parts == part).sum() < 1100:
                xy = np.argwhere(ndimage.binary_dilation(found))[:, ::-1] / 33
                # A square is foreshortened along its normal, by the cosine of its slant.
                (least, most), axes = np.linalg.eigh(np.cov(xy.T))
                slant = math.sqrt(least / most)
                if abs(len(xy) / 33**2 - slant) < 0.07 and abs(most * 12 - 1) < 0.15:  # It is whole.
                    faces.append((colour, xy.mean(axis=0), np.array([*axes[:, 0] * math.sqrt(1 - slant**2), -slant])))
    normals, ways = [], []
    for _, _, normal in faces:
        alike = [
            n
            for n, known in enumerate(normals)
            if abs(np.outer(*[known[:2]] * 2) - np.outer(*[normal[:2]] * 2)).max() < 0.15
        ]
        ways.append(alike[0] if alike else len(normals))
        normals += [] if alike else [normal]
    assert len(normals) == 3
    places, red = (
        np.array([face[1] for face in faces]),
        max(range(len(faces)), key=lambda n: faces[n][0][0] - faces[n][0][1]),
    )
    blue = max(range(len(faces)), key=lambda n: faces[n][0][2] - faces[n][0][1])
    fits = []
    for flips, order, signs, arms in itertools.product(
        itertools.product((1, -1), repeat=3),
        itertools.permutations(range(3)),
        *(itertools.product(v, repeat=3) for v in ((1, -1), (2, 3))),
    ):
        axes = np.array(normals) * [(flip, flip, 1) for flip in flips]
        if np.abs(axes @ axes.T - np.eye(3)).max() < 0.3:
            centres, steps = places - axes[ways, :2] / 2, axes[list(order)] * np.array(signs)[:, None]
            chain = centres[red] + np.cumsum([(0, 0, 0), *np.repeat(steps, arms, axis=0)], axis=0)[:, :2]
            misses = np.linalg.norm(centres[:, None] - chain, axis=-1)
            fits.append((misses.min(axis=1).mean() + misses[blue, -1], arms, np.linalg.det(steps) > 0))
    return min(fits)[1:]
