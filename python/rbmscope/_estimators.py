"""`RBM` and `RBMClassifier`, which follow scikit-learn's conventions."""

import numbers
import os
import re
import subprocess
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from . import _native, _window
from ._data import Folder, Rows, as_type, type_of, write_rows
from ._progress import Watch
from ._results import Results, train

Floats = NDArray[np.floating[Any]]

# The NLL during training is left unmeasured, since on a large model it would take longer than training.
EXPERIMENT = "format = 2\nname = 'A model from Python'\nmeasure.nll = 'off'\n[[arm]]\nname = 'Model'"


class UnreliableEstimateWarning(UserWarning):
    """A likelihood or a sample could only be estimated, and the estimate failed a check."""


def _setting(key: str) -> Any:
    """A keyword for one of rbmscope's settings. `None` leaves the setting to be chosen from the data."""
    return field(default=None, metadata={"key": key})


def _seed(random_state: Any) -> int:
    is_seed = isinstance(random_state, numbers.Integral) and int(random_state) >= 0
    return int(random_state if is_seed else check_random_state(random_state).randint(2**31))


@dataclass(eq=False, repr=False)
class _Estimator(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    n_components: int | None = _setting("model.hidden")
    learning_rate: float | None = _setting("train.rate")
    batch_size: int | None = _setting("train.batch")
    n_iter: float | None = _setting("epochs")
    verbose: int | None = None
    random_state: Any = None
    mask: Any = None
    density: float | None = _setting("mask.density")
    neighbors: int | None = _setting("mask.neighbors")
    rule: str | None = None
    budget: float | None = _setting("mask.budget")
    sampler: str | None = _setting("train.sampler")
    steps: int | None = _setting("train.steps")
    momentum: float | None = _setting("train.momentum")
    decay: float | None = _setting("train.decay")
    centering: bool | None = _setting("train.centering")
    schedule: str | None = _setting("train.schedule")
    init_scale: float | None = _setting("model.init_scale")
    validation_rows: int | None = _setting("data.validation_rows")
    column_types: Mapping[Any, str] | None = None
    settings: Mapping[str, Any] | None = None
    n_jobs: int | None = None

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _watch(self) -> Watch:
        return Watch(self.verbose, self.n_jobs)

    def _checked(self, X: Any, *, reset: bool) -> Any:
        """`X` as a data frame if the model's columns have names, and otherwise as an array or a sparse matrix."""
        if reset:
            is_named = isinstance(X, pd.DataFrame) and not (
                isinstance(X.columns, pd.RangeIndex) and all(map(pd.api.types.is_numeric_dtype, X.dtypes))
            )
            self._types = {str(name): type_of(column) for name, column in X.items()} if is_named else None
        else:
            check_is_fitted(self)
        if self._types is not None and isinstance(X, pd.DataFrame):
            return self._checked_table(X, self._types, reset=reset)
        X = validate_data(
            self,
            X,
            reset=reset,
            accept_sparse="csr" if self._types is None else False,
            dtype=[np.float64, np.float32] if self._types is None else None,
            ensure_all_finite="allow-nan",
        )
        return X if self._types is None else pd.DataFrame(X, columns=list(self._types)).infer_objects()

    def _checked_table(self, table: Any, names: Mapping[str, Any], *, reset: bool) -> Any:
        if reset:
            return validate_data(self, table, reset=True, skip_check_array=True)
        needed = self._model.columns() or list(names)
        missing = sorted(set(needed) - set(map(str, table.columns)))
        if missing:
            raise ValueError(f"The table lacks the columns {missing}, which the model was trained on.")
        return table

    def _all_settings(self, rows: Rows) -> dict[str, Any]:
        named = {str(name): kind for name, kind in (self.column_types or {}).items()}
        if self._types is None:
            named = {f"column {int(name) + 1}" if name.isdigit() else name: kind for name, kind in named.items()}
        if named:
            rows.column_types.pop("*", None)
        rows.column_types.update(named)
        settings = {"seeds": [_seed(self.random_state)], **rows.settings()}
        for keyword in fields(self):
            if "key" in keyword.metadata and getattr(self, keyword.name) is not None:
                settings[keyword.metadata["key"]] = getattr(self, keyword.name)
        if self.mask is not None and not isinstance(self.mask, str):
            mask = check_array(self.mask, input_name="mask")
            if not np.isin(mask, [0, 1]).all():
                raise ValueError("A mask must hold only 0 and 1, or False and True.")
            np.save(rows.folder.path / "mask.npy", mask.astype(np.uint8))
            settings |= {"mask.pattern": "file", "mask.path": rows.folder.path / "mask.npy"}
        elif self.mask is None and (self.density is not None or self.rule == "ncg"):
            settings["mask.pattern"] = "random"
        for text, choice, formula in [
            (self.mask, "mask.pattern", "mask.formula"),
            (self.rule, "mask.rule", "mask.score"),
        ]:
            if isinstance(text, str):
                settings |= {choice: text} if text in _native.choices(choice) else {choice: "formula", formula: text}
        if not isinstance(self.rule, str | None):
            raise ValueError(f"`rule` must be a name or a formula, not {self.rule!r}.")
        return {**settings, **(self.settings or {})}

    def _fit(self, X: Any, labels: Any) -> None:
        # A fit that fails must not leave an older model behind, which would not suit the new columns.
        for name in ("_model", "_run"):
            self.__dict__.pop(name, None)
        if X.shape[0] == 1:
            raise ValueError("A model cannot learn from one sample; give at least two rows.")
        rows = write_rows(X, labels)
        settings = {"data.labels": labels is not None, **self._all_settings(rows)}
        run = train(EXPERIMENT, True, settings, self._watch())
        model, epochs = run.model("model", run.seeds()[0])
        self._take(model)
        self._run: Results | None = Results(run, (rows.folder,))
        self.n_iter_ = epochs
        ignored = [name for name in self._input_names() if name not in (model.columns() or [name])]
        if ignored:
            reasons = " ".join(run.findings())
            warnings.warn(
                f"The model ignores the columns {ignored}; `column_types` can change that. {reasons}", stacklevel=3
            )

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "_model")

    def _take(self, model: _native.Model) -> None:
        weights, visible, hidden, mask = (np.frombuffer(numbers, np.float32) for numbers in model.parameters())
        self._model, self._n_features_out = model, len(hidden)
        self.components_ = weights.reshape(len(hidden), -1)
        self.intercept_visible_, self.intercept_hidden_ = visible, hidden
        self.mask_ = mask.reshape(len(hidden), -1).astype(bool)

    def _input_names(self) -> list[str]:
        return list(self._types or (f"column {number + 1}" for number in range(self.n_features_in_)))

    def _rows(self, X: Any) -> Rows:
        return write_rows(self._checked(X, reset=False))

    def _as_input(self, table: Any) -> Any:
        """A table of the model's columns in the form that `fit` was given. An array has NaN in ignored columns."""
        return table if self._types is not None else table.reindex(columns=self._input_names()).to_numpy(float)

    @property
    def results_(self) -> Results:
        """The run that `fit` made, with its metrics and figures. A loaded or unpickled model has none."""
        run: Results | None = getattr(self, "_run", None)
        if run is None:
            raise AttributeError("Only a model that was fitted in this process has results_.")
        return run

    def transform(self, X: Any) -> Floats:
        """Each hidden unit's probability of being on, for each row."""
        X = self._checked(X, reset=False)
        with self._watch() as watch:
            features = np.frombuffer(self._model.features(write_rows(X), watch), np.float32)
        is_single = getattr(X, "dtype", None) == np.float32
        return features.reshape(X.shape[0], self._n_features_out).astype(np.float32 if is_single else np.float64)

    def score_samples(self, X: Any) -> Floats:
        """The log-probability of each row, in nats. With real columns it is a log-density, in the data's own units.

        It is exact up to 25 hidden units, or 25 binary visible units. Otherwise the first call estimates the partition
        function, and warns if that estimate is not reliable. The sum over missing cells is always
        estimated. Grey pixels are rounded.
        """
        rows = self._rows(X)
        rows.reading["data.binarize"] = "threshold"
        with self._watch() as watch:
            scores, doubt = self._model.scores(rows, watch)
        if doubt is not None:
            warnings.warn(f"The scores are not reliable: {doubt}.", UnreliableEstimateWarning, stacklevel=2)
        return np.frombuffer(scores, np.float64)

    def _sample(self, n_samples: int, random_state: Any, label: int | None) -> Any:
        if not isinstance(n_samples, numbers.Integral) or not 1 <= n_samples < 2**32:
            raise ValueError(f"n_samples must be a whole number from 1 to 2**32, not {n_samples!r}.")
        seed = _seed(self.random_state if random_state is None else random_state)
        with self._watch() as watch:
            pixels, cells, doubt = self._model.samples(int(n_samples), seed, label, watch)
        if doubt is not None:
            warnings.warn(f"The samples are not reliable: {doubt}.", UnreliableEstimateWarning, stacklevel=3)
        names = self._model.columns()
        if names is None:
            images = np.frombuffer(pixels, np.uint8).reshape(n_samples, -1).astype(float)
            has_names = self._types is not None and len(self._types) == images.shape[1]
            return pd.DataFrame(images, columns=self._input_names()) if has_names else images
        columns = zip(names, zip(*cells, strict=True), strict=True)
        types = self._types or {}
        return self._as_input(pd.DataFrame({name: as_type(list(of), types.get(name)) for name, of in columns}))

    def complete(self, X: Any) -> Any:
        """A copy of `X` with each missing cell filled in from the other cells of its row.

        A real column gets its expected value, and any other column its likeliest value. Ignored columns stay as they are.
        """
        X = self._checked(X, reset=False)
        is_table = isinstance(X, pd.DataFrame)
        table = X.copy() if is_table else pd.DataFrame(X if isinstance(X, np.ndarray) else X.toarray(), copy=True)
        if self._model.columns() is None:
            table.iloc[:, :] = self._complete_images(table.to_numpy(float))
        else:
            self._complete_table(table, write_rows(X), list(map(str, table)) if is_table else self._input_names())
        return table if is_table else table.to_numpy()

    def _complete_table(self, table: Any, rows: Rows, names: list[str]) -> None:
        with self._watch() as watch:
            guesses = pd.DataFrame(self._model.missing_cells(rows, watch), columns=["row", "name", "cell"])
        for name, of_column in guesses.groupby("name"):
            place = names.index(str(name))
            # The model also guesses at a value that it has never seen, but only gaps are filled.
            gaps = of_column[table.iloc[of_column["row"], place].isna().to_numpy()]
            values = as_type(gaps["cell"].tolist(), (self._types or {}).get(str(name)))
            column = table.iloc[:, place]
            filled = column.astype(object)
            filled.iloc[gaps["row"]] = values.to_numpy()
            is_typed = isinstance(column.dtype, pd.CategoricalDtype) and values.isin(column.dtype.categories).all()
            table.isetitem(place, filled.astype(column.dtype) if is_typed else filled.infer_objects())

    def _complete_images(self, images: Floats) -> Floats:
        gaps = np.isnan(images)
        if images.shape[1] != self.mask_.shape[1] or not np.isin(images[~gaps], [0, 1]).all():
            raise ValueError(f"This model can complete only rows of {self.mask_.shape[1]} values that are 0, 1 or NaN.")
        lacking = gaps.any(axis=1)
        known = [[None if np.isnan(pixel) else bool(pixel) for pixel in image] for image in images[lacking]]
        with self._watch() as watch:
            chances = np.array(self._model.missing_pixels(known, watch)).reshape(len(known), -1 if known else 0)
        filled = images.copy()
        if known:
            filled[lacking] = np.where(gaps[lacking], chances[:, : images.shape[1]] > 0.5, images[lacking])
        return filled

    def couplings(self) -> pd.DataFrame:
        """How strongly the model ties each pair of columns together, once all other columns are known."""
        check_is_fitted(self)
        with self._watch() as watch:
            strengths = np.frombuffer(self._model.couplings(watch), np.float32)
        count, names = self.mask_.shape[1], self._model.columns()
        if names is not None and self._types is None:
            places = [self._input_names().index(name) for name in names]
            return pd.DataFrame(strengths.reshape(count, count), index=places, columns=places)
        return pd.DataFrame(strengths.reshape(count, count), index=names, columns=names)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the model as an `.npz` file, which the `rbmscope` command and the window open."""
        check_is_fitted(self)
        self._model.save(path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a model file as a fitted estimator. It takes data in the form that it was trained on."""
        Path(path).stat()
        estimator = estimator_of(_native.Model.open(path, Watch(0)))
        if not isinstance(estimator, cls):
            raise ValueError(f"{os.fspath(path)} must be loaded with {type(estimator).__name__}.load.")
        return estimator

    def show(self) -> subprocess.Popen[bytes]:
        """Open the window on the run that made this model, or else on the model alone. Returns its process."""
        check_is_fitted(self)
        return _window.show("model.npz", self.save) if self._run is None else self._run.show()

    def __getstate__(self) -> dict[str, Any]:
        # A pickle holds the model's file, and none of the training data.
        state = dict(super().__getstate__())
        if "_model" in state:
            folder = Folder()
            self.save(folder.path / "model.npz")
            state |= {"_model": (folder.path / "model.npz").read_bytes(), "_run": None}
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_model" in state:
            folder = Folder()
            (folder.path / "model.npz").write_bytes(state["_model"])
            state = {**state, "_model": _native.Model.open(folder.path / "model.npz", Watch(0))}
        super().__setstate__(state)


@dataclass(eq=False, repr=False)
class RBM(_Estimator):
    """A Restricted Boltzmann Machine with binary, category and real units, and a mask of links.

    It takes arrays, sparse matrices and data frames, with gaps. Each column's type is inferred as on the command line.
    Every parameter that is left as `None` is chosen from the data, by short trials on held-out rows.

    Parameters
    ----------
    n_components, learning_rate, batch_size, n_iter, random_state
        As in `sklearn.neural_network.BernoulliRBM`: hidden units, step size, rows in a batch, epochs, and the seed.
    verbose
        Whether to show progress. By default it is shown in a terminal and in a notebook.
    mask
        The links to start with: an array of 0 and 1 with a row for each hidden unit, the name of a pattern such as
        `"spiral"`, or a formula such as `"dist <= 3"`. By default every link is present.
    density, neighbors
        The share of the links in the pattern `"random"`, and each unit's links in a pattern such as `"spiral"`.
    rule
        How the mask changes: a name such as `"ncg"` or `"budget"`, or a formula that scores each link, such as
        `"abs(w) * sd"`. By default the mask stays fixed.
    budget
        The share of the links that a rule keeps.
    sampler, steps
        `"cd"`, `"pcd"` or `"tempering"`, and its Gibbs steps for each batch.
    momentum, decay, centering, schedule, init_scale
        The settings of the same names under `[train]` and `[model]` in an experiment file.
    validation_rows
        The rows that are held out for the trials, and are not trained on.
    column_types
        `"binary"`, `"category"`, `"real"`, `"grey"` or `"ignore"`, by a column's name or its index in an array.
    settings
        Any other settings, by their keys in an experiment file, such as `{"train.replicas": 20}`.
    n_jobs
        The most threads to use. By default all cores work, and the model is the same.

    Attributes
    ----------
    components_
        The weights, with a row for each hidden unit and a column for each visible unit. An absent link has 0.
        A category has a unit for each value, and a real column has two.
    intercept_visible_, intercept_hidden_
        The biases.
    mask_
        Whether each hidden unit is linked to each column that the model uses.
    n_iter_
        The epochs that were trained.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on the rows of `X`. Ctrl-C stops training with a warning, and keeps the model so far."""
        self._fit(self._checked(X, reset=True), None)
        return self

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of `score_samples`, by which `GridSearchCV` compares models."""
        return float(self.score_samples(X).mean())

    def sample(self, n_samples: int = 1, *, random_state: Any = None) -> Any:
        """Rows that follow the model, in the form that `fit` was given. Pixels are 0 or 1."""
        check_is_fitted(self)
        return self._sample(n_samples, random_state, None)


@dataclass(eq=False, repr=False)
class RBMClassifier(ClassifierMixin, _Estimator):
    """An `RBM` that also learns a class for each row, and predicts it exactly.

    It has the parameters and the attributes of `RBM`, and `classes_`. `score_samples` sums over the classes.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Train on the rows of `X` and their classes. Ctrl-C stops training, and keeps the model so far."""
        if y is None:
            raise ValueError("RBMClassifier requires y to be passed, but the target y is None.")
        X, y = self._checked(X, reset=True), column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        if pd.isna(y).any():
            raise ValueError("Input y contains NaN: every row needs a class.")
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("A classifier needs at least two classes, but the data has only one class.")
        self._class_names = _class_names(self.classes_)
        self._fit(X, np.array(self._class_names)[codes])
        return self

    def _place_of(self, index: int) -> int:
        """The model's own number for `classes_[index]`."""
        return self._model.classes().index(self._class_names[index])

    def predict_proba(self, X: Any) -> Floats:
        """The probability of each of `classes_`, for each row."""
        rows = self._rows(X)
        with self._watch() as watch:
            chances = np.frombuffer(self._model.class_probabilities(rows, watch), np.float64)
        return chances.reshape(-1, len(self.classes_))[
            :, [self._place_of(index) for index in range(len(self.classes_))]
        ]

    def predict(self, X: Any) -> NDArray[Any]:
        """The likeliest class of each row."""
        likeliest = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[likeliest])

    def sample(self, n_samples: int = 1, *, y: Any = None, random_state: Any = None) -> Any:
        """Rows that follow the model, of the class `y` if one is given."""
        check_is_fitted(self)
        if y is not None and y not in list(self.classes_):
            raise ValueError(f"y must be one of {self.classes_.tolist()}, not {y!r}.")
        return self._sample(
            n_samples, random_state, None if y is None else self._place_of(list(self.classes_).index(y))
        )


def _class_names(classes: NDArray[Any]) -> list[str]:
    """The classes' own names, so that a saved model has them. Numbers replace names that a file could misread."""
    names = [str(value) for value in classes]
    is_plain = all(re.fullmatch(r"0|-?[1-9]\d{0,6}|[A-Za-z][\w-]*( [\w-]+)*", name) for name in names)
    lower = {name.lower() for name in names}
    is_clear = len(lower) == len(names) and lower.isdisjoint({"na", "nan", "none", "null", "inf", "infinity"})
    return names if is_plain and is_clear else [str(number) for number in range(len(names))]


def estimator_of(model: _native.Model) -> RBM | RBMClassifier:
    """A fitted estimator for a model that was not trained by `fit`."""
    names, classes = model.columns(), model.classes()
    estimator = RBMClassifier() if classes else RBM()
    estimator._take(model)
    estimator.n_components, estimator._run = estimator._n_features_out, None
    width = model.array_width()
    estimator._types = dict.fromkeys(names) if names is not None and width is None else None
    estimator.n_features_in_ = width or estimator.mask_.shape[1]
    if isinstance(estimator, RBMClassifier):
        estimator._class_names, estimator.classes_ = classes, as_type(classes, None).to_numpy()
    return estimator
