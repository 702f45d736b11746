from dataclasses import replace

import numpy as np
import pytest
from network_reference import (
    compute_log_softmax,
    evaluate_move,
    make_random_weights,
    orient_canonically,
    play_random_game,
    transform_moves,
)

from gostyle import Games
from gostyle._core.models.planes import MIN_LEGAL_STATE, encode_moves
from gostyle._core.models.trunk import INSTRUCTION_SETS, VIEW_COUNT
from gostyle.models.move_network import Trunk


def encode_random_game(size, move_count=40):
    """Return the codes, move indices, played points and replies of both sides' moves."""
    replay = Games.from_moves([play_random_game(size, move_count)], size=size).replay()
    codes, _, *columns = encode_moves(replay, np.int8([3]), size)
    return [codes, *columns]


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
@pytest.mark.parametrize(
    ("size", "channels", "head_channels"), [(19, 32, 32), (9, 48, 32), (8, 16, 48), (25, 16, 16), (2, 16, 16)]
)
def test_kernel_equals_numpy_reference(instruction_set, size, channels, head_channels):
    trunk = Trunk(**make_random_weights(size, channels, head_channels))
    inputs = [column[::-7].copy() for column in encode_random_game(size)]
    mixture = trunk.compute_policy_mixture(-3)
    outputs = trunk.kernel.evaluate_moves(*inputs, mixture, instruction_set)

    for codes, move_index, played, reply, features, suggested, policy in zip(*inputs, *outputs, strict=True):
        order = orient_canonically(codes, played, reply)
        inverse = np.append(np.argsort(order), -1)
        is_legal = (codes[order] & 255) >= MIN_LEGAL_STATE
        expected_features, expected_point, log_policies = evaluate_move(
            trunk, codes[order], is_legal, move_index, inverse[played], inverse[reply]
        )
        np.testing.assert_allclose(features, expected_features, atol=5e-5)
        assert suggested == order[expected_point]
        if size > 2:  # on 2x2 many positions are symmetric, so their policies are averages
            logits = np.where(is_legal[:, None], log_policies, 0) @ mixture
            np.testing.assert_allclose(
                policy[order], np.exp(compute_log_softmax(logits, is_legal)), atol=1e-5
            )
            assert not policy[order][~is_legal].any()


@pytest.mark.parametrize("instruction_set", INSTRUCTION_SETS)
@pytest.mark.parametrize(("size", "channels"), [(19, 32), (9, 48)])
def test_kernel_equals_pytorch_module(instruction_set, size, channels):
    torch = pytest.importorskip("torch")
    from training.move_network import module

    torch.manual_seed(0)
    reference = module.Trunk(size, channels, block_count=2).eval()
    with torch.no_grad():
        for name, tensor in reference.state_dict().items():
            if tensor.is_floating_point():
                tensor += 0.05 * (torch.rand_like if "running_var" in name else torch.randn_like)(tensor)
    trunk = Trunk.from_arrays(reference.export_arrays(), "trunk")
    codes, move_indices, played, replies = inputs = [
        column[::-7].copy() for column in encode_random_game(size)
    ]
    features, _, _ = trunk.kernel.evaluate_moves(*inputs, None, instruction_set)

    for row in range(len(codes)):
        order = orient_canonically(codes[row], played[row], replies[row])
        inverse = np.append(np.argsort(order), -1)
        codes[row], played[row], replies[row] = codes[row, order], inverse[played[row]], inverse[replies[row]]
    columns = (torch.from_numpy(column.astype(np.int64)) for column in (codes, move_indices, played, replies))
    with torch.no_grad():
        expected = reference(module.Positions(*columns)).features.numpy()
    np.testing.assert_allclose(features, expected, atol=1e-4, rtol=1e-5)


@pytest.mark.parametrize("symmetry", range(1, 8))
def test_outputs_are_exactly_invariant_to_orientation(symmetry):
    trunk = Trunk(**make_random_weights(9))
    # The positions before the first four moves are symmetric.
    moves = [("B", (4, 4)), ("W", (2, 2)), ("B", (6, 6)), ("W", (2, 5)), ("B", (1, 3)), ("W", (7, 0))]
    games = [play_random_game(9, 60), moves]
    original, transformed = (
        trunk.evaluate_games(Games.from_moves(lists, size=9).both_sides(), policy_rank=0)
        for lists in (games, [transform_moves(game, 9, symmetry) for game in games])
    )
    points = transform_moves([("B", divmod(point, 9)) for point in range(81)], 9, symmetry)
    targets = np.array([9 * row + col for _, (row, col) in points])

    np.testing.assert_array_equal(transformed.features, original.features)
    np.testing.assert_array_equal(transformed.policy[:, targets], original.policy)
    is_asymmetric = original.move_indices >= 2
    np.testing.assert_array_equal(
        transformed.suggested[is_asymmetric], targets[original.suggested[is_asymmetric]]
    )


def test_predicted_policy_is_the_reference_averaged_over_all_orientations():
    trunk = Trunk(**make_random_weights(9))
    codes, move_indices, played, _ = (column[-1:] for column in encode_random_game(9))
    expected, points = np.zeros(81), np.arange(81).reshape(9, 9)
    for order in (np.rot90(grid, turns).ravel() for grid in (points, points.T) for turns in range(4)):
        is_legal = (codes[0, order] & 255) >= MIN_LEGAL_STATE
        point = order.tolist().index(played[0])
        log_policies = evaluate_move(trunk, codes[0, order], is_legal, move_indices[0], point, -1)[2]
        expected[order] += np.exp(log_policies[:, 4]) / 8
    policy = trunk.predict_policies(codes, move_indices, trunk.policy_ranks[4])
    np.testing.assert_allclose(policy[0], expected, atol=1e-6)


def test_row_does_not_depend_on_earlier_rows():
    kernel, inputs = Trunk(**make_random_weights(9)).kernel, encode_random_game(9)
    alone = kernel.evaluate_moves(*(column[-1:] for column in inputs))[0]
    np.testing.assert_array_equal(alone[0], kernel.evaluate_moves(*inputs)[0][-1])


def test_played_point_counts_as_legal_and_full_board_has_no_policy():
    trunk = Trunk(**make_random_weights(9))
    played = np.int16([7, -1])
    features, suggested, policy = trunk.kernel.evaluate_moves(
        np.zeros((2, 81), np.uint16), np.int32([0, 0]), played, played, trunk.compute_policy_mixture(0)
    )
    assert suggested.tolist() == [7, -1]
    assert np.isfinite(features).all() and policy.sum(axis=1).tolist() == [1, 0]


@pytest.mark.parametrize(
    ("rank", "expected"), [(-40, {0: 1}), (-3, {3: 0.75, 4: 0.25}), (3, {5: 1}), (30, {7: 1})]
)
def test_policy_mixture_interpolates_and_clips(rank, expected):
    mixture = Trunk(**make_random_weights(9)).compute_policy_mixture(rank)
    assert mixture.tolist() == [expected.get(column, 0) for column in range(9)]


@pytest.mark.parametrize("name", [name for name in make_random_weights(9) if name != "policy_ranks"])
def test_kernel_rejects_weights_of_wrong_shape(name):
    trunk = Trunk(**make_random_weights(9))
    with pytest.raises(ValueError, match="must"):
        _ = replace(trunk, **{name: getattr(trunk, name)[..., 1:]}).kernel


@pytest.mark.parametrize(
    ("column", "value", "message"),
    [(0, 6 << 8, "ages"), (1, -1, "move_indices"), (2, 81, "played"), (3, -2, "replies")],
)
def test_kernel_rejects_inputs_out_of_range(column, value, message):
    inputs = encode_random_game(9)
    inputs[column][-1] = value
    with pytest.raises(ValueError, match=message):
        Trunk(**make_random_weights(9)).kernel.evaluate_moves(*inputs)


def test_kernel_rejects_mismatched_shapes_and_unknown_instruction_set():
    kernel, inputs = Trunk(**make_random_weights(9)).kernel, encode_random_game(9)
    with pytest.raises(ValueError, match="81 columns"):
        kernel.evaluate_moves(*encode_random_game(8))
    with pytest.raises(ValueError, match="length"):
        kernel.evaluate_moves(*inputs[:3], inputs[3][1:])
    with pytest.raises(ValueError, match="instruction_set"):
        kernel.evaluate_moves(*inputs, None, "mmx")
    with pytest.raises(ValueError, match="view"):
        kernel.evaluate_moves(*inputs, view=VIEW_COUNT)
