"""Frames, the way, timestamps and pixels in the names of runs, in tables and in comparisons."""

import pytest

from spatial_tasks import load_runs
from spatial_tasks.present.plain_values import described
from spatial_tasks.run_key import key_of
from support.ablations import clips
from support.runs import write_run


def means(study):
    """Return the table, in questions of 40 and without its empty cells."""
    return {row: (40 * cells.dropna()).round(6).to_dict() for row, cells in study.table().iterrows()}


def notes_of(study):
    return " ".join(study.tables()[0].notes)


@pytest.mark.parametrize(
    ("settings", "default", "other"),
    [
        ({"frames": 8}, "frames 30", "frames 8"),
        ({"timestamps": True}, "timestamps False", "timestamps True"),
        ({"video": "native"}, "video frames", "video native"),
        ({"max_pixels": 784}, "max_pixels full size", "max_pixels 784"),
    ],
)
def test_each_setting_names_the_run_and_compare_gives_both_values(ablation, spatial_tasks, settings, default, other):
    ablation.add("clips", 10, clips())
    ablation.add("clips", 30, clips(**settings))
    study = ablation.study()
    assert means(study) == {f"m ({default})": {"clips": 10}, f"m ({other})": {"clips": 30}}
    assert [run.name for run in study.runs] == [f"m ({default})", f"m ({other})"]
    [name] = settings
    before, after = (words.removeprefix(f"{name} ") for words in (default, other))
    [result] = spatial_tasks("compare", ablation.folder, "--json")["comparisons"]
    assert result["protocol"] == result["settings"] == [{"what": name, "baseline": before, "run": after}]
    assert f" {name} {before} {after} " in " ".join(spatial_tasks("compare", ablation.folder).split())


def test_many_comparisons_still_give_the_values(ablation, spatial_tasks):
    for frames in range(1, 7):
        ablation.add("clips", frames, clips(frames=frames), seed=frames)
    assert "frames: 1 vs 6" in spatial_tasks("compare", ablation.folder)
    assert list(ablation.study().compare().settings) == [f"frames: 1 vs {frames}" for frames in range(2, 7)]


def test_a_wrappers_max_pixels_is_not_ours(ablation):
    for count, pixels in enumerate((784, 3136)):
        ablation.add("photos", count, generation={"max_pixels": pixels})
    study = ablation.study()
    assert study.models == ["m (max_pixels 3136)", "m (max_pixels 784)"]
    first = study.runs[0].source.first
    assert key_of(first, first).protocol == {"host": "lmms-eval", "max_pixels": "784", "data": "made-up"}

    ablation.add("photos", 2, {"max_pixels": 784})
    ablation.add("photos", 3, {"max_pixels": 784}, generation={"max_pixels": 3136})
    study = ablation.study()
    assert means(study) == {
        "m (max_pixels full size, max_pixels argument 784)": {"photos": 0},
        "m (max_pixels full size, max_pixels argument 3136)": {"photos": 1},
        "m (max_pixels 784)": {"photos": 2},
        "m (max_pixels 784, max_pixels argument 3136)": {"photos": 3},
    }
    assert study.compare().settings[1] == "max_pixels argument: 784 vs not set; max_pixels: full size vs 784"


def test_a_native_or_shrunk_model_says_so_beside_one_that_is_not(ablation):
    for model, shrunk, way in (("a", {"max_pixels": 784}, {"video": "native"}), ("b", {}, {})):
        ablation.add("clips", 10, clips(frames=8, **shrunk, **way), model=model)
        ablation.add("photos", 20, shrunk, model=model)
    study, row = ablation.study(), {"clips": 10, "photos": 20, "Average": 15}
    assert means(study) == {"a (max_pixels 784, video native)": row, "b": row}
    assert study.models == ["a (max_pixels 784, video native)", "b"]
    assert "On clips, all runs have frames 8, which is not the default." in notes_of(study)


def test_one_command_on_a_video_task_and_an_image_task_is_one_row(ablation):
    ablation.add("clips", 10, clips(frames=4, video="native", max_pixels=784))
    ablation.add("photos", 20, {"max_pixels": 784})
    study = ablation.study()
    assert means(study) == {"m": {"clips": 10, "photos": 20, "Average": 15}}
    assert "On clips, all runs have frames 4, video native and max_pixels 784" in notes_of(study)


@pytest.mark.parametrize("replies_vary", [False, True])
def test_an_ablation_with_seeds_and_an_image_task_has_a_whole_row_for_each_setting(ablation, tmp_path, replies_vary):
    expected = {}
    for frames in (4, 8, 16):
        for gain, way in enumerate(({}, {"video": "native"})):
            video, photos = frames + gain, 20 + (frames + gain if replies_vary else 0)
            for seed in (-1, 1):
                command = {"id": f"{frames} {way} {seed}", "seed": seed}
                ablation.add("clips", video + seed, clips(frames=frames, **way), **command)
                ablation.add("photos", photos + seed, **command)
            row = f"m (frames {frames}, video {way.get('video', 'frames')})"
            expected[row] = {"clips": video, "photos": photos, "Average": (video + photos) / 2}
    study = ablation.study()
    assert means(study) == expected
    assert ("share one result" in notes_of(study)) != replies_vary
    if not replies_vary:
        tested = {(cell["model"], cell["task"]): cell["p_adjusted"] for cell in study.cells()}
        assert len(study.select(tasks="photos").table()) == 1 and tested["m (frames 4, video frames)", "Average"] < 0.05
        assert len(study.plot().legends[0].texts) == 6 + 1 + 1
        study.report(tmp_path / "report.html", image_mb=0)


@pytest.mark.parametrize(
    ("sighted", "twin"),
    [
        ([{"max_pixels": 784}], "m"),
        ([{"max_pixels": 784}, {}], "m (max_pixels full size)"),
        ([{"max_pixels": 784}, {"max_pixels": 3136}], "m (max_pixels 3136)"),
        ([{"video": "native"}], "m"),
        ([{"video": "native"}, {}], "m (video frames)"),
    ],
)
def test_a_blind_run_keeps_its_sighted_run(ablation, sighted, twin):
    for count, settings in enumerate(sighted):
        ablation.add("clips", 20 + count, clips(**settings))
    ablation.add("clips", 5, clips(), condition="blind")
    [gain] = [one for one in ablation.study().comparisons() if one.is_gain_from_vision]
    assert (gain.run, gain.settings) == (twin, [])

    ablation.add("clips", 9, clips(), model="rival")
    assert sum(one.is_gain_from_vision for one in ablation.study().comparisons()) == 1


@pytest.mark.parametrize(
    "settings",
    [
        {"frames": 4, "system_prompt": "Be brief."},
        {"pre_prompt": "Look."},
        {"post_prompt": "Answer."},
        {"timestamps": True},
        {"video": "native"},
        {"max_pixels": 784},
    ],
)
def test_a_hosts_own_task_is_not_averaged_with_tasks_that_got_our_settings(ablation, tmp_path, caplog, settings):
    ablation.add("my_vid", 10, clips(**settings))
    ablation.add("vsibench", 40, benchmark="other")
    study = ablation.study()
    assert means(study) == {"m": {"my_vid": 10, "vsibench": 40}}
    note = f"own tasks (vsibench) did not get our settings for {' and '.join(settings)}, so they are in no average."
    study.report(tmp_path / "report.html", image_mb=0)
    assert note in notes_of(study) and note in (tmp_path / "report.html").read_text() and note in caplog.text
    ablation.add("photos", 20)
    assert means(ablation.study())["m"]["Average"] == 15


def test_a_hosts_own_task_is_averaged_at_the_defaults_and_joins_no_row_of_an_ablation(ablation):
    ablation.add("my_vid", 10, clips())
    ablation.add("vsibench", 40, benchmark="other")
    assert means(ablation.study()) == {"m": {"my_vid": 10, "vsibench": 40, "Average": 25}}
    ablation.add("my_vid", 20, clips(frames=4))
    assert means(ablation.study()) == {
        "m (frames 30)": {"my_vid": 10},
        "m (frames 4)": {"my_vid": 20},
        "m": {"vsibench": 40},
    }


def test_a_run_beside_published_scores_says_how_it_departs(everything, tmp_path, monkeypatch):
    monkeypatch.setenv("SPATIAL_TASKS_MAX_PIXELS", "784")
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "8")
    study = load_runs(write_run(tmp_path / "m.jsonl", "sibench"))
    _, published = study.tables(published="GPT-5")
    assert "On sibench, all runs have frames 8 and max_pixels 784, which is not the default." in published.notes
    assert any("has frames 8 and max_pixels 784" in note for note in described(study.runs[0])["notes"])
