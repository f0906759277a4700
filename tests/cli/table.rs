//! Sweeps, validation rows and `rbmscope table`.

use crate::common::{metrics, rbmscope, succeed};
use crate::{fail, place_with};

const SWEEP: &str = "format = 1\nseeds = 3\nepochs = 150\ndata.validation_rows = 4\ntrain.steps = 2\nmeasure.every = 50\n\
    [[arm]]\nname = '=R&D_1'\nid = 'a'\nsweep.train.rate = [0, 0.0000001, 0.1]";

#[test]
fn a_sweep_is_judged_on_its_validation_rows_in_every_format() {
    let place = place_with(SWEEP);
    let place = place.path();
    let printed = succeed(&mut rbmscope(place, "run e.toml --out a"));
    assert!(printed.contains("Validation NLL"));
    assert_eq!(printed, succeed(&mut rbmscope(place, "table a")));
    let values = metrics(&place.join("a"));
    let last = |arm: &str| {
        &values[&(
            arm.to_owned(),
            "150".to_owned(),
            "nll_validation".to_owned(),
        )]
    };
    let differences: Vec<f64> = last("a-rate-0-1")
        .iter()
        .zip(last("a-rate-0"))
        .map(|(a, b)| a - b)
        .collect();
    let mean = differences.iter().sum::<f64>() / 3.0;
    let squares: f64 = differences
        .iter()
        .map(|difference| (difference - mean).powi(2))
        .sum();
    let margin = 4.302_653 * (squares / 2.0 / 3.0).sqrt();

    let text = succeed(&mut rbmscope(place, "table a --sort nll_validation"));
    let best = text.lines().nth(1).unwrap();
    assert!(
        best.starts_with("=R&D_1, α 0.1") && best.contains(&format!("−{:.2} ± {margin:.2}", -mean)),
        "{text}"
    );
    assert!(
        text.contains(
            "Validation NLL: at the end, “=R&D_1, α 0.1” leads. Better than “=R&D_1, α 0”: “=R&D_1, α 0.1”. Level with"
        ),
        "{text}"
    );
    let against_best = succeed(&mut rbmscope(place, "table a --baseline a-rate-0-1"));
    assert!(
        against_best.contains("Worse than “=R&D_1, α 0.1”"),
        "{against_best}"
    );

    let latex = succeed(&mut rbmscope(
        place,
        "table a --format LaTeX --metric nll,pseudo_likelihood --epoch 50",
    ));
    assert!(
        latex.starts_with("\\begin{tabular}{lrrrrrrr}")
            && latex.contains("=R\\&D\\_1, $\\alpha$ 0.1 & 50 & 3 & 256 &"),
        "{latex}"
    );

    succeed(&mut rbmscope(
        place,
        "table a --metric nll_validation --out t.csv",
    ));
    let rows: Vec<csv::StringRecord> = csv::Reader::from_path(place.join("t.csv"))
        .unwrap()
        .records()
        .flatten()
        .collect();
    let row = rows
        .iter()
        .find(|row| &row[0] == "'=R&D_1, α 0.1" && &row[1] == "nll_validation")
        .unwrap();
    assert!(
        (row[9].parse::<f64>().unwrap() - mean).abs() < 1e-9
            && (row[10].parse::<f64>().unwrap() - margin).abs() < 1e-4
    );

    fail(
        place,
        "table a --baseline b",
        1,
        &["--baseline", "a-rate-0-1"],
    );
    fail(
        place,
        "table a --metric accuracy",
        1,
        &["no `accuracy`", "nll_validation"],
    );
    fail(place, "table a --out a/metrics.csv", 1, &["run folder"]);
    fail(place, "table e.toml", 1, &["not a run folder"]);
    for (sweep, cause) in [
        ("train.replicas", "no effect"),
        ("train.rate", "reaches no arm"),
    ] {
        let command = format!("run e.toml --out b --set sweep.{sweep}=[2,4]");
        fail(place, &command, 1, &[sweep, cause]);
    }
}

#[test]
fn the_likelihood_of_a_model_that_only_classifies_is_said_to_mean_nothing() {
    let place = place_with(
        "format = 1\nepochs = 1\ndata = { source = 'digits', rows = 50 }\nmodel.hidden = 8\ntrain.objective = 'discriminative'",
    );
    let place = place.path();
    fail(
        place,
        "run e.toml --out a",
        1,
        &["train.objective", "data.labels"],
    );
    for command in [
        "run e.toml --out a --set data.labels=true",
        "table a",
        "eval a/main/seed-0/model.npz --data digits",
    ] {
        let output = succeed(&mut rbmscope(place, command));
        assert!(
            output.contains("only to classify, so its NLL means nothing"),
            "{output}"
        );
    }
}
