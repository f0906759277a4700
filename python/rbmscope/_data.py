"""Hands arrays and tables to the native code as files, so that they are read exactly as on the command line."""

import csv
import json
import os
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse


class Folder:
    """A private temporary folder, which is removed with this object."""

    def __init__(self) -> None:
        self.path = Path(tempfile.mkdtemp(prefix="rbmscope-"))
        self.remove = weakref.finalize(self, _remove, self.path, os.getpid())


def _remove(path: Path, owner: int) -> None:
    # A forked process must leave its parent's folders alone.
    if os.getpid() == owner:
        shutil.rmtree(path, ignore_errors=True)


@dataclass
class Rows:
    """A file of rows, with the `data.*` settings that leave nothing about its layout to be guessed."""

    path: str
    reading: dict[str, str]
    folder: Folder
    column_types: dict[str, str] = field(default_factory=dict)

    def settings(self) -> dict[str, Any]:
        types = {"data.columns": self.column_types} if self.column_types else {}
        return {"data.source": self.path, **self.reading, **types}


def write_rows(data: Any, labels: Any = None) -> Rows:
    """Write a data frame, a sparse matrix or an array, and perhaps a label for each row."""
    folder = Folder()
    rows = _write_table(data, folder) if isinstance(data, pd.DataFrame) else _write_array(data, folder)
    rows.reading["data.label_column"] = "none"
    if labels is not None:
        np.save(folder.path / "labels.npy", labels)
        rows.reading["data.label_file"] = str(folder.path / "labels.npy")
    return rows


def _write_array(data: Any, folder: Folder) -> Rows:
    path = folder.path / "rows.npz"
    if sparse.issparse(data):
        data = sparse.csr_matrix(data, copy=True)
        data.sum_duplicates()
        sparse.save_npz(path, data, compressed=False)
        values = data.data
    else:
        values = np.asarray(data)
        np.savez(path, x=values)
    # A table would drop its constant columns. Rows of 0 and 1 keep a unit for every column, as in BernoulliRBM.
    is_binary = bool(((values == 0) | (values == 1)).all())
    return Rows(str(path), {}, folder, {"*": "grey"} if is_binary else {})


def _write_table(table: Any, folder: Folder) -> Rows:
    names = [str(name) for name in table.columns]
    if len(set(names)) < len(names):
        raise ValueError(f"The table has two columns named {max(names, key=names.count)!r}.")
    if table.empty:
        raise ValueError(f"The table is empty: it has {len(table)} rows and {len(names)} columns.")
    types = {}
    for name, (_, column) in zip(names, table.items(), strict=True):
        if pd.api.types.is_complex_dtype(column) or (column.dtype.kind == "f" and np.isinf(column).any()):
            raise ValueError(f"The column {name!r} holds infinite or complex numbers.")
        if column.dtype.kind in "mM":
            types[name] = "ignore"
        elif isinstance(column.dtype, pd.CategoricalDtype) and column.nunique() > 2:
            types[name] = "category"
    path = folder.path / "rows.csv"
    table.to_csv(path, header=names, index=False, na_rep="NA", quoting=csv.QUOTE_NONNUMERIC)
    return Rows(str(path), {"data.header": "yes", "data.separator": "comma", "data.decimal": "point"}, folder, types)


def type_of(column: Any) -> Any:
    """A column's type. Gaps make pandas keep truth values and numbers as objects, so their own type is looked for."""
    return column.convert_dtypes().dtype if column.dtype == object else column.dtype


def as_type(cells: list[str], dtype: Any) -> Any:
    """Turn the model's cells back into values for a column of this type, if the type is known."""
    column = pd.Series(cells)
    if isinstance(dtype, pd.CategoricalDtype):
        if pd.api.types.is_numeric_dtype(dtype.categories):
            return as_type(cells, dtype.categories.dtype).astype(dtype.categories.dtype).astype(dtype)
        return column.map({str(value).strip(): value for value in dtype.categories}).astype(dtype)
    if pd.api.types.is_bool_dtype(dtype) or (dtype is None and set(cells) <= {"True", "False"}):
        return column.isin(["1", "True"])
    numbers = pd.to_numeric(column, errors="coerce")
    is_numeric = numbers.notna().all() if dtype is None else pd.api.types.is_numeric_dtype(dtype)
    return numbers if is_numeric else column


def assignments(settings: Mapping[str, Any]) -> list[str]:
    """Each setting as `--set` takes it."""
    return [f"{key}={_as_toml(key, value)}" for key, value in settings.items()]


def _as_toml(key: str, value: Any) -> str:
    if isinstance(value, np.generic | np.ndarray):
        value = value.tolist()
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_as_toml(key, str(name))} = {_as_toml(key, of)}" for name, of in value.items()) + "}"
    if isinstance(value, list | tuple | range):
        return "[" + ", ".join(_as_toml(key, item) for item in value) + "]"
    if isinstance(value, os.PathLike):
        value = os.fspath(value)
    if not isinstance(value, str | int | float):
        raise ValueError(f"`{key}` cannot be {value!r}.")
    return json.dumps(value, ensure_ascii=False)
