"""The estimators behave as scikit-learn's users expect."""

import pickle

import numpy as np
import pytest
from rbmscope import RBM, RBMClassifier
from scipy import sparse
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

QUICK = {"n_components": 4, "learning_rate": 0.05, "batch_size": 10, "n_iter": 40, "random_state": 0, "n_jobs": 1}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([RBM(**QUICK), RBMClassifier(**QUICK)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_a_search_over_a_pipeline_finds_the_model_that_has_learned(bits):
    pipeline = make_pipeline(RBM(**{**QUICK, "n_iter": 200}), LogisticRegression())
    search = GridSearchCV(pipeline, {"rbm__learning_rate": [1e-6, 0.1]}, cv=2, n_jobs=2).fit(bits, bits[:, 0])
    assert search.best_params_ == {"rbm__learning_rate": 0.1}
    assert search.best_score_ > 0.9


def test_a_pickle_answers_alike_and_a_clone_trains_alike(table):
    model = RBM(**QUICK).fit(table)
    for other in pickle.loads(pickle.dumps(model)), clone(model).fit(table):
        assert np.array_equal(other.score_samples(table), model.score_samples(table))
        assert other.sample(3).equals(model.sample(3))


def test_every_form_of_the_same_rows_gives_the_same_model(bits):
    forms = bits.astype(bool), bits.astype(int).tolist(), np.asfortranarray(bits), sparse.coo_array(bits)
    expected = RBM(**QUICK).fit(bits).components_
    assert all(np.array_equal(RBM(**QUICK).fit(form).components_, expected) for form in forms)


def test_the_attributes_give_the_features(bits):
    model = RBM(**QUICK, density=0.5).fit(bits)
    expected = 1 / (1 + np.exp(-bits @ model.components_.T - model.intercept_hidden_))
    assert np.allclose(model.transform(bits), expected, atol=1e-5)
    assert not model.mask_.all() and not model.components_[~model.mask_].any()
