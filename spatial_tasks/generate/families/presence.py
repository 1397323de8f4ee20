"""Whether a kind of thing is in an image, and how many. The words are fixed first, and the image is drawn after."""

from collections import defaultdict
from random import Random

from spatial_tasks.generate.drafts import Draft, choice, closed, shuffled, yes_no
from spatial_tasks.generate.drawing import as_it_is
from spatial_tasks.generate.kinds import is_countable, plural, with_article
from spatial_tasks.generate.naming import like
from spatial_tasks.generate.registry import family
from spatial_tasks.generate.world import Scene, SceneView

_COUNTABLE_SHARE = 0.6


@family("Objects")
def existence(scene: Scene, random: Random) -> Draft | None:
    """Whether there is a thing of some kind."""
    views = shuffled(random, (view for view in scene.posed_anywhere if view.is_complete))
    for kind in _kinds(views, random):
        has_it = next((view for view in views if _shows(view, kind)), None)
        lacks_it = next((view for view in views if not like(view, kind)), None)
        if not (has_it and lacks_it):
            continue
        is_there = random.random() < 0.5
        rivals = [one for one in _kinds([lacks_it], random) if not like(has_it, one)]
        image = [as_it_is(has_it if is_there else lacks_it)]
        if rivals and random.random() < 0.4:
            right, wrong = (kind, rivals[0]) if is_there else (rivals[0], kind)
            text = random.choice(("Which of these is in the picture?", "Which of these can be seen here?"))
            return choice(
                random,
                text,
                image,
                right=with_article(right),
                wrong=[with_article(wrong)],
                about=frozenset((right, wrong)),
            )
        asks = ("Is there {} in the picture?", "Can you see {} here?", "Does the picture show {}?")
        return yes_no(random.choice(asks).format(with_article(kind)), image, is_true=is_there, about=kind)
    return None


@family("Objects")
def counting(scene: Scene, random: Random) -> Draft | None:
    """How many things of some kind there are."""
    views = shuffled(random, (view for view in scene.posed_anywhere if view.is_complete))
    counts: dict[str, dict[int, SceneView]] = defaultdict(dict)
    for kind in _kinds(views, random):
        for view in views:
            found = like(view, kind)
            if all(one.kind == kind and view.seen[one].share >= _COUNTABLE_SHARE for one in found):
                counts[kind].setdefault(len(found), view)
    # A pair that every view shows whole is so common that "2" would be most answers. So most of those are passed over.
    common = [kind for kind in counts if list(counts[kind]) == [2] and Random(f"{scene.id} {kind}").random() < 0.75]
    if not (kinds := [kind for kind, by_count in counts.items() if max(by_count) > 1 and kind not in common]):
        return None
    [kind] = random.choices(kinds, [max(counts[kind]) ** 2 for kind in kinds])
    count, *others = shuffled(random, counts[kind])[:4]
    asks = ("How many {} are in the picture?", "How many {} can you see?", "Count the {}. How many are there?")
    text, image = random.choice(asks).format(plural(kind)), [as_it_is(counts[kind][count])]
    if not others or random.random() < 0.2:
        return Draft(text, image, "count", count, about=kind)
    claim = f"Is the count of {plural(kind)} in the picture exactly ___?"
    return closed(random, text, claim, image, right=str(count), wrong=list(map(str, others)), about=kind)


def _kinds(views: list[SceneView], random: Random) -> list[str]:
    """Return the countable kinds that show clearly."""
    kinds = dict.fromkeys(thing.kind for view in views for thing in view.clear)
    return shuffled(random, filter(is_countable, kinds))


def _shows(view: SceneView, kind: str) -> bool:
    return any(thing.kind == kind for thing in view.clear)
