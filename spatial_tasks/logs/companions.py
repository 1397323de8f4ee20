"""Label a run that a setting does not reach like the run that it goes with, so that the two stay one model.

A task of images has no frames, and a blind run has no pixels.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence

from spatial_tasks.logs.runs import Source, media_departures
from spatial_tasks.options import VIDEO_OPTIONS
from spatial_tasks.run_key import FULL_SIZE, OUR_MAX_PIXELS


def settings_for_labels(sources: Sequence[Source]) -> dict[Source, dict[str, str]]:
    """Return the settings that each of one model's runs is labelled by. A host's own task takes on none of ours."""
    with_video = [source for source in sources if source.has_video and source.condition.shows_images]
    repeated = _repeated_tasks(sources)
    own = _with_unlike_defaults_as_one(sources)
    found = {}
    for source in sources:
        found[source] = dict(own[source])
        is_repeated = source.task in repeated
        if source.is_ours and not source.has_video:
            others = [other for other in with_video if other.first.plain_task != source.first.plain_task]
            found[source] |= _shared_by([own[one] for one in _companions(source, others, is_repeated=is_repeated)])
        if not source.condition.shows_images:
            sighted = [other for other in sources if other.task == source.first.plain_task]
            found[source] |= _most_pixels(_companions(source, sighted, is_repeated=is_repeated))
            ways = _ways(sighted)
            if len(ways) == len(_ways([other for other in sources if other.task == source.task])) == 1:
                found[source]["video"] = ways.pop()
    return found


def _with_unlike_defaults_as_one(sources: Sequence[Source]) -> dict[Source, dict[str, str]]:
    """Return each run's settings. The runs in which each task showed its own number of frames are labelled alike."""
    sighted = [source for source in sources if source.has_video and source.condition.shows_images]
    at_default = [source for source in sighted if "frames" not in media_departures(source.first)]
    found = {source: source.facets for source in sources}
    has_every_task = {source.task for source in at_default} == {source.task for source in sighted}
    if has_every_task and len({source.facets["frames"] for source in at_default}) > 1:
        found |= {source: source.facets | {"frames": "default"} for source in at_default}
    return found


def _repeated_tasks(sources: Sequence[Source]) -> set[str]:
    """Return the tasks with several runs that record the same, as when each command of an ablation asks one again."""
    counts = Counter((source.task, source.n, frozenset(source.facets.items())) for source in sources)
    return {task for (task, _, _), count in counts.items() if count > 1}


def _companions(source: Source, others: Sequence[Source], *, is_repeated: bool) -> Sequence[Source]:
    """Return the runs that one goes with: all of the others, or if its task was repeated, those of its own command."""
    if is_repeated and source.command:
        return [other for other in others if other.command == source.command] or others
    return others


def _shared_by(settings: Sequence[Mapping[str, str]]) -> dict[str, str]:
    """Return the settings of their videos, if they all have the same."""
    found = [{name: one[name] for name in VIDEO_OPTIONS if name in one} for one in settings]
    return found[0] if found and all(one == found[0] for one in found) else {}


def _most_pixels(sources: Sequence[Source]) -> dict[str, str]:
    if not sources:
        return {}
    sizes = (source.facets[OUR_MAX_PIXELS] for source in sources)
    return {OUR_MAX_PIXELS: max(sizes, key=lambda size: math.inf if size == FULL_SIZE else int(size))}


def _ways(sources: Sequence[Source]) -> set[str]:
    return {source.facets["video"] for source in sources if source.has_video}
