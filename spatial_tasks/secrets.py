"""Keep tokens and keys out of what is printed or written."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr, redirect_stdout
from functools import cache
from itertools import pairwise
from typing import Any, TextIO, cast

from spatial_tasks import environment

MASK = "[REDACTED]"

_SHORTEST = 8  # Placeholders such as "none" and "EMPTY" are ordinary words too.
_ALWAYS_SECRET = r"api[_-]?key|subscription[_-]key|^-*key|hf_token|secret|password|auth(?:orization)?|headers|cookies?"
_SECRET_NAME = re.compile(rf"(?i)(?:^|[_-])(?:{_ALWAYS_SECRET})$")
_MAYBE_SECRET_NAME = re.compile(r"(?i)(?:^|[_-])(?:key|token|credentials?)$")  # Such as SORT_KEY and PAD_TOKEN.
_KEY = re.compile(r"(?=.*[A-Za-z])(?=.*\d|.{24})[\w.~+/=:-]{16,}", re.ASCII)
_ASSIGNMENT = re.compile(r"""([\w-]+)(?:=|["']\s*:\s*)["']?(?:Bearer |Basic )?([^,\s"'{}]+)""")
_BY_SHAPE = re.compile(
    r"\bhf_[A-Za-z0-9]{20,}|\bsk-(?=[\w-]*(?:[A-Za-z0-9]{16}|\*{3}))[\w*-]{16,}"
    r"|(?<=Bearer )(?=[\w.~+/=-]*\d)[\w.~+/=-]{16,}|(?<=://)[^/\s:@]*:[^/\s@]+(?=@)|(?<=api_key=)[^,\s)&'\"\\]+"
)
_remembered: set[str] = set()


@cache
def is_secret_name(name: str) -> bool:
    """Tell whether an argument or a variable of this name may hold a credential."""
    return bool(_SECRET_NAME.search(name) or _MAYBE_SECRET_NAME.search(name))


def looks_like_key(value: str) -> bool:
    """Tell whether a value is long and odd enough that no sentence would hold it by chance."""
    return bool(_KEY.fullmatch(value))


def known_secrets() -> list[str]:
    """Return what the environment and the command line hold under a name such as HF_TOKEN, api_key= or --key."""
    arguments = sys.argv[1:]
    named = [
        *environment.all_variables().items(),
        *((flag, value) for flag, value in pairwise(arguments) if flag.startswith("--")),
        *(pair for argument in arguments for pair in _assignments(argument)),
    ]
    return sorted(_secrets_among(named) | _remembered, key=len, reverse=True)


def remember_secrets(arguments: Mapping[str, object] | None = None) -> None:
    """Keep masking what the command line holds now, even if it is changed, and what a model's `arguments` hold."""
    named = [(name, str(value)) for name, value in (arguments or {}).items()]
    within = [pair for name, value in named for pair in _assignments(f"{name}={value}")]
    _remembered.update(known_secrets(), _secrets_among(named + within))


def _secrets_among(named: Iterable[tuple[str, str]]) -> set[str]:
    secrets = set()
    for name, value in named:
        if not is_secret_name(name):
            continue
        value = value.strip()
        if looks_like_key(value) or (len(value) >= _SHORTEST and _SECRET_NAME.search(name)):
            secrets.add(value)
    return secrets


def redact(text: str, secrets: Iterable[str] | None = None) -> str:
    for secret in known_secrets() if secrets is None else secrets:
        text = text.replace(secret, MASK)
    return _BY_SHAPE.sub(MASK, text)


def redacted(value: Any, secrets: Sequence[str] | None = None) -> Any:
    """Return a copy of nested dictionaries and lists, with every text in them masked."""
    if isinstance(value, dict):
        return {name: redacted(each, secrets) for name, each in value.items()}
    if isinstance(value, list):
        return [redacted(each, secrets) for each in value]
    return redact(value, secrets) if isinstance(value, str) else value


@contextmanager
def redacted_output() -> Iterator[None]:
    """Mask keys in all that a command prints, since both hosts print them. An error that ends it is covered too."""
    with redirect_stdout(cast(TextIO, _Redacting(sys.stdout))), redirect_stderr(cast(TextIO, _Redacting(sys.stderr))):
        try:
            yield
        except SystemExit as stop:
            raise SystemExit(redact(stop.code) if isinstance(stop.code, str) else stop.code) from None
        except Exception as error:
            sys.excepthook(type(error), error, error.__traceback__)
            raise SystemExit(1) from None


def redact_output_from_now_on() -> None:
    """Mask keys in all that this process prints, for a command that is not ours."""
    if not isinstance(sys.stdout, _Redacting):
        sys.stdout, sys.stderr = cast(TextIO, _Redacting(sys.stdout)), cast(TextIO, _Redacting(sys.stderr))


class _Redacting:
    def __init__(self, stream: TextIO) -> None:
        self._stream = stream

    def write(self, text: str) -> int:
        self._stream.write(redact(text))  # Looked up each time: hosts load keys from .env files as they start.
        return len(text)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


def _assignments(argument: str) -> list[tuple[str, str]]:
    """Return the names and values in an argument such as --key=X or --model_args=api_key=X,model=Y."""
    return _ASSIGNMENT.findall(argument) + _ASSIGNMENT.findall(argument.partition("=")[2])
