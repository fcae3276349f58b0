"""A data frame or a dict of columns, as the typed columns that the shared reader takes."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._convert import is_frame, is_from, is_missing


class Times(NamedTuple):
    microseconds: NDArray[np.int64]
    missing: NDArray[np.bool_]


def source(data: Any) -> object:
    """An experiment, a list of files or stores, or a list of named columns."""
    if isinstance(data, _native.Experiment):
        return data
    if isinstance(data, (str, os.PathLike)):
        return [os.fsdecode(data)]
    if isinstance(data, (list, tuple)) and data and isinstance(data[0], (str, os.PathLike)):
        return [os.fsdecode(path) for path in data]
    columns = [(str(name), column(values, name)) for name, values in named_columns(data)]
    if not columns:
        raise ValueError("the table has no columns")
    return columns


def named_columns(data: Any) -> Iterable[tuple[object, Any]]:
    if is_from(data, "polars", "DataFrame"):
        return data.to_dict().items()  # type: ignore[no-any-return]
    if is_from(data, "pandas", "DataFrame"):
        # After `groupby` or `set_index`, the arms or the dates are in the index.
        index = data.index
        levels = [index.get_level_values(level) for level in range(index.nlevels)]
        kept = [
            ("date" if level.name is None else level.name, level.to_series())
            for level in levels
            if level.name is not None or level.dtype.kind == "M"
        ]
        return [(name, values) for name, values in kept if name not in data] + list(data.items())
    if isinstance(data, Mapping):
        return data.items()
    raise TypeError(
        "the data must be a pandas or polars DataFrame, a dict of columns, a path, a list of "
        f"paths or an Experiment, not {type(data).__name__}"
    )


def column(values: Any, name: object) -> object:
    if (
        isinstance(values, (str, bytes, Mapping))
        or is_frame(values)
        or not isinstance(values, Iterable)
    ):
        raise TypeError(
            f"the column {name!r} must be a list or an array, not {type(values).__name__}"
        )
    if is_from(values, "pandas", "Series"):
        return pandas_column(values, name)
    if is_from(values, "polars", "Series"):
        return polars_column(values, name)
    if isinstance(values, np.ndarray) and not np.ma.is_masked(values):
        return array_column(values, name)
    cells = list(values)
    if set(map(type, cells)) in ({float}, {int}, {bool}):
        return array_column(np.array(cells, dtype=object if has_huge_int(cells) else None), name)
    return texts(cells)


def has_huge_int(cells: list[Any]) -> bool:
    return isinstance(cells[0], int) and not -(2**63) <= min(cells) <= max(cells) < 2**63


def array_column(array: NDArray[Any], name: object) -> object:
    if array.ndim != 1:
        raise ValueError(f"the column {name!r} must have one axis, not the shape {array.shape}")
    kind = array.dtype.kind
    if kind == "f":
        return np.require(array, np.float64, ["A", "E"])
    if kind == "b":
        return np.asarray(array)
    if kind in "iu" and (array.dtype != np.uint64 or array.max(initial=0) < 2**63):
        return np.require(array, np.int64, ["A", "E"]), np.zeros(len(array), dtype=bool)
    if kind == "M":
        return Times(array.astype("datetime64[us]").view(np.int64), np.isnat(array))
    if kind == "m":
        return array / np.timedelta64(1, "s")
    return texts(array.tolist())


def pandas_column(series: Any, name: object) -> object:
    kind = series.dtype.kind
    if kind == "M":
        return array_column(series.to_numpy("datetime64[us]", na_value=np.datetime64("NaT")), name)
    if isinstance(series.dtype, np.dtype) and kind != "O":
        return array_column(series.to_numpy(), name)
    if kind == "f":
        return series.to_numpy(np.float64, na_value=np.nan)
    if kind == "i":
        return series.to_numpy(np.int64, na_value=0), series.isna().to_numpy()
    if isinstance(series.dtype, sys.modules["pandas"].CategoricalDtype):
        # A missing value has the code -1.
        names = np.array([*texts(series.cat.categories.tolist()), ""], dtype=object)
        return names[series.cat.codes.to_numpy()].tolist()
    if sys.modules["pandas"].api.types.infer_dtype(series) != "string":
        return texts(series.tolist())
    if getattr(series.dtype, "storage", None) == "pyarrow":
        return arrow_texts(series)
    return series.to_numpy(object, na_value="").tolist()


def arrow_texts(series: Any) -> tuple[bytes, NDArray[np.int64]]:
    """Arrow's own buffers, since a Python string for each row would cost more than the analysis."""
    arrow = sys.modules["pyarrow"]
    cells = arrow.chunked_array(arrow.array(series).cast(arrow.large_string()).fill_null(""))
    cells = cells.combine_chunks()
    _, offsets, utf8 = cells.buffers()
    offsets = np.frombuffer(offsets, np.int64, len(cells) + 1, 8 * cells.offset)
    return utf8[offsets[0] : offsets[-1]].to_pybytes(), offsets[1:] - offsets[0]


def polars_column(series: Any, name: object) -> object:
    polars, dtype = sys.modules["polars"], series.dtype
    if dtype in (polars.String, polars.Categorical, polars.Enum):
        cells = series.cast(polars.String).fill_null("")
        ends = cells.str.len_bytes().cast(polars.Int64).cum_sum()
        return cells.str.join("").cast(polars.Binary).item(), ends.to_numpy()
    if dtype in (polars.Int8, polars.Int16, polars.Int32, polars.Int64):
        return series.fill_null(0).cast(polars.Int64).to_numpy(), series.is_null().to_numpy()
    is_typed = dtype.is_float() or dtype in (polars.Date, polars.Datetime, polars.Duration)
    if is_typed or (
        dtype in (polars.Boolean, polars.UInt32, polars.UInt64) and not series.has_nulls()
    ):
        return array_column(series.to_numpy(), name)
    return texts(series.to_list())


def texts(cells: list[Any]) -> list[str]:
    """Cells of any kind, as the texts that a file would have."""
    return [cell if type(cell) is str else text(cell) for cell in cells]


def text(cell: object) -> str:
    if is_missing(cell):
        return ""
    if isinstance(cell, (bool, np.bool_)):
        return "true" if cell else "false"
    if isinstance(cell, (float, np.floating)):
        return repr(float(cell)).removesuffix(".0")
    if isinstance(cell, (list, tuple, dict, np.ndarray)):
        return _native.to_json(cell)
    return str(cell)
