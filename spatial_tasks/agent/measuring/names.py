"""What an English question names: its things, found by its grammar, and the relations and options that it has."""

import re
from typing import NamedTuple


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


_MOST_NAMES, _LONGEST_NAME = 8, 4

_DEFINITE, _INDEFINITE = ("the", "this", "that"), ("a", "an", "any", "many")
_COLOURS = "red|orange|yellow|green|blue|purple|pink|brown|black|white|grey|gray"
_ENDS_A_NAME = _words("""
    the this that these those a an any many some each both either other another which what where who whose how when and
    or nor but than then if as so not no there here it its they their you your i me my we he she his her in on at to of
    from with within without by for into onto over under above below beneath behind beside between near next before
    after around across along through towards toward against inside outside opposite relative compared is are was were
    be been being am do does did has have had can could would will shall should may might must left right up down away
    apart ahead more less most least closer closest nearer nearest farther farthest further furthest higher lower taller
    shorter bigger larger smaller longer wider greater directly straight exactly also face faces look looks appear
    appears stand stands sit sits lie lies show shows move moves turn turns go goes facing looking standing sitting
    lying moving located positioned placed situated shown seen visible present true false given available marked
    highlighted annotated indicated labeled labelled outlined
""")
_NO_THINGS = _words("""
    image picture photo photograph frame video view scene camera viewer observer photographer lens room place world
    question answer option choice letter number unit word phrase format value estimate response reason following one
    first second third last same other object thing item point spot region area side front back top bottom middle centre
    center edge corner direction way position location orientation perspective relation relationship order distance
    depth size height width length angle count total scale speed time pixel coordinate axis matrix meter metre movement
    motion rotation pose field homography north south east west yes no floor ground wall tile reference figure setting
    parameter vertical horizontal fov hfov vfov intrinsic statement result output
""")
_LABELLED = "object|point|region|box|marker|mark|item|label|spot|target"
_LABEL = re.compile(rf"\b(?:{_LABELLED}) (?:(?:\d{{1,3}}|(?-i:[A-Z]))\b|\[\d{{1,3}}\])", re.I)
_MARK = re.compile(
    rf"\b(?:{_COLOURS}|cyan|magenta) (?:bounding )?(?:box|bbox|rectangle|outline|point|dot|circle)\b", re.I
)
_MARKED_BY = re.compile(r"\s*\(?(?:\w+ed )?(?:by|in|with|at|inside) (?:the |an? )?|\s*\((?:the )?")
_TOLD_APART = re.compile(rf" (?:in|with) (?:(?:the|an?) (?P<part>(?:{_COLOURS}) [a-z]+)|(?:{_COLOURS})\b)")
"""As in "the man in blue" and "the girl with the red hat", which each name one thing."""
_VIEWER = "camera|viewer|observer|photographer|lens|us|you|me"
_NEARER = "(?:clos|near)e(?:r|st)|(?:shorter|smaller|lesser) distance"
_FARTHER = "f[au]rthe(?:r|st)|more distant|(?:longer|larger|greater) distance"
_RELATIVE_TO = rf"(?:{_NEARER}|{_FARTHER})(?: away)? (?:to|from) "
_IMAGE_AS_OPTION = re.compile(
    r"(?:^|\s)\W?[A-H][.):] *(?:(?:the )?\w+ (?:image|picture)\.?$|\W?(?:image|picture)[ -]?\d)", re.I | re.M
)
_SINGULARS = (
    *(("people$", "person"), ("children$", "child"), (r"\b(wo)?men$", r"\1man"), ("(?<=[^aeiou])ies$", "y")),
    *(("(?<=el)ves$", "f"), ("(x|ch|sh|ss|bus)es$", r"\1"), ("(?<=[^su])s$", "")),
)
_BARE_OPTION = re.compile(r"^\W?[A-H][.):] *(?!the |an? )(?=[a-z-]+(?: [a-z-]+){0,2}\.?$)", re.I | re.M)


class NamedThing(NamedTuple):
    words: str
    """As a sentence can say it: "the red chair", "object 2", "a sofa"."""
    kind: str = ""
    """What a detector is asked for."""
    mark: str = ""
    """What was drawn on the image to point at it, such as "red box" or "object 2"."""
    is_definite: bool = True
    """Whether the question takes it that there is just this one."""

    @property
    def singular(self) -> str:
        head, of, rest = self.kind.partition(" of ")
        for plural, singular in _SINGULARS:
            if re.search(plural, head):
                return re.sub(plural, singular, head) + of + rest
        return self.kind


class QuestionWords:
    def __init__(self, question: str) -> None:
        self.text, self.things = question, _mentions(question)
        self.definite = [thing for thing in self.things if thing.is_definite]
        self.asks_nearer = self._has(rf"{_NEARER}|in front")
        self.asks_farther = self._has(rf"{_FARTHER}|deeper|deepest|behind")
        has_length = self._has(r"m|met(?:er|re)s|feet|ft") and not self._has(r"tall|high|height|wide|width|long|length")
        self.asks_distance = has_length or self._has(r"far|distances?|depth|deep|apart|away")
        self.compares_depths = self._has(r"depths?\b.{1,80}\b(?:larger|greater|more|exceeds?|smaller|less)")
        self.compares_with_a_thing = self._has(rf"{_RELATIVE_TO}(?!(?:the )?(?:{_VIEWER})\b)\w+")
        with_viewer = self._has(rf"(?:between|and) (?:the )?(?:{_VIEWER})")
        self.spans_two_things = self._has("between|apart|separat(?:es?|ing)") and not with_viewer
        self.has_images_as_options = bool(_IMAGE_AS_OPTION.search(question))
        self.asks_sides = self._has(r"left|right|(?:left|right)most")
        self.names_lens = self._has(r"focal lengths?|(?:field|angle)s?[ -]of[ -]view|[hv]?fov|intrinsics?")

    @property
    def anchor(self) -> NamedThing | None:
        """Return the thing that others are nearer to or farther from, if that is not the camera."""
        return next((one for one in self.definite if self._has(_RELATIVE_TO + _bare(one.words))), None)

    def asks_side_of(self, words: str) -> bool:
        return self._has(f"(?:side|left|right) of {_bare(words)}")

    def as_option(self, words: str) -> str:
        """Add its letter to something that is one of the question's options."""
        letters = re.findall(rf"^\W?([A-H])[.):] *{_bare(words)}\.?$", self.text, re.I | re.M)
        return f"option {letters[0]} ({words})" if len(letters) == 1 else words

    def _has(self, words: str) -> bool:
        return bool(re.search(rf"\b(?:{words})\b", self.text, re.I))


def _bare(words: str) -> str:
    """Return a pattern for a thing's words, with or without their article, and without its mark."""
    return "(?:the )?" + re.escape(words.removeprefix("the ").partition(" (")[0])


def _mentions(question: str) -> list[NamedThing]:
    found = [NamedThing(label.lower()[:1] + label[1:], mark=label) for label in _LABEL.findall(question)]
    text = _BARE_OPTION.sub("; the ", _LABEL.sub(";", question)).lower()
    taken: list[str] = []
    for article in re.finditer(rf"\b(?:{'|'.join(_DEFINITE + _INDEFINITE)}) (?=([a-z][a-z0-9 -]{{0,100}}))", text):
        kind = _name_in(article[1])
        after = text[article.end() + len(kind) :]
        link = _MARKED_BY.match(after)
        mark = _MARK.match(after, link.end()) if link else None
        if kind in taken:
            continue
        if kind and mark:
            found.append(NamedThing(f"the {kind} ({mark[0]})", mark=mark[0]))
            taken += [mark[0], kind]
        elif _MARK.fullmatch(kind):
            found.append(NamedThing(f"the {kind}", kind, mark=kind))
        elif kind and _may_be_a_thing(kind):
            if told_apart := _TOLD_APART.match(after):
                kind += told_apart[0]
                taken.append(told_apart["part"])
            is_definite = article[0].strip() in _DEFINITE and NamedThing(kind, kind).singular == kind
            found.append(NamedThing(f"the {kind}" if is_definite else kind, kind, is_definite=is_definite))
    by_thing = {(mention.kind, mention.mark.lower()): mention for mention in found}
    return list(by_thing.values())[:_MOST_NAMES]


def _name_in(words: str) -> str:
    """Return the words up to the first that cannot be part of a name. "Of" may be, as in "chest of drawers"."""
    name: list[str] = []
    for word in words.split():
        is_participle = name and len(word) > 4 and word.endswith("ed")
        goes_on = word == "of" and name and _may_be_a_thing(name[-1])
        if (word in _ENDS_A_NAME or is_participle) and not goes_on:
            break
        name.append(word)
    name = name[:-1] if name[-1:] == ["of"] else name
    return " ".join(name) if len(name) <= _LONGEST_NAME else ""


def _may_be_a_thing(name: str) -> bool:
    last = re.split("[ -]", name)[-1]
    return not {last, last.removesuffix("s")} & _NO_THINGS and not re.search(rf"^(?:{_VIEWER})\b|bounding box", name)
