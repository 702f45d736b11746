"""The models that ship with the package. Each file is read once, on first use, and is read-only."""

from collections.abc import Hashable
from functools import cache
from pathlib import Path
from typing import Any, cast

from gostyle.models.serialization import ModelComponent
from gostyle.storage import Arrays, FileFormat, open_model_file

MODEL_DIRECTORY = Path(__file__).with_name("data")
FILE_FORMAT = FileFormat("bundled model", version=1)


def load_bundled_component[C: ModelComponent](component_type: type[C], file_stem: str, prefix: str) -> C:
    """Return the cached component stored under `prefix` in the bundled file `file_stem`.npz."""
    return _load_component(cast(Hashable, component_type), file_stem, prefix)


@cache
def _load_component(component_type: type[ModelComponent], file_stem: str, prefix: str) -> Any:
    return component_type.from_arrays(_load_arrays(file_stem), prefix)


@cache
def _load_arrays(file_stem: str) -> Arrays:
    with open_model_file(MODEL_DIRECTORY / f"{file_stem}.npz", FILE_FORMAT) as (_, arrays):
        return arrays
