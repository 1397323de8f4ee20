"""`spatial_probe` tells a broken wrapper from a weak model."""

import random

import pytest

from support.host import evaluate, simple_wrapper
from support.servers import completion

NAMES = {(220, 20, 20): "red", (20, 40, 220): "blue", (20, 160, 40): "green"}


def seeing(images, question):
    """A model that is always right about the images that it is given."""
    colours = [NAMES.get(image.getpixel((112, 112))) for image in images]
    if "second picture" in question:
        colours = colours[1:] or colours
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
    assert verdict(seeing) == {"status": "passed", "reason": reason.format(32)}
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
