"""Telling image files from the rest."""

from pathlib import Path

PICTURE_FORMATS = ("PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "JPEG2000")
IMAGE_SUFFIXES = frozenset(
    {".dcm", ".dicom", ".ima", ".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".gif", ".webp", ".jp2"}
)


def is_dicom(path: Path) -> bool:
    """Whether the file's first bytes are DICOM's, whatever its name. False if it cannot be opened."""
    try:
        with path.open("rb") as file:
            start = file.read(132)
    except OSError:
        return False
    # Old archives hold files without the preamble, which open with an early element of group 2 or 8.
    bare = start[:2] in (b"\x02\x00", b"\x08\x00") and start[2:4] in (
        bytes([element, 0]) for element in (0x00, 0x01, 0x05, 0x08, 0x12, 0x16)
    )
    return start[128:] == b"DICM" or (bare and len(start) == 132)


def stem_of(path: Path) -> str:
    """The name without a known extension. A file named by its UID, 1.2.840.5, has none."""
    return path.stem if path.suffix.lower() in IMAGE_SUFFIXES else path.name
