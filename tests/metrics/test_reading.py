"""The reader alone: things that models say, and what they commit to."""

import openpyxl
import pytest

from spatial_metrics import read_answer
from spatial_metrics.reading import MAX_REPLY_CHARS
from spatial_tasks import load_runs
from support.files import read_jsonl, shared
from support.replies import REPLIES, WRITTEN, matches, read

SIDES = {"A": "left", "B": "right", "C": "front", "D": "behind"}
RELATIONS = {text: text for text in ("on/above", "below", "in front of", "behind", "left of", "right of")}


@pytest.mark.parametrize("row", WRITTEN, ids=lambda row: row.get("id") or row["fault"])
def test_written_replies(row):
    assert matches(read(row), row), (read(row), row)


@pytest.mark.parametrize("row", read_jsonl(REPLIES / "faults2.jsonl"), ids=lambda row: row["source"])
def test_kinds_of_fault_seen_in_real_replies(row):
    assert matches(read(row), row), (read(row), row)


def test_a_real_workbook_of_printed_lists_comes_within_a_point_where_its_owner_read_an_option():
    replies = load_runs(shared("data/logs/mPLUG-Owl3_RealWorldQA.xlsx")).replies()
    judged = openpyxl.load_workbook(shared("data/logs/mPLUG-Owl3_RealWorldQA_openai_result.xlsx")).active
    header, *rows = judged.values
    # The owner's judge wrote Z, for no option, against some plain letters. Those that are right add 1.4 points.
    unmatched = replies.id.isin([str(row[header.index("index")]) for row in rows if "Z" in row[header.index("log")]])
    assert (len(replies), unmatched.sum()) == (765, 19)
    assert replies[~unmatched].score.mean() == pytest.approx(replies[~unmatched].host_score.mean(), abs=0.01)
    assert all(reply.response == f"['{reply.reading}']" for reply in replies[unmatched].itertuples())


def test_known_misses_are_mostly_left_unread():
    rows = read_jsonl(REPLIES / "known_misses.jsonl")
    assert sum((value := read(row)) is not None and not matches(value, row) for row in rows) <= 4


@pytest.mark.parametrize(("name", "most_missed"), [("real_dev", 1), ("real_dev2", 4)])
def test_real_replies(name, most_missed):
    rows = read_jsonl(shared(f"data/replies/{name}.jsonl"))
    missed = [value for row in rows if not matches(value := read(row), row)]
    assert len(missed) <= most_missed
    assert sum(value is not None for value in missed) <= 0.01 * len(rows)


@pytest.mark.parametrize(
    ("reply", "letter"),
    [
        # Faults reported against other harnesses.
        ("Based on the layout, the correct answer is (C).", "C"),
        ("Answer: **D**", "D"),
        ("Answer:\n\nAnswer: B", "B"),
        ("B right\n\nThe cup is to the right of the plate.", "B"),
        ("The answer is B. People often pick A because the image looks mirrored.", "B"),
        ("", None),
        ("Here \\boxed{\\theta \\ll \\Delta A} holds for the camera.\n\n**Answer: B**", "B"),
        ("B. front-right", "B"),
        ("I'm sorry, I can't tell from a single frame.", None),
        ("Failed to obtain answer via API.", None),
        ("A chair is left of the table, so C.", "C"),
        ("I see a 2-seat sofa. Answer: C", "C"),
        ("(A) is too far, so I pick (C)", "C"),
        ("Either B or C.", None),
        ("\x1b[32mC\x1b[0m", "C"),
        # Misread by SpatialScore's scorer.
        ("<answer>B</answer>", "B"),
        ("The answer is **B**", "B"),
        ("The answer is: **(B)**", "B"),
        ("\\boxed{C}", "C"),
        ("Answer: Based on the image, (C)", "C"),
        ("The best option appears to be (C)", "C"),
        ("It is a chair, so C", "C"),
        ("Not (A). The answer is (C).", "C"),
        ("<think>Option A fails</think>(C)", "C"),
        ("I cannot tell.", None),
        ("Left", "A"),
        ("Yes", None),
        # Misread by one of MMSI-Bench's.
        ("B is correct.", "B"),
        ("The answer is B because it is left.", "B"),
        ("B\nThe chair is left.", "B"),
        ("b", "B"),
        ("答案是B", "B"),
        ("The `sofa` is left, so `B`.", "B"),
        ("A: Left is wrong.\nFinal answer: C", "C"),
        ("<think>Maybe A. No.</think>B", "B"),
        ("B. Images {1,2} show it.", "B"),
        ("It faces left, i.e. B.", "B"),
        ("It is a 90-degree turn, so B.", "B"),
        ("<answer>Answer: B</answer>", "B"),
        ("<answer>Front left, B</answer>", "B"),
        ("The answer is B.\nA chair blocks the rest.", "B"),
        ("I cannot answer a question without images.", None),
        # Misread by SIBench's.
        *((reply, "B") for reply in ("B)", "B) left", "B is correct", "B ", "B\n", " (B)", "Answer: B", "**B**")),
        ("Based on the image, B", "B"),
        ("The answer is B.", "B"),
        ("None", None),
        ("A. no wait, C", "C"),
    ],
)
def test_known_faults_with_options(reply, letter):
    assert read_answer(reply, "choice", SIDES).value == letter


@pytest.mark.parametrize(
    ("reply", "relation"),
    [
        ("left", "left of"),
        ("of", None),
        ("on", "on/above"),
        ("", None),
        ("The cup is left of the plate", "left of"),
        ("The cup is on the left.", "left of"),
        ("The cup is on the shelf.", "on/above"),
        ("Output: Above.", "on/above"),
        ("It is underneath the shelf.", "below"),
        ("It is right behind you.", "behind"),
        ("Based on the picture, it is in front.", "in front of"),
        ("left of; right of", None),
        ("B", None),  # The model was shown no letters.
    ],
)
def test_relations_that_have_no_letters(reply, relation):
    assert read_answer(reply, "choice", RELATIONS).value == relation


@pytest.mark.parametrize(
    ("reply", "options", "letter"),
    [
        ("0", ["4", "1", "2", "0."], "D"),
        ("left.", ["left", "right"], "A"),
        ("Yes", ["No.", "Yes."], "B"),
        ("150 cm", ["0.5 m", "1.5 m"], "B"),
        ("The fourth image", ["The 3th image", "The 4th image"], "B"),
        ("unsure", ["unsure", "no", "unsure"], None),
        ("I get [0.5, 0.3].", ["[0.5, 0.31]", "[0.5, 0.3]"], "B"),
    ],
)
def test_odd_options(reply, options, letter):
    assert read_answer(reply, "choice", dict(zip("ABCD", options, strict=False))).value == letter


@pytest.mark.parametrize(
    ("reply", "kind", "unit", "value"),
    [
        ("No, it is on the right.", "yesno", None, "no"),
        ("That is not correct.", "yesno", None, "no"),
        ("Not true", "yesno", None, "no"),
        ("**Yes**", "yesno", None, "yes"),
        (" Yes", "yesno", None, "yes"),
        ("Yesterday", "yesno", None, None),
        ("No idea", "yesno", None, None),
        ("Checked 12 frames.\n\nFinal Answer: **7**", "count", None, 7),
        ("So \\boxed{14}.\n\n**Final Answer**\n\\boxed{14}", "count", None, 14),
        ("Roughly 1,200 seats.", "count", None, 1200),
        ("HTTP 503: service unavailable", "count", None, None),
        ("There are two chairs.", "count", "m", 2),
        ("1,200", "number", None, 1200),
        ("In frame 1 I count 4 chairs", "count", None, 4),
        ("4 chairs in 32 frames", "count", None, 4),
        *((reply, "count", None, 3) for reply in ("Three.", "three", "3 chairs", "03", "3.")),
        ("25.5 m^2", "number", "m2", 25.5),
        ("100 square feet", "number", "m2", 9.290304),
        *((reply, "number", None, 2.5) for reply in ("2.5 m", "about 2.5", "2.5.", "5/2")),
        ("3-1", "number", None, None),
        ("0", "number", None, 0),
        ("100", "number", None, 100),
        ("junk", "number", None, None),
        ("In Image 2, the 3D distance is 4.1 m.", "length", "m", 4.1),
        ("1.72", "length", "m", 1.72),
        ("**1.7** meters", "length", "m", 1.7),
        ("\\scalar{1.7} meters", "length", "cm", 170),
        ("1720 millimeters", "length", "m", 1.72),
        ("Region 2 is 1.7 meters away", "length", "m", 1.7),
        ("\\scalar{0.77} \\distance_unit{meters}", "length", "cm", 77),
        ("160 cm", "length", "m", 1.6),
        ("87 in", "length", "m", 2.2098),
        ("220 centimetres", "length", "m", 2.2),
        ("Unable to be exact, but the distance is 220 cm", "length", "m", 2.2),
        ("2.2 yards", "length", "m", 2.01168),
        ("2.2 m, from the 3 monitors", "length", "m", 2.2),
        ("150 cm", "length", None, 1.5),
        # Nothing converts to these units.
        ("150 cm", "number", "furlongs", None),
        ("About 3 kg.", "number", "kg", 3),
        ("12 years", "number", "years", 12),
        ("30 °C", "number", "°C", 30),
    ],
)
def test_known_faults_with_other_kinds(reply, kind, unit, value):
    assert read_answer(reply, kind, unit=unit).value == value


@pytest.mark.parametrize(
    ("reply", "rule", "marked"),
    [
        ("  (b).\n", "bare", "(b)."),
        ("<think>A?</think><answer>**C**</answer>", "answer_tag", "C"),
        ('{"why": "A wall", "answer": "D"}', "json_field", "D"),
        ("**So**, $\\boxed{\\text{D}}$", "boxed", "D"),
        ("İ *think* the **答案**：Ｂ", "stated", "Ｂ"),
        ("Of these, B is correct.", "endorsed", "B"),
        ("Answer: A. Wait, no, it is behind.", "corrected", "behind"),
        ("C. The lamp is left of it.", "opening", "C."),
        ("The door is left of the bed.\nD", "closing", "D"),
        ("The door is left of the bed, so the lamp is in front.", "concluded", "front"),
        ("It lies to your right.", "only_mention", "right"),
        ("It moved left. In the first image it was on the right.", "main_claim", "left"),
        ("It is hard to tell, but probably left.", "best_guess", "left"),
        (" \n", "empty", ""),
        ("Error code: 500", "error_message", ""),
        ("<think>It could be", "cut_off", ""),
        ("I cannot determine that.", "refusal", ""),
        ("A or B", "not_one_answer", ""),
        ("What a nice room.", "no_answer", ""),
    ],
)
def test_each_rule_names_itself_and_its_span(reply, rule, marked):
    reading = read_answer(reply, "choice", SIDES)
    assert (reading.rule, reply[slice(*reading.span)]) == (rule, marked)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        ("Red", "red"),
        ("**Dark red**.", "dark red"),
        ("The light is red.", "red"),
        ("It is a stop sign.", "stop sign"),
        ('The sign says "Exit".', "exit"),
        ("The lamp is lit.\nAnswer: green", "green"),
        ("<think>It is red, or green?</think><answer>Green</answer>", "green"),
        ("Answer: red. Hmm, the pole is grey.", "red"),
        ("Red or green", None),
        ("It is not red.", None),
        ("I cannot tell.", None),
        ("Error: timed out", None),
    ],
)
def test_phrases(reply, words):
    assert read_answer(reply, "phrase").value == words


@pytest.mark.parametrize(
    "reply",
    [
        "<think>\nAnswer: A\n</think>\n<answer>\nB\n</answer>",
        "Answer: A</think><response>B</response>",
        "<mm:think>Answer: A</mm:think>B",
        "</mm:think>B",
        "<think:6124c78e>Answer: A</think:6124c78e>B",
        "<ifm|think_fast>Answer: A</ifm|think_fast>B",
        "◁think▷Answer: A◁/think▷B",
        "<|open|>think<|sep|>Answer: A<|close|>think<|sep|><|open|>response<|sep|>B<|close|>response<|sep|>",
        "[THINK]Answer: A[/THINK]B",
        "Here is my thought process: Answer: A\nHere is my response: B",
        "<|START_THINKING|>Answer: A<|END_THINKING|><|START_RESPONSE|>B<|END_RESPONSE|>",
        "<|channel|>analysis<|message|>Answer: A<|end|><|start|>assistant<|channel|>final<|message|>B<|return|>",
        "analysisAnswer: A.assistantfinalB",
        "<|channel>thought\nAnswer: A<channel|>B<turn|>",
        " to=self<|message|>Answer: A<|eom|><|start|>assistant to=user<|message|>B<|eot|>",
        "Here are my reasoning steps:\nAnswer: A\n[BEGIN FINAL RESPONSE]\nB\n[END FINAL RESPONSE]<|end|>",
        "<|begin_of_thought|>Answer: A<|end_of_thought|><|begin_of_solution|>B<|end_of_solution|>",
        "<think>Error: I misread it. Answer: A</think><answer><|begin_of_box|>B<|end_of_box|></answer>",
    ],
)
@pytest.mark.parametrize("truncated", [False, True])
def test_whole_replies_of_thinking_models(reply, truncated):
    reading = read_answer(reply, "choice", SIDES, truncated=truncated)
    assert (reading.value, reply[slice(*reading.span)]) == ("B", "B")


@pytest.mark.parametrize(
    "notation",
    [
        "<|object_ref_start|>dog<|object_ref_end|><|box_start|>(530,351),(602,516)<|box_end|>",
        "dog(530,351),(602,516)",
        '[{"bbox_2d": [341, 258, 397, 360], "label": "dog"}]',
        '{"point_2d": [346, 328]}',
        '{"bbox_3d": [0.1, -0.2, 3.4, 0.5, 0.6, 0.7, 0, 0, 0.3]}',
        '{"box_2d": [\n  341,\n  258,\n  397,\n  360\n]}',
        "<ref>dog</ref><box>[[100,200,300,400]]</box>",
        '<point x="12.3" y="45.6" alt="dog">dog</point>',
        '<points x1="10.5" y1="20.5" x2="80.0" y2="75.0" alt="dogs">dogs</points>',
        '<tracks coords="0.0 1 635 522;0.5 1 606 490">dog</tracks>',
        "<loc0123><loc0045><loc0800><loc0900> dog <seg012>",
        "dog<loc_123><loc_45><loc_456><loc_234>",
        "<object><patch_index_0044><patch_index_0863></object>",
        "<|ref|>dog<|/ref|><|det|>[[114, 81, 422, 100]]<|/det|>",
        "<|begin_of_box|>[[94,598,177,991]]<|end_of_box|>",
        "<bbox>10 20 30 40</bbox> <point>10 20</point>",
        "dog[0.120,0.300,0.450,0.800]",
        "[[086,540,400,760;100,200,300,400]]",
        "Region [0] <region1> <mask2>",
    ],
)
def test_boxes_points_and_ids_are_never_amounts(notation):
    for kind in ("count", "number", "length"):
        assert read_answer(notation, kind).value is None
    assert read_answer(f"There are 2 dogs: {notation}", "count").value == 2
    assert read_answer(f"{notation} It is 2 m away.", "length").value == 2


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        *(
            (reply, -30)
            for reply in ("Answer: -30°", "−30 degrees", "$-30^\\circ$", "**-30**", "It is minus 30 degrees")
        ),
        *((reply, 30) for reply in ("+30°", "- 30 degrees", "Answer - 30 degrees")),
        ("-40 to -20 degrees", -30),
        *(
            (reply, None)
            for reply in ("Answer: > 30°", "less than 30 degrees", "Answer: at least 30", "30°, 45° or 60°")
        ),
    ],
)
def test_signs_bounds_and_lists(reply, value):
    assert read_answer(reply, "number", unit="deg").value == value


@pytest.mark.parametrize(
    ("reply", "label"),
    [
        *(
            (reply, "2")
            for reply in ("2", "2.", "(2)", "Option 2", "Answer: 2", "2. right", "2) It is past the plate.")
        ),
        ("1. Find the mug.\n2. Find the plate.\nThe mug is on the left.", "1"),
        ("In image 2 it is behind.", "3"),
        ("1 or 2", None),
        ("Answer: 7", None),
    ],
)
def test_options_that_are_labelled_with_digits(reply, label):
    assert read_answer(reply, "choice", {"1": "left", "2": "right", "3": "behind"}).value == label


def test_an_overlong_reply_is_read_from_its_end():
    padding = " " * MAX_REPLY_CHARS
    reading = read_answer(reply := f"Answer: A\n{padding}Answer: C", "choice", SIDES)
    assert (reading.value, reply[slice(*reading.span)]) == ("C", "C")
    assert read_answer(f"Answer: A\n{padding}", "choice", SIDES).value is None
    assert read_answer(f"<think>{padding}Answer: C", "choice", SIDES).rule == "cut_off"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("choice",), "needs options"),
        (("mcq",), "Unknown kind"),
        (("length", None, "cubits"), "cubits"),
        (("number", None, "metrs"), "Did you mean 'met(er|re)s'"),
        (("number", None, "square feets"), "Did you mean 'square feet'"),
    ],
)
def test_arguments_that_describe_no_question(arguments, message):
    with pytest.raises(ValueError, match=message):
        read_answer("A", *arguments)


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("B", "B"),
        ("B. The mug is on that side, as the handle and the", "B"),
        ("The answer is B. Let me explain why: the mug", "B"),
        ("Answer: B\nLet me check the second picture, where", "B"),
        ("The mug is past the plate, so the answer is B. The second picture shows", "B"),
        ("The mug is on the right. This can be seen from the", "B"),
        ("Let's think step by step. The mug is past the plate.\nFinal answer: B\nThe second picture also", "B"),
        ("Okay, maybe A. No.</think>The mug is past the plate, so B. It is", "B"),
        ("I see a mug. <answer>B</answer> The second picture", "B"),
        ("The mug stands past the plate.\nAnswer: B\nIt is at x=30. However, the plate", "B"),
        ("A. left: Let me check this. The mug is near the plate, and", None),
        ("Okay, the user asks about a mug. I should end with <answer>A</answer> tags. The mug is at the", None),
        ("(B) right\n\nThe question is about a mug, and the answer is (B) because", "B"),
        ("", None),
        ("<think>The answer is B. The second picture", None),
        ("Okay, the user asks about a mug. It is past the plate, so the answer is B. The second picture", None),
        ("I need to find the mug. The answer is B", None),
        ("The answer is B. But wait, the camera turned, so", None),
        ("Maybe the answer is B, since the", None),
        ("The mug is past the plate, so the answer is B. However, the camera", None),
        ("The mug is past the plate.\nFinal answer: B\nHmm, let me double-check the", None),
        ("The mug is on the right. Now for the second picture, which shows a table.", None),
        ("There is a table. The mug is on the right.", None),
        ("The mug is on the right of the first", None),
    ],
)
def test_a_truncated_reply_keeps_only_an_answer_that_it_had_given(reply, value):
    reading = read_answer(reply, "choice", SIDES, truncated=True)
    assert (reading.value, reading.rule == "cut_off") == (value, value is None)


@pytest.mark.parametrize(
    ("reply", "kind", "value"),
    [
        ("1. First, look at the image. There are chairs near the", "count", None),
        ("1. Look at the image. There are chairs near the", "count", None),
        ("Yes, the user wants to know whether the mug is there. The", "yesno", None),
        ("Yes, I see the mug beside the", "yesno", "yes"),
    ],
)
def test_the_first_word_of_cut_off_reasoning_is_no_answer(reply, kind, value):
    assert read_answer(reply, kind, truncated=True).value == value


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("1", None),
        ("Answer: 1.", None),
        ("Answer: 12 m", None),
        ("Answer: 12 m.", 12),
        ("Answer: 12 m, since the", 12),
        ("Each step is 2 m long, so the hall is 6 x 2 m = 12 m.", 12),
        ("Each step is 2 m long, so six steps are 12 m. Next, I add the", None),
    ],
)
def test_a_number_at_the_token_limit_may_have_lost_its_end(reply, value):
    assert read_answer(reply, "length", unit="m", truncated=True).value == value


@pytest.mark.parametrize(
    ("reply", "value"),
    [
        ("The distance between the sofa and the stove is approximately 2.5 meters. This is", 2.5),
        ("The distance between the sofa and the stove is about 1.5 meters, based on", 1.5),
        ("Based on the video, the distance between the sofa and the stove is 2.5 meters", 2.5),
        ("2.5\n\nThe distance between the sofa and the stove is measured from the", 2.5),
        ("The distance between the sofa and the stove is approximately 2.", None),
        ("The sofa is about 2 meters, based on", None),
    ],
)
def test_a_short_token_limit_leaves_room_for_one_sentence(reply, value):
    question = (
        "Measuring from the closest point of each object, "
        "what is the distance between the sofa and the stove (in meters)?"
    )
    assert read_answer(reply, "length", unit="m", question=question, truncated=True).value == value
