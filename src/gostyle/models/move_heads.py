"""The point-loss head of the move network: a small perceptron on the features of each move."""

from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gostyle._core.models.dense import multiply_rows
from gostyle.models.bundle import load_bundled_component
from gostyle.models.move_network import get_network_file
from gostyle.models.serialization import FloatArray, IntArray, ModelComponent, StorageKey

POINT_LOSS_OUTPUTS = 4  # in the order of `MovePredictions`, with the two probabilities as logits


@dataclass(frozen=True, eq=False, repr=False)
class DenseEnsemble(ModelComponent):
    """The mean of several perceptrons with two hidden ReLU layers. Weights are (members, inputs, outputs)."""

    input_mean: Annotated[FloatArray, StorageKey("input_mean")]
    input_deviation: Annotated[FloatArray, StorageKey("input_deviation")]
    first_weights: Annotated[NDArray[np.float16], StorageKey("first_weights")]
    first_biases: Annotated[FloatArray, StorageKey("first_biases")]
    second_weights: Annotated[NDArray[np.float16], StorageKey("second_weights")]
    second_biases: Annotated[FloatArray, StorageKey("second_biases")]
    output_weights: Annotated[NDArray[np.float16], StorageKey("output_weights")]
    output_biases: Annotated[FloatArray, StorageKey("output_biases")]

    def __post_init__(self) -> None:
        members, inputs, first = self.first_weights.shape
        _, second, outputs = self.output_weights.shape
        self.check_layouts(
            input_mean=(np.float32, inputs),
            input_deviation=(np.float32, inputs),
            first_biases=(np.float32, members, 1, first),
            second_weights=(np.float16, members, first, second),
            second_biases=(np.float32, members, 1, second),
            output_biases=(np.float32, members, 1, outputs),
        )

    @cached_property
    def _float32_weights(self) -> list[FloatArray]:
        return [w.astype(np.float32) for w in (self.first_weights, self.second_weights, self.output_weights)]

    def predict(self, inputs: FloatArray) -> FloatArray:
        """Return the (rows, outputs) predictions for (rows, inputs) values."""
        first, second, output = self._float32_weights
        standardized = (inputs - self.input_mean) / self.input_deviation
        predictions = []
        for member in range(len(first)):
            x = np.maximum(multiply_rows(standardized, first[member]) + self.first_biases[member], 0)
            x = np.maximum(multiply_rows(x, second[member]) + self.second_biases[member], 0)
            predictions.append(multiply_rows(x, output[member]) + self.output_biases[member])
        return np.mean(predictions, axis=0)


class MovePredictions(NamedTuple):
    """One value for each move: estimates of what KataGo would say."""

    point_loss: FloatArray
    """The expected fall in the mover's score lead."""
    mistake_probability: FloatArray
    """That the move loses 3 points or more."""
    improvement_probability: FloatArray
    """That the move is such a mistake, and that KataGo also favours the suggested move."""
    score_lead: FloatArray
    """The mover's, before the move and without komi."""


@dataclass(frozen=True, eq=False, repr=False)
class PointLossHead(ModelComponent):
    """Judges a move by its features and those of the same side's next move, which show what followed."""

    layers: Annotated[DenseEnsemble, StorageKey("layers")]

    def predict(self, features: FloatArray, starts: IntArray) -> MovePredictions:
        """Judge each row of `features`. The moves of side i are rows `starts[i]:starts[i + 1]`, in order."""
        outputs = self.layers.predict(np.hstack([features, features[find_next_rows(starts)]]))
        point_loss, mistake_logit, improvement_logit, score_lead = np.ascontiguousarray(outputs.T)
        mistake, improvement = 0.5 + 0.5 * np.tanh(np.array([mistake_logit, improvement_logit]) / 2)
        return MovePredictions(point_loss, mistake, improvement, score_lead)


def find_next_rows(starts: IntArray) -> IntArray:
    """Return the row of the same side's next move, or the row itself for a side's last move."""
    return np.minimum(np.arange(starts[-1]) + 1, np.repeat(starts[1:] - 1, np.diff(starts)))


def load_point_loss_head(size: int) -> PointLossHead:
    """Return the bundled head for `size`. Raises GostyleError if there is none."""
    return load_bundled_component(PointLossHead, get_network_file(size), "point_loss")
