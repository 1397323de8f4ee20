"""Change one thing in a scene, and show it again under the same names. That is how a question gets its twin."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import combinations, islice
from random import Random
from typing import NamedTuple

import numpy as np

from spatial_tasks.generate.drafts import Draft, Solution, shuffled
from spatial_tasks.generate.drawing import Visual, as_it_is
from spatial_tasks.generate.filming import WorkedAnswer
from spatial_tasks.generate.naming import Cast, named, numbered_as
from spatial_tasks.generate.steps import Fact
from spatial_tasks.generate.world import Array, Camera, Change, Scene, SceneView, Thing, exchanged_places

_FLOOR_POINTS, _MOST_PLACES = 6000, 200
_ALONG_A_WALL_M = np.arange(-4, 4, 0.1)
_MOST_CHANGES_TO_VIEW = 50
_ROOM_TO_SPARE_M, _FROM_CAMERAS_M = 0.3, 1.6

Roles = Mapping[Thing, str]
"""The things that a question is about, in the order of their parts in it, with the words for them."""


class Showing(NamedTuple):
    """A question's images, and the steps that find its things in them."""

    images: Sequence[Visual]
    steps: Sequence[Fact] = ()


class Restaging(NamedTuple):
    """What it takes to find the twin of a question whose answer follows from where its things stand."""

    roles: Roles
    solve: Callable[[Roles], WorkedAnswer | None]
    changes: Callable[[], Iterable[Change]]
    show: Callable[[Change], Showing | None]
    """Gives None if the change does not fit, or hides what is asked about."""

    def counterfactuals(self, draft: Draft) -> Iterator[Solution]:
        """Solve first, since it takes far longer to find out what a changed scene shows."""
        for change, answer in islice(self._other_answers(draft), _MOST_CHANGES_TO_VIEW):
            if showing := self.show(change):
                yield Solution(answer.value, showing.images, [*showing.steps, *answer.steps])

    def _other_answers(self, draft: Draft) -> Iterator[tuple[Change, WorkedAnswer]]:
        for change in self.changes():
            answer = self.solve(roles_after(self.roles, change))
            if answer and draft.opposed_gold(answer.value) is not None:
                yield change, answer


def worked(draft: Draft, restaging: Restaging, first_steps: Sequence[Fact] = ()) -> Draft:
    """Give a question its steps and its twin."""
    steps = _steps_of(restaging.solve(restaging.roles), draft)
    return draft.solved([*first_steps, *steps], partial(restaging.counterfactuals, draft))


def worked_from_views(
    draft: Draft,
    scene: Scene,
    views: Sequence[SceneView],
    solve: Callable[[Sequence[SceneView]], WorkedAnswer | None],
    changes: Callable[[], Iterable[Change]],
) -> Draft:
    """Do the same for a question whose answer follows from what its views show. They have no marks."""

    def counterfactuals() -> Iterator[Solution]:
        for change in islice(changes(), _MOST_CHANGES_TO_VIEW):
            if (after := views_after(scene, views, change)) and (answer := solve(after)):
                yield Solution(answer.value, list(map(as_it_is, after)), answer.steps)

    return draft.solved(_steps_of(solve(views), draft), counterfactuals)


def _steps_of(answer: WorkedAnswer | None, draft: Draft) -> Sequence[Fact]:
    if answer is None or draft.opposed_gold(answer.value) is not None:
        raise ValueError(f"A question's solver does not give its gold: {draft.text}")
    return answer.steps


def in_one_view(
    scene: Scene,
    cast: Cast,
    asked: Sequence[Thing],
    solve: Callable[[Roles], WorkedAnswer | None],
    changes: Callable[[], Iterable[Change]] | None = None,
) -> Restaging:
    """The `changes` are any `rearrangements` of the things, unless they are given."""

    def show(change: Change) -> Showing | None:
        after = recast(scene, cast, change, asked=asked)
        return Showing([after.picture]) if after else None

    roles = {thing: cast.names[thing] for thing in asked}
    return Restaging(roles, solve, changes or partial(rearrangements, scene, [cast.view], asked), show)


def moves_into(scene: Scene, views: Sequence[SceneView], things: Sequence[Thing]) -> Iterator[Change]:
    """Yield moves of one of the things to open floor in one of the views. One that is against a wall stays so."""
    random = Random(f"places {scene.id} {[thing.name for thing in things]}")
    found: list[tuple[Thing, Thing, Array]] = []
    for thing in things:
        on_walls = scene.on_each_wall(thing)
        ways = [(one, one.centre[:2] + _ALONG_A_WALL_M[:, None] * one.axes[1, :2]) for one in on_walls]
        for turned, places in ways or [(thing, _floor(scene, thing, random))]:
            found += [(thing, turned, place) for place in _open_places(scene, views, thing, places)[:_MOST_PLACES]]
    yield from ({thing: turned.moved_to(place)} for thing, turned, place in shuffled(random, found))


def _floor(scene: Scene, thing: Thing, random: Random) -> Array:
    """Return random places among the scene's things."""
    centres = np.array([one.centre[:2] for one in (thing, *scene.things)])
    generator = np.random.default_rng(random.getrandbits(32))
    return generator.uniform(centres.min(axis=0), centres.max(axis=0), (_FLOOR_POINTS, 2))


def _open_places(scene: Scene, views: Sequence[SceneView], thing: Thing, places: Array) -> Array:
    """Return the places that are worth trying: in a view, and not plainly too near to a camera or another thing."""
    feet, radius = np.pad(places, ((0, 0), (0, 1))), thing.size[:2].min() / 2
    is_open = np.any([in_frame(view.lens, feet) for view in views], axis=0)
    for view in scene.posed:
        is_open &= np.linalg.norm(places - view.lens.position[:2], axis=1) > _FROM_CAMERAS_M + radius
    for other in scene.things:
        if other is not thing:
            is_open &= other.distance_to(feet) > _ROOM_TO_SPARE_M + radius
    return np.asarray(places[is_open])


def in_frame(camera: Camera, points: Array) -> Array:
    """Tell for each point whether it is within the image's edges."""
    x, y, z = (camera.own(points) @ camera.intrinsics.T).T
    return np.asarray((x > 0) & (y > 0) & (x < camera.width * z) & (y < camera.height * z))


def one_more_or_fewer(scene: Scene, views: Sequence[SceneView], kind: str) -> Iterator[Change]:
    """Take one thing of a kind out of the views, or else move one into them."""
    things = [thing for thing in scene.things if thing.kind == kind]
    shown = [thing for thing in things if any(thing in view.seen for view in views)]
    yield from ({thing: None} for thing in shown)
    yield from moves_into(scene, views, [thing for thing in things if thing not in shown])


def exchanges(things: Sequence[Thing]) -> Iterator[Change]:
    return (exchanged_places(*pair) for pair in combinations(things, 2))


def rearrangements(scene: Scene, views: Sequence[SceneView], things: Sequence[Thing]) -> Iterator[Change]:
    """Let one of the things change places with another of them or with any other, or else move it."""
    yield from exchanges(things)
    free = standing_free(scene)
    yield from (exchanged_places(one, other) for one in things if one in free for other in free if other not in things)
    yield from moves_into(scene, views, things)


def turns(thing: Thing, step_deg: int = 90) -> Iterator[Change]:
    """Yield each turn on the spot by a multiple of a step, in an order that favours none."""
    angles = range(step_deg, 360, step_deg)
    return ({thing: thing.turned(angle)} for angle in Random(thing.centre.tobytes()).sample(angles, len(angles)))


def standing_free(scene: Scene) -> list[Thing]:
    """Return the things that have no wall behind them. They may face any way, and stand in each other's places."""
    return [thing for thing in scene.things if not scene.on_each_wall(thing)]


def roles_after(roles: Roles, change: Change) -> Roles:
    return {change.get(thing) or thing: name for thing, name in roles.items()}


def views_after(scene: Scene, views: Sequence[SceneView], change: Change) -> list[SceneView] | None:
    """Return some views after a change, if that fits."""
    if not (after := scene.changed(change)):
        return None
    by_name = {view.name: view for view in after.views}
    return [by_name[view.name] for view in views]


def recast(scene: Scene, cast: Cast, change: Change, *, asked: Sequence[Thing]) -> Cast | None:
    """Return a cast after a change, if that fits, and the `asked` things still show clearly under their names."""
    if not all(cast.view.lens.may_see(thing.corners) for thing in change.values() if thing):
        return None
    if not (views := views_after(scene, [cast.view], change)):
        return None
    if cast.opening:
        outlined = [change.get(thing, thing) for thing in cast.names]
        return numbered_as(views[0], list(filter(None, outlined))) if all(outlined) else None
    again = named(views[0])
    return again if all(change.get(thing, thing) in again.names for thing in asked) else None
