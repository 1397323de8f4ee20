"""Classes' names, as questions use them."""

import itertools
import json
import re

import pytest

from spatial_tasks.generate.families import FAMILIES
from spatial_tasks.generate.kinds import is_countable, lookalikes, may_be_confused, plural, with_article
from spatial_tasks.generate.naming import named
from spatial_tasks.generate.rooms.homes.furnishing import MODELS
from spatial_tasks.generate.sources import omni3d
from spatial_tasks.generate.stream import ask
from support.annotated import questions, write_omni3d


def listed(text):
    return re.split(r",\s+", text.strip())


# Between them, these two lists have the 98 classes of Omni3D.
COUNTED = listed("""
    pedestrians, cars, cyclists, vans, trucks, trams, people, traffic cones, motorcycles, bicycles, buses, trailers,
    bottles, cameras, cereal boxes, chairs, cups, laptops, towels, lamps, mirrors, sinks, bathtubs, doors, toilets,
    desks, boxes, bookcases, tables, beds, night stands, dressers, pillows, sofas, televisions, floor mats,
    refrigerators, kitchen pans, bins, stoves, microwaves, bowls, ovens, vases, faucets, printers, monitors, podiums,
    carts, projectors, computers, air conditioners, coffee makers, toasters, potted plants, paintings, bags, trays,
    keyboards, blankets, phones, mice, fire extinguishers, ladders, fans, clocks, fume hoods, fire places, remotes,
    pens, fireplaces
""")
NOT_COUNTED = listed("""
    dontcare, barrier, books, shoes, blinds, window, shelves, cabinet, picture, counter, curtain, clothes, stationery,
    board, plates, tissues, machine, electronics, drawers, rack, toys, glass, toilet paper, closet, utensils,
    soundsystem, shower curtain
""")


def test_omni3d_classes_are_counted_in_plain_english_or_not_at_all():
    kinds = [{"people": "person", "mice": "mouse"}.get(one, re.sub("(?<=ox|us)es$|s$", "", one)) for one in COUNTED]
    assert len({*kinds, *NOT_COUNTED}) == 98
    assert [plural(kind) for kind in kinds if is_countable(kind)] == COUNTED
    assert list(filter(is_countable, NOT_COUNTED)) == []
    assert [kind for kind in kinds if with_article(kind).startswith("an ")] == ["oven", "air conditioner"]


@pytest.mark.parametrize(
    ("one", "many"),
    [
        ("a shelf", "shelves"),
        ("a bookshelf", "bookshelves"),
        ("a knife", "knives"),
        ("a roof", "roofs"),
        ("a lorry", "lorries"),
        ("a trolley", "trolleys"),
        ("a mattress", "mattresses"),
        ("a bench", "benches"),
        ("a child", "children"),
        ("a woman", "women"),
        ("a human", "humans"),
        ("an ottoman", "ottomans"),
        ("a sheep", "sheep"),
        ("a computer mouse", "computer mice"),
        ("a person sitting", "people sitting"),
        ("a bottle of water", "bottles of water"),
        ("a utility pole", "utility poles"),
        ("a unicycle", "unicycles"),
        ("an umbrella", "umbrellas"),
        ("an urn", "urns"),
        ("an suv", "suvs"),
        ("an exit sign", "exit signs"),
        ("a one-way sign", "one-way signs"),
        ("a café table", "café tables"),
    ],
)
def test_users_own_classes_have_their_articles_and_plurals(one, many):
    kind = one.split(" ", 1)[1]
    assert (is_countable(kind), with_article(kind), plural(kind)) == (True, one, many)


@pytest.mark.parametrize(
    "kind", ["people", "children", "office furniture", "unknown object", "image", "class 7", "vehicle.car", "椅子"]
)
def test_a_users_class_that_names_no_single_thing_is_not_counted(kind):
    assert not is_countable(kind)


def test_rendered_kinds_are_all_counted_and_only_one_pair_is_alike():
    kinds = [model.kind for model in MODELS]
    assert len(kinds) == 22 and all(map(is_countable, kinds))
    alike = [pair for pair in itertools.permutations(kinds, 2) if pair[0] in lookalikes(pair[1])]
    assert sorted(alike) == [("bicycle", "person"), ("person", "bicycle")]
    odd = {kind: plural(kind) for kind in kinds if plural(kind) != f"{kind}s"}
    assert odd == {"person": "people", "chest of drawers": "chests of drawers", "gift box": "gift boxes"}


def two_photos(root, first, second):
    """Write a source whose photos each have things of these kinds."""

    def change(content):
        rows = content["annotations"]
        content["images"].append(content["images"][0] | {"id": 2})
        content["annotations"] = [
            row | {"image_id": number, "category_name": kind}
            for number, kinds in enumerate((first, second), start=1)
            for row, kind in zip(rows, kinds, strict=False)
        ]

    return write_omni3d(root, change)


@pytest.mark.parametrize(
    "pair",
    listed("""
        painting/picture, stove/oven, curtain/blinds, fireplace/fire place, box/cereal box, faucet/sink, pen/stationery,
        printer/machine, phone/electronics, cup/glass, vase/potted plant, chair/sofa, keyboard/laptop, book/books,
        chair/office chair, lamp/unknown object, car/vehicle.car, car/car.
    """),
)
def test_nothing_is_called_absent_beside_a_lookalike(tmp_path, pair):
    first, second = pair.split("/")
    assert may_be_confused(first, second) and may_be_confused(second, first)
    assert questions(f"omni3d:{two_photos(tmp_path, [first], [second])}", "existence") == []


def test_kinds_that_are_not_alike_are_asked_about(tmp_path):
    asked = questions(f"omni3d:{two_photos(tmp_path, ['oven'], ['painting'])}", "existence")
    said = json.dumps([(made.item.question, made.item.options) for made in asked])
    assert re.search("an oven|a painting", said)


def test_a_class_that_names_no_single_thing_is_in_no_question(tmp_path):
    file = two_photos(tmp_path, ["picture", "stationery", "books", "bed"], ["picture", "picture", "toilet", "machine"])
    scene = omni3d.read(file).frames[0].scene("o")
    assert list(named(scene.views[0]).names.values()) == ["the bed"]
    assert ask(scene, FAMILIES["spatial_map"]) is None
    asked = questions(f"omni3d:{file}", n=80)
    said = json.dumps([(made.item.question, made.item.options) for made in asked])
    assert len(asked) > 30 and not re.search("a picture|pictures|stationery|books|machine", said)
