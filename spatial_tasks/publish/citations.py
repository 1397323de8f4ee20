"""The benchmarks' BibTeX entries."""

import re
from collections.abc import Container
from pathlib import Path

_ENTRY = re.compile(r"(?ms)^@\w+\{(\w+),.*?^\}")


def keys_in(text: str) -> list[str]:
    return _ENTRY.findall(text)


def bibtex(keys: Container[str]) -> list[str]:
    known = Path(__file__).with_name("citations.bib").read_text(encoding="utf-8")
    return [entry[0] for entry in _ENTRY.finditer(known) if entry[1] in keys]
