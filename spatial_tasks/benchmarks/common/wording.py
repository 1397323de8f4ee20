"""Our own wording, for questions that come with no prompt."""

from spatial_tasks.item import Item

_INSTRUCTIONS = {
    "choice": "Answer with the letter.",
    "yesno": "Answer yes or no.",
    "count": "Answer with a number.",
    "number": "Answer with a number.",
    "length": "Answer with a number and its unit.",
    "phrase": "Answer with a word or a short phrase.",
}


def plain_text(item: Item, *, list_options: bool = True) -> str:
    if item.options and not item.is_lettered:
        return f"{item.question}\nAnswer with one of: {'; '.join(item.options)}."
    options = [f"{letter}. {text}" for letter, text in (item.options or {}).items() if list_options]
    return "\n".join([item.question, *options, _INSTRUCTIONS[item.kind]])
