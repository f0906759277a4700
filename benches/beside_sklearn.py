#!/usr/bin/env python3
"""Compare the Python package with scikit-learn's BernoulliRBM, on scikit-learn's digits and on one thread.

    pip install .
    python3 benches/beside_sklearn.py

Both sides try the same grid on the same validation rows. The test rows judge only the winners.
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rbmscope import RBM
from scipy.special import logsumexp
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import ParameterGrid, train_test_split
from sklearn.neural_network import BernoulliRBM
from sklearn.pipeline import make_pipeline
from threadpoolctl import threadpool_limits

Rows = NDArray[np.float64]
Maker = Callable[..., Any]

SIDES: dict[str, Maker] = {
    "BernoulliRBM": partial(BernoulliRBM, random_state=0),
    "rbmscope": partial(RBM, random_state=0, n_jobs=1, verbose=0, validation_rows=0),
}
GRID = ParameterGrid({"learning_rate": [0.003, 0.01, 0.03, 0.1, 0.3], "batch_size": [10, 50]})


def epoch_seconds(make: Maker, rows: Rows) -> float:
    """The time of a whole `fit` with PCD-1, over its epochs."""
    epochs = 200
    model = make(n_components=100, learning_rate=0.05, batch_size=20, n_iter=epochs)
    if isinstance(model, RBM):
        model.set_params(sampler="pcd", steps=1, centering=False, decay=0)
    began = time.perf_counter()
    model.fit(rows)
    return (time.perf_counter() - began) / epochs


def exact_nll(model: Any, rows: Rows) -> float:
    """The same sum over all hidden states judges both sides."""
    weights, visible, hidden = (
        np.asarray(values, float) for values in (model.components_, model.intercept_visible_, model.intercept_hidden_)
    )
    states = (np.arange(2 ** len(hidden))[:, None] >> np.arange(len(hidden))) & 1
    log_z = logsumexp(states @ hidden + np.logaddexp(0, states @ weights + visible).sum(axis=1))
    return float(log_z - np.mean(rows @ visible + np.logaddexp(0, rows @ weights.T + hidden).sum(axis=1)))


def tuned_nll(make: Maker, train: Rows, test: Rows) -> float:
    start = partial(make, n_components=16, n_iter=200)
    inner, held_out = train_test_split(train, random_state=0)
    best = min(GRID, key=lambda keywords: exact_nll(start(**keywords).fit(inner), held_out))
    return exact_nll(start(**best).fit(train), test)


def classifier(features: Any, strength: float = 1.0) -> Any:
    return make_pipeline(features, LogisticRegression(C=strength, max_iter=2000))


def tuned_accuracy(make: Maker, train: Rows, test: Rows, classes: Any, test_classes: Any) -> float:
    start = partial(make, n_components=100, n_iter=50)
    inner, held_out, inner_classes, held_out_classes = train_test_split(train, classes, random_state=0)
    trials = []
    for keywords in GRID:
        model = start(**keywords).fit(inner)
        for strength in (1.0, 10.0, 100.0):
            head = LogisticRegression(C=strength, max_iter=2000).fit(model.transform(inner), inner_classes)
            trials.append((head.score(model.transform(held_out), held_out_classes), keywords, strength))
    _, keywords, strength = max(trials, key=lambda trial: trial[0])
    return float(classifier(start(**keywords), strength).fit(train, classes).score(test, test_classes))


def main() -> None:
    images, labels = load_digits(return_X_y=True)
    train, test, classes, test_classes = train_test_split(images / 16, labels, random_state=0)
    bits, test_bits = (np.round(rows) for rows in (train, test))
    print(f"{'':<14}{'Epoch, ms':>10}{'Tuned test NLL':>16}{'Tuned accuracy':>16}{'Default accuracy':>18}")
    for name, make in SIDES.items():
        seconds = min(epoch_seconds(make, bits) for _ in range(3))
        nll = tuned_nll(make, bits, test_bits)
        tuned = tuned_accuracy(make, train, test, classes, test_classes)
        untuned = RBM(random_state=0, verbose=0) if name == "rbmscope" else make()
        default = classifier(untuned).fit(train, classes).score(test, test_classes)
        print(f"{name:<14}{1000 * seconds:10.2f}{nll:16.2f}{tuned:16.1%}{default:18.1%}", flush=True)
    print(f"Logistic regression on the pixels: {classifier(None).fit(train, classes).score(test, test_classes):.1%}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
