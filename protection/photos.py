"""Reading photos as people save them, and writing them as PNG without metadata."""

import io
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pillow_heif
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from protection.errors import PhotoError
from protection.files import write_whole

MAX_PIXELS = 120_000_000
FORMATS = ["JPEG", "PNG", "WEBP", "HEIF", "AVIF", "BMP", "TIFF", "GIF", "PPM"]
DAMAGE = OSError, ValueError, SyntaxError, EOFError, RuntimeError, ImageCms.PyCMSError

pillow_heif.register_heif_opener()
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)  # MAX_PIXELS rules.


@dataclass(frozen=True)
class Photo:
    """An upright photo with 8 bits a channel."""

    pixels: Image.Image  # RGB, or L if the photo has no color
    alpha: Image.Image | None = None
    profile: bytes | None = None  # the ICC profile, without which wide-gamut colors would shift


def read_photo(path: Path | io.BytesIO) -> Photo:
    too_large = f"has more than {MAX_PIXELS // 10**6} megapixels"
    try:
        with Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                raise PhotoError(too_large)
            return split_channels(ImageOps.exif_transpose(image))
    except Image.DecompressionBombError:
        raise PhotoError(too_large) from None
    except UnidentifiedImageError:
        raise PhotoError("cannot be read: it is not a photo in a known format") from None
    except DAMAGE as error:
        raise PhotoError(f"cannot be read: {error}") from None


def split_channels(image: Image.Image) -> Photo:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):  # Pillow's own conversion clips 16 bits instead of scaling.
        image = Image.fromarray((np.asarray(image).clip(0, 65535) >> 8).astype(np.uint8))
    if image.mode == "CMYK" and profile:
        srgb = ImageCms.createProfile("sRGB")
        converted = ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
        image, profile = converted or image, None
    alpha = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = image.getchannel("A")
    pixels = image.convert("RGB")
    red, green, blue = pixels.split()
    if red.tobytes() == green.tobytes() == blue.tobytes():
        pixels = red
    space = b"GRAY" if pixels.mode == "L" else b"RGB "
    return Photo(pixels, alpha, profile if profile and profile[16:20] == space else None)


def sketch_photo(path: Path) -> np.ndarray | None:
    """Give a few gray levels that survive resizing and recompression, or None if unreadable."""
    try:
        with Image.open(path, formats=FORMATS) as image:
            if image.width * image.height > MAX_PIXELS:
                return None
            image.draft("L", (128, 128))
            small = (
                ImageOps.exif_transpose(image).convert("L").resize((12, 12), Image.Resampling.BOX)
            )
            return np.asarray(small, dtype=np.int16).ravel()
    except (Image.DecompressionBombError, *DAMAGE):
        return None


def pass_through_jpeg(pixels: Image.Image, quality: int) -> Image.Image:
    pixels.save(file := io.BytesIO(), "JPEG", quality=quality)
    return Image.open(file).convert(pixels.mode)


def write_photo(photo: Photo, path: Path) -> None:
    image = photo.pixels.copy()
    image.info.clear()
    if photo.alpha:
        image.putalpha(photo.alpha)
    with write_whole(path) as scratch:
        image.save(scratch, "PNG", icc_profile=photo.profile, compress_level=2)
