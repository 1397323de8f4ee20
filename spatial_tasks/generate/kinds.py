"""What the name of a kind of thing allows: how it is said, whether it is counted, and what it may be taken for."""

import re
from functools import cache
from itertools import product

# Kinds that a data set tells apart, and that a person who is asked for one of them might not. A thing that is often
# labelled as part of another, such as a faucet, is in a group with that one.
_GROUPS = """
    car, van, truck, bus, trailer, construction vehicle, tram, suv, vehicle
    person, pedestrian, person sitting, cyclist, bicycle, motorcycle, rider, bike, man, woman
    person, pedestrian, child
    traffic cone, barrier, bollard
    trailer, cart
    chair, stool, armchair, bench
    sofa, couch, armchair, bench
    table, desk, counter, night stand, nightstand, podium, cart
    cabinet, closet, dresser, drawers, shelves, bookcase, night stand, nightstand, rack
    bookcase, bookshelf, shelves, books
    cabinet, cupboard, closet, wardrobe, door
    cabinet, counter, fume hood
    door, window, glass, mirror
    window, curtain, blinds
    picture, painting, photo, poster, board, mirror
    television, tv, monitor, screen, computer, laptop
    computer, laptop, keyboard
    computer, mouse
    phone, remote
    camera, projector
    air conditioner, fan
    stove, oven, microwave, toaster
    stove, fireplace, fire place
    refrigerator, fridge, freezer
    sink, bathtub, faucet
    bed, pillow, blanket
    sofa, pillow, cushion
    blanket, towel, clothes, floor mat, rug
    towel, tissues, toilet paper
    box, bin, tissues, basket
    bin, trash can, bag
    cup, mug, glass, bottle, vase
    cup, bowl, vase
    bowl, plates, tray, kitchen pan, utensils
    pen, pencil, stationery
    ladder, stepladder, rack
"""
_LOOKALIKES = [set(line.strip().split(", ")) for line in _GROUPS.strip().splitlines()]
# Rendered things of these kinds are never alike. Real ones may be.
_LOOKALIKES_IN_PHOTOS = ({"chair", "sofa"}, {"sofa", "bed"}, {"vase", "potted plant"}, {"chest of drawers", "bookcase"})
_DEVICES = {
    *("air conditioner", "camera", "coffee maker", "computer", "fan", "keyboard", "laptop", "microwave", "monitor"),
    *("mouse", "oven", "phone", "printer", "projector", "refrigerator", "remote", "stove", "television", "toaster"),
}
_FURNITURE = {"bed", "bookcase", "cabinet", "chair", "desk", "dresser", "night stand", "sofa", "table"}
# Classes that take in other kinds, with the kinds that a thing of that class may be.
_BROAD = {
    "machine": _DEVICES,
    "electronics": _DEVICES,
    "appliance": _DEVICES,
    "device": _DEVICES,
    "furniture": _FURNITURE,
    "toys": {"ball", "bicycle", "car", "truck"},
}
_ANYTHING = {"object", "thing", "item", "stuff", "clutter", "unknown", "other", "others", "otherprop", "otherfurniture"}
# Questions call their image "the picture". The others have several meanings.
_AMBIGUOUS = {"picture", "photo", "image", "board", "rack", "soundsystem", "vehicle", "dontcare"}
_MASS_NOUNS = {
    *("baggage", "bedding", "bread", "clothing", "cutlery", "equipment", "food", "footwear", "fruit", "furniture"),
    *("garbage", "glass", "grass", "laundry", "luggage", "machinery", "paper", "rubbish", "soap", "stationery"),
    *("terrain", "trash", "vegetation", "water"),
}
# These come in rows or in pairs, and people differ on where one ends.
_JOINED = {"barrier", "cabinet", "ceiling", "closet", "counter", "curtain", "fence", "floor", "wall", "window"}
_IRREGULAR = {
    "person": "people",
    "mouse": "mice",
    "foot": "feet",
    "tooth": "teeth",
    "goose": "geese",
    "cactus": "cacti",
    "ox": "oxen",
    "tomato": "tomatoes",
    "potato": "potatoes",
    **{word: word for word in ("aircraft", "deer", "fish", "sheep")},
}
# The first ending that fits is replaced.
_PLURAL_ENDINGS = (
    (r"(?<=child)$", "ren"),
    (r"(?<!\bhu)(?<!\botto)man$", "men"),
    (r"(?<=kni)fe$|(?<=el|al|ol|ea|oa|ar)f$", "ves"),
    (r"(?<=[^aeiou])y$", "ies"),
    (r"(?<=[sxz])$|(?<=[cs]h)$", "es"),
)
_SINGULAR_IN_S = re.compile(r"(ss|us|canvas|lens|atlas|thermos|trellis)$")
_AFTER_THE_NOUN = re.compile(r" (of|in|on|with|for) .*| (sitting|standing|lying)$| \(.*|$")
_WORD = re.compile(r"[a-zà-ÿ][a-zà-ÿ'-]+")
_VOWEL_SOUND = re.compile(r"(?!uni(?![mn])|u[bkrst][aeiou]|usb|ufo|u-|eu|one\b)[aeiouàâéèê]|hour|(suv|lcd|led|rv|x)\b")


def lookalikes(kind: str) -> set[str]:
    """Return a kind, with those that could be taken for it."""
    return {kind}.union(*(group for group in _LOOKALIKES if kind in group))


@cache
def may_be_confused(first: str, second: str) -> bool:
    """Tell whether a real thing that is labelled as one of two classes might be called the other."""
    if _may_be_anything(first) or _may_be_anything(second):
        return True
    return any(
        one in lookalikes(other)
        or {one, other} in _LOOKALIKES_IN_PHOTOS
        or one in _BROAD.get(other, ())
        or other in _BROAD.get(one, ())
        for one, other in product(_forms(first), _forms(second))
    )


def is_nameable(kind: str) -> bool:
    """Tell whether "the" and a kind are clear words for one thing, as is not so for "books" or "machine"."""
    _, noun, _ = _around_the_noun(kind)
    is_plural = noun.endswith(("s", "children")) and not _SINGULAR_IN_S.search(noun)
    is_plural |= noun in ("men", "women") or (noun in _IRREGULAR.values() and noun not in _IRREGULAR)
    is_vague = kind in _AMBIGUOUS or kind in _BROAD or _may_be_anything(kind)
    return not (is_plural or is_vague or noun in _MASS_NOUNS)


def is_countable(kind: str) -> bool:
    """Tell whether one of a kind can be named, and told from the next."""
    _, noun, _ = _around_the_noun(kind)
    return is_nameable(kind) and noun not in _JOINED


def plural(kind: str) -> str:
    before, noun, after = _around_the_noun(kind)
    if noun in _IRREGULAR:
        return f"{before}{_IRREGULAR[noun]}{after}"
    ending, replacement = next((rule for rule in _PLURAL_ENDINGS if re.search(rule[0], noun)), ("$", "s"))
    return f"{before}{re.sub(ending, replacement, noun)}{after}"


def with_article(kind: str) -> str:
    return f"{'an' if _VOWEL_SOUND.match(kind) else 'a'} {kind}"


def _around_the_noun(kind: str) -> tuple[str, str, str]:
    """Cut "tall chest of drawers" into "tall ", "chest" and " of drawers"."""
    phrase = _AFTER_THE_NOUN.sub("", kind)
    before, space, noun = phrase.rpartition(" ")
    return before + space, noun, kind.removeprefix(phrase)


def _may_be_anything(kind: str) -> bool:
    """Tell whether a name says nothing, or is no plain word, as "class 7" and "vehicle.car" are not."""
    _, noun, _ = _around_the_noun(kind)
    return noun in _ANYTHING or not _WORD.fullmatch(noun)


def _forms(kind: str) -> set[str]:
    """Return the names that a kind also answers to: an office chair is a chair, and is among chairs."""
    _, noun, _ = _around_the_noun(kind)
    return {kind, noun, plural(kind), plural(noun)}
