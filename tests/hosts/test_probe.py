"""`spatial_probe` tells a broken wrapper from a weak model."""

import math
import random

import pytest

import spatial_tasks
from support.host import evaluate, simple_wrapper
from support.servers import completion

NAMES = {(220, 20, 20): "red", (20, 40, 220): "blue", (20, 160, 40): "green"}
OF_CLIPS = (
    "A video reached the model {} (start, middle, end). Its frames are in the right order. "
    "The model told a motion from its reverse in 2 of 2 pairs."
)


def colour_of(image):
    pixel = image.getpixel((112, 112))
    return next((name for colour, name in NAMES.items() if math.dist(pixel, colour) < 10), None)


def ball_in(image):
    """Its middle and its width."""
    left, _, right, _ = image.convert("L").point(lambda grey: 255 * (grey < 160)).getbbox()
    return (left + right) / 2, right - left


def seeing(images, question):
    """A model that is always right about the images that it is given."""
    if "the ball" in question and images:
        (x, size), (last_x, last_size) = ball_in(images[0]), ball_in(images[-1])
        if "move" in question:
            return "right" if last_x > x else "left"
        return "bigger" if last_size > size else "smaller"
    colours = list(map(colour_of, images))
    if "second picture" in question:
        colours = colours[1:] or colours
    if "at the end" in question:
        colours.reverse()
    return next(filter(None, colours), "I see no circle.")


def verdict(model, delivered=lambda images: images, **options):
    """Through a wrapper of one's own, which tells nothing but its replies."""
    wrapper = simple_wrapper(None)

    def generate_until(requests):
        rows = (request.args for request in requests)
        return [model(delivered(to(wrapper.task_dict[task][split][n])), text) for text, _, to, n, task, split in rows]

    wrapper.generate_until = generate_until
    return evaluate(["spatial_probe"], wrapper, **options)["spatial_tasks"]["spatial_probe"]["verdict"]


def test_a_sound_wrapper_passes():
    reason = "Every image reached the model in questions with up to {} images. Their order is right."
    assert verdict(seeing) == {"status": "passed", "reason": f"{reason.format(32)} {OF_CLIPS.format('as images')}"}
    assert verdict(seeing, limit=20) == {"status": "passed", "reason": reason.format(4)}


@pytest.mark.parametrize(
    ("delivered", "reason"),
    [
        (lambda images: images[:1], "Only the first image"),
        (lambda images: images[-1:], "Only the last image"),
        (lambda images: images[::-1], "in reverse order"),
    ],
)
def test_a_broken_wrapper_is_caught(delivered, reason):
    found = verdict(seeing, delivered, limit=20)
    assert (found["status"], reason in found["reason"]) == ("broken", True)


@pytest.mark.parametrize("delivered", [lambda _: [], lambda images: images[:8], lambda images: images[::2]])
def test_a_wrapper_that_loses_any_image_never_passes(delivered):
    assert verdict(seeing, delivered)["status"] != "passed"


@pytest.mark.parametrize(
    "weak",
    [
        lambda *_: "red",
        lambda *_, rng=random.Random(0): rng.choice(["red", "blue", "green"]),  # noqa: B008
        lambda images, question: seeing(images, question) if len(images) <= 2 else "A circle.",
    ],
    ids=["constant", "random", "lost among many"],
)
def test_a_weak_model_is_not_taken_for_a_broken_wrapper(weak):
    assert verdict(weak)["status"] == "unclear"


def test_a_model_that_cannot_name_colours_passes_if_its_replies_follow_the_images():
    found = verdict(lambda images, _: f"Pattern {sum(sum(image.getpixel((112, 112))) for image in images)}")
    assert (found["status"], "too weak to show their order" in found["reason"]) == ("passed", True)


@pytest.mark.parametrize(("most", "status", "said"), [(32, 0, "passed"), (8, 1, "broken. Beyond 8 images")])
def test_the_command_gives_a_servers_verdict(lmms_eval, endpoint, most, status, said):
    def server(asked):
        images = asked.opened()[:most]
        return completion(seeing(images, asked.text), prompt_tokens=20 + 64 * len(images))

    endpoint.reply = server
    done = lmms_eval("--tasks", "spatial_probe")
    assert (done.returncode, f"Verdict: {said}" in done.stdout) == (status, True), done.output


def test_a_model_that_heeds_only_the_first_image_is_weak_if_the_prompt_grows(endpoint):
    endpoint.reply = lambda a: completion(seeing(a.opened()[:1], a.text), prompt_tokens=20 + 64 * len(a.images))
    found = evaluate(["spatial_probe"], "openai", endpoint.model_args)["spatial_tasks"]["spatial_probe"]["verdict"]
    assert (found["status"], "a weak model is the likely cause" in found["reason"]) == ("unclear", True)


def native_verdict(model, delivered=lambda frames: frames, task="spatial_probe_video", frames=6):
    def replies(conversations):
        for [turn] in conversations:
            *media, text = turn["content"]
            shown = [delivered(part["video"]) if "video" in part else [part["image"]] for part in media]
            yield model([image for images in shown for image in images], text["text"])

    study = spatial_tasks.evaluate(lambda asked: list(replies(asked)), task, name="m", video="native", frames=frames)
    return study.runs[0].summary.verdict


@pytest.mark.parametrize("frames", [2, 5, 30])
def test_a_video_that_arrives_in_order_passes(frames):
    found = native_verdict(seeing, frames=frames)
    assert (found.status, found.reason) == ("passed", OF_CLIPS.format("as a video"))


def test_a_single_frame_has_no_order_to_judge():
    found = native_verdict(seeing, frames=1)
    assert (found.status, "order" in found.reason) == ("passed", False)


def test_a_video_that_is_reversed_or_dropped_is_caught():
    with pytest.raises(spatial_tasks.SpatialTasksError, match=r"broken\. A video's frames reach the model in reverse"):
        native_verdict(seeing, lambda frames: frames[::-1])
    with pytest.raises(spatial_tasks.SpatialTasksError, match="nothing in a video changes its reply"):
        native_verdict(seeing, lambda _: [], "spatial_probe")


@pytest.mark.parametrize(
    ("kept", "lost"), [(slice(2), "middle or end"), (slice(2, None), "start"), (slice(0), "start")]
)
def test_a_video_that_loses_a_part_never_passes(kept, lost):
    found = native_verdict(seeing, lambda frames: frames[kept])
    assert (found.status, f"did not show the {lost}" in found.reason) == ("unclear", True)


def test_a_model_with_no_sense_of_time_passes_and_is_said_to_have_none():
    found = native_verdict(lambda images, question: seeing(sorted(images, key=lambda one: one.tobytes()), question))
    assert found.status == "passed"
    assert "too weak to show the order of its frames" in found.reason and "in 0 of 2 pairs" in found.reason
