//! What users have stored opens in every later release. The fixtures are never made again: a new format gets new ones.

use std::path::Path;

use rbmscope::{Experiment, Model, Results};
use rbmscope_core::mask::RuleName;
use rbmscope_lab::runner::replay::{ReplayError, early_moments, visit_moments};
use rbmscope_lab::store::{RunFolder, recovery};

use crate::common::{metrics, rbmscope, succeed};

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

fn fixtures(name: &str) -> tempfile::TempDir {
    let place = tempfile::tempdir().unwrap();
    let all = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    copy(&all.join(name), place.path());
    place
}

fn format_1() -> tempfile::TempDir {
    fixtures("format-1")
}

/// The second release trained `finished` without a break.
#[test]
fn every_file_of_the_second_release_trains_to_that_release_s_bits() {
    let place = fixtures("format-1-second-release");
    let place = place.path();
    let model =
        |folder: &str| std::fs::read(place.join(folder).join("ncg/seed-0/model.npz")).unwrap();
    let expected = model("finished");
    for stored in ["finished", "paused", "paused.zip", "recovery/copy-1"] {
        assert_eq!(
            Results::open(place.join(stored)).unwrap().warnings(),
            [""; 0]
        );
    }
    assert!(recovery::abandoned(&place.join("recovery")).is_some());
    let link = std::fs::read_to_string(place.join("link.txt")).unwrap();
    for (source, out, more) in [
        ("experiment.toml", "from-file", ""),
        ("paused.zip", "from-archive", ""),
        (link.trim(), "from-link", ""),
        ("experiment.toml", "paused", "--resume"),
        ("recovery/copy-1", "recovery/copy-1", "--resume"),
    ] {
        let arguments = format!("run {source} --out {out} {more}");
        succeed(rbmscope(place, &arguments).env("XDG_DATA_HOME", place));
        assert!(model(out) == expected, "{out}");
        assert_eq!(metrics(&place.join(out)), metrics(&place.join("finished")));
        let written = std::fs::read_to_string(place.join(out).join("experiment.toml")).unwrap();
        assert!(written.starts_with("format = 2"));
    }

    #[cfg(feature = "gui")]
    {
        let lesson = rbmscope::internals::lesson::Lesson::open(&place.join("lesson.toml"));
        let text = lesson
            .unwrap()
            .unwrap()
            .experiment_of(0, 0)
            .unwrap()
            .to_string();
        let results = text.parse::<Experiment>().unwrap().train().unwrap();
        results.save(place.join("from-lesson")).unwrap();
        assert!(model("from-lesson") == expected);
    }
}

/// The second release called the quick estimates of `quick` reliable, and `full` ended with full estimates.
#[test]
fn stored_quick_estimates_keep_their_values_and_decide_nothing() {
    let place = fixtures("format-1-second-release");
    let table = |folder: &str| succeed(&mut rbmscope(place.path(), &format!("table {folder}")));
    let before = metrics(&place.path().join("quick"));
    assert_eq!(
        before[&("fast".into(), "4".into(), "nll_reliable".into())],
        [1.0]
    );
    assert!(table("quick").contains("only by a quick estimate"));
    assert!(table("full").contains("“fast” leads"));

    // Both stay as they were judged once this release has saved them.
    for folder in ["quick", "full"] {
        let path = place.path().join(folder);
        let (was, (mut stored, record)) =
            (table(folder), RunFolder::open(&path, &|_| true).unwrap());
        stored.save(&record).unwrap();
        assert!(record.notices.is_empty() && table(folder) == was);
    }
    assert_eq!(metrics(&place.path().join("quick")), before);
}

#[test]
fn a_run_folder_and_its_shards_open_whole() {
    let place = format_1();
    succeed(&mut rbmscope(
        place.path(),
        "merge shard-0 shard-1 --out merged",
    ));
    for folder in ["run", "merged"].map(|name| place.path().join(name)) {
        let nll = Results::open(&folder)
            .unwrap()
            .metric("budget", 0, "nll")
            .unwrap();
        assert_eq!(nll, [(2.0, 2.781377430056833)]);
        let (_, record) = RunFolder::open(&folder, &|_| true).unwrap();
        let [ncg, budget] = [0, 1].map(|run| record.runs[run].latest.clone().unwrap());
        assert!(
            record.timeline(0).len() == 3
                && ncg.rule.name() == RuleName::Ncg
                && ncg.velocity.is_some()
                && ncg.sampler.starts().is_some()
        );
        assert!(budget.rule.name() == RuleName::Budget && budget.chosen_beta.is_some());
    }
}

#[test]
fn a_model_with_real_and_category_columns_opens() {
    let place = fixtures("format-2");
    let printed = succeed(&mut rbmscope(
        place.path(),
        "eval table-model.npz --data penguins",
    ));
    for figure in ["25.6258", "20.628", "80.23 %"] {
        assert!(printed.contains(figure), "{printed}");
    }
}

#[test]
fn experiments_masks_models_and_features_open() {
    let place = format_1();
    let place = place.path();
    for file in ["experiment.toml", "run/experiment.toml"] {
        let results = Experiment::open(place.join(file)).unwrap().train().unwrap();
        assert_eq!(
            results.metric("ncg", 0, "degree_mean").unwrap()[0],
            (0.0, 2.0)
        );
        assert_eq!(results.model("budget", 0).unwrap().links(), 6);
    }
    assert_eq!(
        Model::open(place.join("run/ncg/seed-0/model.npz"))
            .unwrap()
            .links(),
        5
    );
    let json = |arguments: &str| {
        serde_json::from_str::<serde_json::Value>(&succeed(&mut rbmscope(place, arguments)))
            .unwrap()
    };
    let nll = json("eval run/ncg/seed-0/model.npz --data bas2 --json")["nll"]
        .as_f64()
        .unwrap();
    assert!((nll - 2.831262).abs() < 1e-5);
    let features = json("inspect features.npz --json");
    assert!(features["rows"] == 8 && features["pixels"] == 3);
}

#[test]
fn an_interrupted_folder_keeps_its_past_and_goes_on_with_a_notice() {
    let place = format_1();
    let folder = place.path().join("interrupted");
    assert!(Results::open(&folder).unwrap().warnings().is_empty());
    let before = metrics(&folder);
    let arguments = "run interrupted/experiment.toml --out interrupted --resume";
    let output = rbmscope(place.path(), arguments).output().unwrap();
    let notice = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && notice.contains("version 1 of the training arithmetic"));
    let metrics = metrics(&folder);
    assert!(before.len() > 10);
    for (point, seeds) in &before {
        assert!(
            seeds.iter().all(|value| metrics[point].contains(value)),
            "{point:?}"
        );
    }
    let points = |name: &str| {
        metrics
            .iter()
            .filter(|((.., metric), seeds)| metric == name && seeds.len() == 2)
            .count()
    };
    assert_eq!((points("degree_mean"), points("nll")), (161, 161));
    let nll = &metrics[&("main".into(), "150000".into(), "nll".into())];
    // The second release resumed this folder to the same bytes.
    let model = std::fs::read(folder.join("main/seed-0/model.npz")).unwrap();
    let digest = <sha2::Sha256 as sha2::Digest>::digest(model);
    assert_eq!(digest[..6], [0x6c, 0x99, 0x56, 0x09, 0x27, 0x58]);
    // The first release's own unbroken run ends at 6.88 and 5.42, from above 11.
    assert!(nll.iter().all(|nll| (4.0..8.5).contains(nll)), "{nll:?}");
}

#[test]
fn a_folder_of_the_first_arithmetic_rewinds_to_its_kept_moments_only() {
    let place = format_1();
    let (_, record) = RunFolder::open(&place.path().join("run"), &|_| true).unwrap();
    let kept = record.timeline(0);
    let moment_at = |rows: u64| {
        let mut found = None;
        visit_moments(&record, 0, &[rows], &|| true, |moment| {
            found = Some(moment.clone());
            Ok(())
        })
        .map(|()| found)
    };
    assert!(moment_at(kept[1].rows).unwrap().unwrap() == *kept[1]);
    assert!(matches!(
        moment_at(kept[1].rows + 1),
        Err(ReplayError::OtherBuild(_))
    ));
}

#[test]
fn a_recovery_copy_is_offered_and_opens() {
    let place = format_1();
    let copy = recovery::abandoned(&place.path().join("recovery")).unwrap();
    let (_, record) = RunFolder::open(&copy, &|_| true).unwrap();
    assert!(
        record.notices.is_empty()
            && record.experiment.changes.len() == 1
            && record.timeline(0).len() == 3
    );
}

/// The first release thinned a budget over the length that a run had at its start.
#[test]
fn a_run_that_would_now_go_otherwise_keeps_its_results_and_is_not_replayed() {
    let place = format_1();
    let (_, record) = RunFolder::open(&place.path().join("shortened"), &|_| true).unwrap();
    assert!(record.notices.is_empty() && record.is_done());
    assert!(matches!(
        early_moments(&record, 1, 1 << 20, &|_| true),
        Err(ReplayError::OtherBuild(_))
    ));

    let model = place.path().join("shortened/main/seed-1/model.npz");
    let before = Model::open(&model).unwrap();
    std::fs::remove_dir_all(place.path().join("shortened/main/seed-1/history")).unwrap();
    let output = rbmscope(place.path(), "run shortened --out shortened --resume")
        .output()
        .unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("cannot be made again"));
    let after = Model::open(&model).unwrap();
    assert!(
        (0..12).all(|link| after.weight(link / 4, link % 4) == before.weight(link / 4, link % 4))
    );
}

#[cfg(feature = "gui")]
#[test]
fn a_lesson_opens() {
    let lesson = rbmscope::internals::lesson::Lesson::open(&format_1().path().join("lesson.toml"))
        .unwrap()
        .unwrap();
    let step = &lesson.steps[0];
    assert!(
        step.train_to == Some(5.0)
            && step.outcomes.len() == 2
            && step.task.as_ref().unwrap().show_me.is_some()
    );
}

/// In this folder a link was cut at the last epoch, after the model had been measured.
#[test]
fn the_numbers_from_before_a_stored_edit_are_marked_until_they_are_measured_again() {
    let place = fixtures("format-1-second-release");
    let table = || succeed(&mut rbmscope(place.path(), "table edited-at-the-end"));
    assert!(
        table().contains("ncg: nll is from before an edit"),
        "{}",
        table()
    );
    succeed(&mut rbmscope(
        place.path(),
        "run edited-at-the-end --out edited-at-the-end --resume",
    ));
    assert!(!table().contains("before an edit"));
}
