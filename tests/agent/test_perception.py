"""The `transformers` models: real weights where they download, and tiny random ones for the wiring of the rest."""

import json
import os
import sys

import numpy as np
import pytest
import transformers
from PIL import Image

from spatial_tasks.agent.settings import Settings
from spatial_tasks.agent.toolbox import toolbox_for
from spatial_tasks.benchmarks.demo.scene import DemoScene, DemoSolid, render
from support.environment import USERS_HF_HOME
from support.files import ROOT, shared
from support.host import run
from support.scenes import shoot

USERS_ENVIRONMENT = os.environ | {"HF_HOME": USERS_HF_HOME}  # Before the fixtures put a loopback Hub in it.
OFF = {
    "backbone": "b",
    "detector": "none",
    "segmenter": "none",
    "depth": "none",
    "matcher": "none",
    "tool_device": "cpu",
}
VIT = {"hidden_size": 32, "num_hidden_layers": 4, "num_attention_heads": 2, "image_size": 32, "patch_size": 8}


def saved(folder, model, processor):
    model.save_pretrained(folder)
    processor.save_pretrained(folder)
    return str(folder)


def depth_anything(folder, kind):
    backbone = transformers.Dinov2Config(**VIT, out_indices=[1, 2, 3, 4], reshape_hidden_states=False)
    sizes = {"reassemble_hidden_size": 32, "neck_hidden_sizes": [8] * 4, "fusion_hidden_size": 8, "patch_size": 8}
    config = transformers.DepthAnythingConfig(
        backbone_config=backbone, depth_estimation_type=kind, max_depth=20, **sizes
    )
    return saved(
        folder,
        transformers.DepthAnythingForDepthEstimation(config),
        transformers.DPTImageProcessor(size={"height": 32, "width": 32}),
    )


def depth_pro(folder):
    """Its heads are set to give a field of view of 90 degrees, and an inverse depth of 1 before that scales it."""
    vit = {"model_type": "dinov2", **VIT}
    config = transformers.DepthProConfig(
        patch_size=32,
        fusion_hidden_size=16,
        intermediate_hook_ids=[1, 0],
        intermediate_feature_dims=[16, 16],
        scaled_images_feature_dims=[16] * 3,
        image_model_config=vit,
        patch_model_config=vit,
        fov_model_config=vit,
        use_fov_model=True,
        num_fov_head_layers=1,
        merge_padding_value=0,
    )
    model = transformers.DepthProForDepthEstimation(config)
    for layer, value in ((model.head.layers[-2], 1), (model.fov_model.head.layers[-1], 90)):
        layer.weight.data.zero_()
        layer.bias.data.fill_(value)
    return saved(folder, model, transformers.DepthProImageProcessor(size={"height": 128, "width": 128}))


def call(toolbox, name, image, **arguments):
    step, _ = toolbox.call(name, {"image": "image-0"} | arguments, [toolbox.view(image)], 120)
    return step.result if step.failed else json.loads(step.result)


def test_depth_pro_gives_metres_and_a_focal_length_and_loads_once_on_first_use(tmp_path, monkeypatch):
    toolbox, loads = toolbox_for(Settings(**OFF | {"depth": depth_pro(tmp_path)})), []
    load = transformers.AutoModelForDepthEstimation.from_pretrained
    monkeypatch.setattr(
        transformers.AutoModelForDepthEstimation, "from_pretrained", lambda name: loads.append(name) or load(name)
    )
    image = shoot().image
    assert call(toolbox, "camera_intrinsics", image)["focal_length_px"] == 240
    assert call(toolbox, "metric_depth", image.rotate(9), target=[5, 5]) == {"depth_m": 0.5}
    assert call(toolbox, "distance_3d", image, start=[0, 9], end=[240, 9])["distance_m"] == 0.5
    assert "No detector is available" in call(toolbox, "metric_depth", image, target="bench")
    assert loads == [str(tmp_path)]


def test_a_tool_that_cannot_load_is_named_and_left_out(tmp_path, caplog):
    toolbox = toolbox_for(Settings(**OFF | {"depth": depth_anything(tmp_path, "metric"), "detector": str(tmp_path)}))
    assert {"optical_flow", "camera_extrinsics", "metric_depth", "distance_3d"} < set(toolbox.available)
    assert not {"localize_objects", "count_objects", "segment_object", "object_facing"} & set(toolbox.available)
    assert f"without localize_objects, count_objects (detector={tmp_path}: it is not an object detector)" in caplog.text
    assert 0 < call(toolbox, "metric_depth", shoot().image, target=[10, 10, 90, 90])["depth_m"] < 20


def test_relative_depth_and_broken_weights_give_no_value(tmp_path, caplog):
    assert (
        "metric_depth" not in toolbox_for(Settings(**OFF | {"depth": depth_anything(tmp_path, "relative")})).available
    )
    assert "it does not give depth in metres" in caplog.text
    depth_anything(tmp_path, "metric")
    (tmp_path / "model.safetensors").write_bytes(b"cut off")
    toolbox = toolbox_for(Settings(**OFF | {"depth": str(tmp_path)}))
    assert "not available" in call(toolbox, "metric_depth", shoot().image, target=[5, 5])
    assert "metric_depth" not in toolbox.available
    (tmp_path / "model.safetensors").unlink()
    toolbox_for(Settings(**OFF | {"depth": str(tmp_path)}))
    assert "it has no weights" in caplog.text


def test_owlv2_puts_its_boxes_on_a_wide_image(tmp_path):
    """It pads an image to a square, so its boxes are shares of the longer side."""
    letters = "abcdefghijklmnopqrstuvwxyz"
    vocabulary = {
        token: n
        for n, token in enumerate([*letters, *(f"{c}</w>" for c in letters), "<|startoftext|>", "<|endoftext|>"])
    }
    text = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "vocab_size": len(vocabulary)}
    model = transformers.Owlv2ForObjectDetection(
        transformers.Owlv2Config(text_config=text, vision_config=VIT | {"patch_size": 16}, projection_dim=32)
    )
    for layer, value in (
        (model.box_head.dense2, 0),
        (model.class_head.logit_shift, 9),
        (model.class_head.logit_scale, 0),
    ):
        layer.weight.data.zero_()
        layer.bias.data.fill_(value)
    tokenizer = transformers.CLIPTokenizer(vocab=vocabulary, merges=[], model_max_length=16)
    processor = transformers.Owlv2Processor(
        transformers.Owlv2ImageProcessor(size={"height": 32, "width": 32}), tokenizer
    )
    toolbox = toolbox_for(Settings(**OFF | {"detector": saved(tmp_path, model, processor)}))
    found = call(toolbox, "localize_objects", Image.new("RGB", (400, 200)), objects=["a very long name " * 5])
    # With a blank box head, each of its four patches gives a box of its own size, centred on its far corner.
    assert sorted(one["box"] for one in found["a very long name " * 5]) == [[100, 100, 300, 200], [300, 100, 400, 200]]

    passes = []
    toolbox._perception.detector._model.owlv2.vision_model.register_forward_hook(lambda *_: passes.append(1))
    for names in (["cat", "dog"], ["bird"]):
        call(toolbox, "localize_objects", Image.new("RGB", (300, 200)), objects=names)
    assert len(passes) == 1


REAL = """
import json, sys
from PIL import Image
from spatial_tasks.agent.settings import Settings
from spatial_tasks.agent.toolbox import toolbox_for
toolbox = toolbox_for(Settings(**json.loads(sys.argv[1])))
image = Image.open(sys.argv[2])
views = [toolbox.view(image), toolbox.view(image.transpose(Image.FLIP_LEFT_RIGHT).resize((300, 270)))]
calls = [(name, more if "first" in more else {"image": "image-0"} | more) for name, more in json.loads(sys.argv[3])]
steps = [toolbox.call(name, arguments, views, 600).step for name, arguments in calls]
print(json.dumps([step.result if step.failed else json.loads(step.result) for step in steps]))
"""


def with_real_weights(models, image, calls):
    done = run(
        sys.executable, "-c", REAL, json.dumps(OFF | models), image, json.dumps(calls), cwd=ROOT, env=USERS_ENVIRONMENT
    )
    assert done.returncode == 0, done.output
    if any(f"={name}: " in done.stderr and "connect" in done.stderr for name in models.values()):
        pytest.skip(f"cannot download {' or '.join(models.values())}")
    return json.loads(done.stdout)


def drawn(path, *, cube_at):
    """A red ball and a blue cube, in an image that is not square. Returns the mask of each."""
    image = render(
        DemoScene((DemoSolid("ball", "red", (-1, 0.6, 5), 0.6), DemoSolid("cube", "blue", (1.2, 0.5, cube_at), 0.5)))
    )
    image.crop((0, 60, 384, 330)).save(path)
    red, green, blue = np.asarray(Image.open(path), int).transpose(2, 0, 1)
    return red > 2 * green, blue > 2 * green


@pytest.mark.slow
@pytest.mark.parametrize("segmenter", ["facebook/sam-vit-base", "facebook/sam2.1-hiera-small"])
def test_owl_vit_and_sam_find_and_outline_a_drawn_ball(tmp_path, request, segmenter):
    red, _ = drawn(tmp_path / "scene.png", cube_at=6)
    rows, columns = np.nonzero(red)
    if request.config.getoption("--full") and "sam2" not in segmenter:
        segmenter = Settings(backbone="b").segmenter
    models = {"detector": "google/owlvit-base-patch32", "segmenter": segmenter, "tools": "all+count_objects"}
    calls = [("count_objects", {"objects": ["red ball", "giraffe"]}), ("segment_object", {"target": "red ball"})]
    counts, outline = with_real_weights(models, tmp_path / "scene.png", calls)
    assert (counts["red ball"]["count"], counts["giraffe"]["count"]) == (1, 0)
    assert outline["box"] == pytest.approx([columns.min(), rows.min(), columns.max() + 1, rows.max() + 1], abs=3)
    assert outline["share_of_image"] == pytest.approx(red.mean(), rel=0.1)


@pytest.mark.slow
def test_zoedepth_puts_its_depths_on_the_right_pixels(tmp_path):
    """It pads an image, and that must be cut off again. Its scale on a drawing is not to be trusted."""
    ball, cube = (np.argwhere(mask)[:, ::-1] for mask in drawn(tmp_path / "scene.png", cube_at=9))
    x, top = ball[:, 0].mean(), ball[:, 1].min()
    pixels = [ball.mean(axis=0), cube.mean(axis=0), (x, top + 6), (x, top - 6)]
    calls = [("metric_depth", {"target": [round(value) for value in pixel]}) for pixel in pixels]
    found = with_real_weights({"depth": "Intel/zoedepth-nyu-kitti"}, tmp_path / "scene.png", calls)
    near, far, within_outline, beyond_outline = (result["depth_m"] for result in found)
    assert 1.15 * near < far, found
    assert 1.1 * within_outline < beyond_outline, found


@pytest.mark.slow
def test_detr_finds_its_own_classes_and_refuses_others():
    calls = [("localize_objects", {"objects": ["the cars", "giraffe"]}), ("count_objects", {"objects": ["unicorn"]})]
    found, refusal = with_real_weights(
        {"detector": "facebook/detr-resnet-50"}, shared("data/spatialmqa/images/000000006568.jpg"), calls
    )
    assert found["the cars"] and not found["giraffe"], found
    assert "does not know 'unicorn'" in refusal


@pytest.mark.slow
def test_dinov2_knows_a_spot_in_an_image_that_sift_cannot_match(tmp_path):
    """The second image is the first, mirrored and squeezed."""
    ball, cube = (np.argwhere(mask)[:, ::-1].mean(axis=0) for mask in drawn(tmp_path / "scene.png", cube_at=6))
    there = [[round((384 - x) * 300 / 384), round(y)] for x, y in (ball, cube)]
    pair = {"first": "image-0", "second": "image-1", "among": [*there, [150, 20]]}
    calls = [("match_points", pair | {"point": spot.round().tolist()}) for spot in (ball, cube)]
    found = with_real_weights({"matcher": "facebook/dinov2-small"}, tmp_path / "scene.png", calls)
    assert found == [{"point_in_second": spot} for spot in there]
