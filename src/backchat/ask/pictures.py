"""Turns a picture upright, and scales it to the model's grid of patches."""

import math
import struct
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageOps, ImageStat, UnidentifiedImageError

from backchat.brain.brain import Picture
from backchat.errors import BackchatError

PATCH = 48
# Pillow reads more formats, but it runs other programs for some of them.
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "AVIF", "HEIF", "BMP", "TIFF", "ICO")
_PLAYED_AS_VIDEO = ("GIF", "PNG")  # when animated
_LIGHT = 200  # content this light would be lost on white

pillow_heif.register_heif_opener()


def grid_size(width: float, height: float, budget_tokens: int) -> tuple[int, int]:
    """The size in whole patches that keeps the shape and fits the budget. A small picture is not enlarged."""
    scale = min(1 / PATCH, math.sqrt(budget_tokens / (width * height)))
    short, long = sorted((width * scale, height * scale))
    across = max(1, min(round(short), math.isqrt(budget_tokens)))
    if across > 1 and budget_tokens // across < 0.9 * across * long / short:
        across -= 1  # rounding up would squash it
    along = max(1, min(round(across * long / short), math.ceil(long) + 1, budget_tokens // across))
    return (along * PATCH, across * PATCH) if width >= height else (across * PATCH, along * PATCH)


def is_still(path: Path) -> bool:
    try:
        with _opened(path) as image:
            return not (image.format in _PLAYED_AS_VIDEO and getattr(image, "is_animated", False))
    except UnidentifiedImageError:
        return False


def read_still(path: Path, budget_tokens: int) -> tuple[Picture, bool]:
    """Its first picture, and whether it has further pages or frames."""
    with _opened(path) as image:
        # A camera's second picture is a preview or a depth map.
        has_more = image.format != "MPO" and getattr(image, "is_animated", False)
        image.draft(None, grid_size(*image.size, budget_tokens))  # JPEG can skip the finest detail
        ImageOps.exif_transpose(image, in_place=True)
        size = grid_size(*image.size, budget_tokens)
        return flattened(_eight_bit(image).resize(size, Image.Resampling.LANCZOS, reducing_gap=3)), has_more


def flattened(image: Image.Image) -> Picture:
    """RGB or RGBA, over a background against which its content shows."""
    if image.mode == "RGBA":
        solid = image.getchannel("A").point(lambda alpha: 255 if alpha > 127 else 0)
        is_light = solid.getbbox() and ImageStat.Stat(image.convert("L"), solid).mean[0] > _LIGHT
        image = Image.alpha_composite(Image.new("RGBA", image.size, "black" if is_light else "white"), image)
    return Picture(np.asarray(image.convert("RGB")))


def _eight_bit(image: Image.Image) -> Image.Image:
    # Converting a 16-bit or floating-point grey image directly would clip it to white.
    if image.mode[0] in "IF":
        levels = np.nan_to_num(np.asarray(image, np.float32))
        white = 65535 if image.mode.startswith("I;16") else max(float(levels.max()), 1e-9)
        image = Image.fromarray((levels * (255 / white)).clip(0, 255).astype(np.uint8))
    mode = "RGBA" if image.has_transparency_data else "RGB"
    return image if image.mode == mode else image.convert(mode)


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    try:
        # Pillow warns of odd metadata, and of sizes that phones now reach.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=_FORMATS) as image:
            yield image
    except UnidentifiedImageError:
        raise
    except Image.DecompressionBombError:
        raise BackchatError(f"{path} has too many pixels; scale it to under 170 million") from None
    except PermissionError as error:
        raise BackchatError(f"cannot read {path}: {error.strerror}") from None
    except (OSError, ValueError, SyntaxError, EOFError, IndexError, RuntimeError, struct.error) as error:
        raise BackchatError(f"{path} is a damaged picture ({' '.join(str(error).split())})") from None
