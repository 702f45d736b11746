"""Fuzzes rank and style models. Their files are too large to mutate, so an input is a list of edits."""

import json
import struct
import tempfile
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import cache
from io import BytesIO
from pathlib import Path
from warnings import catch_warnings

import numpy as np
from command_line import EXAMPLES
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import gostyle
from gostyle.analysis.rank.model import resolve_model

EDIT = struct.Struct("<BBHB")  # the array, the type of edit, the position in the array, and the value
NUMBERS = (0, -1, 1, 2, 127, -128, 255, 1e-30, 1e-7, 1e4, 9e7, -9e7, 2**31, 2**62, 1e300, np.inf, np.nan)
TEXTS = ("", " ", "PHASE", "PHASE " * 9, "nothing", "\x1b[2J")
HEADER_VALUES = (
    None,
    True,
    -1,
    0,
    3,
    10**7,
    10**30,
    1e400,
    float("nan"),
    "x",
    [],
    [1],
    [{}],
    {},
    {"a": []},
    {"module": "os", "class": "system", "settings": {}},
    {"module": "sklearn.svm", "class": "SVR", "settings": {"dict": {"C": 1e30, "tol": 1e-300}}},
    {
        "module": "sklearn.ensemble",
        "class": "BaggingRegressor",
        "settings": {"dict": {"n_estimators": 10**7}},
    },
    {"dict": {"memory": ["cache"]}},
    {"array": [[1, 2], ["x"]]},
    {"tuple": [5000, 5000]},
)
DTYPES = ("f2", "f8", "f4", ">f4", "i1", "u4", "i8", "?", "c8", "U3", "S3", "M8[s]")
INVALID_EDIT_ERRORS = (ArithmeticError, LookupError, RuntimeError, TypeError, ValueError)
KEPT_TOKENS = 300


@cache
def _read_games() -> gostyle.Games:
    return gostyle.read_games(EXAMPLES)[:2]


@cache
def _build_valid_arrays(model_type: type) -> dict[str, np.ndarray]:
    """Return the arrays of a valid file, with the vocabulary truncated so that it loads quickly."""
    if model_type is gostyle.RankModel:
        model = resolve_model("kgs", None)
    else:
        ratings = {name: {"a": number, "b": -number} for number, name in enumerate(_read_games().by_player())}
        pipeline = make_pipeline(StandardScaler(), gostyle.learn.KNNRegressor(1))
        grid = {"knnregressor__bandwidth": [1.0]}
        search = GridSearchCV(pipeline, grid, scoring="neg_mean_squared_error", cv=2)
        model = model_type(search).fit(_read_games(), ratings)
    with tempfile.TemporaryDirectory() as directory:
        model.save(path := Path(directory, "model"))
        with np.load(path) as file:
            arrays = dict(file)
    (token_count,) = (len(array) for name, array in arrays.items() if name.endswith(".tokens"))
    return {
        name: array[: KEPT_TOKENS + (len(array) != token_count)]
        if array.ndim and len(array) >= min(token_count, 4000)
        else array
        for name, array in arrays.items()
    }


@cache
def _read_version_1_arrays(model_type: type) -> dict[str, np.ndarray]:
    name = "rank-1.model" if model_type is gostyle.RankModel else "ridge-1.model"
    with np.load(Path(__file__).parents[1] / "analysis" / "saved" / name) as file:
        return dict(file)


def _edit_header(header: np.ndarray, position: int, value: int) -> np.ndarray:
    header_values = json.loads(header.tobytes())
    slots, nodes = [], [header_values]
    for node in nodes:
        keys = list(node) if isinstance(node, dict) else range(len(node))
        slots += [(node, key) for key in keys]
        nodes += [node[key] for key in keys if isinstance(node[key], dict | list)]
    node, key = slots[position % len(slots)]
    node[key] = HEADER_VALUES[value % len(HEADER_VALUES)]
    return np.frombuffer(json.dumps(header_values).encode(), np.uint8)


def _edit_array(array: np.ndarray, edit: int, position: int, value: int) -> np.ndarray:
    values = TEXTS if array.dtype.kind == "U" else NUMBERS
    new = np.array(values[value % len(values)]).astype(array.dtype)
    array, axis = array.copy(), position % max(array.ndim, 1)
    match edit % 10:
        case 0 | 1 | 2:
            array.flat[position % array.size] = new
        case 3:
            array[...] = new
        case 4:
            return array * new
        case 5:
            return array.take(range((0, 1, array.shape[axis] - 1)[value % 3]), axis)
        case 6:
            return np.concatenate([array, array], axis)
        case 7:
            return array.astype(DTYPES[value % len(DTYPES)])
        case 8:
            return (array.T, array.ravel(), array[None], array[0], np.asfortranarray(array))[value % 5]
        case 9:
            return np.flip(array, axis)
    return array


def _apply_edits(arrays: dict[str, np.ndarray], data: bytes) -> dict[str, np.ndarray]:
    arrays, names = dict(arrays), [*arrays, *["header"] * (len(arrays) // 3)]
    for array_index, edit, position, value in EDIT.iter_unpack(
        data[: min(len(data) // EDIT.size, 3) * EDIT.size]
    ):
        name = names[array_index % len(names)]
        with suppress(*INVALID_EDIT_ERRORS), catch_warnings(action="ignore"):
            old = arrays[name]
            arrays[name] = (
                _edit_header(old, position, value)
                if name == "header"
                else _edit_array(old, edit, position, value)
            )
    return arrays


def edit_seeds() -> list[bytes]:
    return [np.random.default_rng(seed).bytes(EDIT.size + seed % 2) for seed in range(60)]


def with_edits(model_type: type, check_file: Callable[[bytes], Hashable]) -> Callable[[bytes], Hashable]:
    def check(data: bytes) -> Hashable:
        is_version_1 = len(data) % 2  # a trailing byte selects the released format, which is migrated
        arrays = _read_version_1_arrays(model_type) if is_version_1 else _build_valid_arrays(model_type)
        np.savez(file := BytesIO(), **_apply_edits(arrays, data))
        return check_file(file.getvalue())

    return check


def use_rank_model(path: Path) -> Hashable:
    estimate = gostyle.estimate_rank(_read_games(), "alice", model=gostyle.RankModel.load(path))
    assert np.isfinite([estimate.low, estimate.value, estimate.high]).all()
    return str(estimate)[:4]


def use_style_model(path: Path) -> Hashable:
    estimates = gostyle.estimate_style(_read_games(), "alice", model=gostyle.StyleModel.load(path))
    assert np.isfinite([[score.low, score.value, score.high] for score in estimates.values()]).all()
    return len(str(estimates))
