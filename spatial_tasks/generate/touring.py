"""What the families that ask about tours share: the search for things to ask about, the opening words, and the twin.

Each has a *solver*, which answers from where the things stand, or says that the answer has too little margin. The same
solver gives the gold and the twin's gold.
"""

import math
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random
from typing import NamedTuple

from spatial_tasks.generate.changes import Restaging, Roles, Showing, rearrangements, roles_after, views_after, worked
from spatial_tasks.generate.drafts import Draft, choice, sentences, shuffled
from spatial_tasks.generate.filming import WorkedAnswer
from spatial_tasks.generate.tours import (
    Tour,
    about_the_tour,
    are_never_together,
    by_name,
    by_number,
    clear_in,
    framed,
    tours,
)
from spatial_tasks.generate.world import Camera, Change, Scene, Thing

FROM_ABOVE = "Take everything as seen from above, with each object at its centre."
_OUTLINES = "Each numbered object is outlined in only one picture, though it may show in others too."
_TRIES_A_TOUR = 160


@dataclass(frozen=True)
class TourSearch:
    """What a family looks for in a room."""

    views: int
    things: int
    solve: Callable[[Camera, Roles], WorkedAnswer | None]
    """Takes the camera of the first view."""
    suits: Callable[[Tour, Sequence[Thing]], bool] = are_never_together
    """Tells whether the things are so spread over the views that no one view gives the answer."""
    has_outlines: bool = True
    """Whether the things go by numbers, as they must where their kinds would hint at the answer."""
    among: Collection[Thing] | None = None
    """The things that may be asked about, if not all may."""

    def first(self, scene: Scene, random: Random) -> "TourQuestion | None":
        for tour, roles, answer in self._candidates(scene, random):
            if showing := self.show(tour, roles):
                return TourQuestion(self, scene, tour, roles, answer, showing)
        return None

    def with_any_of(self, options: Sequence[str], scene: Scene, random: Random) -> "TourQuestion | None":
        """Find a question whose answer is drawn evenly from those that the room has, however rare some are in it."""
        wanted = shuffled(random, options)
        best = None
        for tour, roles, answer in self._candidates(scene, random):
            if answer.value in wanted and (showing := self.show(tour, roles)):
                best = TourQuestion(self, scene, tour, roles, answer, showing)
                wanted = wanted[: wanted.index(str(answer.value))]
                if not wanted:
                    break
        return best

    def show(self, tour: Tour, roles: Roles) -> Showing | None:
        return by_number(tour, roles) if self.has_outlines else by_name(tour, roles)

    def _candidates(self, scene: Scene, random: Random) -> Iterator[tuple[Tour, Roles, WorkedAnswer]]:
        for tour in tours(scene, random, self.views):
            pool = [thing for thing in clear_in(tour) if self.among is None or thing in self.among]
            tries = min(_TRIES_A_TOUR, 2 * math.perm(len(pool), self.things))
            for things in dict.fromkeys(tuple(random.sample(pool, self.things)) for _ in range(tries)):
                if self.suits(tour, things) and (answer := self.solve(tour[0].lens, roles := self._roles(things))):
                    yield tour, roles, answer

    def _roles(self, things: Sequence[Thing]) -> Roles:
        if self.has_outlines:
            return {thing: f"object {number}" for number, thing in enumerate(things, start=1)}
        return {thing: str(thing.name) for thing in things}


class TourQuestion(NamedTuple):
    """A question that has yet to be given its words."""

    search: TourSearch
    scene: Scene
    tour: Tour
    roles: Roles
    answer: WorkedAnswer
    showing: Showing

    def among(
        self, options: Iterable[str], text: str, random: Random, changes: Callable[[], Iterable[Change]] | None = None
    ) -> Draft:
        """The `changes` for its twin are any `rearrangements` of the things, unless they are given."""
        outlines = _OUTLINES if self.search.has_outlines else ""
        text = sentences(about_the_tour(self.tour), self.tour[0].scale_cue, outlines, text)
        right = str(self.answer.value)
        wrong = [option for option in options if option != right]
        draft = choice(random, text, self.showing.images, right=right, wrong=wrong, about=frozenset(self.roles))
        solve = partial(self.search.solve, self.tour[0].lens)
        changes = changes or partial(rearrangements, self.scene, self.tour, list(self.roles))
        return worked(draft, Restaging(self.roles, solve, changes, self._shown_after), self.showing.steps)

    def _shown_after(self, change: Change) -> Showing | None:
        tour = views_after(self.scene, self.tour, change)
        return self.search.show(tour, roles_after(self.roles, change)) if tour else None


def floor_distance(first: Thing | Camera, second: Thing) -> float:
    """Return how far apart two centres are, seen from above."""
    return math.dist((first.position if isinstance(first, Camera) else first.centre)[:2], second.centre[:2])


def are_outside_the_first_view(least: int, tour: Tour, things: Sequence[Thing]) -> bool:
    """Tell whether the centres of so many of the things are beyond the edges of the first view."""
    return sum(thing not in framed(tour[0]) for thing in things) >= least
