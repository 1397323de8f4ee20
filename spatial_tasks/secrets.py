"""Keep tokens and keys out of what is printed or written."""

import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from itertools import pairwise
from typing import Any, TextIO, cast

MASK = "[REDACTED]"

_SHORTEST = 8  # Placeholders such as "none" and "EMPTY" are ordinary words too.
_SECRET_NAME = re.compile(r"(?i)(?:^|[_-])(?:key|apikey|token|secret|password)$")
_ASSIGNMENT = re.compile(r"([\w-]+)=([^,\s]+)")
_BY_SHAPE = re.compile(
    r"\bhf_[A-Za-z0-9]{20,}|\bsk-[\w*-]{16,}|(?<=Bearer )[\w.~+/=-]{8,}|(?<=://)[^/\s:@]*:[^/\s@]+(?=@)"
    r"|(?<=api_key=)[^,\s)&'\"]+"
)
_remembered: set[str] = set()


def known_secrets() -> list[str]:
    """What the environment and the command line hold under a name such as HF_TOKEN, api_key= or --key."""
    arguments = sys.argv[1:]
    named = [
        *os.environ.items(),
        *((flag, value) for flag, value in pairwise(arguments) if flag.startswith("--")),
        *(pair for argument in arguments for pair in _assignments(argument)),
    ]
    found = {value.strip() for name, value in named if _SECRET_NAME.search(name)}
    return sorted((value for value in found | _remembered if len(value) >= _SHORTEST), key=len, reverse=True)


def remember_secrets() -> None:
    """Call before the command line is changed."""
    _remembered.update(known_secrets())


def redact(text: str, secrets: Iterable[str] | None = None) -> str:
    for secret in known_secrets() if secrets is None else secrets:
        text = text.replace(secret, MASK)
    return _BY_SHAPE.sub(MASK, text)


@contextmanager
def redacted_output() -> Iterator[None]:
    """For commands that start a host, since both hosts print keys. An error that ends the command is covered too."""
    with redirect_stdout(cast(TextIO, _Redacting(sys.stdout))), redirect_stderr(cast(TextIO, _Redacting(sys.stderr))):
        try:
            yield
        except SystemExit as stop:
            raise SystemExit(redact(stop.code) if isinstance(stop.code, str) else stop.code) from None
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            raise SystemExit(1) from None


class _Redacting:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(redact(text))  # Looked up each time: hosts load keys from .env files as they start.
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _assignments(argument: str) -> list[tuple[str, str]]:
    """Both --key=X and --model_args=api_key=X,model=Y."""
    return _ASSIGNMENT.findall(argument) + _ASSIGNMENT.findall(argument.partition("=")[2])
