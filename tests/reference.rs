//! The values that a correct program reproduces. `RBMSCOPE_REFERENCE` names a folder with the
//! `reference`, `models` and `data` that these need; docs/checks.md says what they are.

mod common;

use std::path::PathBuf;

use common::{metrics, rbmscope, succeed};
use serde_json::Value;

fn material() -> PathBuf {
    std::path::absolute(std::env::var_os("RBMSCOPE_REFERENCE").expect("RBMSCOPE_REFERENCE is set"))
        .unwrap()
}

fn eval(arguments: &str) -> Value {
    let mut command = rbmscope(
        &material().join("models"),
        &format!("eval --json {arguments}"),
    );
    let result: Value = serde_json::from_str(&succeed(
        command.env("RBMSCOPE_DATA", material().join("data")),
    ))
    .unwrap();
    println!("{arguments}: {result}");
    result
}

#[track_caller]
fn assert_near(value: &Value, expected: f64, within: f64) {
    assert!(
        (value.as_f64().unwrap() - expected).abs() <= within,
        "{value} is not within {within} of {expected}"
    );
}

fn mean_and_variance(values: &[f64]) -> (f64, f64) {
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    (
        mean,
        values
            .iter()
            .map(|value| (value - mean).powi(2))
            .sum::<f64>()
            / (values.len() - 1) as f64,
    )
}

#[test]
#[ignore = "needs RBMSCOPE_REFERENCE"]
fn masks_equal_those_of_the_thesis() {
    let text = std::fs::read_to_string(material().join("reference/patterns.json")).unwrap();
    let patterns: std::collections::BTreeMap<String, Vec<String>> =
        serde_json::from_str(&text).unwrap();
    assert_eq!(patterns.len(), 10);
    for (name, rows) in patterns {
        let printed = succeed(&mut rbmscope(
            &material(),
            &format!("mask --pattern {}", name.replace(' ', " --")),
        ));
        assert_eq!(printed.lines().collect::<Vec<_>>(), rows, "{name}");
    }
}

#[test]
#[ignore = "needs RBMSCOPE_REFERENCE"]
fn exact_and_truncated_sums_equal_those_of_the_thesis() {
    for (model, nll, truncated, states) in [
        ("bas4-spiral8.rbm --data bas4", 4.923363, 55.251250, 510),
        ("bas5-dense.rbm --data bas5", 8.729843, 117.819914, 1612),
    ] {
        assert_near(&eval(model)["nll"], nll, 1e-4);
        let truncation = eval(&format!("{model} --estimator truncation"));
        assert_near(&truncation["log_z"], truncated, 1e-4);
        assert_eq!(
            (&truncation["states"], &truncation["reliable"]),
            (&states.into(), &false.into())
        );
    }
    assert_near(&eval("mnist-h15.npz")["log_z"], 215.67906, 1e-4);
}

#[test]
#[ignore = "needs RBMSCOPE_REFERENCE"]
fn ais_finds_the_known_partition_functions() {
    assert_near(
        &eval("mnist-h15.npz --estimator ais")["log_z"],
        215.679,
        0.5,
    );
    let published = eval("mnist-cd25.npz --data mnist");
    assert_near(&published["log_z"], 451.28, 0.7);
    assert_near(&published["nll_test"], 86.34, 1.0);
    assert_near(&eval("mnist-ncg.npz")["log_z"], 460.1, 1.0);
    let dense = eval("mnist-dense.npz --data mnist");
    assert!(dense["log_z"].as_f64().unwrap() >= 542.0);
    assert!(
        dense["remark"]
            .as_str()
            .unwrap()
            .contains("data start missed a mode")
    );
}

#[test]
#[ignore = "needs RBMSCOPE_REFERENCE"]
fn quick_ais_finds_the_narrow_mode_of_the_toy_model_on_every_seed() {
    for seed in 0..10 {
        let quick = eval(&format!(
            "mnist-h15.npz --estimator ais --quick --seed {seed}"
        ));
        assert_near(&quick["log_z"], 215.679, 0.5);
        assert_eq!(quick["reliable"], true);
    }
}

#[test]
#[ignore = "needs RBMSCOPE_REFERENCE"]
fn bars_and_stripes_curves_are_those_of_the_thesis() {
    type Row = (String, String, u32, f64, f64, f64);
    let rows: Vec<Row> = csv::Reader::from_path(material().join("reference/bas4_nll.csv"))
        .unwrap()
        .deserialize()
        .map(Result::unwrap)
        .collect();
    let id = |row: &Row| format!("{}{}", row.0, row.1.replace('.', ""));
    let mut text = "format = 1\nseeds = 10\nepochs = 10000\nmeasure.every = 1000\n".to_owned();
    for row in rows.iter().filter(|row| row.2 == 1000) {
        let mask = match (row.0.as_str(), row.1.as_str()) {
            ("ncg", density) => format!("pattern = 'random', density = {density}, rule = 'ncg'"),
            (pattern, "") => format!("pattern = '{pattern}'"),
            (pattern, neighbors) => format!("pattern = '{pattern}', neighbors = {neighbors}"),
        };
        text += &format!("[[arm]]\nid = '{}'\nmask = {{ {mask} }}\n", id(row));
    }
    let place = tempfile::tempdir().unwrap();
    std::fs::write(place.path().join("e.toml"), text).unwrap();
    succeed(&mut rbmscope(place.path(), "run e.toml --out out"));
    let mut table = metrics(&place.path().join("out"));
    let mut worst = 0.0_f64;
    for row in &rows {
        let values = table
            .get_mut(&(id(row), row.2.to_string(), "nll".to_owned()))
            .unwrap();
        values.sort_by(f64::total_cmp);
        let (mean, variance) = mean_and_variance(values);
        // NCG has rare, very bad seeds.
        let ours = if row.0 == "ncg" {
            (values[4] + values[5]) / 2.0
        } else {
            mean
        };
        let allowance = 3.0 * (variance / 10.0 + row.4.powi(2) / row.5).sqrt() + 0.06;
        println!(
            "{} at {}: {ours:.3} for {}, allowed {allowance:.3}",
            id(row),
            row.2,
            row.3
        );
        worst = worst.max((ours - row.3).abs() / allowance);
    }
    println!(
        "{} rows; the worst uses {worst:.2} of its allowance",
        rows.len()
    );
    assert!(rows.len() == 45 && worst <= 1.0);
}

#[test]
#[ignore = "needs RBMSCOPE_REFERENCE"]
fn one_epoch_of_mnist_classifies_and_rewires_as_expected() {
    let place = tempfile::tempdir().unwrap();
    let mut run = rbmscope(
        place.path(),
        "run thesis-5-6 --out out --set seeds=3 --set epochs=1 --set measure.every=1",
    );
    succeed(run.env("RBMSCOPE_DATA", material().join("data")));
    let table = metrics(&place.path().join("out"));
    for (arm, accuracy, degree) in [
        ("dense", 87.4, 784.0),
        ("ncg-from-100", 87.8, 625.0),
        ("ncg-from-50", 88.7, 371.0),
        ("ncg-from-10", 89.7, 178.0),
    ] {
        let mean = |metric: &str| {
            mean_and_variance(&table[&(arm.to_owned(), "1".to_owned(), metric.to_owned())]).0
        };
        println!(
            "{arm}: {:.2} %, degree {:.1}",
            100.0 * mean("accuracy_test"),
            mean("degree_mean")
        );
        assert!(
            (100.0 * mean("accuracy_test") - accuracy).abs() <= 1.5
                && (mean("degree_mean") / degree - 1.0).abs() <= 0.05
        );
    }
}

#[test]
#[ignore = "needs RBMSCOPE_REFERENCE"]
fn mushrooms_are_classified_as_by_the_thesis() {
    let arms = [
        (None, 97.0, 112.0),
        (Some(1.0), 96.1, 83.0),
        (Some(0.5), 96.7, 53.5),
        (Some(0.1), 96.7, 31.5),
    ];
    let file = |part: &str| {
        toml::Value::from(
            material()
                .join(format!("data/mushrooms/mushrooms-{part}.data"))
                .to_str()
                .unwrap(),
        )
    };
    let mut experiment = format!(
        "format = 1\nseeds = 8\nepochs = 1\ndata = {{ source = {}, test = {}, labels = true }}\nmodel.hidden = 100\n\
         train = {{ batch = 10, rate = 0.1 }}\nmeasure = {{ every = 1, nll = 'off' }}\n",
        file("train"),
        file("test")
    );
    for (arm, (density, ..)) in arms.iter().enumerate() {
        experiment += &format!("[[arm]]\nname = 'a{arm}'\n");
        experiment.extend(density.map(|p| {
            format!("mask = {{ pattern = 'random', density = {p}, rule = 'ncg', rate = 0.5 }}\n")
        }));
    }
    let place = tempfile::tempdir().unwrap();
    std::fs::write(place.path().join("e.toml"), experiment).unwrap();
    succeed(&mut rbmscope(place.path(), "run e.toml --out out"));
    let table = metrics(&place.path().join("out"));
    for (arm, (density, accuracy, degree)) in arms.into_iter().enumerate() {
        let mean = |metric: &str| {
            mean_and_variance(&table[&(format!("a{arm}"), "1".into(), metric.into())]).0
        };
        println!(
            "NCG from {density:?}: {:.1} %, degree {:.1}",
            100.0 * mean("accuracy_test"),
            mean("degree_mean")
        );
        assert_near(&(100.0 * mean("accuracy_test")).into(), accuracy, 1.0);
        assert_near(&mean("degree_mean").into(), degree, 1.0);
    }
}
