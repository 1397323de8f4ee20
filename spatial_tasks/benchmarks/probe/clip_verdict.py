"""Judge a wrapper by the replies to the probe's clips: did the video arrive, whole and in order?"""

from collections.abc import Sequence

from spatial_tasks.benchmarks.base import Verdict
from spatial_tasks.benchmarks.probe.pairs import MOTION, ORDER, PLACE, ProbePair, ProbePairs
from spatial_tasks.record import Record

_REMEDY = "Do not trust its scores on questions with a video."


def clip_verdict(records: Sequence[Record], *, sees_images: bool) -> Verdict:
    """`sees_images` says that the same model named the colours in separate images."""
    pairs, settings = ProbePairs(records), records[0].settings
    places, orders, motions = pairs.of(PLACE), pairs.of(ORDER), pairs.of(MOTION)
    is_native, has_time = settings.get("video") == "native", settings["frames"] != 1
    failed = [record for record in records if record.failed]
    if has_time and len(orders) == 2 and all(map(_is_exchanged, orders)):
        return Verdict("broken", f"A video's frames reach the model in reverse order. {_REMEDY}")
    is_deaf = pairs.is_steady and len(places) == 3 and not any(pair.differs for pair in (*places, *orders, *motions))
    if is_deaf and is_native and sees_images:
        return Verdict("broken", f"The model sees images, but nothing in a video changes its reply. {_REMEDY}")

    way, lost, sentences = "as a video" if is_native else "as images", pairs.lost(), []
    if lost:
        parts = " or ".join(pair.first.raw["part"] for pair in lost)
        sentences.append(f"The replies did not show the {parts} of a video, which was sent {way}.")
        sentences.append("Either the model is too weak for this, or frames are lost. Try a stronger model.")
    elif places:
        parts = ", ".join(pair.first.raw["part"] for pair in places)
        sentences.append(f"A video reached the model {way} ({parts}).")
        if has_time and len(orders) == 2:
            sentences.append(_order_in_words(orders, is_steady=pairs.is_steady))
        if has_time and motions:
            told = sum(pair.is_right for pair in motions)
            sentences.append(f"The model told a motion from its reverse in {told} of {len(motions)} pairs.")
    if failed:
        sentences.append(f"{len(failed)} requests with a video failed: {' '.join(failed[0].response.split()):.200}")
    if not sentences:
        sentences.append("No pair of questions with a video was answered.")
    return Verdict("passed" if places and not (lost or failed) else "unclear", " ".join(sentences))


def _is_exchanged(pair: ProbePair) -> bool:
    """Tell whether a clip and its reverse each got the other's answer."""
    return (pair.first.reading.value, pair.second.reading.value) == (pair.second.gold, pair.first.gold)


def _order_in_words(orders: Sequence[ProbePair], *, is_steady: bool) -> str:
    if all(pair.is_right for pair in orders):
        return "Its frames are in the right order."
    if is_steady and any(pair.differs for pair in orders):
        return "Reversing it changes the replies, but the model is too weak to show that the order is right."
    return "The model is too weak to show the order of its frames."
