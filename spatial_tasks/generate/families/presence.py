"""Whether a kind of thing is in an image, and how many. The words are fixed first, and the image is drawn after."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from random import Random

from spatial_tasks.generate.changes import moves_into, one_more_or_fewer, worked_from_views
from spatial_tasks.generate.drafts import Draft, choice, closed, shuffled, yes_no
from spatial_tasks.generate.drawing import as_it_is
from spatial_tasks.generate.families import tallies
from spatial_tasks.generate.families.tallies import ShowingLevel
from spatial_tasks.generate.filming import WorkedAnswer
from spatial_tasks.generate.findings import AcrossTheImage, Counted, NoneShown
from spatial_tasks.generate.kinds import is_countable, plural, with_article
from spatial_tasks.generate.naming import like
from spatial_tasks.generate.registry import family
from spatial_tasks.generate.steps import Fact
from spatial_tasks.generate.world import Change, Scene, SceneView, Thing

_COUNTABLE_SHARE = 0.6


@family("Objects", levels=tallies.SHOWING_LEVELS)
def existence(scene: Scene, random: Random, level: ShowingLevel | None) -> Draft | None:
    """Whether there is a thing of some kind."""
    if level:
        return tallies.which_images(scene, random, level)
    views = shuffled(random, (view for view in scene.posed_anywhere if view.is_complete))
    for kind in _kinds(views, random):
        has_it = next((view for view in views if _shows(view, kind)), None)
        lacks_it = next((view for view in views if not like(view, kind)), None)
        if not (has_it and lacks_it):
            continue
        is_there = random.random() < 0.5
        rivals = [one for one in _kinds([lacks_it], random) if not like(has_it, one)]
        view = has_it if is_there else lacks_it
        image = [as_it_is(view)]
        if rivals and random.random() < 0.4:
            right, wrong = (kind, rivals[0]) if is_there else (rivals[0], kind)
            text = random.choice(("Which of these is in the picture?", "Which of these can be seen here?"))
            about = frozenset((right, wrong))
            draft = choice(random, text, image, right=with_article(right), wrong=[with_article(wrong)], about=about)
            solve, changes = partial(_which_is_there, (right, wrong)), partial(_replaced, scene, view, right, wrong)
        else:
            asks = ("Is there {} in the picture?", "Can you see {} here?", "Does the picture show {}?")
            draft = yes_no(random.choice(asks).format(with_article(kind)), image, is_true=is_there, about=kind)
            solve, changes = partial(_is_there, kind), partial(_taken_or_brought, scene, view, kind)
        return worked_from_views(draft, scene, [view], solve, changes)
    return None


def _is_there(kind: str, views: Sequence[SceneView]) -> WorkedAnswer | None:
    [view] = views
    if not like(view, kind):
        return WorkedAnswer("no", [NoneShown(kind)])
    clear = [thing for thing in view.clear if thing.kind == kind]
    return WorkedAnswer("yes", _from_the_left(view, clear)[:1]) if clear else None


def _which_is_there(kinds: Sequence[str], views: Sequence[SceneView]) -> WorkedAnswer | None:
    first, second = (_is_there(kind, views) for kind in sorted(kinds))
    if not (first and second) or first.value == second.value:
        return None
    there = min(kinds) if first.value == "yes" else max(kinds)
    return WorkedAnswer(with_article(there), [*first.steps, *second.steps])


def _taken_or_brought(scene: Scene, view: SceneView, kind: str) -> Iterator[Change]:
    """Take a kind out of a view that has it, or else move one of it in."""
    if shown := like(view, kind):
        yield dict.fromkeys(shown)
    else:
        yield from moves_into(scene, [view], [thing for thing in scene.things if thing.kind == kind])


def _replaced(scene: Scene, view: SceneView, shown: str, absent: str) -> Iterator[Change]:
    """Take one kind out of a view, and move one of another in."""
    for brought in _taken_or_brought(scene, view, absent):
        yield {**dict.fromkeys(like(view, shown)), **brought}


@family("Objects", levels=(None, tallies.count_across_views, tallies.count_on_one_side))
def counting(scene: Scene, random: Random, level: Callable[[Scene, Random], Draft | None] | None) -> Draft | None:
    """How many things of some kind there are."""
    if level:
        return level(scene, random)
    views = shuffled(random, (view for view in scene.posed_anywhere if view.is_complete))
    counts: dict[str, dict[int, SceneView]] = defaultdict(dict)
    for kind in _kinds(views, random):
        for view in views:
            if _can_count(view, kind):
                counts[kind].setdefault(len(like(view, kind)), view)
    # A pair that every view shows whole is so common that "2" would be most answers. So most of those are passed over.
    common = [kind for kind in counts if list(counts[kind]) == [2] and Random(f"{scene.id} {kind}").random() < 0.75]
    if not (kinds := [kind for kind, by_count in counts.items() if max(by_count) > 1 and kind not in common]):
        return None
    [kind] = random.choices(kinds, [max(counts[kind]) ** 2 for kind in kinds])
    count, *others = shuffled(random, counts[kind])[:4]
    asks = ("How many {} are in the picture?", "How many {} can you see?", "Count the {}. How many are there?")
    text, view = random.choice(asks).format(plural(kind)), counts[kind][count]
    is_open = not others or random.random() < 0.2
    if is_open:
        draft = Draft(text, [as_it_is(view)], "count", count, about=kind)
    else:
        claim = f"Is the count of {plural(kind)} in the picture exactly ___?"
        wrong = list(map(str, others))
        draft = closed(random, text, claim, [as_it_is(view)], right=str(count), wrong=wrong, about=kind)
    changes = partial(one_more_or_fewer, scene, [view], kind)
    return worked_from_views(draft, scene, [view], partial(_count, kind, is_open), changes)


def _can_count(view: SceneView, kind: str) -> bool:
    return all(one.kind == kind and view.seen[one].share >= _COUNTABLE_SHARE for one in like(view, kind))


def _count(kind: str, is_open: bool, views: Sequence[SceneView]) -> WorkedAnswer | None:
    [view] = views
    if not _can_count(view, kind):
        return None
    found = _from_the_left(view, like(view, kind))
    return WorkedAnswer(
        len(found) if is_open else str(len(found)), [*(found or [NoneShown(kind)]), Counted(len(found))]
    )


def _from_the_left(view: SceneView, things: Sequence[Thing]) -> Sequence[Fact]:
    found = (AcrossTheImage.of(thing.name or with_article(thing.kind), thing, view) for thing in things)
    return sorted(found, key=lambda step: step.share)


def _kinds(views: list[SceneView], random: Random) -> list[str]:
    """Return the countable kinds that show clearly."""
    kinds = dict.fromkeys(thing.kind for view in views for thing in view.clear)
    return shuffled(random, filter(is_countable, kinds))


def _shows(view: SceneView, kind: str) -> bool:
    return any(thing.kind == kind for thing in view.clear)
