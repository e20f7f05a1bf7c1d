import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from skimage.exposure import equalize_adapthist

from radscribe.imaging.preprocessing import prepare_view
from radscribe.imaging.settings import ImageSettings
from tests.imaging.dicom_files import texture

SIDES = st.integers(1, 40)


@given(
    arrays(np.uint8, st.tuples(SIDES, SIDES) | st.tuples(SIDES, SIDES, st.sampled_from([1, 3]))),
    st.builds(
        ImageSettings, st.integers(8, 33), st.booleans(), st.booleans(), clahe_tiles=st.integers(1, 12)
    ),
)
def test_any_image_becomes_a_view_of_the_set_shape(pixels, settings):
    with np.errstate(invalid="raise", divide="raise"):
        view = prepare_view(pixels, settings)
    assert (view.shape, view.dtype) == (settings.shape, np.uint8)


def test_the_edges_of_a_wide_image_are_kept():
    wide = np.zeros((20, 200), np.uint8)
    wide[:, :30] = 255
    view = prepare_view(wide, ImageSettings(size=16))
    assert view[:, 0].min() == 255
    assert view[:, -1].max() == 0


@pytest.mark.parametrize("value", [0, 90, 255])
def test_clahe_leaves_a_blank_image_as_it_is(value):
    assert (prepare_view(np.full((9, 9), value, np.uint8), ImageSettings(32, clahe=True)) == value).all()


@pytest.mark.parametrize("channels", [1, 3])
def test_clahe_is_scikit_images_with_the_set_tiles_and_limit(channels):
    faint = texture(0, 64) // 4
    settings = ImageSettings(64, clahe=True, clahe_clip_limit=0.03, clahe_tiles=4)
    expected = equalize_adapthist(faint, kernel_size=16, clip_limit=0.03)[..., None] * 255
    assert np.abs(prepare_view(np.dstack([faint] * channels), settings) - expected).max() <= 0.501


def test_clahe_in_colour_is_scikit_images_too():
    colour = np.dstack([texture(seed, 64) for seed in range(3)])
    expected = equalize_adapthist(colour, kernel_size=8) * 255
    assert np.abs(prepare_view(colour, ImageSettings(64, clahe=True)) - expected).mean() < 1
