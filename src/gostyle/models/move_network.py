"""The trunk of the move network: from positions to policies and per-move features."""

from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from gostyle._core.models.planes import encode_final_position, encode_moves
from gostyle._core.models.trunk import VIEW_COUNT, TrunkKernel
from gostyle._core.records.sgf import decode_event
from gostyle._core.replay import Replay
from gostyle.errors import GostyleError
from gostyle.models.bundle import load_bundled_component
from gostyle.models.serialization import ModelComponent, StorageKey
from gostyle.records.games import Games
from gostyle.records.rank import Rank, parse_rank

NETWORK_SIZES = (9, 19)

type Float32Array = NDArray[np.float32]


@dataclass(frozen=True, eq=False, repr=False)
class TrunkOutputs:
    """One row for each stone of the player. A point is `row * size + col`."""

    starts: NDArray[np.int64]
    """The rows of game i are `starts[i]:starts[i + 1]`."""
    codes: NDArray[np.uint16]
    """(rows, points): the network's input, as `planes.pxd` defines it."""
    move_indices: NDArray[np.int32]
    played: NDArray[np.int16]
    suggested: NDArray[np.int16]
    features: Float32Array
    policy: Float32Array
    """(rows, points): the probabilities at the requested rank. It has no rows if none was requested."""


@dataclass(frozen=True, eq=False, repr=False)
class Trunk(ModelComponent):
    """A residual network with a policy for each of `policy_ranks` and one distilled from KataGo."""

    state_table: Annotated[Float32Array, StorageKey("state_table")]
    age_table: Annotated[Float32Array, StorageKey("age_table")]
    point_bias: Annotated[Float32Array, StorageKey("point_bias")]
    stage_table: Annotated[Float32Array, StorageKey("stage_table")]
    conv_weights: Annotated[Float32Array, StorageKey("conv_weights")]
    conv_biases: Annotated[Float32Array, StorageKey("conv_biases")]
    pool_weights: Annotated[Float32Array, StorageKey("pool_weights")]
    head_weights: Annotated[Float32Array, StorageKey("head_weights")]
    head_bias: Annotated[Float32Array, StorageKey("head_bias")]
    head_pool_weights: Annotated[Float32Array, StorageKey("head_pool_weights")]
    policy_weights: Annotated[Float32Array, StorageKey("policy_weights")]
    policy_ranks: Annotated[Float32Array, StorageKey("policy_ranks")]

    @property
    def size(self) -> int:
        return len(self.point_bias)

    @cached_property
    def kernel(self) -> TrunkKernel:
        return TrunkKernel(self)

    def compute_policy_mixture(self, rank: float) -> NDArray[np.float64]:
        """Return each policy's weight in the logits at `rank`, which is clipped to `policy_ranks`."""
        one_hot_rows = np.eye(self.policy_weights.shape[1], len(self.policy_ranks))
        return np.array([np.interp(rank, self.policy_ranks, row) for row in one_hot_rows])

    def predict_policies(
        self, codes: NDArray[np.uint16], move_indices: NDArray[np.int32], rank: float
    ) -> Float32Array:
        """Return the (rows, points) policies at `rank`, averaged over the 8 orientations of each position."""
        mixture, no_points = self.compute_policy_mixture(rank), np.full(len(codes), -1, np.int16)
        total = np.zeros(codes.shape)
        for view in range(VIEW_COUNT):
            total += self.kernel.evaluate_moves(
                codes, move_indices, no_points, no_points, mixture, view=view
            )[2]
        return (total / VIEW_COUNT).astype(np.float32)

    def evaluate_games(self, sample: Games, policy_rank: float | None = None) -> TrunkOutputs:
        """Run the network on the calling thread. Every game of `sample` must have this network's size."""
        codes, starts, move_indices, played, replies = encode_moves(sample.replay(), sample.sides, self.size)
        mixture = None if policy_rank is None else self.compute_policy_mixture(policy_rank)
        features, suggested, policy = self.kernel.evaluate_moves(
            codes, move_indices, played, replies, mixture
        )
        return TrunkOutputs(starts, codes, move_indices, played, suggested, features, policy)


def get_network_file(size: int) -> str:
    """Return the name of the bundled model for `size`. Raises GostyleError if there is none."""
    if size not in NETWORK_SIZES:
        raise GostyleError(f"the move network supports 9x9 and 19x19 boards, not {size}x{size}")
    return f"moves-{size}"


def load_trunk(size: int) -> Trunk:
    """Return the bundled trunk for `size`. Raises GostyleError if there is none."""
    return load_bundled_component(Trunk, get_network_file(size), "trunk")


def predict_position(
    events: NDArray[np.uint16], size: int, color: int, rank: Rank | str | float
) -> Float32Array:
    """Return the (size, size) policy of `rank` after `events`, with `color` (1 black, 2 white) to play.

    It is 0 at illegal points, and sums to 1 unless no point is legal.
    Raises GostyleError if `rank` is not a rank, or if there is no network for `size`.
    """
    value = parse_rank(rank) if isinstance(rank, str) else rank
    if not isinstance(value, Rank | Real) or not np.isfinite(float(value)):
        raise GostyleError(f'rank must be text such as "5k" or "3d", a Rank or a finite number, got {rank!r}')
    trunk = load_trunk(size)
    replay = Replay(
        events, np.zeros(1, np.int64), np.array([len(events)], np.int64), np.array([size], np.uint8)
    )
    move_index = sum(not decode_event(event)[0] for event in events.tolist())
    codes = encode_final_position(replay, 0, color)[None]
    return trunk.predict_policies(codes, np.array([move_index], np.int32), float(value)).reshape(size, size)
