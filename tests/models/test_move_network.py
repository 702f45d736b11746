import numpy as np
import pytest

from gostyle import GostyleError, Rank
from gostyle.models.move_network import predict_position

EMPTY_HISTORY = np.empty(0, np.uint16)


@pytest.mark.parametrize("size", [9, 19])
def test_policy_of_empty_board_is_symmetric_and_avoids_the_edge(size):
    policy = predict_position(EMPTY_HISTORY, size, 1, "3d")
    assert policy.dtype == np.float32 and policy.sum() == pytest.approx(1, abs=1e-5)
    np.testing.assert_array_equal(policy, policy.T)
    np.testing.assert_array_equal(policy, policy[::-1])
    assert policy[2:-2, 2:-2].sum() > 0.95


def test_rank_may_be_text_rank_or_number():
    text, rank, number, other = (
        predict_position(EMPTY_HISTORY, 19, 1, r) for r in ("5k", Rank(-4), -4, "9p")
    )
    assert np.array_equal(text, rank) and np.array_equal(text, number) and not np.allclose(text, other)


@pytest.mark.parametrize("rank", ["strong", None, float("nan")])
def test_invalid_rank_is_rejected(rank):
    with pytest.raises(GostyleError, match="rank must be"):
        predict_position(EMPTY_HISTORY, 19, 1, rank)


def test_unsupported_size_is_rejected():
    with pytest.raises(GostyleError, match="not 13x13"):
        predict_position(EMPTY_HISTORY, 13, 1, "5k")
