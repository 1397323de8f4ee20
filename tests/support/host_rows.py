"""Made-up rows with the fields that lmms-eval's own spatial tasks read."""

from support.host_data import BLINK

THINGS = ["lamp", "sofa", "desk", "bed"]
SIDES = ["left", "right"]


def _lines(options, form="{}. {}"):
    return [form.format(letter, text) for letter, text in zip("ABCD", options, strict=False)]


def _walks(types):
    """Each type is (name, question, gold, options). The later a type is, the more questions it has."""
    return [
        {
            "id": 100 * place + n,
            "question_type": name,
            "question": question.format(THINGS[n]),
            "ground_truth": gold,
            "options": options and _lines(options),
            "scene": f"room{(place + n) % 3}",
        }
        for place, (name, question, gold, options) in enumerate(types)
        for n in range(1 + place % 3)
    ]


_MEASURES = [
    ("object_abs_distance", "What is the distance between the {} and the door (in meters)?", "2.5", None),
    ("object_size_estimation", "What is the height of the {}, measured in centimeters?", "120", None),
]
_ROUTE = ("route_planning", "How do I walk from the door to the {}?", "A", ["Turn Left", "Turn Right", "Turn Back"])
_COUNT, _AREA = "How many {}s are in this room?", "What is the size of the room with the {} (in square meters)?"
_NEAREST, _SIDE = "Which is the closest to the {}?", "Is the {} to the left or the right of the "


def _vsibench():
    types = [
        ("object_counting", _COUNT, "10", None),
        *_MEASURES,
        ("room_size_estimation", _AREA, "20.5", None),
        ("object_rel_direction_easy", _SIDE + "door?", "A", SIDES),
        ("object_rel_direction_medium", _SIDE + "window?", "B", SIDES),
        ("object_rel_direction_hard", _SIDE + "table?", "B", SIDES),
        ("object_rel_distance", _NEAREST, "C", ["door", "window", "table", "chair"]),
        _ROUTE,
        ("obj_appearance_order", "In which order do the door and the {} appear?", "B", ["door first", "door last"]),
    ]
    return [{"dataset": "scans", "scene_name": row.pop("scene"), **row} for row in _walks(types)]


def _revsi():
    types = [
        ("object_counting_single", _COUNT, "10", None),
        ("object_counting_multiple", "How many {}s and chairs are there?", "4", None),
        *_MEASURES,
        ("room_size_estimation_single", _AREA, "20.5", None),
        ("object_rel_direction_forward_easy", _SIDE + "door?", "A", SIDES),
        ("object_rel_direction_backward_hard", _SIDE + "table?", "B", SIDES),
        ("object_rel_distance_closest", _NEAREST, "C", ["door", "window", "table", "chair"]),
        _ROUTE,
    ]
    return [{"num_frames": 32, "scene_id": row.pop("scene"), **row} for row in _walks(types)]


def _choices(count, name):
    """Yield each question's number, words, options, gold's place and images."""
    for n in range(count):
        sort = f"{['small', 'large', 'old', 'new'][n % 4]} {['wooden', 'metal', 'plastic', 'glass'][n // 4]}"
        yield n, f"Which is nearest to the {sort} {name}?", THINGS, n % 3, {"_images": [f"{name}/{n // 2}"]}


def _cv_bench():
    sources = [("2D", "Count", "ADE20K"), *[("2D", "Relation", "COCO")] * 2, *[("3D", "Depth", "Omni3D")] * 4]
    return [
        dict(zip(("type", "task", "source"), sources[n], strict=True))
        | {"idx": n, "question": words, "choices": options, "answer": f"({'ABCD'[gold]})", **images}
        | {"prompt": "\n".join([words, *_lines(options, "({}) {}")])}
        for n, words, options, gold, images in _choices(7, "stove")
    ]


def _blink():
    subtasks = [*BLINK, "Counting", "Counting"]
    return [
        {"idx": f"val_{n}", "sub_task": subtasks[n], "choices": options, "answer": f"({'ABCD'[gold]})"}
        | {"prompt": "\n".join([words, *_lines(options, "({}) {}")]), "_images": [f"blink/{n}/{k}" for k in range(2)]}
        for n, words, options, gold, _ in _choices(len(subtasks), "vase")
    ]


def _mmsi_bench():
    return [
        {"id": n, "question": f"{words}\nOptions: {', '.join(_lines(options, '{}: {}'))}", "answer": "ABCD"[gold]}
        | {"question_type": ["MSR", "Motion (Cam.)"][n % 2], **images}
        for n, words, options, gold, images in _choices(4, "rug")
    ]


def _sparbench():
    rows = [
        {"task": "obj_spatial_relation_oo", "answer": "ABCD"[gold], **images}
        | {
            "question": "\n".join(
                [words, *_lines(options), "Your answer can only include one of options A, B, C or D."]
            )
        }
        for _, words, options, gold, images in _choices(3, "shelf")
    ]
    depth = {"task": "depth_prediction_oc", "question": "How deep is the bin? The unit is meter.", "answer": "1.5"}
    change = {"task": "view_change_infer", "question": "How did the camera move?", "answer": "move_left:1,move_up:2"}
    return [*rows, depth | {"_images": ["bin"]}, change | {"_images": ["before", "after"]}]


def _embspatial():
    return [
        {"question_id": f"e{n}", "question": words, "answer_options": options, "answer": gold, **images}
        | {"relation": ["close", "far"][n % 2], "data_source": "mp3d"}
        for n, words, options, gold, images in _choices(4, "sink")
    ]


def _3dsrbench():
    return [
        {"index": f"ABCDEFG{n // 2}{'-flip' * (n % 2)}", "question": words, "answer": "ABCD"[gold % 2], **images}
        | {
            "A": options[0],
            "B": options[1],
            "C": None,
            "D": None,
            "category": ["height_higher", "location_above"][n > 1],
        }
        for n, words, options, gold, images in _choices(4, "kite")
    ]


def _viewspatial():
    return [
        {"question": words, "choices": "\n".join(_lines(options)), "answer": _lines(options)[gold], **images}
        | {"question_type": "Camera perspective - Relative Direction"}
        for _, words, options, gold, images in _choices(4, "stool")
    ]


def _mindcube():
    example = "If you choose among A. lamp B. sofa C. desk D. bed then reply like <answer>A. lamp</answer>."
    rows = []
    for n, words, options, gold, _ in _choices(3, "cup"):
        question = " ".join([words, *_lines(options)])
        row = {"id": f"{['among', 'aroundnew', 'rotation'][n]}_group{n}_q1", "question": question}
        row |= {"input_prompt": f"<image>\n<image>\n[Task]\n{example}\n[Question]\n{question}"}
        row |= {"gt_answer": "ABCD"[gold], "grounded_output": f"<answer>{_lines(options)[gold]}</answer>"}
        rows.append(row | {"_images": [f"cup/{n}/front", f"cup/{n}/back"]})
    return rows


def _site(name):
    return [
        {"question": words, "options": options, "answer": "ABCD"[gold], "dataset": "Rooms", **images}
        | {"category": ["counting & existence", "3d information understanding"][n % 2]}
        for n, words, options, gold, images in _choices(4, name)
    ]


def _site_bench_image():
    rows = _site("plant")
    of_images = {"question": "<image> Which view is of this room?", "options": ["<image>"] * 3, "answer": "C"}
    return [*rows, rows[0] | of_images | {"_images": [f"view/{n}" for n in range(4)]}]


def _site_bench_video():
    return [row | {"visual": [f"videos/{row.pop('_images')[0]}.mp4"]} for row in _site("clock")]


def _erqa():
    ending = "Please answer directly with only the letter of the correct option and nothing else."
    return [
        {"question_id": f"q{n}", "question": " ".join([words, "Choices:", *_lines(options, "{}. {}."), ending])}
        | {"answer": "ABCD"[gold], "question_type": "Pointing", **images}
        for n, words, options, gold, images in _choices(4, "robot")
    ]


def _omnispatial():
    return [
        {"id": f"0_{n % 2}", "question": words, "options": options, "gt": "ABCD"[gold], "image_path": f"im/{n}.png"}
        | {"task_type": "Perspective_Taking", "sub_task_type": ["Egocentric", "Allocentric"][n // 2]}
        for n, words, options, gold, _ in _choices(4, "tram")
    ]


MADE_UP = {
    "vsibench": _vsibench(),
    "revsi_32_frame": _revsi(),
    "cv_bench": _cv_bench(),
    "blink": _blink(),
    "mmsi_bench": _mmsi_bench(),
    "sparbench": _sparbench(),
    "embspatial": _embspatial(),
    "3dsrbench": _3dsrbench(),
    "viewspatial": _viewspatial(),
    "mindcube_tiny": _mindcube(),
    "site_bench_image": _site_bench_image(),
    "site_bench_video": _site_bench_video(),
    "erqa": _erqa(),
}
OMNISPATIAL = _omnispatial()
