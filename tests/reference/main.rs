//! Values from elsewhere that a correct program reproduces. `RBMSCOPE_REFERENCE` names the folder of their files.

#[path = "../common/mod.rs"]
mod common;
mod ours_alone;
mod public;

use std::path::PathBuf;

use common::{rbmscope, succeed};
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
