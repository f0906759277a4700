//! The checks that need only public files. docs/findings/checks.md says where to get them.

use crate::common::{metrics, rbmscope, succeed};
use crate::{assert_near, eval, material, mean_and_variance};

#[test]
#[ignore = "needs public files in RBMSCOPE_REFERENCE"]
fn ais_finds_the_published_values_of_cd25() {
    let published = eval("mnist-cd25.npz --data mnist");
    assert_near(&published["log_z"], 451.28, 0.7);
    assert_near(&published["nll_test"], 86.34, 1.0);
}

#[test]
#[ignore = "needs public files in RBMSCOPE_REFERENCE"]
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
#[ignore = "needs public files in RBMSCOPE_REFERENCE"]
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
