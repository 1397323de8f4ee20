"""Find the English words for left and right in a text, and exchange them."""

import re

_BEFORE, _AFTER = r"(?<![a-z])", r"(?![a-z])"
_SIDE = re.compile(
    rf"{_BEFORE}(?:left|right(?! (?:answers?|options?|choices?|response|now)\b))(?=(?:most|wards?|hand)?{_AFTER})", re.I
)
_OWNER = r"(?:the|my|your|his|her|its|their|our|\w+['’]s)"
_BOTH = rf"(?:(?: side)?,? or |/|, (?=\w+, or ))(?:(?:to|on|at|towards?) )?(?:{_OWNER} )?"
_BOTH_OR_ONE = re.compile(rf"{_BEFORE}(left{_BOTH}right|right{_BOTH}left){_AFTER}|{_SIDE.pattern}", re.I)

# "Left" is also a verb, and "right" also means correct or exactly. A word is taken for a side only in such company.
_LEADS_TO_A_SIDE = re.compile(
    rf"(?:^|[^\w\s]|_|\n|\b(?:{_OWNER}|a|to|from|or|and|then|first|n?either|nor|only"
    r"|upper|lower|top|bottom|up|down|front|back|rear|far"
    r"|middle|cent(?:er|re)|(?:for|back|up|down|to)wards?|directly|immediate|straight|slightly|f[au]rther|degrees"
    r"|(?:turn|mov|fac|point|look|go|walk|rotat|pan|yaw|roll|tilt|shift|head|lean|translat|driv)(?:e?[sd]?|n?ing|ned)"
    r"))\s*$",
    re.I,
)
_FOLLOWS_A_SIDE = re.compile(
    rf"most|ward|[ _-]?(?:of|side|hand|or (?:(?:to|on) )?(?:{_OWNER} )?(?:left|right))\b", re.I
)
_HAS_AN_OWNER = re.compile(rf"\b{_OWNER} (?:(?:far|upper|lower|top|bottom|front|back|rear) )?$", re.I)
_NO_SIDE_WITHOUT_AN_OWNER = re.compile(
    r"right (?!in the (?:image|picture|photo))(?:next|behind|above|below|beside|between|under|over|on|in|out|at|by"
    r"|after|before|there|here|up|down|away|against|across|around|near|opposite|past|through|where)"
    r"|left (?:the|an?|his|her|their|it|them|over|behind|open)\b",
    re.I,
)
# "The right tool" may be the suitable one, which "the right wall" is not.
_THE_RIGHT_THING = re.compile(
    r"\b(?:the|a) right (?!(?:of|or|and|to|in|on|at|by|from|with|near|next|behind|above|below|under|as|when|while|that"
    r"|is|are|was|were|has|have|relative|directly|closer|farther|further|larger|smaller|taller|sides?|half|edge"
    r"|facing|standing|sitting|holding|wearing|about|answers?|options?|choices?|response"
    r"|end|part|corner|front|rear|back|wall|hand|arm|leg|foot|knee|elbow|shoulder|ear|eye|paw|wing|gripper|turn)\b)\w",
    re.I,
)
_MAY_BE_NO_SIDE = re.compile(
    r"\bright[ -](?:angle|triangle|order|sequence|way|place|position|direction|route|path|size|amount|number|time"
    r"|or wrong|of way|side up)|\b(?:acute|obtuse)\b|, right\?|\b(?:and|then) left[.?]"
    r"|\bhow much\b[^.?]*\bleft\b|\bwrong or right\b"
    # Run together with another word, as in "topleft".
    r"|(?<=[a-z])(?<!c)left|(?<=[a-z])(?<![bfwp])(?<!copy)(?<!out)right|topright"
    r"|\b(?:left|right)(?!most|ward|hand\b|over)[a-z]",
    re.I,
)


def names_a_side(text: str) -> bool:
    return bool(_SIDE.search(text))


def exchanged(text: str, *, keep_lists: bool = False) -> str:
    """Put right for left and left for right. With `keep_lists`, "left or right" stays in its order.

    Otherwise a model that always takes the first of the two would change its answer without seeing anything.
    """

    def other(match: re.Match[str]) -> str:
        word = match[0]
        if match.lastindex:
            return word
        new = "right" if word.lower() == "left" else "left"
        if word.isupper():
            return new.upper()
        return new.capitalize() if word[0].isupper() else new

    return (_BOTH_OR_ONE if keep_lists else _SIDE).sub(other, text)


def can_exchange(text: str) -> bool:
    """Tell whether each left and right in the text surely means a side."""
    for match in _SIDE.finditer(text):
        before = text[max(0, match.start() - 40) : match.start()]
        if not (_LEADS_TO_A_SIDE.search(before) or _FOLLOWS_A_SIDE.match(text, match.end())):
            return False
        if _NO_SIDE_WITHOUT_AN_OWNER.match(text, match.start()) and not _HAS_AN_OWNER.search(before):
            return False
    is_contrasted = re.search(r"(?i)\bthe left\b", text)
    return not (_MAY_BE_NO_SIDE.search(text) or (_THE_RIGHT_THING.search(text) and not is_contrasted))


def meaning(text: str) -> str:
    """Return what two spellings of an option share."""
    return " ".join(re.findall(r"[^\W_]+(?:\.\d+)?", text.lower()))
