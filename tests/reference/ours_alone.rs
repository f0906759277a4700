//! The checks that only we can run: their models, and the output of the thesis's program, are not published.

use crate::common::{metrics, rbmscope, succeed};
use crate::{assert_near, eval, material, mean_and_variance};

#[test]
#[ignore = "needs files that only we have"]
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
#[ignore = "needs files that only we have"]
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
#[ignore = "needs files that only we have"]
fn ais_finds_the_known_partition_functions() {
    assert_near(
        &eval("mnist-h15.npz --estimator ais")["log_z"],
        215.679,
        0.5,
    );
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
#[ignore = "needs files that only we have"]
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
#[ignore = "needs files that only we have"]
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
