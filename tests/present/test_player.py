"""The frames of a video in the report: which are shown for each run, and how they are played."""

import base64
import io

import pytest
from PIL import Image

from spatial_tasks import evaluate, load_runs
from support import fades
from support.files import jsonl, write

QUESTIONS = "#task=fades&view=questions"
FRAMES = """figure => {
  const slider = figure.querySelector("input"), image = figure.querySelector("img"), frames = [];
  for (let number = 0; number <= (slider?.max ?? 0); number++) {
    if (slider) Object.assign(slider, {value: number}).oninput();
    frames.push([image.src, image.alt]);
  }
  return [figure.querySelector("figcaption").textContent, frames];
}"""


@pytest.fixture
def folder(monkeypatch, tmp_path):
    monkeypatch.setenv("SPATIAL_TASKS_PATH", str(fades.write_task(tmp_path / "task")))
    return tmp_path / "task"


def outline(image):
    """Return a frame's shade, and which of its sides has the white corner."""
    return round(image.getpixel((32, 40))[0], -1), "left" if image.getpixel((4, 4))[0] > 240 else "right"


def opened(address):
    return Image.open(io.BytesIO(base64.b64decode(address.partition(",")[2])))


def test_each_run_is_shown_with_the_frames_that_its_model_got(folder, tmp_path, browse, monkeypatch):
    got = {}

    def ask(name, task, **options):
        def model(conversations):
            for [message] in conversations:
                frames = [outline(part["image"]) for part in message["content"] if part["type"] == "image"]
                got.setdefault(name, []).append(frames)
            return ["A"] * len(conversations)

        evaluate(model, task, name=name, items=["0b"], output=tmp_path / "runs", **options)

    ask("few", "fades", frames=3)
    ask("many", "fades", frames=12)
    ask("mixed", "fades_shuffled", frames=12)
    ask("single", "fades_one_frame", frames=12)
    ask("mirrored", "fades_mirror", frames=3)
    ask("unseeing", "fades_blind", frames=3)
    monkeypatch.setenv("SPATIAL_TASKS_FRAMES", "5")
    load_runs(tmp_path / "runs").report(tmp_path / "report.html")

    page = browse(tmp_path / "report.html", QUESTIONS)
    shown = dict(figure.evaluate(FRAMES) for figure in page.locator(".viewing").all())
    as_it_is, flipped = got["mirrored"]
    assert {caption: [outline(opened(src)) for src, _ in frames] for caption, frames in shown.items()} == {
        "Given to few (frames 3) · mirrored (mirror, frames 3), as it is": got["few"][0],
        "Given to many (frames 12)": got["many"][0],
        "Given to mirrored (mirror, frames 3), flipped": flipped,
        "Given to single (one_frame, frames 12)": got["single"][0],
        "Given to mixed (shuffled, frames 12)": got["mixed"][0],
    }
    assert as_it_is == got["few"][0] != flipped and len(got["mixed"][0]) == 12 and got["mixed"] != got["many"]
    assert shown["Given to mirrored (mirror, frames 3), flipped"][1][1] == "Frame 2 of 3, at 1.00 s of 2.00 s"
    assert ", moved to " in shown["Given to mixed (shuffled, frames 12)"][0][1]
    assert page.locator(".changed").count() == 0

    page.select_option("[name=run]", "many (frames 12)")
    assert (page.locator(".viewing").count(), page.get_attribute(".player input", "max")) == (0, "11")
    page.select_option("[name=run]", "unseeing (blind)")
    assert page.locator(".viewing figcaption").inner_text().startswith("Given to few")


def test_it_plays_by_keyboard_only_when_asked_and_stops_when_the_question_changes(folder, tmp_path, browse):
    evaluate(fades.watcher, "fades", name="m", frames=4).report(tmp_path / "report.html")
    page = browse(tmp_path / "report.html", QUESTIONS)
    page.clock.install(time=0)
    page.clock.pause_at(1000)
    first, second = (page.locator(".player").nth(number) for number in (0, 1))

    def after(milliseconds, player=first):
        page.clock.run_for(milliseconds)
        return int(player.locator(".position").inner_text().split()[1]), player.locator(".play").inner_text()

    assert after(5000) == (1, "Play")
    first.locator(".play").press("Space")
    assert (after(400), after(5000)) == ((2, "Pause"), (4, "Play"))
    page.keyboard.press("Enter")
    assert after(0) == (1, "Pause")
    page.keyboard.press("Tab")
    page.keyboard.press("ArrowRight")
    assert after(5000) == (2, "Play")
    assert first.locator("input").get_attribute("aria-valuetext").startswith("Frame 2 of 4, at 0.")

    first.locator(".thumbnail").press("Enter")
    assert page.get_attribute("dialog[open] img", "src") == first.locator("img").get_attribute("src")
    page.get_by_role("button", name="Close").click()
    page.wait_for_function("!('enlarged' in history.state)")

    page.emulate_media(reduced_motion="reduce")
    first.locator(".play").click()
    second.locator(".play").click()
    assert (after(1000, second), after(300, second), after(0)) == ((1, "Pause"), (2, "Pause"), (2, "Play"))
    left = second.element_handle()
    page.select_option("[name=outcome]", "right")
    page.clock.run_for(5000)
    assert left.text_content().startswith("PlayFrame 2 of 4")
    page.go_back()
    assert after(0, second) == (2, "Play")


def test_frames_are_stored_once_and_keep_to_the_budget(folder, tmp_path, caplog):
    study = evaluate(fades.watcher, ["fades", "fades_shuffled"], name="m", frames=6, items=["0a", "0b"])
    for name, image_mb in {"all": 30, "none": 1e-6}.items():
        study.report(tmp_path / f"{name}.html", image_mb=image_mb)
    whole, bare = ((tmp_path / f"{name}.html").read_text() for name in ("all", "none"))
    assert (whole.count('"/9j/'), bare.count('"/9j/')) == (6, 0)  # The start of a JPEG in base64.
    assert "2 of 2 questions are shown without their images, since the page's budget" in caplog.text

    more = evaluate(fades.watcher, "fades_mirror", name="m", frames=6, items=["0b"])
    more.report(tmp_path / "some.html", image_mb=1.2 * (len(whole) - len(bare)) / 1e6)
    assert (tmp_path / "some.html").read_text().count('"/9j/') == 6
    assert "1 of 1 questions are shown without the frames of some runs, since the page's budget" in caplog.text


def test_a_video_that_is_missing_damaged_or_changed_is_said_to_be(folder, tmp_path, browse):
    fades.write_task(folder, videos=4)
    study = evaluate(fades.watcher, ["fades", "fades_shuffled"], name="m", frames=3)
    (folder / "0.mp4").unlink()
    write(folder / "1.mp4", (folder / "1.mp4").read_bytes()[:300])
    write(folder / "2.mp4", fades.video(range(50, 90, 5)))
    study.report(tmp_path / "report.html")
    page = browse(tmp_path / "report.html", QUESTIONS)

    def said(id_):
        card = page.locator(".card", has_text=f"Question {id_}")
        return card.locator(".player").count(), set(card.locator(".placeholder, .changed").all_inner_texts())

    lacks = "The images are not shown, since"
    assert said("0a") == (0, {f"{lacks} they are not on this machine. Run: spatial-tasks fetch fades."})
    assert said("1a") == (0, {f"{lacks} their files are damaged. Run: spatial-tasks check fades."})
    assert said("2a") == (2, {"Not exactly the frames that the model saw: the video or its decoding differs."})
    assert (said("3a"), said("still")) == ((2, set()), (0, set()))
    assert "2 of 9 questions are shown with frames that are not exactly those" in page.inner_text("#left-out")


def test_each_video_of_a_question_has_its_own_player_and_an_image_has_none(folder, tmp_path, browse):
    row = {"id": 1, "question": "Are they alike?", "kind": "yesno", "gold": "no"}
    write(folder / "rows.jsonl", jsonl([row | {"media": ["0.mp4", "still.png", "1.mp4"]}]))
    evaluate(fades.watcher, "fades", name="m", frames=3).report(tmp_path / "report.html")
    page = browse(tmp_path / "report.html", QUESTIONS)
    images = page.eval_on_selector_all(".card img", "all => all.map(image => [image.src, image.alt])")
    first = "Frame 1 of 3, at 0.50 s of 2.00 s"
    assert [(outline(opened(src))[0], alt) for src, alt in images] == [(80, first), (130, "Image 1"), (170, first)]


def test_native_and_shrunk_videos_and_the_probes_clips_are_shown_as_they_were_given(folder, tmp_path, browse):
    def model(conversations):
        return ["A"] * len(conversations)

    for name, options in {"images": {}, "native": {"video": "native"}, "small": {"max_pixels": 800}}.items():
        evaluate(model, "fades", name=name, frames=4, output=tmp_path / "runs", **options)
    evaluate(model, "spatial_probe", name="m", frames=6, items=["clip-motion-moves-a"], output=tmp_path / "runs")
    write(folder / "1.mp4", fades.video(range(50, 90, 5)))
    load_runs(tmp_path / "runs").report(tmp_path / "report.html")
    page = browse(tmp_path / "report.html", f"{QUESTIONS}&question=0a")
    shown = dict(figure.evaluate(FRAMES) for figure in page.locator(".viewing").all())
    assert [caption.partition(" (")[0] for caption in shown] == ["Given to images · native", "Given to small"]
    assert [opened(frames[0][0]).width < 64 for frames in shown.values()] == [False, True]
    assert page.locator(".changed").count() == 0
    page = browse(tmp_path / "report.html", f"{QUESTIONS}&question=1a")
    assert page.locator(".viewing", has_text="native").locator(".changed").count() == 1
    page = browse(tmp_path / "report.html", "#task=spatial_probe&view=questions")
    assert page.inner_text(".position").startswith("Frame 1 of 6, at ") and page.locator(".changed").count() == 0
