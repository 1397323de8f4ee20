"""Write a frame's time on it."""

from PIL import ImageDraw, ImageFont

from spatial_tasks.data.altered import in_the_format_of
from spatial_tasks.data.image_files import StoredImage


def stamped(image: StoredImage) -> StoredImage:
    """Return a frame with its time in its top left corner, or any other image as it is."""
    if not image.moment:
        return image
    pixels, text = image.decoded(), f"{image.moment.seconds:.1f} s"
    font = ImageFont.load_default(max(12, min(pixels.size) // 18))
    ImageDraw.Draw(pixels).text((6, 4), text, "white", font, stroke_width=2, stroke_fill="black")
    return in_the_format_of(image, pixels, change=f"stamped {text}")
