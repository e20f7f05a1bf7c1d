"""From a decoded image to a model's input. Training and `caption` both go through `prepare_view`."""

import numpy as np
from PIL import Image
from skimage.exposure import equalize_adapthist

from radscribe.imaging.levels import to_bytes
from radscribe.imaging.settings import ImageSettings


def prepare_view(pixels: np.ndarray, settings: ImageSettings) -> np.ndarray:
    """Resize uint8 grey or RGB pixels to `settings.shape`, cropping nothing, then apply CLAHE if set."""
    picture = Image.fromarray(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
    if not settings.colour:
        picture = picture.convert("L")
    view = np.atleast_3d(np.asarray(picture.resize((settings.size, settings.size), Image.Resampling.BICUBIC)))
    if settings.clahe:
        view = _equalise(view, settings)
    return np.broadcast_to(view, settings.shape).copy()


def _equalise(view: np.ndarray, settings: ImageSettings) -> np.ndarray:
    """CLAHE on brightness (the V of HSV), so that a Doppler or PET overlay keeps its hues."""
    brightness = view.max(axis=2)
    # scikit-image turns a blank image white.
    if brightness.min() == brightness.max():
        return view
    tile = max(settings.size // settings.clahe_tiles, 1)
    equalised = equalize_adapthist(brightness, tile, settings.clahe_clip_limit)[..., None]
    peak = brightness[..., None]
    return to_bytes(equalised * np.divide(view, peak, out=np.ones(view.shape), where=peak > 0))
