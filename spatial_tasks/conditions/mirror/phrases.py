"""Tell whether a text is made of known words and set phrases alone."""

import re

from spatial_tasks.conditions.mirror.sides import meaning
from spatial_tasks.conditions.mirror.vocabulary import (
    COLOURS,
    DIRECTIONS,
    GRAMMAR,
    INSTRUCTIONS,
    NOTIONS,
    QUALITIES,
    THINGS,
    VOCABULARY,
)


def any_of(*patterns: str) -> re.Pattern[str]:
    """Return a pattern that finds any of these as whole words."""
    return re.compile(rf"(?<!\w)(?:{'|'.join(patterns)})(?!\w)")


SIDE = "(?:left|right)"
NUMBER = r"(?:\d+(?:\.\d+)?|zero|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve)"
UNIT = r"(?:(?:square |cubic )?(?:(?:centi|milli|kilo)?met(?:er|re)s?|foot|feet|inch(?:es)?)|[cmk]?m[23²³]?|ft)"
IMAGE = "(?:image|picture|photo|frame|view)"
TURN = "(?:turn(?:s|ed|ing)?|rotat(?:es?|ed|ing)|pan(?:s|ned|ning)|tilt(?:s|ed|ing)?)"
TIME_ORDER = any_of(r"(?:first-time )?appearance order|(?:order|sequence) of appearance")
_ORDINAL = "(?:first|second|third|fourth|fifth|last)"
_QUALITY = f"(?:{'|'.join(sorted(QUALITIES))})"

# Each has a word that is doubtful alone.
_SET_PHRASES = any_of(
    r"next to|according to|in order to|point of view|upside down|3d|real[ -]world",
    r"traffic (?:lights?|cones?|signs?)|hot dogs?|(?:trash|garbage|soda|beer|tin|watering|the|a) can",
    r"(?:the|what|total|same) number of|the following(?= (?:objects|things|items|actions|categories|is|are)|:)",
    rf"(?:which|the|each|other|{SIDE}|the {_QUALITY}|\w+(?:er|est|most)) ones?|one (?:of|another)",
    r"(?:can|could|would|will) (?:you|i) (?:see|find|face|be|tell me|describe)|tell me|can be seen",
    r"i would have to|what will be|where (?:should|would)(?= [\w -]+ be\b)",
    # Places that say where they are counted from.
    rf"(?:{SIDE}|top|bottom|front|back|near|far|nearest) (?:edge|end)|(?:top|bottom|front|back) row",
    rf"{_ORDINAL}(?= (?:\w+ )?from the (?:{SIDE}|top|bottom|front|back))",
    # Lengths.
    rf"in {UNIT}|(?:than|within|least) {NUMBER} ?{UNIT}",
    rf"{NUMBER} ?{UNIT}(?= (?:away|apart|from|tall|high|wide|long|deep|above|below|behind|in front|to the {SIDE}))",
    # An angle needs its side, unless both ways round give the same.
    rf"(?:{TURN} )?(?:another )?\d+ degrees (?:to (?:the|my|your) )?{SIDE}",
    rf"{TURN} (?:to (?:the|my|your) )?{SIDE} (?:by )?\d+ degrees|{TURN} (?:180|at least \d+) degrees",
    # Movements. To turn a thing may be to work a thread, which has a side of its own.
    rf"{TURN}(?= (?:{SIDE}|back|around|up|down|away|towards?|to (?:the|my|your|face)|the camera)|\?)",
    r"(?:(?:mov|walk|lean|roll)\w*|go(?:es|ing)?|forwards? or) backwards?|^backwards?$",
    r"then(?= (?:i|you|turn|go|move|walk) )",
    # Routes, as VSI-Bench words them.
    r"beginning (?:at|by)(?= [\w ]+ facing)|you will perform|(?:\d+\. )?go forward until|final destination",
    r"\d+\. \[please fill in\]|note: for each \[please fill in\], choose",
)
# Within one image, "the first picture" is the one on the left.
_PHRASES_OF_SEVERAL_IMAGES = any_of(rf"{_ORDINAL} {IMAGE}|{IMAGE}s? \d+(?:(?:,|,? and) \d+)*")
_PHRASES_OF_A_VIDEO = any_of(
    TIME_ORDER.pattern,
    r"(?:appear(?:s|ed)?|seen|shown) (?:first|last|before|after)|(?:first|last) (?:frame|appears?)",
    r"(?:start|beginning|end) of the (?:video|clip)",
)

# Each is made of known words.
_DOUBTFUL_PHRASES = any_of(
    # An order, which is read from the left.
    r"go(?:es|ing)? (?:up|down)|(?:climb|fall)\w* or|up to",
    r"the (?:top|bottom|front|back|(?:upper|high|low)\w* \w+) of the (?:piano|keyboard)",
    r"the (?:front|back) (?:of the book|or the (?:front|back))",
    # A way round, or a side by another name.
    r"(?:go|walk|mov)\w* around|(?:direction|way) (?:of|as) (?:the|a) clock|(?:clock|fan) (?:go|mov|run)\w*",
    r"(?:watch|ring|near|far) (?:side|hand)|on the (?:in|out)side",
    # What is usual, and not what is seen.
    r"most people|where (?:do|does) [\w ]+ go|to open",
    r"\A(?!.*\b(?:stand|fac|you|if i)\w*\b).*where (?:should|would)",  # With no viewpoint.
    # What is read, and whether the image is flipped.
    r"on (?:the|a) (?:sign|billboard|banner)|(?:sign|board|clock)s? shows?|[ai](?! \w)",
    rf"mirror {IMAGE}s?|(?:in|or) (?:the|a) mirror|video play\w*",
    # A left or right that is no side, or that is paired with something else.
    r"the right (?:colou?r|shape|height|width|length|depth|distance|kind|type|material|location|orientation)",
    r"looks? right|(?<=, )left by|(?:left/right|right/left)(?![^.]*\?)",
)
# As in "small to large", "the fork side" and "which side do cars use".
_DOUBTFUL_SORTS = any_of("(?:COLOUR|QUALITY) to (?:COLOUR|QUALITY)", "THING (?:side|use)|do THING")

_TOKEN = re.compile(r"[^\W_]+|[^\s.,;:?!()/_—–-]")
_NUMBER_AMONG_WORDS = re.compile(rf"(?:^|(?P<before>\w+) ){NUMBER}(?= (?P<after>\w+(?: \w+)?))")
_ABOUT_THE_REPLY = any_of("answer|respond|reply|select|choose|options|choices")
_THE_RIGHT_ANSWER = any_of("right(?= (?:answer|option|choice))")


def normalised(text: str) -> str:
    """Return a text as the patterns see it: in lower case, and without endings such as "'s"."""
    text = re.sub(r"(?<=[\w,] )A\b", "#", text.replace("’", "'"))  # Within a sentence, "A" is a label.
    text = re.sub(r"[ \t]+", " ", text.lower()).strip()
    text = re.sub(r"'(turn \w+[,.]?)'", r"\1", text)
    text = re.sub(r"\bwhat's\b", "what is", text)
    return re.sub(r"(?<=\w)(?:'s|'re|'m|n't|\(s\))(?!\w)|(?<=s)'(?= )", "", text)


def without_instructions(text: str) -> str:
    """Drop sentences such as "Answer with the letter.", which say nothing of the image."""

    def kept(sentence: re.Match[str]) -> str:
        is_instruction = INSTRUCTIONS.issuperset(meaning(_THE_RIGHT_ANSWER.sub("", sentence[0])).split())
        return "" if is_instruction and _ABOUT_THE_REPLY.search(sentence[0]) else sentence[0]

    return re.sub(r"[^.?\n]+", kept, re.sub(r"(?m)^question:", "", text))


def has_known_words(text: str, *, has_several_images: bool, has_video: bool) -> bool:
    if _DOUBTFUL_PHRASES.search(text.replace("\n", " ")) or _DOUBTFUL_SORTS.search(as_sorts(text)):
        return False
    if has_video:
        text = _PHRASES_OF_A_VIDEO.sub(" ", text)
    if has_several_images:
        text = _PHRASES_OF_SEVERAL_IMAGES.sub(" ", text)
    text = _NUMBER_AMONG_WORDS.sub(_without_an_amount, text)
    return VOCABULARY.issuperset(_TOKEN.findall(_SET_PHRASES.sub(" ", text)))


def as_sorts(text: str) -> str:
    """Put each word's sort in its place: "the big red cup" gives "the QUALITY COLOUR THING"."""

    def sort(word: re.Match[str]) -> str:
        sorts = {"COLOUR": COLOURS, "QUALITY": QUALITIES, "THING": THINGS}
        return next((name for name, words in sorts.items() if word[0] in words), word[0])

    return re.sub(r"\w+", sort, text)


def _without_an_amount(found: re.Match[str]) -> str:
    """Drop the number of "the two red cars", and keep that of "seat two", which is a place."""
    before, after = found["before"] or "", found["after"].split()
    if after[0] in QUALITIES or after[0] == "other":
        after = after[1:] or after
    noun = after[0]
    is_plural = noun.endswith(("s", "people", "men", "children")) and (noun in THINGS or noun in NOTIONS)
    opens_a_phrase = not before or before in GRAMMAR or before in DIRECTIONS
    return before if is_plural and opens_a_phrase else found[0]
