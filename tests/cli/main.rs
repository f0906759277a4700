//! The command line, through the real binary.

#[path = "../common/mod.rs"]
mod common;
mod defaults;
mod figures;
mod formulas;
mod graphs;
#[cfg(target_os = "linux")]
mod memory;
mod moved_data;
mod names;
mod outputs;
mod own_data;
mod print;
mod reading;
mod resuming;
#[cfg(target_os = "linux")]
mod safety;
mod shards;
mod sharing;
mod stored;
mod table;
mod tables;
mod worked_example;

use std::path::Path;
use std::process::Stdio;
use std::time::Duration;

use common::{metrics, rbmscope, succeed};
use rand::{RngExt, SeedableRng};

const SMALL: &str = "format = 1\nseeds = [7, 3]\nepochs = 20\nmeasure.every = 10\ntrain.rate = 0.1\n\
    [[arm]]\nname = 'Spiral'\nmask.pattern = 'spiral'\n[[arm]]\nname = 'NCG'\nmask = { pattern = 'random', rule = 'ncg' }\n";

fn place_with(experiment: &str) -> tempfile::TempDir {
    let place = tempfile::tempdir().unwrap();
    std::fs::write(place.path().join("e.toml"), experiment).unwrap();
    place
}

#[track_caller]
fn fail(folder: &Path, arguments: &str, status: i32, words: &[&str]) {
    let output = rbmscope(folder, arguments).output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert_eq!(output.status.code(), Some(status), "{message}");
    assert!(
        output.stdout.is_empty() && words.iter().all(|word| message.contains(word)),
        "{message}"
    );
}

/// The header and the rows of a CSV file.
fn cells(path: &Path) -> (Vec<String>, Vec<Vec<String>>) {
    let mut reader = csv::Reader::from_path(path).unwrap();
    let header = reader
        .headers()
        .unwrap()
        .iter()
        .map(str::to_owned)
        .collect();
    (header, reader.deserialize().map(Result::unwrap).collect())
}

#[track_caller]
fn assert_same_results(a: &Path, b: &Path) {
    for file in [
        "metrics.csv",
        "spiral/seed-3/model.npz",
        "spiral/seed-7/model.npz",
        "ncg/seed-3/model.npz",
        "ncg/seed-7/model.npz",
    ] {
        assert!(
            std::fs::read(a.join(file)).unwrap() == std::fs::read(b.join(file)).unwrap(),
            "{file} differs"
        );
    }
}

#[test]
fn a_run_folder_is_sorted_and_replays_on_any_number_of_threads() {
    let place = place_with(SMALL);
    let place = place.path();
    succeed(&mut rbmscope(
        place,
        "run e.toml --out a --threads 1 --set train.steps=3",
    ));
    succeed(&mut rbmscope(
        place,
        "run a/experiment.toml --out b --threads 3",
    ));
    assert_same_results(&place.join("a"), &place.join("b"));
    let text = std::fs::read_to_string(place.join("a/metrics.csv")).unwrap();
    assert!(text.starts_with(
        "arm,seed,epoch,metric,value\nspiral,3,0,degree_max,8\nspiral,3,0,degree_mean,8\n"
    ));
    assert!(
        text.lines()
            .last()
            .unwrap()
            .starts_with("ncg,7,20,reconstruction_error,")
    );

    let evaluated = succeed(&mut rbmscope(
        place,
        "eval a/ncg/seed-3/model.npz --data bas4 --json",
    ));
    let evaluated: serde_json::Value = serde_json::from_str(&evaluated).unwrap();
    assert_eq!(
        (&evaluated["estimator"], &evaluated["reliable"]),
        (&"exact".into(), &true.into())
    );
    assert_eq!(
        evaluated["nll"],
        metrics(&place.join("a"))[&("ncg".into(), "20".into(), "nll".into())][0]
    );
    fail(
        place,
        "eval a/ncg/seed-3/model.npz --data bas5",
        1,
        &["16", "25"],
    );
    fail(
        place,
        "eval a/ncg/seed-3/model.npz --estimator truncation",
        1,
        &["--data"],
    );
}

#[test]
fn results_are_never_overwritten() {
    let place = place_with(SMALL);
    let place = place.path();
    succeed(&mut rbmscope(place, "run e.toml --out a --resume"));
    let modified = || {
        place
            .join("a/metrics.csv")
            .metadata()
            .unwrap()
            .modified()
            .unwrap()
    };
    let before = modified();
    fail(place, "run e.toml --out a", 1, &["--resume"]);
    fail(
        place,
        "run e.toml --out a --resume --set train.rate=0.2",
        1,
        &["another experiment"],
    );
    succeed(&mut rbmscope(place, "run e.toml --out a --resume"));
    assert_eq!(modified(), before);
}

#[cfg(unix)]
#[test]
fn a_run_killed_at_ten_random_moments_ends_as_one_left_alone() {
    let place = place_with(&SMALL.replace(
        "epochs = 20\nmeasure.every = 10",
        "epochs = 12000\nmeasure.every = 100",
    ));
    let place = place.path();
    let began = std::time::Instant::now();
    succeed(&mut rbmscope(place, "run e.toml --out alone --threads 1"));
    let (mut whole, mut rng, mut kills) = (
        began.elapsed(),
        rand::rngs::Xoshiro256PlusPlus::seed_from_u64(0),
        0,
    );
    while kills < 10 {
        let mut child = rbmscope(place, "run e.toml --out killed --resume --threads 1")
            .stderr(Stdio::null())
            .stdout(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(whole.mul_f64(rng.random_range(0.0..0.15)));
        // An interrupt starts a save, so the kills that follow one come during it or soon after.
        if kills % 3 != 0 {
            succeed(std::process::Command::new("kill").args(["-INT", &child.id().to_string()]));
            std::thread::sleep(Duration::from_millis(rng.random_range(0..150)));
        }
        child.kill().unwrap();
        kills += 1;
        // The machine has become faster, and the run has ended by itself. It starts again with shorter delays.
        if child.wait().unwrap().success() {
            assert_same_results(&place.join("alone"), &place.join("killed"));
            std::fs::remove_dir_all(place.join("killed")).unwrap();
            (whole, kills) = (whole / 2, 0);
        }
    }
    succeed(&mut rbmscope(place, "run e.toml --out killed --resume"));
    assert_same_results(&place.join("alone"), &place.join("killed"));
}

#[test]
fn faults_get_one_message_and_leave_no_folder() {
    let place = place_with("format = 1\n[train]\nbatch = 0\n");
    let place = place.path();
    fail(
        place,
        "run e.toml --out a",
        1,
        &["e.toml", "line 3", "train.batch", "from 1"],
    );
    fail(place, "run nothing --out a", 1, &["nothing", "race"]);
    fail(
        place,
        "run race --out a --set mask.patern=line",
        1,
        &["mask.pattern"],
    );
    fail(
        place,
        "run race --out a --set data.source=bas2 --set data.labels=false",
        1,
        &["mask.neighbors", "4 pixels"],
    );
    fail(
        place,
        "run race --out a --set measure.nll=exact",
        1,
        &["measure.nll", "25"],
    );
    fail(
        place,
        "run race --out a --set model.hidden=1000000",
        1,
        &["model.hidden", "links"],
    );
    fail(place, "run race", 2, &["--out"]);
    fail(place, "mask --pattern zigzag --side 4", 2, &["spiral"]);
    assert!(!place.join("a").exists());
}

#[test]
fn a_printed_preset_trains_and_exact_is_refused_on_a_large_model() {
    let place = tempfile::tempdir().unwrap();
    let place = place.path();
    assert!(succeed(&mut rbmscope(place, "presets")).contains("\nrace "));
    std::fs::write(
        place.join("e.toml"),
        succeed(&mut rbmscope(place, "presets race")),
    )
    .unwrap();
    succeed(&mut rbmscope(
        place,
        "run e.toml --out race --set seeds=1 --set epochs=0.05 --set measure.nll=off",
    ));
    fail(
        place,
        "eval race/ncg/seed-0/model.npz --estimator exact",
        1,
        &["196", "--estimator ais"],
    );
}

#[test]
fn mask_prints_a_line_for_each_hidden_unit() {
    assert_eq!(
        succeed(&mut rbmscope(
            Path::new("."),
            "mask --pattern line --side 2 --neighbors 3"
        )),
        "1110\n0111\n1011\n1101\n"
    );
}
