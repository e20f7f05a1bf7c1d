"""DICOM's greyscale pipeline (PS3.4 N.2.1): from stored values to what a viewer shows."""

from collections.abc import Callable
from typing import Any

import numpy as np
from pydicom import Dataset
from pydicom.multival import MultiValue
from scipy.special import expit

from radscribe.imaging.levels import stretch, to_bytes


def show_greyscale(stored: np.ndarray, header: Dataset, frame: int) -> np.ndarray:
    """Apply the modality transform, then the window or lookup table, then the photometric interpretation."""
    levels, spread = _distinct_levels(stored)
    values = _modality_transform(levels, _frame_item(header, frame, "PixelValueTransformationSequence"))
    ignored = _is_padding(levels, header) | ~np.isfinite(values)
    values = np.where(ignored, 0, values)

    shown = _voi_transform(values, _frame_item(header, frame, "FrameVOILUTSequence"))
    if shown is None and _is_display_ready(header, levels, values, ignored):
        shown = levels / 255
    if shown is None:
        shown = stretch(np.where(ignored, np.nan, values))
    # MONOCHROME1 files that also say INVERSE state one inversion twice (PS3.3 C.8.11.3.1.2).
    if header.PhotometricInterpretation == "MONOCHROME1" or header.get("PresentationLUTShape") == "INVERSE":
        shown = 1 - shown
    return spread(to_bytes(np.where(ignored, 0, shown)))


def _distinct_levels(stored: np.ndarray) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """The values that occur, and a function that lays a result for each of them out as the image.

    A radiograph has millions of pixels and a few thousand levels, so the arithmetic is done on the levels.
    """
    if stored.dtype.kind == "f" or stored.dtype.itemsize > 2:
        return stored.astype(np.float64), np.asarray
    native = stored.astype(stored.dtype.newbyteorder("="), copy=False)
    codes = native.view(f"u{native.dtype.itemsize}")
    occurs = np.zeros(256**native.dtype.itemsize, bool)
    occurs[codes] = True

    def spread(results: np.ndarray) -> np.ndarray:
        table = np.zeros(len(occurs), results.dtype)
        table[occurs] = results
        return table[codes]

    return np.flatnonzero(occurs).astype(codes.dtype).view(native.dtype).astype(np.float64), spread


def _frame_item(header: Dataset, frame: int, keyword: str) -> Dataset:
    """Enhanced multi-frame files keep a transform with each frame or once for all; others at the top."""
    own = header.get("PerFrameFunctionalGroupsSequence") or []
    for group in (*own[frame : frame + 1], *(header.get("SharedFunctionalGroupsSequence") or [])):
        if group.get(keyword):
            return group.get(keyword)[0]
    return header


def _modality_transform(levels: np.ndarray, item: Dataset) -> np.ndarray:
    if item.get("ModalityLUTSequence"):
        return _look_up(levels, item.ModalityLUTSequence[0])
    return levels * (_first(item.get("RescaleSlope")) or 1) + (_first(item.get("RescaleIntercept")) or 0)


def _voi_transform(values: np.ndarray, item: Dataset) -> np.ndarray | None:
    """Values of interest as 0 to 1, or None where the file gives no usable table or window."""
    if item.get("VOILUTSequence"):
        table = item.VOILUTSequence[0]
        # Some devices declare 16 bits an entry and fill only 12, which would show as near black.
        bits = max(int(_entries(table).max()).bit_length(), 8)
        declared = table.LUTDescriptor[2]
        return _look_up(values, table) / (2 ** (declared if 0 <= declared - bits <= 1 else bits) - 1)

    centre, width = _first(item.get("WindowCenter")), _first(item.get("WindowWidth"))
    if centre is None or width is None or width <= 0:
        return None
    function = item.get("VOILUTFunction")
    if function == "SIGMOID":
        return expit(4 * (values - centre) / width)
    if function == "LINEAR_EXACT" or width < 1:
        return (values - centre) / width + 0.5
    if width == 1:
        return (values > centre - 0.5).astype(np.float64)
    return (values - (centre - 0.5)) / (width - 1) + 0.5


def _look_up(values: np.ndarray, table: Dataset) -> np.ndarray:
    # pydicom's own look-up holds the index in the entries' type, which wraps round in a long 8-bit table.
    entries = _entries(table)
    index = np.clip(np.rint(values) - table.LUTDescriptor[1], 0, len(entries) - 1)
    return entries[index.astype(np.intp)].astype(np.float64)


def _entries(table: Dataset) -> np.ndarray:
    if not isinstance(table.LUTData, bytes):
        return np.atleast_1d(np.asarray(table.LUTData))
    count = table.LUTDescriptor[0] % 2**16 or 2**16
    if len(table.LUTData) < 2 * count:
        return np.frombuffer(table.LUTData, np.uint8, count)
    return np.frombuffer(table.LUTData, ">u2" if table.original_encoding[1] is False else "<u2", count)


def _is_padding(levels: np.ndarray, header: Dataset) -> np.ndarray:
    ends = [_first(header.get(keyword)) for keyword in ("PixelPaddingValue", "PixelPaddingRangeLimit")]
    if ends[0] is None:
        return np.zeros(levels.shape, bool)
    signed = header.get("PixelRepresentation") == 1
    # Scanners often write a negative padding value as unsigned: 63536 for -2000.
    limits = [end - 2**16 if signed and end >= 2**15 else end for end in ends if end is not None]
    return (levels >= min(limits)) & (levels <= max(limits))


def _is_display_ready(header: Dataset, levels: np.ndarray, values: np.ndarray, ignored: np.ndarray) -> bool:
    """Plain 8-bit values, as in a screen capture, were windowed before they were stored."""
    unsigned_bytes = header.get("BitsStored") == 8 and header.get("PixelRepresentation") == 0
    return unsigned_bytes and bool(np.all((levels == values) | ignored))


def _first(value: Any) -> float | None:
    """The first number of an attribute that may be absent, empty or a list."""
    if isinstance(value, MultiValue | list):
        value = value[0] if value else None
    return None if value is None or value == "" else float(value)
