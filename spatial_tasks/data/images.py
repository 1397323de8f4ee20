"""Decode an image completely, to the RGB pixels that a model is given, and encode those again."""

import base64
import io
import threading

from PIL import Image, ImageFile, ImageOps, UnidentifiedImageError

JPEG_START = b"\xff\xd8"

_STRICT = threading.Lock()


class ImageError(Exception):
    """Why the bytes are not a whole image."""


def decode_image(data: bytes, *, follows_exif: bool = False, at_least_px: int | None = None) -> Image.Image:
    """Return a plain `Image.Image`, since some wrappers take a subclass of it for no image at all.

    With `at_least_px`, a JPEG may be decoded smaller, down to sides of that length, which takes less time.
    """
    image = _load(data, at_least_px)
    if follows_exif:
        ImageOps.exif_transpose(image, in_place=True)
    if image.mode in ("I", "F") or image.mode.startswith("I;16"):
        import numpy as np

        # Pillow's conversion clips at 255, which turns a depth map in millimetres white.
        values = np.nan_to_num(np.asarray(image, dtype=np.float64), posinf=0, neginf=0).clip(min=0)
        image = Image.fromarray((values * (255 / (values.max() or 1))).round().astype(np.uint8))
    elif image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    image = image.convert("RGB")
    image.info = {}  # So that no wrapper acts on an EXIF orientation.
    return image


def encode_png(image: Image.Image) -> bytes:
    """Encode an RGB image losslessly. With one filter and run-length coding, this takes a seventh of Pillow's time."""
    import cv2
    import numpy as np

    up = [cv2.IMWRITE_PNG_FILTER, cv2.IMWRITE_PNG_FILTER_UP] if hasattr(cv2, "IMWRITE_PNG_FILTER") else []
    pixels = np.frombuffer(image.tobytes("raw", "BGR"), np.uint8).reshape(image.height, image.width, 3)
    return bytes(cv2.imencode(".png", pixels, up)[1])


def encode_jpeg(image: Image.Image, *, quality: int) -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=quality)
    return buffer.getvalue()


def check_image(data: bytes) -> None:
    """Raise where `decode_image` would, in less time."""
    _load(data, 1)


def check_not_a_pointer(start: bytes) -> None:
    """Raise if a file starts as the text that Git leaves in place of a large file."""
    if start.startswith(b"version https://git-lfs"):
        raise ImageError("it is a Git LFS pointer")


def _load(data: bytes, at_least_px: int | None) -> Image.Image:
    # lmms-eval tells Pillow, for the whole process, to fill the rest of a cut-off or damaged image with grey.
    # Pillow has no other switch for that, and while it is on, nothing shows that decoding failed.
    with _STRICT:
        lenient, ImageFile.LOAD_TRUNCATED_IMAGES = ImageFile.LOAD_TRUNCATED_IMAGES, False
        try:
            image = Image.open(io.BytesIO(data))
            if at_least_px:
                image.draft(None, (at_least_px, at_least_px))
            image.load()
        except UnidentifiedImageError as error:
            check_not_a_pointer(data)
            raise ImageError("it is not an image") from error
        except (OSError, SyntaxError, ValueError, EOFError, Image.DecompressionBombError) as error:
            raise ImageError(str(error)) from error
        finally:
            ImageFile.LOAD_TRUNCATED_IMAGES = lenient
    return image


def evenly(count: int, most: int) -> list[int]:
    """Choose at most so many of `count` images, evenly spaced and with the first and the last."""
    return sorted({round(step * (count - 1) / (most - 1)) for step in range(most)})


def small_jpeg(image: Image.Image, *, longest_side_px: int, quality: int) -> str:
    """Shrink the image in place, and return it as JPEG in base64."""
    image.thumbnail((longest_side_px, longest_side_px))
    return base64.b64encode(encode_jpeg(image, quality=quality)).decode()
