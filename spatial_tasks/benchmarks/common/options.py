"""Find the lettered options inside a question's text, and put others in their place."""

import re
from collections.abc import Iterable, Mapping
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

from spatial_tasks.item import Item


class _OptionSpan(NamedTuple):
    start: int
    end: int


# A label at the start of a line is tried first, since an option may itself end in "Point B.".
# What comes before a label is checked behind it, since a pattern that starts with plain text is found far sooner.
_STYLES = [
    [re.compile(f"{label}(?:{before.format(label)})") for label in (re.escape(form.format(c)) for c in letters)]
    for before in (r"(?<![^\n]{0})|(?<=Options: {0})", r"(?<![^\s,;:]{0})")
    for form, letters in (
        ("({})", ascii_uppercase),
        ("{}:", ascii_uppercase),
        ("{}.", ascii_uppercase),
        ("({})", ascii_lowercase),
        ("{})", ascii_uppercase),
    )
]


def parse_options(question: str) -> dict[str, str]:
    """Return each option's text by its letter, whether they stand on their own lines or in a row. Two are needed."""
    return {
        letter: question[start:end] for letter, (start, end) in zip(ascii_uppercase, _spans(question), strict=False)
    }


def replace_options(question: str, texts: Iterable[str]) -> str:
    """Return the same question in the same layout, with other texts after its labels."""
    for (start, end), text in reversed(list(zip(_spans(question), texts, strict=True))):
        question = question[:start] + text + question[end:]
    return question


def lists_options(prompt: str, options: Mapping[str, str]) -> bool:
    """Tell whether a prompt lists exactly these options under their labels, in any style and at any place."""
    return bool(_lists_of(prompt, options))


def prompt_with(prompt: str, *, old: Item, question: str, options: Mapping[str, str] | None) -> str:
    """Return the prompt of an `old` Item with another question and other options. An example's options stay."""
    before, asked, after = prompt.rpartition(old.question)
    if not (old.options and options):
        return before + question + after if asked else prompt
    if asked and lists_options(asked + after, old.options):
        return before + question + with_options(after, old.options, options)
    rest = before if asked else prompt
    return with_options(rest, old.options, options, which=-1) + (question + after if asked else "")


def with_options(text: str, old: Mapping[str, str], new: Mapping[str, str], which: int = 0) -> str:
    """Put other texts into one of the lists of the `old` options. What ends a line, such as a comma, moves too."""
    if not (lists := _lists_of(text, old)):
        return text
    found = lists[which]
    written = dict(zip(old.values(), found.groups(), strict=True))
    for number, option in reversed(list(enumerate(new.values(), start=1))):
        text = text[: found.start(number)] + written.get(option, option) + text[found.end(number) :]
    return text


def _lists_of(text: str, options: Mapping[str, str]) -> list[re.Match[str]]:
    texts = [option.strip() for option in options.values()]
    if not all(option and option in text for option in texts):
        return []
    listed = (
        rf"\(?(?i:{re.escape(label)})[.):]\s*({re.escape(option)}(?:[,;] *(?=\n)|(?![\w-])))"
        for label, option in zip(options, texts, strict=True)
    )
    return list(re.finditer(r"(?<![^\W_])" + r"[\s,;]*".join(listed), text))


def without_options(question: str) -> str:
    """Return the question with neither the options that it lists nor their labels."""
    if not (spans := _spans(question)):
        return question
    before = re.sub(r"(?:Options:\s*)?\(?[Aa][.:)]\s*$", "", question[: spans[0].start])
    return f"{before.rstrip()}\n{question[spans[-1].end :].lstrip()}".strip()


def written_like(answer: str, label: str) -> str:
    """Return another option's label in the form of the authors' answer, for their scorer."""
    return f"({label})" if answer.lstrip().startswith("(") else label


def _spans(question: str) -> list[_OptionSpan]:
    labels = max((_run_of(style, question) for style in _STYLES if style[0].search(question)), key=len, default=[])
    if len(labels) < 2:
        return []
    ends = [start for start, _ in labels[1:]] + [len(question)]
    spans = [_trimmed(question, start, end) for (_, start), end in zip(labels, ends, strict=True)]
    # More of the question may follow the last option. It has as many lines as the one before, as matrices do.
    start, end = spans[-1]
    last = "\n".join(question[start:end].split("\n")[: question.count("\n", *spans[-2]) + 1])
    return [*spans[:-1], _trimmed(question, start, start + len(last))]


def _trimmed(question: str, start: int, end: int) -> _OptionSpan:
    text = question[start:end]
    start += len(text) - len(text.lstrip())
    return _OptionSpan(start, start + len(text.strip().rstrip(",;")))


def _run_of(style: list[re.Pattern[str]], question: str) -> list[_OptionSpan]:
    """Return the spans of consecutive labels, from A."""
    spans: list[_OptionSpan] = []
    for label in style:
        match = label.search(question, spans[-1].end if spans else 0)
        if not match:
            break
        spans.append(_OptionSpan(*match.span()))
    return spans
