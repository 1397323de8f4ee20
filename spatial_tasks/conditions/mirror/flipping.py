"""A question as it is asked of the flipped picture, and that picture."""

from collections.abc import Iterable

from PIL import ImageOps

from spatial_tasks.benchmarks import Benchmark
from spatial_tasks.benchmarks.options import parse_options, replace_options, written_like
from spatial_tasks.conditions.mirror.sides import exchanged, meaning, names_a_side
from spatial_tasks.data.image_files import StoredImage
from spatial_tasks.data.media import Inspection, Media
from spatial_tasks.item import Item

PREFIX = "flipped:"
OPPOSITE = {"yes": "no", "no": "yes"}


def is_negated(item: Item, benchmark: Benchmark) -> bool:
    """Tell whether a yes/no question keeps its words and changes its gold. Elsewhere "not left" need not be "right"."""
    return benchmark.has_only_two_sides and item.kind == "yesno" and names_a_side(item.question)


def must_change(item: Item, benchmark: Benchmark) -> bool:
    """Tell whether a question, flipped or not, has another gold when it is asked the other way."""
    gold = str(item.gold)
    return is_negated(item, benchmark) or names_a_side((item.options or {}).get(gold, gold))


def flipped(item: Item, benchmark: Benchmark) -> Item:
    if is_negated(item, benchmark):
        return item.model_copy(update={"gold": OPPOSITE[str(item.gold)]})
    raw = dict(item.raw)
    if item.options:
        question, options, gold = _with_options(item, item.options)
        raw |= {"answer": written_like(raw["answer"], gold)} if "answer" in raw and item.is_lettered else {}
        changes: dict[str, object] = {"options": options, "gold": gold}
    else:
        question = exchanged(item.question, keep_lists=must_change(item, benchmark))
        raw |= {"answer": exchanged(raw["answer"])} if "answer" in raw else {}
        changes = {"gold": exchanged(item.gold) if isinstance(item.gold, str) else item.gold}
    if "prompt" in raw:
        raw["prompt"] = raw["prompt"].replace(item.question, question)
    return item.model_copy(update=changes | {"question": question, "raw": raw})


def _with_options(item: Item, options: dict[str, str]) -> tuple[str, dict[str, str], str]:
    """Return the flipped question, its options and its gold. A gold that names a side always gets another label."""
    labels, texts = list(options), list(options.values())
    place_of = {meaning(text): place for place, text in enumerate(texts)}
    # An option stays as it is if its mirror image is offered too, or if it is its own.
    twins = [place_of.get(meaning(exchanged(text))) for text in texts]
    order, gold = list(range(len(texts))), labels.index(str(item.gold))
    if (new_gold := twins[gold]) is None:
        new_gold = (gold - 1 if gold else 1) if item.is_lettered else gold
        order[gold], order[new_gold] = new_gold, gold

    def rewritten(own: list[str]) -> list[str]:
        return [exchanged(own[place]) if twins[place] is None else own[place] for place in order]

    question = exchanged(item.question, keep_lists=any(twin not in (None, own) for own, twin in enumerate(twins)))
    if list(listed := parse_options(item.question)) == labels:
        question = replace_options(question, rewritten(list(listed.values())))
    labels = labels if item.is_lettered else rewritten(labels)
    return question, dict(zip(labels, rewritten(texts), strict=True)), labels[new_gold]


class Flipped(Media):
    """The pictures of another Media, flipped from left to right, under its paths with `PREFIX` before them."""

    def __init__(self, media: Media) -> None:
        self._media = media

    def prepare(self, paths: Iterable[str]) -> None:
        self._media.prepare(path.removeprefix(PREFIX) for path in paths)

    def inspect(self, paths: Iterable[str]) -> Inspection:
        return self._media.inspect(path.removeprefix(PREFIX) for path in paths)

    def stored(self, path: str) -> list[StoredImage]:
        return [StoredImage.drawn(ImageOps.mirror(image)) for image in self._media.open(path.removeprefix(PREFIX))]
