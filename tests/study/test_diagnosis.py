"""Planted faults are found, and noise is not."""

from functools import partial
from random import Random

import pytest
from scipy.stats import spearmanr

from spatial_tasks import SpatialTasksError, load_runs
from spatial_tasks.study.diagnosis.picks import contrast_of, takes_anothers_view
from spatial_tasks.tasks import load_task
from support import planted
from support.command import refusal
from support.files import shared
from support.planted import write_planted
from support.runs import HOSTILE, write_run


@pytest.fixture
def diagnose(tmp_path):
    def call(model, **options):
        [diagnosis] = load_runs(write_planted(tmp_path / "m.jsonl", model, **options), replies=False).diagnoses()
        return diagnosis

    return call


def kinds(diagnosis):
    return [(one.kind, *one.answers, *filter(None, [one.where])) for one in diagnosis.findings]


def only_where(is_faulty):
    return lambda item, random: (planted.sides_exchanged if is_faulty(item) else planted.noisy)(item, random)


def says_left(item, random):
    lefts = [label for label, text in (item.options or {}).items() if "left" in text]
    return lefts[0] if lefts else planted.noisy(item, random)


def sees_only_the_axis(item, random):
    return random.choice([planted.sides_exchanged, planted.noisy])(item, random)


TYPICAL = [("typical_value", "distance (m)"), ("typical_value", "width (m)")]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("model", "size", "expected"),
    [
        (planted.sides_exchanged, 240, [("exchanged", "left", "right")]),
        (planted.lengths_doubled, 240, [("wrong_scale", "distance (m)"), ("wrong_scale", "width (m)")]),
        (planted.constant, 240, [("constant", "A"), *TYPICAL]),
        (says_left, 240, [("constant", "left of it")]),
        (only_where(lambda item: "you" in item.question), 240, [("camera_view", "left", "right")]),
        (only_where(lambda item: item.categories["topic"] == "pans"), 480, [("exchanged", "left", "right", "pans")]),
        (sees_only_the_axis, 800, [("mixed_up", "left", "right")]),
    ],
)
def test_a_planted_fault_is_named_and_nothing_else(diagnose, model, size, expected, seed):
    assert kinds(diagnose(model, items=planted.questions(size, seed), seed=seed)) == expected


NOISE = [planted.noisy, partial(planted.noisy, accuracy=0.3, spread=1), planted.guessing]


@pytest.mark.parametrize("model", NOISE)
def test_noise_gets_no_diagnosis(diagnose, model):
    assert [kinds(diagnose(model, items=planted.questions(160, seed), seed=seed)) for seed in range(20)] == [[]] * 20


def test_a_wrong_scale_is_mended_by_rescaling_and_a_typical_value_is_not(diagnose):
    for one in diagnose(planted.lengths_doubled).quantities:
        assert one.scale_ci95[0] < 2 < one.scale_ci95[1]
        assert one.rank_correlation == pytest.approx(spearmanr(*zip(*one.points, strict=True))[0])
        assert (one.score < 0.1, one.rescaled_score > 0.6, one.constant_score < 0.45) == (True, True, True)
    for one in diagnose(planted.constant).quantities:
        assert (one.rank_correlation, one.rescaled_score) == (None, pytest.approx(one.constant_score, abs=0.06))


def test_a_typical_value_for_each_small_category_is_not_taken_to_follow_the_truth(diagnose):
    lengths = [item for item in planted.questions() if item.kind == "length"][:32]
    items = [
        item.model_copy(update={"gold": item.gold * 10 ** (n % 4), "categories": {"topic": str(n % 4)}})
        for n, item in enumerate(lengths)
    ]
    diagnosis = diagnose(lambda item, _: 6 * 10 ** int(item.categories["topic"]), items=items)
    assert (diagnosis.findings, [one.rank_correlation for one in diagnosis.quantities]) == ([], [None])


def test_a_sign_tells_two_answers_apart(diagnose):
    options = {"A": "+90 degrees", "B": "-90 degrees"}
    items = [item.model_copy(update={"options": options}) for item in planted.questions()[::4]]
    assert kinds(diagnose(lambda item, _: "BA"["AB".index(item.gold)], items=items)) == [
        ("exchanged", "+90 degrees", "-90 degrees")
    ]


def test_a_scene_never_helps_to_fit_its_own_factor(diagnose):
    lengths = [item for item in planted.questions() if item.categories["topic"] == "width"][:20]
    items = [item.model_copy(update={"cluster": str(number % 2)}) for number, item in enumerate(lengths)]
    [one] = diagnose(lambda item, _: item.gold * (4 if item.cluster == "1" else 1), items=items).quantities
    assert (one.score, one.rescaled_score) == (pytest.approx(0.5), 0)


@pytest.mark.parametrize(
    ("gold", "said", "contrast"),
    [
        ("to the left of the sofa", "to the right of the sofa", ("left", "right")),
        ("front left", "front right", ("left", "right")),
        ("in front of", "behind", ("front", "behind")),
        ("on the table", "under the table", ("on", "under")),
        ("point b", "point a", ("point b", "point a")),
        ("bed chair", "chair bed", ("bed chair", "chair bed")),
    ],
)
def test_answers_are_told_apart_by_the_words_that_differ(gold, said, contrast):
    assert contrast_of(gold, said) == contrast


@pytest.mark.parametrize(
    ("question", "is_anothers"),
    [
        ("If I am standing by the sink and facing the oven, where is the door?", True),
        ("Imagine that you are object 1. In which direction is object 2?", True),
        ("From the driver's perspective, where is the bicycle?", True),
        ("What is in the woman's left hand?", True),
        ("From the camera's perspective, is the dog on the left?", False),
        ("Is the cup on the viewer's left? If you are not sure, guess.", False),
        ("Which side of the truck is facing the camera?", False),
    ],
)
def test_a_question_that_takes_someones_view(question, is_anothers):
    assert takes_anothers_view(question) == is_anothers


def test_the_command_and_the_report_say_it(spatial_tasks, browse, tmp_path):
    write_planted(tmp_path / "runs/mirrored.jsonl", planted.sides_exchanged)
    write_planted(tmp_path / "runs/large.jsonl", planted.lengths_doubled)
    printed = spatial_tasks("diagnose", tmp_path / "runs")
    assert all(
        words in printed for words in ('It exchanges "left" and "right"', "left for right", "at the wrong scale")
    )
    large, mirrored = spatial_tasks("diagnose", tmp_path / "runs", "--json")["diagnoses"]
    assert (large["quantities"][0]["scale"], mirrored["findings"][0]["kind"]) == (
        pytest.approx(2, rel=0.1),
        "exchanged",
    )
    assert "need a judge" in refusal(spatial_tasks, "diagnose", tmp_path / "runs", "--items", tmp_path / "out.jsonl")

    spatial_tasks("report", tmp_path / "runs", "-o", tmp_path / "report.md")
    assert mirrored["findings"][0]["text"] in (tmp_path / "report.md").read_text()
    spatial_tasks("report", tmp_path / "runs", "-o", tmp_path / "report.html")
    page = browse(tmp_path / "report.html", "#task=kitchens&part=why")
    assert mirrored["findings"][0]["text"] in page.inner_text(".diagnoses")
    assert page.locator(".diagnoses details[open] .scatter").count() == 2
    page.click(".diagnoses details[open] .note a")
    page.wait_for_selector(".card")
    assert page.locator(".card .outcome.right").count() < page.locator(".card .outcome").count()


def test_the_figures_show_the_diagnosis(tmp_path):
    study = load_runs(write_planted(tmp_path / "m.jsonl", planted.sides_exchanged))
    [diagnosis] = study.diagnoses()
    [axes] = study.plot("confusions", output=tmp_path / "confusions.pdf").axes
    assert [bar.get_width() for bar in axes.patches] == pytest.approx(
        [100 * one.share for one in diagnosis.confusions[:6]]
    )
    drawn = study.plot("estimates", output=tmp_path / "estimates.svg").axes
    assert [list(map(tuple, axes.lines[0].get_xydata())) for axes in drawn] == [
        one.points for one in diagnosis.quantities
    ]


def test_example_failures_follow_the_seed_and_are_wrong(spatial_tasks, tmp_path):
    def reply(item):
        return planted.as_reply(item, planted.guessing(item, Random(item.id)))

    study = load_runs(write_run(tmp_path / "m.jsonl", "spatial_demo", reply, model=HOSTILE[:50]))
    scores = study.runs[0].values["score"]

    def shown(**options):
        drawn = study.plot("failures", **options)
        ids = [text.get_text().split(", ")[1] for text in drawn.texts if text.get_text().startswith("spatial_demo,")]
        assert len(ids) == len(drawn.axes)
        return ids

    assert shown() == shown(seed=0, examples=9)[:6] != shown(seed=1)
    assert [scores[id_] < 0.5 for id_ in set(shown(examples=15))] == [True] * 15
    for name in "ab":
        spatial_tasks("plot", tmp_path / "m.jsonl", "--kind", "failures", "--seed", "3", "-o", tmp_path / f"{name}.pdf")
    assert (tmp_path / "a.pdf").read_bytes() == (tmp_path / "b.pdf").read_bytes()
    assert "Add --kind failures" in refusal(spatial_tasks, "plot", tmp_path / "m.jsonl", "--seed", "3", "-o", "a.pdf")


def test_failures_whose_images_are_not_here_say_how_to_get_them(annotations, tmp_path):
    study = load_runs(write_run(tmp_path / "m.jsonl", "spatialmqa", lambda item: list(item.options)[-1]))
    with pytest.raises(SpatialTasksError, match="spatial-tasks fetch spatialmqa"):
        study.plot("failures")


def test_real_questions_and_real_runs(real_data, tmp_path):
    items = load_task("spatialmqa").items.values()
    agree = [takes_anothers_view(item.question) == (item.categories["perspective"] != "Out of image") for item in items]
    assert sum(agree) >= 1070

    def found(model):
        random = Random(0)
        return kinds(
            *load_runs(write_run(tmp_path / "m.jsonl", "spatialmqa", lambda item: model(item, random))).diagnoses()
        )

    assert (found(planted.sides_exchanged), found(planted.noisy)) == ([("exchanged", "left", "right")], [])
    assert found(planted.constant) == [("constant", "option 1")]
    [blip] = load_runs(shared("data/spatialmqa_runs/blip.jsonl")).diagnoses()
    assert kinds(blip)[0] == ("favourite", "right of")
