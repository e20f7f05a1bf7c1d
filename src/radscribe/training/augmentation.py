"""Changes to a training image that cannot change what it means. Never a flip, which would swap sides."""

import dataclasses
import math

import torch
from torch.nn import functional

from radscribe.models.inputs import Images

_DEGREES, _ZOOM_OUT, _SHIFT, _GAMMA = 7.0, 0.1, 0.03, 0.2


def augment_images(images: Images) -> Images:
    """Turn, shrink and shift each view a little, and vary its contrast. None is zoomed in on or cropped."""
    pixels = images.pixels.permute(0, 3, 1, 2).float() / 255
    turn, zoom, across, down, gamma = torch.rand(5, len(pixels), device=pixels.device) * 2 - 1
    angle, scale = turn * math.radians(_DEGREES), 1 + _ZOOM_OUT * zoom.abs()
    cos, sin = scale * angle.cos(), scale * angle.sin()
    moves = torch.stack([cos, -sin, 2 * _SHIFT * across, sin, cos, 2 * _SHIFT * down], dim=1).view(-1, 2, 3)
    grid = functional.affine_grid(moves, list(pixels.shape), align_corners=False)
    moved = functional.grid_sample(pixels, grid, align_corners=False) ** (_GAMMA * gamma).exp().view(
        -1, 1, 1, 1
    )
    return dataclasses.replace(images, pixels=(255 * moved).round().byte().permute(0, 2, 3, 1), features=None)
