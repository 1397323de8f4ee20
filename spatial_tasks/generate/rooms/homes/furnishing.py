"""Put furniture in the rooms that it belongs in, with its back to a wall."""

import math
from collections.abc import Sequence
from random import Random

import numpy as np

from spatial_tasks.generate.floor_plan import Floor, FloorPlan
from spatial_tasks.generate.rooms.furniture import MODELS, PAINTS
from spatial_tasks.generate.rooms.layout import Placed, are_apart
from spatial_tasks.generate.world import Array, Thing

_MODELS = {model.kind: model for model in MODELS}
BATHROOM = ("toilet", "washing machine")
OTHER_ROOMS = (("sofa", "television"), ("bed", "chest of drawers"), ("refrigerator", "table"), ("bookcase", "piano"))
"""The furniture of a living room, a bedroom, a kitchen and a study."""
_FROM_CORNERS_M, _FROM_WAYS_M = 0.5, 0.55


def standing(kind: str, paint: str, place: Array, heading_deg: float, scale: float = 1) -> Placed:
    model = _MODELS[kind]
    size, name = model.size * scale, model.wording.format(colour=paint, kind=kind)
    thing = Thing(kind, np.array([*place, size[2] / 2]), size, np.eye(3), name, model.has_front)
    return Placed(thing.turned(heading_deg), model, paint)


def furniture_of(plan: FloorPlan, ways: Array, random: Random) -> list[Placed]:
    """Furnish a home, and keep clear of some points on its floor. Its smallest room is the bathroom."""
    _, *others = by_area = sorted(plan.rooms, key=lambda room: room.area)
    uses = [BATHROOM, *random.sample(OTHER_ROOMS, len(others))]
    return [
        one for room, kinds in zip(by_area, uses, strict=True) for one in along_the_walls(room, kinds, ways, random)
    ]


def along_the_walls(room: Floor, kinds: Sequence[str], ways: Array, random: Random) -> list[Placed]:
    """Return those of the kinds that find a place. None is in a corner, where it would have two walls."""
    placed: list[Placed] = []
    ways = np.column_stack([ways, np.zeros(len(ways))])
    for kind in kinds:
        paint, (depth, width, _) = random.choice(list(PAINTS)), _MODELS[kind].size
        for _ in range(20):
            heading = random.choice((0, 90, 180, 270))
            front = np.round([math.cos(math.radians(heading)), math.sin(math.radians(heading))])
            along = np.abs(front[::-1])
            leeway = (room.sides @ along - width) / 2 - _FROM_CORNERS_M
            place = room.middle - front * (room.sides / 2 - depth / 2 - 0.03) + along * leeway * random.uniform(-1, 1)
            one = standing(kind, paint, place, heading)
            is_clear = leeway > 0 and one.thing.distance_to(ways).min() > _FROM_WAYS_M
            if is_clear and all(are_apart(one.thing, other.thing) for other in placed):
                placed.append(one)
                break
    return placed
