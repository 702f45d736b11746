"""The base class of model components: frozen dataclasses of arrays, validated when they are loaded."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Any, NamedTuple, Self, get_args

import numpy as np
from numpy.typing import NDArray

from gostyle.storage import Arrays

FloatArray = NDArray[np.floating[Any]]
IntArray = NDArray[np.integer[Any]]
BoolArray = NDArray[np.bool_]

MAX_ABS_WEIGHT = np.float32(1e8)


class StorageKey(NamedTuple):
    """The name of a field's array in model files. It is part of the file format; the field's name is not."""

    name: str


@dataclass(frozen=True, eq=False, repr=False)
class ModelComponent:
    """A group of arrays and nested components. Each field is declared as `Annotated[T, StorageKey(name)]`."""

    @classmethod
    def _iter_stored_fields(cls, prefix: str) -> Iterator[tuple[str, Any, str]]:
        """Yield the name, the type and the full storage key of each field."""
        for field in fields(cls):
            field_type, key = get_args(field.type)
            yield field.name, field_type, f"{prefix}.{key.name}"

    def to_arrays(self, prefix: str) -> Arrays:
        """Return every array of the component, under its storage key after `prefix` and a dot."""
        arrays: Arrays = {}
        for name, _, key in self._iter_stored_fields(prefix):
            value = getattr(self, name)
            arrays |= value.to_arrays(key) if isinstance(value, ModelComponent) else {key: np.asarray(value)}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Arrays, prefix: str) -> Self:
        """Invert `to_arrays`. Raises KeyError for a missing array and ValueError for an invalid one."""

        def load_field(field_type: Any, key: str) -> Any:
            if isinstance(field_type, type) and issubclass(field_type, ModelComponent):
                return field_type.from_arrays(arrays, key)
            return check_stored_array(key, arrays[key])

        stored_fields = cls._iter_stored_fields(prefix)
        return cls(**{name: load_field(field_type, key) for name, field_type, key in stored_fields})

    def check_layouts(self, **layouts: tuple[Any, ...]) -> None:
        """Raise ValueError unless each named field is C-contiguous and has the given (dtype, *shape)."""
        for name, (dtype, *shape) in layouts.items():
            array = getattr(self, name)
            if not np.issubdtype(array.dtype, dtype) or list(array.shape) != shape:
                raise ValueError(
                    f"{name} is {array.dtype} {array.shape}, expected {dtype.__name__} {tuple(shape)}"
                )
            if not array.flags.c_contiguous:
                raise ValueError(f"{name} must be C-contiguous")

    def has_same_arrays(self, other: Self) -> bool:
        """Return whether both components would be stored identically."""
        pairs = zip(self.to_arrays("").values(), other.to_arrays("").values(), strict=True)
        return self is other or all(np.array_equal(left, right) for left, right in pairs)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))


def check_stored_array(key: str, array: NDArray[Any]) -> NDArray[Any]:
    """Return `array` as read-only. Raises ValueError if it has a float that is NaN or too large."""
    if array.dtype.kind == "f" and not (np.abs(array) < MAX_ABS_WEIGHT).all():
        raise ValueError(f"{key} must be finite and below {MAX_ABS_WEIGHT:g} in magnitude")
    array.flags.writeable = False  # bundled models are shared by all callers
    return array


def to_float32_arrays(*values: Any) -> list[NDArray[np.float32]]:
    """Convert each value to a C-contiguous float32 array."""
    return [np.array(value, np.float32, order="C") for value in values]
