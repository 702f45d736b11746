"""The fitted parts of an RBF committee."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from gostyle.learn.layers import GaussianLayer, LinearLayer
from gostyle.learn.pairwise import PairwiseLayer
from gostyle.learn.validation import Float64Array, Indices


@dataclass(frozen=True)
class ExpertConfig:
    """The hyperparameters of one expert."""

    n_centers: int
    radius_scale: float
    metric: str
    pairwise: bool = False  # classifies one class against one, instead of one against all


@dataclass(frozen=True, eq=False)
class Member:
    """A pair of networks for each target, trained on one bootstrap sample.

    `network` is their combined output layer, or the caller's fitted estimator. `decoder` maps the units back
    to the principal components.
    """

    units: GaussianLayer
    network: LinearLayer | PairwiseLayer | Any
    decoder: LinearLayer

    def compute_outputs(self, inputs: Float64Array, hidden: Float64Array) -> Float64Array:
        """Return the estimates of the targets, from the inputs and this member's activations on them."""
        if isinstance(self.network, LinearLayer | PairwiseLayer):
            return self.network(hidden)
        pairs = self.network.predict(inputs if accepts_units(self.network) else hidden)
        target, inverse = np.hsplit(np.asarray(pairs, np.float64), 2)
        return (target + 1 - inverse) / 2


@dataclass(frozen=True, eq=False)
class Expert:
    """An ensemble on one clustering.

    Attributes
    ----------
    plan : its `n_centers` (an upper bound), `radius_scale`, `metric`, and whether it is `pairwise`.
    mapping : (components, components); the expert's inputs are `components @ mapping`.
    units : its `centers` and `radii`, among those inputs.
    weight_decay : float
    members, weights : the weights add up to 1.
    oob_errors, oob_counts : after each member, the out-of-bag error and the number of samples behind it.
    """

    plan: ExpertConfig
    mapping: Float64Array
    units: GaussianLayer
    weight_decay: float
    members: list[Member]
    weights: Float64Array
    oob_errors: Float64Array
    oob_counts: Indices

    def compute_outputs(self, components: Float64Array) -> Float64Array:
        """Return each member's estimates, of shape (members, samples, targets)."""
        inputs = components @ self.mapping
        return np.array([member.compute_outputs(inputs, hidden) for member, hidden in self._activate(inputs)])

    def reconstruct(self, components: Float64Array) -> Iterator[Float64Array]:
        """Yield the components as each member reconstructs them from its units."""
        return (member.decoder(hidden) for member, hidden in self._activate(components @ self.mapping))

    def _activate(self, inputs: Float64Array) -> Iterator[tuple[Member, Float64Array]]:
        """Yield each member with its activations: those of the expert's units, unless it tuned its own."""
        shared_hidden = self.units(inputs)
        for member in self.members:
            yield member, shared_hidden if member.units is self.units else member.units(inputs)


def accepts_units(network: Any) -> bool:
    """Return whether an estimator has the options `centers` and `radii`."""
    return {"centers", "radii"} <= network.get_params(deep=False).keys()
