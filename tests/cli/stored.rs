//! What users have stored opens in every later release. The fixtures are never made again: a new format gets new ones.

use std::path::Path;

use rbmscope::internals::store::RunFolder;
use rbmscope::{Experiment, Model, Results};

use crate::common::{rbmscope, succeed};

fn copy(from: &Path, to: &Path) {
    for entry in from.read_dir().unwrap().map(Result::unwrap) {
        let target = to.join(entry.file_name());
        if entry.path().is_dir() {
            std::fs::create_dir(&target).unwrap();
            copy(&entry.path(), &target);
        } else {
            std::fs::copy(entry.path(), target).unwrap();
        }
    }
}

fn format_1() -> tempfile::TempDir {
    let place = tempfile::tempdir().unwrap();
    copy(&Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1"), place.path());
    place
}

#[test]
fn a_run_folder_and_its_shards_open_whole() {
    let place = format_1();
    succeed(&mut rbmscope(place.path(), "merge shard-0 shard-1 --out merged"));
    for folder in ["run", "merged"].map(|name| place.path().join(name)) {
        let nll = Results::open(&folder).unwrap().metric("budget", 0, "nll").unwrap();
        assert_eq!(nll, [(2.0, 2.781377430056833)]);
        let (_, record) = RunFolder::open(&folder, &|_| true).unwrap();
        let [ncg, budget] = [0, 1].map(|run| record.runs[run].latest.clone().unwrap());
        assert!(
            record.timeline(0).len() == 3 && ncg.strength.is_some() && ncg.velocity.is_some() && ncg.chains.is_some()
        );
        assert!(budget.budget.is_some() && budget.chosen_beta.is_some());
    }
}

#[test]
fn experiments_masks_models_and_features_open() {
    let place = format_1();
    let place = place.path();
    for file in ["experiment.toml", "run/experiment.toml"] {
        let results = Experiment::open(place.join(file)).unwrap().train().unwrap();
        assert_eq!(results.metric("ncg", 0, "degree_mean").unwrap()[0], (0.0, 2.0));
        assert_eq!(results.model("budget", 0).unwrap().links(), 6);
    }
    assert_eq!(Model::open(place.join("run/ncg/seed-0/model.npz")).unwrap().links(), 5);
    let json =
        |arguments: &str| serde_json::from_str::<serde_json::Value>(&succeed(&mut rbmscope(place, arguments))).unwrap();
    let nll = json("eval run/ncg/seed-0/model.npz --data bas2 --json")["nll"].as_f64().unwrap();
    assert!((nll - 2.831262).abs() < 1e-5);
    let features = json("inspect features.npz --json");
    assert!(features["rows"] == 8 && features["pixels"] == 3);
}

#[cfg(feature = "gui")]
#[test]
fn a_lesson_opens() {
    let lesson = rbmscope::internals::lesson::Lesson::open(&format_1().path().join("lesson.toml")).unwrap().unwrap();
    let step = &lesson.steps[0];
    assert!(step.train_to == Some(5.0) && step.outcomes.len() == 2 && step.task.as_ref().unwrap().show_me.is_some());
}
