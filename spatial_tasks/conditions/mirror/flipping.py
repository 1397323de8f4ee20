"""A question as it is asked of the flipped image, and that image."""

from collections.abc import Iterable, Mapping

from PIL import ImageOps

from spatial_tasks.benchmarks import Benchmark
from spatial_tasks.benchmarks.common.options import parse_options, prompt_with, replace_options, written_like
from spatial_tasks.conditions.mirror.sides import exchanged, meaning, names_a_side
from spatial_tasks.data.image_files import StoredImage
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
    """Return a question that the mirror does not leave out, as it is asked of the flipped image."""
    if is_negated(item, benchmark):
        return item.model_copy(update={"gold": OPPOSITE[str(item.gold)]})
    raw, options = dict(item.raw), None
    if item.options:
        question, options = _with_options(item, item.options)
        gold = str(twin_of(str(item.gold), item.options))
        if "answer" in raw and item.is_lettered:
            raw["answer"] = written_like(raw["answer"], gold)
        changes: dict[str, object] = {"options": options, "gold": gold}
    else:
        question = exchanged(item.question, keep_lists=must_change(item, benchmark))
        if "answer" in raw:
            raw["answer"] = exchanged(raw["answer"])
        changes = {"gold": exchanged(item.gold) if isinstance(item.gold, str) else item.gold}
    if "prompt" in raw:
        raw["prompt"] = prompt_with(raw["prompt"], old=item, question=question, options=options)
    return item.model_copy(update=changes | {"question": question, "raw": raw})


def twin_of(label: str, options: Mapping[str, str]) -> str | None:
    """Return the label of the option that is another's mirror image. One that names no side is its own."""
    wanted = meaning(exchanged(options[label]))
    return next((other for other, text in options.items() if meaning(text) == wanted), None)


def _with_options(item: Item, options: dict[str, str]) -> tuple[str, dict[str, str]]:
    """Return the flipped question and its options. Only those whose mirror image is not offered are rewritten."""
    twins = {label: twin_of(label, options) for label in options}

    def rewritten(texts: Iterable[str]) -> list[str]:
        return [text if twin else exchanged(text) for text, twin in zip(texts, twins.values(), strict=True)]

    question = exchanged(item.question, keep_lists=any(twin not in (None, label) for label, twin in twins.items()))
    listed = parse_options(item.question)
    if list(listed) == list(options):
        question = replace_options(question, rewritten(listed.values()))
    labels = list(options) if item.is_lettered else rewritten(options)
    return question, dict(zip(labels, rewritten(options.values()), strict=True))


def flipped_images(_path: str, images: list[StoredImage]) -> list[StoredImage]:
    return [StoredImage.drawn(ImageOps.mirror(image.decoded()), image.moment) for image in images]
