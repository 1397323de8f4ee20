"""Mental rotation. The candidates are two figures and their mirror images, so none is the odd one out."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations, product
from random import Random

import numpy as np
from PIL import Image, ImageDraw
from scipy.spatial.transform import Rotation

from spatial_tasks.generate.drafts import Draft, closed, sentences, shuffled
from spatial_tasks.generate.drawing import Drawing, sheet
from spatial_tasks.generate.registry import Need, family
from spatial_tasks.generate.world import Array, Scene

_PANEL_PX = 230
_CELLS = np.array([(235, 235, 235), (205, 32, 32), (35, 90, 215), (40, 160, 60), (245, 210, 40)], np.uint8)
_SQUARE = np.array([(-0.5, -0.5), (-0.5, 0.5), (0.5, 0.5), (0.5, -0.5)])

FigurePanel = Callable[[], Image.Image]


@family("Maps and rotations", needs=Need.NOTHING)
def rotation_2d(scene: Scene, random: Random) -> Draft | None:
    """Which pattern of coloured squares is the reference, turned in the plane."""
    cells = shuffled(random, [1, 2, 3, 4, random.randint(1, 4)] + [0] * 11)
    first = np.reshape(cells, (4, 4))
    one, other = random.sample(range(1, 5), 2)
    second = np.select([first == one, first == other], [other, one], first)
    figures = shuffled(random, [first, second, np.fliplr(first), np.fliplr(second)])
    if any((np.rot90(a, turns) != b).sum() < 2 for a, b in combinations(figures, 2) for turns in range(4)):
        return None
    turned = [partial(_grid, np.rot90(figure, random.randint(1, 3))) for figure in figures]
    return _asked(random, "turned in the plane", partial(_grid, figures[0]), turned)


@family("Maps and rotations", needs=Need.NOTHING)
def rotation_3d(scene: Scene, random: Random) -> Draft | None:
    """Which chain of cubes is the reference, turned in space."""
    figures = []
    lengths = random.sample(list(product((2, 3), repeat=3)), 2)
    if lengths[0] == lengths[1][::-1]:  # Only their colours would differ.
        return None
    for arms in lengths:
        # Three arms at right angles make a screw, which no rotation turns into its mirror image.
        chain = np.cumsum([(0, 0, 0), *np.repeat(np.eye(3), arms, axis=0)], axis=0)
        figures += [chain, chain * (1, 1, -1)]
    random.shuffle(figures)
    first = _clear_turn(figures[0], random)
    turned = [partial(_cubes, figure, _clear_turn(figure, random, unlike=first)) for figure in figures]
    return _asked(random, "turned in space", partial(_cubes, figures[0], first), turned)


def _asked(random: Random, how: str, reference: FigurePanel, candidates: Sequence[FigurePanel]) -> Draft:
    """Ask for the first of the candidates."""
    titles = shuffled(random, (f"figure {number}" for number in range(1, 5)))
    panels = {"reference": reference} | dict(sorted(zip(titles, candidates, strict=True)))
    image = Drawing(lambda: sheet({title: draw() for title, draw in panels.items()}, columns=3))
    opening = "The picture shows a reference and four numbered figures."
    asks = (
        f"Which figure is the reference, {how} and not mirrored?",
        f"Which figure can the reference become by being {how}, without a reflection?",
        f"Pick the figure that is the same as the reference, only {how}.",
    )
    text = sentences(opening, random.choice(asks))
    claim = sentences(opening, f"Is ___ the reference, {how} and not mirrored?")
    return closed(random, text, claim, [image], right=titles[0], wrong=titles[1:])


def _grid(cells: Array) -> Image.Image:
    image = Image.new("RGB", (_PANEL_PX, _PANEL_PX), "white")
    draw = ImageDraw.Draw(image)
    side = 48
    for (row, column), cell in np.ndenumerate(cells):
        x, y = 19 + column * side, 19 + row * side
        draw.rectangle((x, y, x + side, y + side), tuple(_CELLS[cell].tolist()), "black")
    return image


def _clear_turn(chain: Array, random: Random, unlike: Array | None = None) -> Array:
    """Return a rotation after which no arm points at the viewer, and no cube hides another.

    It is at least 60° from the rotation that it is to be `unlike`.
    """
    while True:
        turn = Rotation.from_quat([random.gauss(0, 1) for _ in range(4)]).as_matrix()
        is_new = unlike is None or np.trace(turn @ unlike.T) < 2
        if is_new and np.abs(turn[2]).min() > 0.3 and np.abs(turn[2]).max() < 0.75:
            flat, numbers = chain @ turn[:2].T, np.arange(len(chain))
            apart = np.linalg.norm(flat[:, None] - flat, axis=-1)
            if apart[np.abs(numbers[:, None] - numbers) > 1].min() > 1.1:
                return np.asarray(turn)


def _cubes(chain: Array, turn: Array) -> Image.Image:
    """Draw cubes from the back to the front, with the first red and the last blue. The viewer looks along z."""
    larger = 2  # It is drawn larger and then shrunk, for smooth edges.
    centres = chain @ turn.T
    centres -= (centres.min(axis=0) + centres.max(axis=0)) / 2
    image = Image.new("RGB", (_PANEL_PX * larger, _PANEL_PX * larger), "white")
    draw = ImageDraw.Draw(image)
    grey, red, blue = _CELLS[:3]
    colours = [red, *(grey for _ in chain[1:-1]), blue]
    for number in np.argsort(-centres[:, 2]):
        for axis in range(3):
            normal, sides = turn[:, axis] * -np.sign(turn[2, axis]), np.delete(turn, axis, axis=1).T
            corners = (centres[number] + normal / 2 + _SQUARE @ sides)[:, :2] * 33 + _PANEL_PX / 2
            fill = colours[number] * (0.72 + 0.28 * normal @ (-0.4, -0.8, -0.45))
            draw.polygon([tuple(corner) for corner in corners * larger], tuple(map(int, fill)), "black", width=2)
    return image.reduce(larger)
