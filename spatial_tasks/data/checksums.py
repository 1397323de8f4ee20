"""Checksums of files that are too large to hold in memory."""

import hashlib
from typing import IO, Literal


def checksum(file: IO[bytes], algorithm: Literal["sha256", "md5"]) -> str:
    digest = hashlib.new(algorithm, usedforsecurity=False)
    while chunk := file.read(1 << 20):
        digest.update(chunk)
    return digest.hexdigest()
