"""The `transformers` models behind the tools. Each is checked at start-up, and loaded once, on first use."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spatial_tasks.agent.tool import ToolError
from spatial_tasks.agent.view import Box, Floats, Mask, View
from spatial_tasks.errors import some, warn

_WEIGHTS = ("model.safetensors", "model.safetensors.index.json", "pytorch_model.bin", "pytorch_model.bin.index.json")


class Detection(NamedTuple):
    box: Box
    confidence: float


class Depth(NamedTuple):
    metres: NDArray[np.float32]
    """Along the camera's axis, for each pixel."""
    focal_length_px: float | None
    """The model's own estimate, if it makes one."""

    def for_lens(self, focal_length_px: float | None) -> NDArray[np.float32]:
        """Return the depths for the true focal length. A model that estimates one gives depths in proportion to it."""
        if focal_length_px and self.focal_length_px:
            return np.asarray(self.metres * (focal_length_px / self.focal_length_px), np.float32)
        return self.metres


class Patches(NamedTuple):
    """What each part of an image looks like."""

    features: NDArray[np.float32]
    """A unit vector for each row and column of a grid."""
    step_px: tuple[float, float]

    @property
    def centres(self) -> Floats:
        rows, columns = np.indices(self.features.shape[:2])
        return np.asarray((np.stack([columns, rows], axis=2) + 0.5) * self.step_px)

    def at(self, pixel: tuple[float, float]) -> NDArray[np.float32]:
        nearness = np.clip(1 - np.abs(self.centres - pixel) / self.step_px, 0, 1).prod(axis=2)
        feature = np.tensordot(nearness, self.features, 2)
        return np.asarray(feature / np.linalg.norm(feature), np.float32)


class _PerceptionModel(ABC):
    def __init__(self, checkpoint: str, device: str, dtype: str) -> None:
        self.checkpoint, self._device, self._dtype = checkpoint, device, dtype
        self.problem: str | None = None
        self._lock = threading.Lock()
        self._model: Any = None
        try:
            self._check()
        except Exception as error:  # Each library on the way has errors of its own.
            self.problem = _reason(error)

    @abstractmethod
    def _auto_class(self, transformers: Any) -> Any:
        """Return the class that loads the checkpoint. Raise ValueError if it is not of the kind needed."""

    def _check(self) -> None:
        """Do all but load the weights. They are downloaded now, so that a run does not find them missing midway."""
        if self.checkpoint == "none":
            raise ValueError("it is turned off")
        import torch
        import transformers

        self._config = transformers.AutoConfig.from_pretrained(self.checkpoint)
        self._class = self._auto_class(transformers)
        self._processor = transformers.AutoProcessor.from_pretrained(self.checkpoint)
        self._device = self._device or (f"cuda:{torch.cuda.current_device()}" if torch.cuda.is_available() else "cpu")
        torch.empty(0, device=self._device)
        failures = []
        for name in _WEIGHTS:
            try:
                transformers.utils.cached_file(self.checkpoint, name)
                return
            except OSError as error:
                failures.append(error)
        raise ValueError(f"it has no weights at hand: {failures[0]}")

    @contextmanager
    def _running(self) -> Iterator[Any]:
        import torch

        with self._lock:
            if self._model is None and not self.problem:
                try:
                    model = self._class.from_pretrained(self.checkpoint)
                    self._model = model.to(self._device, getattr(torch, self._dtype)).eval()
                except Exception as error:
                    self.problem = _reason(error)
                    warn(f"{self.checkpoint} cannot be loaded ({self.problem}). Its tools are left out from here on.")
            if self.problem:
                raise ToolError("The model behind this tool is not available.")
            with torch.inference_mode():
                yield self._model

    def _inputs(self, view: View, **more: Any) -> Any:
        return self._processor(images=view.image, return_tensors="pt", **more).to(self._model.dtype).to(self._device)


class Detector(_PerceptionModel):
    """One that is given names, such as OWLv2, or one with fixed classes, such as DETR."""

    # Each family's scores have a scale of their own.
    _THRESHOLDS: ClassVar[dict[str, float]] = {"owlvit": 0.1, "owlv2": 0.2, "grounding-dino": 0.3}
    _OVERLAP = 0.5

    def _auto_class(self, transformers: Any) -> Any:
        if self._config.model_type in self._THRESHOLDS:
            return transformers.AutoModelForZeroShotObjectDetection
        if type(self._config) not in transformers.MODEL_FOR_OBJECT_DETECTION_MAPPING:
            raise ValueError("it is not an object detector")
        return transformers.AutoModelForObjectDetection

    @property
    def sure_from(self) -> float:
        """The confidence from which a detection is seldom wrong."""
        return 1.5 * self._THRESHOLDS.get(self._config.model_type, 0.6)

    def detect(self, view: View, name: str) -> list[Detection]:
        """Return the detections of a named kind of object, the surest first."""
        name = " ".join(name.lower().split()).removeprefix("the ")
        if self._config.model_type in self._THRESHOLDS:
            return view.remembered((self, name), lambda: self._by_name(view, name))
        classes = {label.lower(): number for number, label in self._config.id2label.items() if label != "N/A"}
        forms = (name, name.removesuffix("s"), name.removesuffix("es"))
        known = next((classes[form] for form in forms if form in classes), None)
        if known is None:  # Finding none would pass for there being none.
            raise ToolError(f"This detector does not know {name!r}. It knows: {some(sorted(classes), 100)}.")
        return self._kept(view, view.remembered(self, lambda: self._every_class(view)), known)

    def _by_name(self, view: View, name: str) -> list[Detection]:
        kind = self._config.model_type
        outputs = self._grounded(view, name) if kind == "grounding-dino" else self._scored(view, name)
        [found] = self._processor.post_process_grounded_object_detection(
            outputs, threshold=self._THRESHOLDS[kind], target_sizes=[(view.height, view.width)]
        )
        return self._kept(view, found)

    def _grounded(self, view: View, name: str) -> Any:
        with self._running() as model:
            return model(**self._inputs(view, text=f"{name}.", truncation=True))

    def _scored(self, view: View, name: str) -> Any:
        """OWL's boxes do not depend on the name, so an image passes through it once for all names."""
        features, boxes = view.remembered(self, lambda: self._boxes_with_features(view))
        with self._running() as model:
            words = self._processor(text=[[f"a photo of a {name}"]], truncation=True, return_tensors="pt")
            towers = getattr(model, self._config.model_type)
            query = towers.text_projection(towers.text_model(**words.to(self._device)).pooler_output)
            logits, _ = model.class_predictor(features.to(self._device), query[None])
        return SimpleNamespace(logits=logits.float().cpu(), pred_boxes=boxes, objectness_logits=None)

    def _boxes_with_features(self, view: View) -> tuple[Any, Any]:
        with self._running() as model:
            grid, _ = model.image_embedder(self._inputs(view)["pixel_values"])
            features = grid.flatten(1, 2)
            return features.cpu(), model.box_predictor(features, grid).float().cpu()

    def _every_class(self, view: View) -> Any:
        with self._running() as model:
            outputs = model(**self._inputs(view))
            return self._processor.post_process_object_detection(
                outputs, threshold=0.7, target_sizes=[(view.height, view.width)]
            )[0]

    def _kept(self, view: View, found: Any, label: int | None = None) -> list[Detection]:
        from torchvision.ops import clip_boxes_to_image, nms, remove_small_boxes

        chosen = slice(None) if label is None else found["labels"] == label
        boxes = clip_boxes_to_image(found["boxes"][chosen].float().cpu(), (view.height, view.width))
        scores = found["scores"][chosen].float().cpu()
        visible = remove_small_boxes(boxes, 1)  # Some lie wholly in the padding that a model adds.
        boxes, scores = boxes[visible], scores[visible]
        return [Detection(tuple(boxes[n].tolist()), float(scores[n])) for n in nms(boxes, scores, self._OVERLAP)]


class Segmenter(_PerceptionModel):
    def _auto_class(self, transformers: Any) -> Any:
        if self._config.model_type not in ("sam", "sam2", "sam2_video"):
            raise ValueError("it is not a Segment Anything model, SAM or SAM 2")
        return transformers.SamModel if self._config.model_type == "sam" else transformers.Sam2Model

    def mask(self, view: View, box: Box) -> Mask:
        with self._running() as model:
            inputs = self._inputs(view, input_boxes=[[list(map(float, box))]])
            embedding = view.remembered(self, lambda: _moved(model.get_image_embeddings(inputs["pixel_values"]), "cpu"))
            outputs = model(
                image_embeddings=_moved(embedding, self._device),
                input_boxes=inputs["input_boxes"],
                multimask_output=False,
            )
            names = ["original_sizes"] + (["reshaped_input_sizes"] if self._config.model_type == "sam" else [])
            sizes = (inputs[name].cpu() for name in names)
            [masks] = self._processor.post_process_masks(outputs.pred_masks.float().cpu(), *sizes)
            return np.asarray(masks[0, 0])  # The first mask of the one box.


class FeatureMatcher(_PerceptionModel):
    """DINOv2, whose features know a spot again from another side."""

    _SIDE_PX = 644

    def _auto_class(self, transformers: Any) -> Any:
        if self._config.model_type != "dinov2":
            raise ValueError("it is not a DINOv2 model")
        return transformers.AutoModel

    def patches(self, view: View) -> Patches:
        return view.remembered(self, lambda: self._patches(view))

    def _patches(self, view: View) -> Patches:
        patch = self._config.patch_size
        columns, rows = (max(1, round(side * self._SIDE_PX / max(view.image.size) / patch)) for side in view.image.size)
        with self._running() as model:
            size = {"height": rows * patch, "width": columns * patch}
            tokens = model(**self._inputs(view, size=size, do_center_crop=False)).last_hidden_state
            features = tokens[0, 1:].float().cpu().numpy().reshape(rows, columns, -1)
        features = features / np.linalg.norm(features, axis=2, keepdims=True)
        return Patches(features, (view.width / columns, view.height / rows))


class DepthEstimator(_PerceptionModel):
    def _auto_class(self, transformers: Any) -> Any:
        kind = self._config.model_type
        if kind not in ("depth_pro", "zoedepth") and getattr(self._config, "depth_estimation_type", "") != "metric":
            raise ValueError("it does not give depth in metres")
        if kind == "depth_pro" and not self._config.use_fov_model:
            raise ValueError("without its field-of-view head, its depth has no scale")
        return transformers.AutoModelForDepthEstimation

    @property
    def knows_focal_length(self) -> bool:
        return not self.problem and self._config.model_type == "depth_pro"

    def estimate(self, view: View) -> Depth:
        return view.remembered(self, lambda: self._estimate(view))

    def _estimate(self, view: View) -> Depth:
        sizes = [(view.height, view.width)]
        with self._running() as model:
            padded = {"source_sizes": sizes} if self._config.model_type == "zoedepth" else {}
            outputs = model(**self._inputs(view))
            outputs.predicted_depth = outputs.predicted_depth.float()
            [found] = self._processor.post_process_depth_estimation(outputs, target_sizes=sizes, **padded)
        focal = found.get("focal_length")
        return Depth(found["predicted_depth"].float().cpu().numpy(), None if focal is None else float(focal))


@dataclass(frozen=True)
class Perception:
    detector: Detector
    segmenter: Segmenter
    depth: DepthEstimator
    matcher: FeatureMatcher

    def problem(self, need: str) -> str | None:
        """Say why a tool that has this need cannot work, or return None if it can."""
        role = "depth" if need == "focal_length" else need
        model = getattr(self, role)
        if model.problem:
            return f"{role}={model.checkpoint}: {model.problem}"
        if need == "focal_length" and not self.depth.knows_focal_length:
            return f"depth={model.checkpoint}: it gives no focal length"
        return None


def _moved(embedding: Any, device: str) -> Any:
    """SAM has one tensor for an image, and SAM 2 has a list of them."""
    return [level.to(device) for level in embedding] if isinstance(embedding, list) else embedding.to(device)


def _reason(error: Exception) -> str:
    if isinstance(error, ModuleNotFoundError):
        return f'{error.name} is not installed. In a clone, run: pip install ".[agent]"'
    return str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__
