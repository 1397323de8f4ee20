"""Words in a standard form, so that "to your left" meets "left of" and "beneath" meets "below"."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from spatial_metrics.reading.text import fold, lowered

WORD = re.compile(r"[顺逆]时针|[a-z]+(?:(?<=n)'t)?|-?\d+(?:\.\d+|st|nd|rd|th)?|[^\W\d_]|[√π°%]")
"""A word, a number or a sign that an option may have.

Fires: choice("It turns 顺时针", "clockwise", "counterclockwise") == "A"
Fires: choice("It is a rise by 2%.", "rise by 2°", "rise by 2%") == "B"
Spares: choice("?!") is None
"""


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())


def any_of(words: str) -> str:
    """Return a pattern that matches any one of the words."""
    return "(?:" + "|".join(map(re.escape, sorted(words.split(), key=len, reverse=True))) + ")"


FILLERS = word_set(
    "the an of to in on at and then is are was were be it its s your my his her their our there side hand direction "
    "they he she you me has have been slightly directly located positioned situated by 的 在 边 面 方 侧 向 往 了 是"
)
# Each group of words stands for its first.
_GROUPS = """
    left leftward leftwards 左, right rightward rightwards 右, front ahead 前, behind back rear 后, above atop over 上,
    below under beneath underneath 下, up upward upwards, down downward downwards, clockwise 顺时针,
    counterclockwise anticlockwise 逆时针, north 北, south 南, east 东, west 西,
    closer nearer closest nearest, farther further farthest furthest, larger bigger largest biggest, smaller smallest,
    taller tallest, shorter shortest, longer longest, higher highest, lower lowest, wider widest broader,
    narrower thinner narrowest, more most, fewer less fewest, same equal identical equally,
    height tall high vertical 高, width wide horizontal 宽, depth deep 深, length long 长,
    gray grey, television tv, refrigerator fridge, sofa couch, bicycle bike, person people, image picture photo,
    move moved moving, turn turned turning, rotate rotated rotating, face faced facing, touch touching,
    determine determined, not cannot never,
    0 zero, 1 one, 2 two, 3 three, 4 four, 5 five, 6 six, first 1st, second 2nd, third 3rd 3th, fourth 4th, fifth 5th,
    sixth 6th, m meter meters metre metres, ° degree degrees, this
"""
_SAME = {word: group.split()[0] for group in _GROUPS.split(",") for word in group.split()}
# Two words that are one: the pair, and its standard form.
_PAIRS = {
    **{(a, b): a + b for a in ("north", "south") for b in ("east", "west")},
    **{(b, a): _SAME[a] + _SAME[b] for a in "北南" for b in "东西"},
    ("counter", "clockwise"): "counterclockwise",
    ("anti", "clockwise"): "counterclockwise",
    ("can", "not"): "not",
    **{(number, "time"): "once" for number in ("1", "one")},
    **{(number, "times"): "twice" for number in ("2", "two")},
    ("on", "top"): "above",
    **{(more, "width"): "wider" for more in ("greater", "larger")},
    **{(more, "height"): "taller" for more in ("greater", "larger")},
    **{(less, "width"): "narrower" for less in ("lesser", "smaller", "fewer")},
    **{(less, "height"): "shorter" for less in ("lesser", "smaller", "fewer")},
}

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
DIRECTIONS = word_set(
    "left right front behind above below up down forward backward north south east west northeast northwest "
    "southeast southwest clockwise counterclockwise upper lower top bottom"
)
_OPPOSITE_PAIRS = (
    "left/right front/behind above/below inside/outside north/south east/west clockwise/counterclockwise "
    "closer/farther larger/smaller taller/shorter longer/shorter higher/lower wider/narrower more/fewer "
    "before/after open/closed same/different"
)
OPPOSITES = frozenset(
    pair for text in _OPPOSITE_PAIRS.split() for a, b in [text.split("/")] for pair in ((a, b), (b, a))
)
RELATIONS = frozenset(word for word, _ in OPPOSITES)


def standard(word: str) -> str:
    """Return the standard form of a word.

    A plural loses its s. That spoils some words, but the same way on both sides of a comparison.
    """
    if word in _SAME or word.endswith("n't"):
        return _SAME.get(word, "not")
    if word[-1] == "s" and len(word) > 3:
        return word[:-2] if word.endswith(("xes", "ches", "shes", "sses")) else word.removesuffix("s")
    return word.rstrip("0").rstrip(".") if "." in word else word


def extent(words: Sequence[tuple[str, int, int]]) -> tuple[int, int]:
    """Return where the first of some `words_in` a text starts, and where the last ends."""
    _, start, _ = words[0]
    _, _, end = words[-1]
    return start, end


def words_in(lower: str, start: int, end: int) -> list[tuple[str, int, int]]:
    """Return the standard form and the span of each word that is no filler."""
    found: list[tuple[str, int, int]] = []
    previous, previous_start = "", 0
    for match in WORD.finditer(lower, start, end):
        word = match[0]
        if pair := _PAIRS.get((previous, word)):
            if previous not in FILLERS:
                found.pop()
            found.append((pair, previous_start, match.end()))
        elif word not in FILLERS:
            found.append((standard(word), match.start(), match.end()))
        previous, previous_start = word, match.start()
    return found


def words_of(lower: str) -> list[str]:
    """Return the words that `words_in` finds, without their spans."""
    return [word for word, _, _ in words_in(lower, 0, len(lower))]


def stems(words: Iterable[str]) -> set[str]:
    """Return the words without their endings, so that "withering" meets "withered"."""
    return {word.removesuffix("ing").removesuffix("ed").removesuffix("e")[:6] or word for word in words}


@lru_cache(maxsize=1024)
def key_of(phrase: str) -> tuple[str, ...]:
    return tuple(words_of(lowered(fold(phrase))))


_SENTENCE_BREAK = re.compile(r"\n|\. (?=[A-Z])")
r"""Where a question's last sentence starts, which is the one that asks.

Fires: yesno("The mug is red.", question="Look at this big old shelf.___Is the mug red?", each=[" ", "\n"]) == "yes"
Spares: yesno("The mug is red.", question="Is the mug red?") == "yes"
"""

_HOW_MANY = re.compile(r"(?:how many|number of|几.|多少.)((?:(?! (?:are|is|can|do|does|in|on|were)\b)[^?？]){1,40})")
"""What a question asks to be counted.

Fires: count("I see 4 chairs around 1 table.", question="How many chairs are there?") == 4
Spares: count("I see 4 chairs around 1 table.", question="What do you see?") is None
"""

_ASKING = word_set(
    "a what which how many much where when who do doe did video can could would you i we this that these those "
    "from with for if or not ha has have image answer ye yes no please tell me confirm statement true based compared "
    "than appear seem lie any here 吗 否 有"
)


@lru_cache(maxsize=256)
def topic_of(question: str) -> tuple[str, ...]:
    """Return the words that say what a question is about."""
    asked = (question[: question.rfind("?")] if "?" in question else question)[-400:]
    last_sentence = _SENTENCE_BREAK.split(asked.strip())[-1] if "?" in question else asked
    return tuple(word for word in key_of(last_sentence) if word not in _ASKING)


_HOW_TO_ANSWER = re.compile(r"^[^?]{1,200}, (?=what|how)|\([^()]{1,40}\)|, measured in [a-z ]{1,20}", re.IGNORECASE)
"""The parts of a question that say how to measure, which an answer does not repeat.

Fires: length("The gap is 2 m. It", question="From the near edge, what is the gap?", truncated=True) == 2
Fires: length("The gap is 2 m. It", question="What is the gap (in whole feet)?", truncated=True) == 2
Fires: length("The gap is 2 m. It", question="What is the gap, measured in whole feet?", truncated=True) == 2
Spares: length("The door is 2 m. It", question="What is the gap?", truncated=True) is None
"""


@lru_cache(maxsize=256)
def gist_of(question: str) -> tuple[str, ...]:
    """Return the words that say what a question is about, without those that say how to measure."""
    return topic_of(_HOW_TO_ANSWER.sub("", question))


@lru_cache(maxsize=256)
def counted_in(question: str) -> tuple[str, ...]:
    """Return the words for what a question asks to be counted."""
    asks = _HOW_MANY.search(question.lower())
    if not asks:
        return ()
    most_words = 3 if asks[0].isascii() else 1
    return topic_of(asks[1])[:most_words]
