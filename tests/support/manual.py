"""What a manual shows: its pages, their blocks of code, and the commands in those."""

import re
import shlex
from itertools import takewhile

_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.MULTILINE | re.DOTALL)
_PROGRAMS = {"spatial-tasks": "spatial-tasks", "lmms_eval": "lmms_eval", "lmms-eval": "lmms_eval"}
_ENDS_A_COMMAND = ("|", ">", ">>", "<", ";", "&", "&&", "||")


def pages(root):
    return [root / "README.md", *sorted((root / "docs").rglob("*.md"))]


def blocks(text, *languages):
    return [code for language, code in _BLOCK.findall(text) if language in languages]


def prose(text):
    return _BLOCK.sub("", text)


def exchanges(console):
    """Each line that is typed in a `console` block, with what it prints."""
    _, *parts = re.split(r"(?m)^\$ ", console.replace("\\\n", " "))
    return [tuple(part.split("\n", 1)) for part in parts]


def shell_lines(text):
    scripts = [line for script in blocks(text, "sh") for line in script.replace("\\\n", " ").splitlines()]
    typed = [line for console in blocks(text, "console") for line, _ in exchanges(console)]
    return scripts + typed


def command_in(line):
    """The words of a call of `spatial-tasks` or `lmms_eval`, or None. A synopsis gives a call with every option."""
    lexer = shlex.shlex(line.replace("-m spatial_tasks ", "spatial-tasks "), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    words = list(lexer)
    start = next((place for place, word in enumerate(words) if word in _PROGRAMS), None)
    if start is None or {"pip", "git", "cd"} & set(words[:start]):
        return None
    arguments = takewhile(lambda word: word not in _ENDS_A_COMMAND, words[start + 1 :])
    return [_PROGRAMS[words[start]], *(word.strip("[]").removesuffix("...") for word in arguments)]


def commands(text):
    return [command for line in shell_lines(text) if (command := command_in(line))]


def run_example(code):
    """Run a `python` block, check each value that stands in a comment, and return how many there were."""
    names = {}
    exec(code, names)
    shown = re.findall(r"(?m)^(.+?)  # (.+)$", code)
    for expression, value in shown:
        found = eval(expression, names)
        assert found == eval(value), f"{expression} is {found!r}, not {value}"
    return len(shown)
