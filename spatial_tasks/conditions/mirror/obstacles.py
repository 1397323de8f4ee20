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
        r"\b(?:lanes?|oncoming|(?:driver|passenger)(?:['’]s)?[ -](?:side|seat|door)|port side|starboard|handed|columns?"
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
_ENGLISH = re.compile(
    r"\b(?:the|which|what|where|who|how|there|are|does|you|your|this|that|with|from|left|right|count|above|below"
    r"|behind|near|far|(?:is|of) \w+ (?:of|to|than))\b",
    re.I,
)


def obstacle_in(item: Item) -> str | None:
    """Name the first thing that stands in the way, if any does."""
    stem, options = without_options(item.question), list((item.options or {}).values())
    around = item.raw.get("prompt", "").replace(item.question, "")
    for text in sorted(options, key=len, reverse=True):
        around = "".join(around.rsplit(text, 1)) if text else around
    around = re.sub(r"(?m)^\(?[A-Z][.:)] *$", "", around)
    words = _SENTENCE.sub(lambda found: _without_the_form_of_a_reply(found[0]), f"{stem}\n{around}")
    words = "\n".join([words, *options, item.target.capitalize() if item.kind == "phrase" else ""])
    if found := next((name for name, pattern in _OBSTACLES.items() if pattern.search(words)), None):
        return found
    if len(item.media) > 1 and re.search(r"(?i)\b(?:left|right) one\b", words):  # It may be one of the images.
        return WORDING
    if _may_be_signed(item, options):
        return TURNING
    is_english = (_ENGLISH.search(stem) or any(map(names_a_side, options))) and not re.search(
        r"[^\x00-\x7féè°²³×–—‘’“”…\xa0]", words
    )
    has_clear_options = all(options) and len(set(map(meaning, options))) == len(options) and not parse_options(stem)
    is_clear = has_clear_options and (not options or item.gold in (item.options or ())) and not names_a_side(around)
    return None if is_english and is_clear and can_exchange(words) else WORDING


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
