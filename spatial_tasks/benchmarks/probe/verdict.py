"""Judge a wrapper by the probe's replies.

A wrong reply proves nothing, since the model may be weak. So a wrapper is called broken only on a pattern that a lost
or misplaced image explains, and the number of input tokens, where it is known, does not contradict.
"""

from collections.abc import Sequence
from itertools import pairwise

from spatial_tasks.benchmarks.base import Verdict
from spatial_tasks.benchmarks.probe.clip_verdict import clip_verdict
from spatial_tasks.benchmarks.probe.pairs import ORDER, PLACE, ProbePair, ProbePairs
from spatial_tasks.record import Record, prompt_length

_FEWEST_LOST = 3  # Pairs that must fit a pattern before it counts.
_REMEDY = "Do not trust its scores on questions with several images."


def verdict(records: Sequence[Record]) -> Verdict:
    """Judge the questions with images and those with a clip. The worse verdict counts."""
    of_clips = [record for record in records if "clips" in record.categories]
    of_images = [record for record in records if "clips" not in record.categories]
    if not of_clips:
        return _image_verdict(of_images)
    verdicts = [_image_verdict(of_images)] if of_images else []
    sees_images = any(pair.is_right for pair in ProbePairs(of_images).of(PLACE))
    verdicts.append(clip_verdict(of_clips, sees_images=sees_images))
    worst = min((one.status for one in verdicts), key=("broken", "unclear", "passed").index)
    return Verdict(worst, " ".join(one.reason for one in verdicts))


def _image_verdict(records: Sequence[Record]) -> Verdict:
    pairs = ProbePairs(records)
    places, orders = pairs.of(PLACE), pairs.of(ORDER)
    failed = sorted((record for record in records if record.failed), key=lambda record: len(record.media))
    if not places:
        return Verdict("unclear", "No pair of questions was answered. Run the whole task, and mend any failures.")
    lost = pairs.lost()
    if len(orders) == 2 and all(_names_the_other(record) for pair in orders for record in pair):
        return Verdict("broken", f"The images reach the model in reverse order. {_REMEDY}")
    growth = _growth(places)
    most = _ceiling(growth, lost)
    if most is not None:
        return Verdict("broken", f"Beyond {_images(most)}, the prompt stops growing and images are lost. {_REMEDY}")
    is_growing = bool(growth) and all(growth.values())
    if not is_growing and (end := _only_end_seen(places, lost)):
        return Verdict("broken", f"Only the {end} image of a question reaches the model. {_REMEDY}")

    shown = [size for size in sorted({pair.size for pair in places}) if all(pair.size > size for pair in lost)]
    sentences = [f"Every image reached the model in questions with up to {_images(shown[-1])}."] if shown else []
    if lost:
        sentences.append(f"The replies did not show the changed image in {len(lost)} of {len(places)} pairs.")
        sentences.append(
            "The prompt grows with each image, so the right number arrives, and a weak model is the likely cause."
            if is_growing
            else "Either the model is too weak for this, or images are lost. Try a stronger model in this wrapper."
        )
    elif len(orders) == 2:
        in_order = all(pair.is_right for pair in orders)
        sentences.append("Their order is right." if in_order else "The model is too weak to show their order.")
    if failed:
        sentences.append(
            f"{len(failed)} requests failed, the smallest with {_images(len(failed[0].media))}: "
            f"{' '.join(failed[0].response.split()):.200}"
        )
    return Verdict("unclear" if lost or failed else "passed", " ".join(sentences))


def _names_the_other(record: Record) -> bool:
    """Tell whether the reply names the colour in that one of two images which was not asked about."""
    first, second = record.media
    return record.reading.value == (second if record.raw["place"] == "1" else first)


def _growth(places: Sequence[ProbePair]) -> dict[int, bool]:
    """Tell, for each number of images, whether the next has a longer prompt. The words are the same for all."""
    lengths = {pair.size: prompt_length(pair.first.input_tokens, pair.first.trace) or 0 for pair in places}
    tokens = sorted(lengths.items())
    if not all(count for _, count in tokens):
        return {}
    return {size: more - count >= larger - size for (size, count), (larger, more) in pairwise(tokens)}


def _ceiling(growth: dict[int, bool], lost: Sequence[ProbePair]) -> int | None:
    """Return the number of images up to which the prompt grows, if it does at first and pairs are lost only beyond.

    A count that never grows may just leave images out, and a wrapper may shrink images to fit a budget.
    """
    most = next((size for size, grows in growth.items() if not grows), None)
    if most is None or most == min(growth) or not lost:
        return None
    return most if all(pair.size > most and not pair.differs for pair in lost) else None


def _only_end_seen(places: Sequence[ProbePair], lost: Sequence[ProbePair]) -> str | None:
    elsewhere = {
        "first": [pair for pair in places if pair.place != 1],
        "last": [pair for pair in places if pair.place != pair.size],
    }
    return next((end for end, pairs in elsewhere.items() if len(lost) >= _FEWEST_LOST and lost == pairs), None)


def _images(count: int) -> str:
    return "1 image" if count == 1 else f"{count} images"
