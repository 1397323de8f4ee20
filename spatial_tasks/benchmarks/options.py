"""Find the lettered options inside a question's text."""

import re
from string import ascii_lowercase, ascii_uppercase

_STYLES = (
    [f"({letter})" for letter in ascii_uppercase],
    [f"{letter}:" for letter in ascii_uppercase],
    [f"{letter}." for letter in ascii_uppercase],
    [f"({letter})" for letter in ascii_lowercase],
)


def parse_options(question: str) -> dict[str, str]:
    """Letter to text, for options on their own lines or in a row. Empty if there are not two."""
    labels = max((_run_of(style, question) for style in _STYLES), key=len)
    if len(labels) < 2:
        return {}
    ends = [start for start, _ in labels[1:]] + [len(question)]
    texts = [question[start:end].strip() for (_, start), end in zip(labels, ends, strict=True)]
    # More of the question may follow the last option. It has as many lines as the one before, as matrices do.
    texts[-1] = "\n".join(texts[-1].split("\n")[: texts[-2].count("\n") + 1])
    return {letter: text.strip().rstrip(",;") for letter, text in zip(ascii_uppercase, texts, strict=False)}


def _run_of(style: list[str], question: str) -> list[tuple[int, int]]:
    """The spans of consecutive labels. Those that start a line win: an option may end in "Point B."."""
    runs = []
    for before in (r"(?:^|(?<=Options: ))", r"(?<![^\s,;:])"):
        spans: list[tuple[int, int]] = []
        for label in style:
            pattern = re.compile(before + re.escape(label), re.MULTILINE)
            if not (match := pattern.search(question, spans[-1][1] if spans else 0)):
                break
            spans.append(match.span())
        runs.append(spans)
    return max(runs, key=len)
