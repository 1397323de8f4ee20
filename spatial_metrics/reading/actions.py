"""Options that are actions, which a reply inflects and fills in: "took the book off" for "taking it off"."""

import re
from itertools import takewhile

from spatial_metrics.reading.words import DIRECTIONS, any_of, word_set

_STAND_INS = word_set("it them something someone somebody him")
_DETERMINERS = word_set("the a an his her their its")
_LINKS = (
    "on onto in into to from off out of by at with near under over beside next past through and or but while not no "
    "without never away"
)
_PARTICLES = word_set("up down on off out away")
_ADJECTIVE = rf"(?!{any_of(_LINKS)}\b)[a-z'-]{{1,20}}\b"
_OBJECT = rf"(?: (?!{any_of(' '.join(sorted(DIRECTIONS)))}\b){_ADJECTIVE}){{1,4}}?"
_DETERMINER = any_of(" ".join(sorted(_DETERMINERS)))
_SAME_LINK = {"on": "on(?:to)?", "onto": "on(?:to)?", "in": "in(?:to)?", "into": "in(?:to)?", "off": "off(?: of)?"}
_DOUBLED = "bb|dd|gg|mm|nn|pp|tt"
# Each group is one verb, in the forms that no ending gives.
_VERBS = """
    place put, take took, hold held, throw threw, catch caught, give gave, stand stood, sit sat,
    fall fell, run ran, go went, ride rode, drive drove, eat ate, drink drank
"""


def wordings_of(options: dict[str, str]) -> dict[str, re.Pattern[str]]:
    """Return a pattern for each option that is an action. A single one in "ing" may be a noun, such as "painting"."""
    split = {label: text.split() for label, text in options.items()}
    subject = len(list(takewhile(lambda words: len(set(words)) == 1, zip(*split.values(), strict=False))))
    actions = {label: words for label, words in split.items() if _is_action(words)}
    if not actions:  # "The woman opens the door" and "The woman sits down".
        actions = {label: words[subject:] for label, words in split.items() if _is_action(words[subject:])}
    return {label: _wordings(*words) for label, words in actions.items()} if len(actions) > 1 else {}


def _is_action(words: list[str]) -> bool:
    """Tell whether plain words start with a verb, which ends in "ing" or has an object."""
    if not "".join(words).isalpha() or words[0] in {*_DETERMINERS, *DIRECTIONS, *_LINKS.split(), "is", "are"}:
        return False
    return words[0].endswith("ing") or not (_DETERMINERS | _STAND_INS).isdisjoint(words[1:3])


def _wordings(verb: str, *rest: str) -> re.Pattern[str]:
    """Match the verb in any tense, but not as a noun or an adjective, and then the rest."""
    orders = [rest, (*rest[1:], rest[0])] if len(rest) > 1 and rest[0] in _PARTICLES else [rest]
    tails = "|".join("".join(map(_wordings_of_word, order)) for order in orders)
    as_noun, as_adjective = r"(?<!\bthe )(?<!\ba )(?<!\ban )", r"(?!(?<=\bis )[a-z]+ed\b)"
    return re.compile(rf"\b{as_noun}{as_adjective}{_forms(verb)}\b(?:{tails})")


def _forms(verb: str) -> str:
    stem = _stem(verb)
    irregular = next((group.split() for group in _VERBS.split(",") if stem in map(_stem, group.split())), [])
    stems = any_of(" ".join(sorted({stem, *map(_stem, irregular)})))
    # The plain form of a regular verb is too often another word: "close to the door".
    plain = any_of(" ".join([verb, *irregular]))
    return rf"(?:{plain}|{stems}(?:[a-z](?<=(?:{_DOUBLED})))?(?:ing|e?s|ed))"


def _stem(verb: str) -> str:
    """Return a verb without its ending or a doubled last letter: "putting" and "puts" give "put"."""
    stem = re.sub(r"(?<=..)(?:ing|ed|es|e|(?<!s)s)$", "", verb)
    return stem[:-1] if re.search(rf"(?:{_DOUBLED})$", stem) else stem


def _wordings_of_word(word: str) -> str:
    """Allow a few words for an "it", and an adjective after a "the"."""
    if word in _STAND_INS:
        return _OBJECT
    if word in _DETERMINERS:
        return rf" {_DETERMINER}(?: {_ADJECTIVE})?"
    return rf" {_SAME_LINK.get(word, word)}\b"
