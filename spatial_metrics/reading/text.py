"""Stage 1: plain characters, no markup, and a way back to the reply's own positions."""

import re
from bisect import bisect_left, bisect_right
from functools import cached_property
from itertools import pairwise
from string import ascii_lowercase, ascii_uppercase

Span = tuple[int, int]

# One character for one, so that positions stay as they are.
_FOLDED = {
    **{code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)},  # full-width forms
    **dict.fromkeys((0xA0, 0x202F, 0x3000, 0xFEFF, 0x2060, *range(0x2002, 0x200E)), ord(" ")),
    **{0x24B6 + index: ord(letter) for index, letter in enumerate(ascii_uppercase)},  # circled letters
    **str.maketrans("‘’′“”″「」−–‑‒【】〔〕、º∘〜", '\'\'\'"""""----[](),°°~'),
}
_ASCII_LOWER = str.maketrans(ascii_uppercase, ascii_lowercase)

_MARKUP = re.compile(
    r"""\*(?:\*+|(?<![\d ]\*)|(?![\d ]))   # emphasis, but not 2*3 or 2 * 3
      | `(?:``[a-z]+(?=\n)|`*)
      | _(?:_+|(?<!\w_)|(?!\w))
      | ~~[^~\n]{1,80}~~                    # struck through
      | \x1b\[[\d;]{0,12}m                  # terminal colours
      | \$
      | '(?:(?<![\w'].)(?=[A-Za-z]\.?'(?!\w))|(?<=(?<![\w'])'[A-Za-z]')(?!\w)|(?<=(?<![\w'])'[A-Za-z]\.'))   # 'B'
      | \\(?:[()\[\],;!]|\ |(?:text(?:bf|it|rm)?|math(?:rm|bf|it)|mbox|bf)\ ?\{|left(?=\W)|right(?=\W)|displaystyle)
      | \{,\}
      | (?<=[\[,])\n\ +(?=-?\d) | (?<=\d)\n\ *(?=])   # the line breaks in an array of numbers
      | <\w+,[\w,.]{1,60}>                    # an id with its place
      | https?://[^\s)]+
      | \}[\s*,$\\()]{0,12}distance_unit\{
      | <\|(?:open|close)\|>\w+                # special tokens
      | <\|(?!begin_of_box|end_of_box)[^|>]{1,30}\|>
      | </?(?:s|b|i|u|p|em|strong|code|pad|eos|response)>
    """,
    re.VERBOSE,
)
r"""Markdown, LaTeX, addresses and special tokens.

Fires: choice("___ So it is left.", each=["__B__.", "\x1b[32mB\x1b[0m.", "<b>B</b>.", "~~A~~ B.", "$B$."]) == "B"
Fires: choice("___ So it is left.", each=["<|open|>response<|sep|>B.", "<response>B."]) == "B"
Fires: choice("The answer is ___. Option A is far.", each=["'B'", "'b'"]) == "B"
Fires: count("I see __4__ chairs") == 4
Fires: length("![](https://photos.test/499.png)") is None
Fires: count("[\n  341,\n  258\n]") is None
Fires: choice("<c1,CAM_FRONT,714.3,503.6> lies behind.") == "D"
Spares: number("2*3") is None
"""

_SENTENCE_END = re.compile(
    r"[.!?\n。](?:(?<=[\n。])|(?![0-9a-z.!?])(?<!\bsq\.)(?<!approx\.)(?<!e\.g\.)(?<!i\.e\.)(?<!\bvs\.)(?<!\bca\.)"
    r"(?!(?<=ft\.) \d))"
)
"""The end of a sentence.

Fires: choice("Is it A? It is B.") == "B"
Spares: length("Is it approx. 2.5 m") == 2.5
"""

_GLUED_ANSWER = re.compile(r"[\d.](?=[A-Z][a-z]{2,8}\s*$)")
r"""A last word that follows the reasoning with no space, as when a server joins the two.

Fires: count("I start with 9.\nThen 7 - 3 = 4Four") == 4
Spares: count("I see 4 chairs in Paris") == 4
"""


def fold(reply: str) -> str:
    return reply.translate(_FOLDED)


def lowered(text: str) -> str:
    """Return the text in lower case at the same length, which `str.lower` does not promise."""
    lower = text.lower()
    return lower if len(lower) == len(text) else text.translate(_ASCII_LOWER)


def blanked(text: str, spans: list[Span]) -> str:
    """Replace spans, which may overlap, by empty lines of the same length."""
    pieces, done = [], 0
    for start, end in sorted(spans):
        if end > (start := max(start, done)):
            pieces += [text[done:start], " " * (end - start - 1) + "\n"]
            done = end
    return "".join(pieces) + text[done:]


class ReplyText:
    """A part of a folded reply with its markup removed, as `cased` and as `lower`."""

    def __init__(self, folded: str, start: int, end: int, *, has_reasoned: bool = False) -> None:
        self.has_reasoned = has_reasoned
        self._source, self._offset = folded[start:end], start
        self._places: list[int] = []
        """Where markup was removed."""
        self._removed = [0]
        """How many characters are gone after none, one, two... of those cuts."""
        self.cased = _MARKUP.sub(self._cut, self._source)
        self.lower = lowered(self.cased)

    def blank(self, spans: list[Span]) -> None:
        self.cased, self.lower = blanked(self.cased, spans), blanked(self.lower, spans)

    def sentence_at(self, position: int) -> Span:
        ends = self._sentence_ends
        index = min(bisect_right(ends, position), len(ends) - 1)
        return ends[index - 1] if index else 0, ends[index]

    def sentences(self, start: int, end: int) -> list[Span]:
        """Return the spans of the sentences between two positions that have anything in them."""
        ends = self._sentence_ends
        limits = [start, *ends[bisect_right(ends, start) : bisect_left(ends, end)], end]
        return [(opens, closes) for opens, closes in pairwise(limits) if self.lower[opens:closes].strip()]

    def is_emphasised(self, start: int) -> bool:
        """Tell whether bold or backticks stand just before a position."""
        start = self._in_source(start)
        return self._source[max(0, start - 4) : start].rstrip("([").endswith(("**", "`", "__"))

    def span_in_reply(self, start: int, end: int) -> Span:
        return self._offset + self._in_source(start), self._offset + self._in_source(end - 1) + 1

    def _in_source(self, position: int) -> int:
        return position + self._removed[bisect_right(self._places, position)]

    def _cut(self, markup: re.Match[str]) -> str:
        self._places.append(markup.start() - self._removed[-1])
        self._removed.append(markup.end() - self._places[-1])
        return ""

    @cached_property
    def _sentence_ends(self) -> list[int]:
        ends = [*_SENTENCE_END.finditer(self.lower), *_GLUED_ANSWER.finditer(self.cased)]
        return sorted({match.end() for match in ends} | {len(self.lower)})
