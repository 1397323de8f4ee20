"""What in a question's words shows that exchanging left and right may not give its answer for the flipped image."""

import re

from spatial_tasks.benchmarks.common.options import parse_options, without_options
from spatial_tasks.conditions.mirror.sides import can_exchange, meaning, names_a_side
from spatial_tasks.item import Item

LETTERING, TURNING, WORDING = "lettering", "turning directions", "wording that cannot be exchanged"

_COLOUR = "(?:red|green|blue|yellow|orange|purple|pink|cyan|white|black)"
_NUMBERED = (
    "(?:player|driver|rider|runner|athlete|contestant|skier|horse|jersey|shirt|ball|bus|train|tram|car|truck|plane|boat"
    "|door|gate|platform|room|house|key|button|scale)"
)
_IMAGE = "(?:image|picture|photo|photograph|frame|view|figure|panel|shot)s?"
_PATTERNS = {
    "coordinates": (
        r"\b(?:(?:horizontal|lateral) (?:position|location)|slopes?|graph|chart|bars"
        r"|coordinates?|ax[ie]s|pixels?|cartesian|quadrants?|matrix|matrices|homography|(?:in|ex)trinsics?|vectors?"
        r"|[xyz][12]|[xyz][ -](?:direction|value|position|offset))\b"
        r"|\b[xyz] ?=|[\[(] *-?[\d.]+ *,? +-?[\d.]|\(\d+,\d+\)"
    ),
    "compass points": (
        r"\b(?:(?:north|south)?-?(?:east|west)|north|south)(?:ern|wards?|bound)?(?:most)?\b|\b(?:compass|cardinal)\b"
        r"|(?-i:\b[NS][EW]\b)"
    ),
    "marks in the picture": (
        r"\b(?:annotat\w+|mark(?:s|ed|ers?|ings?)|highlighted|circled|outlined|label(?:s|l?ed)?|numbered|arrows?|bbox"
        rf"|bounding|{_COLOUR} (?:points?|mark)|(?:in|inside|within|by|with) (?:the|an?) {_COLOUR} "
        r"(?:box|circle|rectangle|dot|frame)"
        r"|(?:point|region|box|dot|area|object) (?-i:[A-Z])|(?:point|region|box) \d+)\b"
    ),
    TURNING: (
        r"clock-?wise|o['’]clock|\b(?:c?cw|azimuth|bearing)\b"
        r"|\b(?:positive|negative|signed) (?:angle|direction|rotation|value)|[-+−]\d+ ?(?:°|deg)"
    ),
    LETTERING: (
        r"\b(?:letter(?:s|ing)?|words?|texts?|captions?|subtitles?|digits?|numerals?|numbers?(?! of)|characters?"
        r"|written|writing|printed|spel+\w*|says?|reads?|logos?|brand|trademark|title|symbols?|licen[cs]e plate|dial"
        r"|what time|price|speed limit|name of|according to the sign"
        rf"|(?:hour|minute|second) hand|no\. ?\d+|{_NUMBERED} \d+(?!\. )|the \d+ {_NUMBERED})\b"
        r"""|(?-i:(?<!\w)['"‘“][A-Z\d]\w*['"’”]|(?<![\w'’])[B-HJ-Z](?!\w|-shirt|:))"""
    ),
    "a fixed side or order": (
        r"\b(?:lanes?|oncoming|(?:driver|passenger)(?:['’]s)?[ -](?:side|seat|door)|handed|columns?"
        rf"|(?:left|right)(?:most|-hand)? {_IMAGE}|{_IMAGE} (?:on|to|at) the (?:left|right))\b"
        r"|\b(?:(?:correct|wrong) side|(?:what|which) order|(?:comes|is) (?:first|second|third|last) in)\b"
        rf"|\bwhich {_IMAGE}\b(?s:.*)\n(?:the )?(?:left|right)\b"
        # Things are counted from the left, unless the question says otherwise.
        r"|\bthe (?:first|second|third|fourth|fifth|last|\d+(?:st|nd|rd|th))"
        rf" (?!(?:\w+ )?(?:{_IMAGE}|floor|person perspective|moment|time|one|to|and|or|is|was)\b|[^.?\n]* from the)"
    ),
}
_OBSTACLES = {name: re.compile(pattern, re.I) for name, pattern in _PATTERNS.items()}
_SENTENCE = re.compile(r"[^.?\n]+\??")
_ABOUT_THE_REPLY = re.compile(r"\b(?:answer|respond|reply|option)", re.I)
_FORM_OF_A_REPLY = re.compile(r"""\b(?:letter|word|number|[A-Z]|Yes|No)\b""")
_FOREIGN_CHARACTER = re.compile(r"[^\x00-\x7féè°²³×–—‘’“”…\xa0]")


def obstacle_in(item: Item) -> str | None:
    """Name the first thing that stands in the way, if any does."""
    stem, options = without_options(item.question), list((item.options or {}).values())
    around = rest_of_the_prompt(item, options)
    words = _SENTENCE.sub(lambda found: _without_the_form_of_a_reply(found[0]), f"{stem}\n{around}")
    words = "\n".join([words, *options, item.target.capitalize() if item.kind == "phrase" else ""])
    for name, pattern in _OBSTACLES.items():
        if pattern.search(words):
            return name
    if len(item.media) > 1 and re.search(r"(?i)\b(?:left|right) one\b", words):  # It may be one of the images.
        return WORDING
    if _may_be_signed(item, options):
        return TURNING
    if _FOREIGN_CHARACTER.search(words):
        return WORDING
    if not _has_clear_options(item, stem) or names_a_side(around) or not can_exchange(words):
        return WORDING
    return None


def rest_of_the_prompt(item: Item, options: list[str]) -> str:
    """Return what a user's own prompt has besides the question, the options and their labels."""
    rest = item.raw.get("prompt", "").replace(item.question, "")
    for text in sorted(filter(None, options), key=len, reverse=True):
        before, found, after = rest.rpartition(text)
        if found:
            rest = before + after
    return re.sub(r"(?m)^\(?[A-Z][.:)] *$", "", rest)


def _has_clear_options(item: Item, stem: str) -> bool:
    """Tell whether any options are distinct, include the gold, and are the only ones that the question lists."""
    if parse_options(stem):
        return False
    if not item.options:
        return True
    texts = item.options.values()
    return all(texts) and len(set(map(meaning, texts))) == len(texts) and item.gold in item.options


def _without_the_form_of_a_reply(sentence: str) -> str:
    """Blank what an instruction such as "Answer with the letter" asks for, since that is not in the image."""
    is_instruction = not sentence.endswith("?") and _ABOUT_THE_REPLY.search(sentence)
    return _FORM_OF_A_REPLY.sub("", sentence) if is_instruction else sentence


def _may_be_signed(item: Item, options: list[str]) -> bool:
    """Tell whether the answer is an angle or another number whose sign may be its side."""
    if not isinstance(item.gold, str):
        return (
            item.gold < 0
            or item.unit in ("deg", "rad")
            or bool(re.search(r"(?i)angle|degree|offset|yaw|roll|heading", item.question))
        )
    return any(re.search(r"°|(?i:deg)|(?<![\w.])[-+−]\d", text) and not names_a_side(text) for text in options)
