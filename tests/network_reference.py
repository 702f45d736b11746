"""The move network in plain NumPy and float64, and random weights and games for it."""

import numpy as np

from gostyle import Board

POLICY_RANKS = [-24, -15, -9, -4, 0, 3, 7, 11]


def make_random_weights(size, channels=16, head_channels=16, blocks=2, seed=0):
    """Return the arrays of a `Trunk`, scaled so that activations and logits are of order 1."""
    rng = np.random.default_rng(seed)
    shapes_and_scales = {
        "state_table": ((256, channels), 0.5),
        "age_table": ((6, channels), 0.5),
        "point_bias": ((size, size, channels), 0.5),
        "stage_table": ((4, channels), 0.5),
        "conv_weights": ((blocks, 2, 3, 3, channels, channels), (9 * channels) ** -0.5),
        "conv_biases": ((blocks, 2, channels), 0.2),
        "pool_weights": ((blocks, 2 * channels, channels), 0.2 * channels**-0.5),
        "head_weights": ((channels, head_channels), channels**-0.5),
        "head_bias": ((head_channels,), 0.2),
        "head_pool_weights": ((2 * channels, head_channels), 0.1 * channels**-0.5),
        "policy_weights": ((head_channels, 9), 2 * head_channels**-0.5),
    }
    weights = {name: rng.normal(0, scale, shape) for name, (shape, scale) in shapes_and_scales.items()}
    return {name: np.float32(array) for name, array in (weights | {"policy_ranks": POLICY_RANKS}).items()}


def play_random_game(size, move_count, seed=0):
    """Return legal moves in the format of `Game.moves`. A side without a legal point passes."""
    rng, board, moves = np.random.default_rng(seed), Board(size), []
    for _ in range(move_count):
        points = (divmod(point, size) for point in rng.permutation(size * size).tolist())
        point = next((point for point in points if board.is_legal(*point)), None)
        moves.append((board.to_play, point))
        board.play(*point) if point else board.pass_turn()
    return moves


def transform_moves(moves, size, symmetry):
    """Apply one of the 8 symmetries of the board; 0 is the identity."""

    def transform_point(row, col):
        row, col = size - 1 - row if symmetry & 1 else row, size - 1 - col if symmetry & 2 else col
        return (col, row) if symmetry & 4 else (row, col)

    return [(color, point and transform_point(*point)) for color, point in moves]


def convolve(image, kernel):
    size, padded = len(image), np.pad(image, [(1, 1), (1, 1), (0, 0)])
    return sum(padded[i : i + size, j : j + size] @ kernel[i, j] for i in range(3) for j in range(3))


def pool(image):
    return np.concatenate([image.mean(axis=(0, 1)), image.max(axis=(0, 1))])


def compute_log_softmax(logits, is_legal):
    logits = np.where(is_legal, logits.T, -np.inf).T
    return logits - np.logaddexp.reduce(logits, axis=0)


def evaluate_move(w, codes, is_legal, move_index, played, reply):
    """Return the features, the suggested point and the (points, 9) log policies, without reorienting."""
    codes = codes.reshape(w.point_bias.shape[:2])
    stage = min(move_index // 8, len(w.stage_table) - 1)
    x = (
        w.point_bias.astype(float)
        + w.state_table[codes & 255]
        + w.age_table[codes >> 8]
        + w.stage_table[stage]
    )
    x = np.maximum(x, 0)
    for kernels, biases, pool_weights in zip(w.conv_weights, w.conv_biases, w.pool_weights, strict=True):
        y = np.maximum(convolve(x, kernels[0]) + biases[0] + pool(x) @ pool_weights, 0)
        x = np.maximum(x + convolve(y, kernels[1]) + biases[1], 0)
    pooled, x = pool(x), x.reshape(codes.size, -1)
    h = np.maximum(x @ w.head_weights + w.head_bias + pooled @ w.head_pool_weights, 0)
    is_legal = is_legal | (np.arange(codes.size) == played)
    log_policy = compute_log_softmax(h @ w.policy_weights, is_legal)
    policy, suggested = np.exp(log_policy), log_policy[:, 8].argmax()
    entropies = -(policy[is_legal] * log_policy[is_legal]).sum(axis=0)
    features = [x[played], pooled, policy[:, 8] @ x, h[played], policy[:, 8] @ h, h[suggested]]
    features += [h[reply] * (reply >= 0), log_policy[played], entropies, log_policy[suggested]]
    return np.concatenate(features), suggested, log_policy


def orient_canonically(codes, played, reply):
    """Return the permutation of points that minimizes the codes, then `played`, then `reply`."""
    points = np.arange(len(codes)).reshape(-1, round(len(codes) ** 0.5))
    permutations = [
        np.rot90(grid, turns).ravel().tolist() for grid in (points, points.T) for turns in range(4)
    ]
    return np.array(
        min(permutations, key=lambda p: (codes[p].tolist(), p.index(played), [*p, -1].index(reply)))
    )
