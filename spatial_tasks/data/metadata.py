"""Drop what an image file holds besides its pixels, such as where a photo was taken, without decoding it."""

import re

from spatial_tasks.data.images import JPEG_START

_PNG_START = b"\x89PNG\r\n\x1a\n"
# Within compressed data, 0xFF is followed by 0 or by a restart marker. Any other byte starts a segment.
_JPEG_MARKER = re.compile(rb"\xff[^\x00\x01\xd0-\xd8\xff]")
_START_OF_SCAN, _END_OF_IMAGE, _COMMENT = 0xDA, 0xD9, 0xFE
_APPLICATIONS = range(0xE0, 0xF0)
_ABOUT_COLOUR = (b"JFIF\0", b"ICC_PROFILE\0", b"Adobe")
_PNG_KEPT = (b"IHDR", b"PLTE", b"IDAT", b"IEND", b"tRNS", b"gAMA", b"cHRM", b"sRGB", b"iCCP")


def without_metadata(data: bytes) -> bytes:
    """Return a JPEG or PNG file with only what is needed to show it. Whatever follows its end goes too."""
    return _plain_png(data) if data.startswith(_PNG_START) else _plain_jpeg(data)


def _plain_jpeg(data: bytes) -> bytes:
    kept, place = [JPEG_START], len(JPEG_START)
    while found := _JPEG_MARKER.search(data, place):
        start = found.start()
        kind = data[start + 1]
        if kind == _END_OF_IMAGE:
            kept.append(found[0])
            break
        place = start + 2 + int.from_bytes(data[start + 2 : start + 4], "big")
        if kind == _START_OF_SCAN:  # The compressed data follows the segment, up to the next marker.
            following = _JPEG_MARKER.search(data, place)
            place = following.start() if following else len(data)
        is_note = kind == _COMMENT or kind in _APPLICATIONS
        if not is_note or data.startswith(_ABOUT_COLOUR, start + 4):
            kept.append(data[start:place])
    return b"".join(kept)


def _plain_png(data: bytes) -> bytes:
    kept, place, kind = [_PNG_START], len(_PNG_START), b""
    while place < len(data) and kind != b"IEND":
        kind = data[place + 4 : place + 8]
        end = place + 12 + int.from_bytes(data[place : place + 4], "big")
        if kind in _PNG_KEPT:
            kept.append(data[place:end])
        place = end
    return b"".join(kept)
