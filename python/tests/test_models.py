"""What a fitted model says is right, and is what the command line says."""

import itertools

import numpy as np
import pandas as pd
import pytest
from rbmscope import RBM, RBMClassifier, UnreliableEstimateWarning

QUICK = {"n_components": 6, "learning_rate": 0.03, "batch_size": 10, "n_iter": 100, "random_state": 0}


def test_scores_sum_to_one_over_all_states(bits):
    states = np.array(list(itertools.product([0, 1], repeat=8)))
    for model in RBM(**QUICK).fit(bits), RBMClassifier(**QUICK).fit(bits, bits[:, 0]):
        assert np.exp(model.score_samples(states)).sum() == pytest.approx(1, abs=1e-5)


def test_scores_of_categories_sum_to_one_and_a_gap_is_summed_out(table):
    words = table[["colour", "is_ripe", "shelf"]]
    model = RBM(**QUICK).fit(words)
    states = pd.DataFrame(itertools.product(*(words[name].unique() for name in words)), columns=words.columns)
    chances = np.exp(model.score_samples(states))
    assert chances.sum() == pytest.approx(1, abs=1e-5)
    with_gap = np.exp(model.score_samples(states.assign(shelf=None)))
    # The sum over a gap is estimated by annealing.
    assert with_gap[::2] == pytest.approx(chances[::2] + chances[1::2], rel=0.01)


def test_an_unreliable_score_gives_a_warning(bits):
    model = RBMClassifier(**QUICK, settings={"train.objective": "discriminative"}).fit(bits, bits[:, 0])
    with pytest.warns(UnreliableEstimateWarning):
        model.score_samples(bits)


def test_the_command_line_chooses_the_same_defaults_and_trains_the_same_model(table, tmp_path, command):
    table.to_csv(tmp_path / "table.csv", index=False)
    (tmp_path / "one.toml").write_text("format = 2\nseeds = [7]\ndata.source = 'table.csv'")
    command("run", "one.toml", "--out", "run")
    theirs = RBM.load(next((tmp_path / "run").rglob("model.npz")))
    ours = RBM(random_state=7).fit(table)
    assert np.array_equal(ours.components_, theirs.components_)
    assert np.array_equal(ours.score_samples(table), theirs.score_samples(table))


def test_samples_and_completions_keep_the_tables_types(table):
    model = RBM(random_state=0).fit(table)
    samples = model.sample(200)
    assert samples.dtypes.equals(table.dtypes)
    assert samples["length"].corr(samples["weight, dry"]) < -0.8
    for name in "colour", "length", "is_ripe":
        lacking = table.copy()
        lacking[name] = table[name].where(table.index % 2 == 1)
        filled = model.complete(lacking)
        assert filled.dtypes.equals(table.dtypes) and filled[1::2].equals(table[1::2])
        is_near = (filled[name] - table[name]).abs() < 4 if name == "length" else filled[name] == table[name]
        assert is_near[::2].mean() > 0.9
    couplings = model.couplings()
    assert couplings.loc["length", "colour"] > couplings.loc["length", "shelf"]


def test_rows_of_bits_are_completed(bits):
    lacking = bits.copy()
    lacking[:, 0] = np.nan
    assert (RBM(random_state=0).fit(bits).complete(lacking)[:, 0] == bits[:, 0]).mean() > 0.85


def test_columns_are_matched_by_name(table):
    model = RBM(**QUICK).fit(table)
    assert np.array_equal(model.transform(table.iloc[:, ::-1].assign(extra=1)), model.transform(table))
    with pytest.raises(ValueError, match="lacks the columns.*colour"):
        model.transform(table.drop(columns="colour"))


def test_a_saved_classifier_keeps_its_classes_and_its_ignored_columns(table, tmp_path):
    rows, classes = np.c_[np.ones(300), table[["length", "weight, dry"]]], table["colour"].cat.codes * 5 - 1
    with pytest.warns(UserWarning, match="ignores the columns"):
        model = RBMClassifier(**QUICK).fit(rows, classes)
    model.save(tmp_path / "model.npz")
    assert (RBMClassifier.load(tmp_path / "model.npz").predict(rows) == classes).mean() > 0.98
    with pytest.raises(ValueError, match="RBMClassifier.load"):
        RBM.load(tmp_path / "model.npz")


def test_masks_and_rules_are_arrays_names_or_formulas(bits):
    mask = np.eye(6, 8, dtype=bool) | np.eye(6, 8, 2, dtype=bool)
    assert np.array_equal(RBM(**QUICK, mask=mask).fit(bits).mask_, mask)
    assert np.array_equal(RBM(**QUICK, mask="pixel == unit or pixel == unit + 2").fit(bits).mask_, mask)
    for rule in "budget", "abs(w) * sd":
        assert RBM(**QUICK, rule=rule, budget=0.25).fit(bits).mask_.sum() == 12


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"n_components": 0}, "model.hidden"),
        ({"n_components": 10**12}, "model.hidden"),
        ({"learning_rate": float("nan")}, "train.rate"),
        ({"rule": "abs(ww)", "budget": 0.5}, "ww"),
        ({"rule": len}, "rule"),
        ({"mask": np.ones((3, 3))}, "3"),
        ({"mask": np.full((6, 8), 0.5)}, "only 0 and 1"),
        ({"sampler": "gibs"}, "pcd"),
        ({"settings": {"train.rat": 1}}, "train.rate"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_a_bad_parameter_is_named(bits, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        RBM(**{**QUICK, **keywords}).fit(bits)


def test_bad_tables_and_files_are_named(table, tmp_path):
    cases = [(table.assign(length=np.inf), "length"), (table[:0], "empty"), (table[["shelf", "shelf"]], "shelf")]
    for bad, cause in cases:
        with pytest.raises(ValueError, match=cause):
            RBM(**QUICK).fit(bad)
    with pytest.raises(FileNotFoundError):
        RBM.load(tmp_path / "model.npz")
    (tmp_path / "model.npz").write_text("not a model")
    with pytest.raises(ValueError, match="model.npz"):
        RBM.load(tmp_path / "model.npz")
