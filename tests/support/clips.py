"""Videos in the many forms in which people have them."""

import io
from fractions import Fraction

import av
import numpy as np
from PIL import Image

from support.files import encoded

SHADES = [number * 37 % 250 for number in range(100)]  # Neighbours differ widely.


def grey(shade, size=(64, 48)):
    return Image.new("RGB", size, (shade,) * 3)


def shades(images):
    return [image.convert("L").getpixel((30, 30)) for image in images]


def clip(images, container="mp4", codec="libx264", *, rate=10, times_ms=None, options=None, **settings):
    """Encode Pillow images or PyAV frames. `settings` are attributes of the encoder."""
    frames = [av.VideoFrame.from_ndarray(np.asarray(one)) if isinstance(one, Image.Image) else one for one in images]
    buffer = io.BytesIO()
    with av.open(buffer, "w", container) as file:
        stream = file.add_stream(codec, rate=rate, options={"g": "12"} | (options or {}))
        usual = {"width": frames[0].width, "height": frames[0].height, "pix_fmt": "yuv420p", "thread_count": 1}
        if times_ms:
            usual["time_base"] = Fraction(1, 1000)
        for name, value in (usual | settings).items():
            setattr(stream.codec_context, name, value)
        for number, frame in enumerate(frames):
            frame.pts = times_ms[number] if times_ms else number
            file.mux(stream.encode(frame))
        file.mux(stream.encode())
    return buffer.getvalue()


def animation(images, format="GIF", duration=100, **options):
    first, *others = images
    return encoded(first, format, save_all=True, append_images=others, duration=duration, **options)
