"""The figure of score against a setting."""

import pytest

from spatial_tasks import SpatialTasksError, load_runs
from support.ablations import clips
from support.command import refusal


def drawn(figure):
    """Return each line of the legend, as the tick and the percentage of each of its points."""
    [axes] = figure.axes
    ticks = dict(zip(axes.get_xticks(), (label.get_text() for label in axes.get_xticklabels()), strict=True))
    names = [" ".join(text.get_text().split()) for text in figure.legends[0].texts]
    lines = [{ticks[x]: round(y, 6) for x, y in bars.lines[0].get_xydata()} for bars in axes.containers]
    return names, lines


def test_each_model_and_way_has_a_line_whose_seeds_are_pooled(ablation, caplog):
    for frames in (16, 4, 8):
        for gain, way in ((0, {}), (4, {"video": "native"})):
            for seed in (-2, 2):
                ablation.add("clips", frames + gain + seed, clips(frames=frames, **way), seed=seed)
    ablation.add("clips", 30, clips(frames=8), model="rival")
    ablation.add("photos", 20)
    study = ablation.study()
    figure = study.plot("curve", x="frames")
    assert drawn(figure) == (
        ["m (video frames)", "m (video native)", "rival", "Chance"],
        [{"4": 10, "8": 20, "16": 40}, {"4": 20, "8": 30, "16": 50}, {"8": 75}],
    )
    [axes] = figure.axes
    assert (axes.get_xscale(), list(axes.get_xticks()), axes.get_title()) == ("log", [4, 8, 16], "clips")
    [rival] = [cell for cell in study.cells() if cell["model"] == "rival (frames 8)"]
    [[interval]] = (lines.get_segments() for lines in axes.containers[-1].lines[2])
    assert list(interval[:, 1]) == pytest.approx([100 * rival["ci95_low"], 100 * rival["ci95_high"]])
    assert axes.get_ylim()[1] > 100 * rival["ci95_high"]
    assert "leaves out photos, whose runs do not differ in frames" in caplog.text
    names, lines = drawn(study.plot("curve", x="video"))
    assert lines[names.index("m (frames 4)")] == {"frames": 10, "native": 20}


@pytest.mark.parametrize(
    ("setting", "values", "ticks", "places"),
    [
        ("temperature", (1, 0, 0.25), ["0", "0.25", "1"], [0, 0.25, 1]),
        ("max_new_tokens", (100, 200, 300), ["100", "200", "300"], [100, 200, 300]),
        ("max_pixels", (3136, 784), ["784", "3136"], [784, 3136]),
        ("dtype", ("float32", "bfloat16"), ["bfloat16", "float32"], [0, 1]),
        ("load_in_4bit", (None, True), ["True", "not set"], [0, 1]),
    ],
)
def test_a_wrappers_or_a_generation_setting_is_an_axis_too(ablation, setting, values, ticks, places):
    for count, value in enumerate(values):
        ablation.add("photos", count, generation={} if value is None else {setting: value})
    figure = ablation.study().plot("curve", x=setting)
    names, [line] = drawn(figure)
    assert (names, list(line)) == (["m", "Chance"], ticks)
    assert (figure.axes[0].get_xscale(), list(figure.axes[0].get_xticks())) == ("linear", places)


def test_the_full_size_comes_last_and_a_blind_run_is_a_level(ablation):
    for count, settings in ((20, {}), (8, {"max_pixels": 784}), (12, {"max_pixels": 3136})):
        ablation.add("photos", count, settings)
    ablation.add("photos", 4, condition="blind")
    names, [line] = drawn(ablation.study().plot("curve", x="max_pixels"))
    assert names == ["m", "m (blind), max_pixels not set", "Chance"]
    assert list(line.items()) == [("784", 20), ("3136", 30), ("full size", 50)]


def test_a_blind_run_is_a_level_across_the_frames_too(ablation):
    for frames in (4, 8):
        ablation.add("clips", frames, clips(frames=frames))
    ablation.add("clips", 2, clips(), condition="blind")
    names, [line] = drawn(ablation.study().plot("curve", x="frames"))
    assert (names[1], list(line)) == ("m (blind), frames not set", ["4", "8"])


def test_a_point_on_other_questions_is_on_no_line(ablation, caplog):
    for frames, asked in ((4, 40), (8, 20), (16, 40)):
        ablation.add("clips", frames, clips(frames=frames), asked=asked)
    assert drawn(ablation.study().plot("curve", x="frames")) == (
        ["m", "m, on other questions", "Chance"],
        [{"4": 10, "16": 40}, {"8": 40}],
    )
    assert "no line joins m (frames 8), since others answer more questions" in caplog.text


def test_a_name_for_each_value_does_not_break_the_line(ablation):
    for frames in (4, 8):
        ablation.add("clips", frames, clips(frames=frames))
    study = load_runs(dict(zip(("few", "many"), ablation.paths, strict=True)))
    assert drawn(study.plot("curve", x="frames")) == (["m", "Chance"], [{"4": 10, "8": 20}])


def test_the_command_draws_a_panel_for_each_task_and_says_what_x_can_be(ablation, spatial_tasks, tmp_path):
    ablation.add("clips", 4, clips(frames=4))
    with pytest.raises(SpatialTasksError, match=r"two values of frames \(the runs have 4\). These runs differ in no"):
        ablation.study().plot("curve", x="frames")
    ablation.add("clips", 8, clips(frames=8), generation={"temperature": 1})
    for frames in (4, 8):
        ablation.add("walks", frames, clips(frames=frames))
    command = ("plot", ablation.folder, "--output", tmp_path / "curve.svg")
    spatial_tasks(*command, "--kind", "curve", "--x", "frames")
    assert all(f">{text}<" in (tmp_path / "curve.svg").read_text() for text in ("clips", "walks", "frames"))
    for x, cause in {"": "needs a setting", "frame": "named 'frame'", "video": "two values", "seed": "pooled"}.items():
        said = refusal(spatial_tasks, *command, "--kind", "curve", *(["--x", x] if x else []))
        assert cause in said and said.endswith("differ among these runs: frames, temperature.")
    assert "Add --kind curve" in refusal(spatial_tasks, *command, "--x", "frames")
