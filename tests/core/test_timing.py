import pytest
from hypothesis import given
from hypothesis import strategies as st

from radscribe.core import timing

SECONDS = st.floats(0, 5)


@given(SECONDS, SECONDS, st.floats(0.001, 5), st.integers(1, 10**6), st.integers(1, 8))
def test_what_is_paid_once_for_each_call_and_for_each_item_is_told_apart(once, per_call, each, count, first):
    now = [0.0]

    def work(size):
        now[0] += once * (now[0] == 0) + per_call + each * size

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(timing, "clock", lambda: now[0])
        assert timing.extrapolate(work, count, first) == pytest.approx(once + per_call + each * count)
    assert now[0] < once + 10 * per_call + 2 * first * each + max(5 * first * each, 5)
