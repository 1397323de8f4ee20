"""A row's options in whatever form it has them, and the one that its gold names."""

import ast
import json
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from string import ascii_uppercase
from typing import Any

from spatial_metrics.golds import letter_of
from spatial_tasks.benchmarks.common.options import parse_options


def as_structure(cell: Any) -> Any:
    """Read a table's cell that holds a list or a mapping, in JSON's or Python's quotes. Any other is left as it is."""
    if isinstance(cell, str) and cell.lstrip().startswith(("[", "{")):
        for read in (json.loads, ast.literal_eval):
            with suppress(SyntaxError, ValueError, TypeError, RecursionError):
                return read(cell.strip())
    return cell


def as_mapping(cell: Any) -> dict[str, Any] | None:
    """Read a mapping, which Parquet may hold as pairs. Return None for anything else."""
    cell = as_structure(cell)
    if isinstance(cell, list) and all(isinstance(entry, dict | tuple) and len(entry) == 2 for entry in cell):
        cell = dict(tuple(entry.values()) if isinstance(entry, dict) else entry for entry in cell)
    if not isinstance(cell, dict):
        return None
    return {str(key): value for key, value in cell.items() if value is not None}


def options_from(cell: Any) -> dict[str, str]:
    """Read options from a mapping, from a list of texts, or from one text that lists them under letters."""
    cell = as_structure(cell)
    if (mapping := as_mapping(cell)) is not None:
        return {label: _text(text) for label, text in mapping.items()}
    if isinstance(cell, list):
        return _without_own_letters(lettered(cell))
    if isinstance(cell, str) and (listed := parse_options(cell)):
        return listed
    raise ValueError(f"the options {cell!r:.80} are neither a list nor lettered lines")


def lettered(cells: Iterable[Any]) -> dict[str, str]:
    """Give each text its letter. A data frame writes one that is absent as "nan"."""
    pairs = zip(ascii_uppercase, cells, strict=False)
    return {letter: _text(cell) for letter, cell in pairs if cell is not None and cell != "nan"}


def label_meant(gold: str, options: Mapping[str, str], gold_is: str | None) -> str:
    """Return the option that a gold names: by its label, by its text, by both, or as `gold_is` says by a number."""
    by_text = [label for label, text in options.items() if _plain(text) == _plain(gold)]
    if gold_is == "option_text" and len(by_text) == 1:
        return by_text[0]
    if gold in options:
        return gold
    if gold.isdecimal():
        return _at_index(gold, options, gold_is, is_a_text=bool(by_text))
    letter = letter_of(gold)
    if letter and letter in options:
        if letter_of(gold, alone=True) or by_text == [letter] or _plain(options[letter]) in gold.lower():
            return letter
        if not by_text:
            raise ValueError(f"the gold is {gold!r}, and option {letter} is {options[letter]!r}")
    if len(by_text) == 1:
        return by_text[0]
    raise ValueError(f"the gold {gold!r} is none of the options' labels ({', '.join(options)}) or texts")


def _at_index(gold: str, options: Mapping[str, str], gold_is: str | None, *, is_a_text: bool) -> str:
    labels = list(options)
    if gold_is in ("index_from_0", "index_from_1"):
        index = int(gold) - (1 if gold_is == "index_from_1" else 0)
        if not 0 <= index < len(labels):
            raise ValueError(f"the gold {gold} is no {gold_is} of {len(labels)} options")
        return labels[index]
    forms = "index_from_0, index_from_1 or option_text" if is_a_text else "index_from_0 or index_from_1"
    raise ValueError(
        f"the gold {gold!r} is none of the options' labels ({', '.join(labels)}). If it stands for one, say how in "
        f"the task's YAML: `gold_is:` {forms}"
    )


def _without_own_letters(options: dict[str, str]) -> dict[str, str]:
    found = {letter: re.match(rf"\(?{letter}[.):]\s*", text) for letter, text in options.items()}
    if not all(found.values()):
        return options
    return {letter: options[letter][label.end() :] for letter, label in found.items() if label}


def _text(cell: Any) -> str:
    if isinstance(cell, dict | list):
        raise ValueError(f"the option {cell!r:.60} is not a text")
    return str(cell)


def _plain(text: str) -> str:
    return text.strip().rstrip(".").lower()
