"""Reading any image file as a viewer shows it."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from radscribe.errors import RadscribeError
from radscribe.imaging.dicom import read_dicom
from radscribe.imaging.formats import PICTURE_FORMATS, is_dicom
from radscribe.imaging.levels import stretch, to_bytes
from radscribe.imaging.limits import LIMIT_ADVICE, check_size


def read_image(path: Path) -> np.ndarray:
    """Decode a DICOM file or a picture, whatever its name, to uint8 of (height, width) or (height, width, 3).

    An image without colour always has two axes, however it was saved.
    """
    pixels = read_dicom(path) if is_dicom(path) else _read_picture(path)
    if pixels.ndim == 3 and all(np.array_equal(pixels[..., 0], pixels[..., band]) for band in (1, 2)):
        return np.ascontiguousarray(pixels[..., 0])
    return pixels


def _read_picture(path: Path) -> np.ndarray:
    try:
        # Pillow warns of odd metadata, which is not used, and of sizes that `check_size` decides on.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=PICTURE_FORMATS) as picture:
            if picture.format == "TIFF":
                picture.seek(getattr(picture, "n_frames", 1) // 2)
            check_size(path, picture.height, picture.width)
            return _show(ImageOps.exif_transpose(picture))
    except RadscribeError:
        raise
    except FileNotFoundError:
        raise RadscribeError(f"{path} does not exist.") from None
    except Image.DecompressionBombError:
        raise RadscribeError(f"{path} has too many pixels. {LIMIT_ADVICE}") from None
    except UnidentifiedImageError:
        raise RadscribeError(
            f"{path} is {'not an image that can be read' if path.stat().st_size else 'empty'}. "
            f"The formats are DICOM, {', '.join(PICTURE_FORMATS)}."
        ) from None
    # Pillow's decoders report damage with many types of error.
    except Exception as error:
        if isinstance(error, OSError) and error.strerror:
            raise RadscribeError(f"{path} cannot be read: {error.strerror}.") from None
        raise RadscribeError(f"{path} is a damaged or incomplete image ({error}). Copy it again.") from None


def _show(picture: Image.Image) -> np.ndarray:
    if picture.mode.startswith(("I", "F")):
        # Such files seldom fill their range (12 bits in 16 is usual), so the values that occur set the scale.
        return to_bytes(stretch(np.asarray(picture, np.float32)))
    if picture.has_transparency_data:
        picture = Image.alpha_composite(Image.new("RGBA", picture.size, "black"), picture.convert("RGBA"))
    return np.array(picture.convert("L" if picture.mode in ("1", "L") else "RGB"))
