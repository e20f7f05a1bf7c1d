"""A pydicom plug-in for lossless and 12-bit JPEG, by way of libjpeg-turbo.

Of pydicom's own, one is under the GPL; the other lacks 12 bits and ends the process on some damaged files.
"""

from imagecodecs import jpeg_decode
from pydicom import uid
from pydicom.pixels import get_decoder
from pydicom.pixels.decoders.base import DecodeRunner

PLUGIN = "radscribe"
SYNTAXES = (uid.JPEGExtended12Bit, uid.JPEGLossless, uid.JPEGLosslessSV1)


def is_available(syntax: str) -> bool:
    return syntax in SYNTAXES


def decode_frame(encoded: bytes, runner: DecodeRunner) -> bytes:
    """The samples as they were stored: pydicom converts colour by what the DICOM header says."""
    space = "RGB" if runner.samples_per_pixel == 3 else None
    samples = jpeg_decode(encoded, colorspace=space, outcolorspace=space)
    runner.set_option("planar_configuration", 0)
    return samples.astype(runner.pixel_dtype).tobytes()


for _syntax in SYNTAXES:
    # `%reload_kedro` imports this module again, and pydicom refuses a name twice.
    if PLUGIN not in get_decoder(_syntax).available_plugins:
        get_decoder(_syntax).add_plugin(PLUGIN, (__name__, "decode_frame"))
