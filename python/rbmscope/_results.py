"""Whole experiments: train or open them, and get their numbers and figures."""

import io
import os
import subprocess
import tempfile
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, overload

import pandas as pd

from . import _native, _window
from ._data import Folder, assignments, write_rows
from ._progress import Watch

if TYPE_CHECKING:
    from ._estimators import RBM, RBMClassifier

StrPath = str | os.PathLike[str]


def _options(keywords: Mapping[str, Any]) -> list[str]:
    """Keywords as a command's options: `x_range=(0, 5)` becomes `--x-range=0,5`."""
    options = []
    for name, value in keywords.items():
        flag = "--" + name.replace("_", "-")
        if value is True:
            options.append(flag)
        elif value is not None and value is not False:
            options.append(f"{flag}={','.join(map(str, value)) if isinstance(value, list | tuple) else value}")
    return options


class Figure:
    """One of rbmscope's figures. A notebook shows it inline."""

    def __init__(self, results: _native.Results, options: Mapping[str, Any]) -> None:
        self._results, self._options = results, dict(options)
        folder = Folder()
        self.save(folder.path / "figure.png", **({} if "size" in options else {"size": "900x560"}))
        self._png = (folder.path / "figure.png").read_bytes()

    def save(self, path: StrPath, **options: Any) -> None:
        """Write the figure in the format that the path ends in, with any further options of `rbmscope plot`."""
        with Watch() as watch:
            self._results.plot(_options({**self._options, **options, "out": os.fspath(path)}), watch)

    def _repr_png_(self) -> bytes:
        return self._png


class Results:
    """The metrics and the models of an experiment. `rbmscope.run` and `rbmscope.open` make one."""

    def __init__(self, native: _native.Results, folders: tuple[Folder, ...] = ()) -> None:
        # The folders hold data that came from memory, and must last as long as the results.
        self._native, self._folders = native, folders

    @property
    def arms(self) -> list[str]:
        """The ids of the arms."""
        return self._native.arms()

    @property
    def seeds(self) -> list[int]:
        """The seeds that every arm was trained with."""
        return self._native.seeds()

    @property
    def experiment(self) -> str:
        """The text of the experiment, with every setting that was chosen for it."""
        return self._native.experiment()

    def metrics(self) -> pd.DataFrame:
        """Every measurement, in the columns `arm`, `seed`, `epoch`, `metric` and `value`."""
        return pd.DataFrame(self._native.metrics(), columns=["arm", "seed", "epoch", "metric", "value"])

    @overload
    def table(self, *, format: Literal["latex", "text"], **options: Any) -> str: ...

    @overload
    def table(self, *, format: Literal["csv"] = "csv", **options: Any) -> pd.DataFrame: ...

    def table(self, *, format: str = "csv", **options: Any) -> pd.DataFrame | str:
        """Each arm's means over seeds, with paired differences from a baseline.

        The options are those of `rbmscope table`, such as `baseline="dense"` and `metric=["nll", "nll_test"]`.
        With `format="latex"` or `format="text"`, the table is returned as text.
        """
        text = self._native.table(_options({**options, "format": format}), Watch(0))
        if format != "csv":
            return text
        names = {"arm": str, "baseline": str}
        return pd.read_csv(io.StringIO(text), dtype=names, keep_default_na=False, na_values=[""])

    def plot(self, metric: str | None = None, **options: Any) -> Figure:
        """Draw a metric of every arm, or a `view` of one run.

        The options are those of `rbmscope plot`, such as `dashed="nll_test"`, or `view="filters", arm="ncg"`.
        """
        return Figure(self._native, {"metric": metric, **options})

    def model(self, arm: str | None = None, seed: int | None = None) -> "RBM | RBMClassifier":
        """One run's last model, as a fitted estimator. By default it is the last arm's first seed."""
        from ._estimators import estimator_of

        model, _ = self._native.model(arm or self.arms[-1], self.seeds[0] if seed is None else seed)
        return estimator_of(model)

    def save(self, path: StrPath) -> None:
        """Write an archive if the path ends in `.zip`, and otherwise a new run folder."""
        path = Path(path)
        if path.suffix.lower() == ".zip" or not self._folders:
            return self._native.save(path, Watch(0))
        # Data from memory has no lasting file, so the folder needs the copy that an archive holds.
        if path.exists():
            raise FileExistsError(f"{path} exists already; choose a new folder.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=path.parent) as beside:
            self._native.save(Path(beside, "all.zip"), Watch(0))
            with zipfile.ZipFile(Path(beside, "all.zip")) as archive:
                archive.extractall(Path(beside, "all"))
            Path(beside, "all").rename(path)

    def show(self) -> subprocess.Popen[bytes]:
        """Open these results in the window, and return its process."""
        return _window.show("results.zip", self.save)

    def __repr__(self) -> str:
        return f"<rbmscope.Results of the arms {self.arms} with the seeds {self.seeds}>"


def train(source: str, is_text: bool, settings: Mapping[str, Any], watch: Watch) -> _native.Results:
    """Train an experiment, and warn if Ctrl-C cut it short."""
    with watch:
        native = _native.Results.train(source, is_text, assignments(settings), watch)
    if not native.is_finished():
        warnings.warn("Training was interrupted, and the models so far are kept.", stacklevel=4)
    return native


def _checked(results: Results) -> Results:
    for fault in results._native.faults():
        warnings.warn(fault, stacklevel=3)
    return results


def run(
    experiment: StrPath | None = None,
    *,
    data: Any = None,
    labels: Any = None,
    settings: Mapping[str, Any] | None = None,
    n_jobs: int | None = None,
    verbose: int | None = None,
) -> Results:
    """Train an experiment, as `rbmscope run` does. Ctrl-C stops training, and returns the results so far.

    Parameters
    ----------
    experiment
        The name of a preset, the path of an experiment file or of data, or the text of an experiment file. Without
        it, a dense model, NCG and the budget rule are compared on `data`.
    data, labels
        A data frame, an array or a sparse matrix in place of the experiment's own data, and a class for each row.
    settings
        Shared settings by their keys, such as `{"seeds": 5, "train.rate": 0.1}`.
    n_jobs
        The most threads to use. By default all cores work, and the results are the same.
    verbose
        Whether to show progress. By default it is shown in a terminal and in a notebook.
    """
    given: dict[str, Any] = {}
    folders: tuple[Folder, ...] = ()
    if data is not None:
        rows = write_rows(data, None if labels is None else pd.Series(labels).astype(str).to_numpy(dtype=str))
        given, folders = {**rows.settings(), "data.labels": labels is not None}, (rows.folder,)
        if experiment is None:
            experiment, given["name"] = rows.path, "Three wirings"
    elif experiment is None or labels is not None:
        raise ValueError("Give an experiment or `data`. `labels` go with `data`.")
    source = os.fspath(experiment)
    is_text = isinstance(experiment, str) and "=" in source and not os.path.exists(source)
    native = train(source, is_text, {**given, **(settings or {})}, Watch(verbose, n_jobs))
    return _checked(Results(native, folders))


def open(path: StrPath) -> Results:
    """Open a run folder or an archive. Anything that is damaged in it is named in a warning."""
    Path(path).stat()
    with Watch() as watch:
        return _checked(Results(_native.Results.open(path, watch)))
