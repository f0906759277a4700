//! Removes and cuts each file of a run folder in turn.

use super::*;
use crate::history::{Build, Status};
use crate::runner::repair::repair;
use crate::runner::replay;
use rbmscope_core::measure::Values;

/// A folder with every kind of file: a mask, a starting model, a fork, a change, a refined estimate and two seeds.
struct Stored {
    inputs: tempfile::TempDir,
    place: tempfile::TempDir,
    record: Record,
}

impl Stored {
    fn new() -> Self {
        let inputs = tempfile::tempdir().unwrap();
        save_mask(
            &inputs.path().join("m.csv"),
            &Mask::from_fn(4, 4, |unit, pixel| unit != pixel),
            4,
        )
        .unwrap();
        let start = finish(
            fresh("format = 1\nepochs = 1\ndata.source = 'bas2'\nmodel.hidden = 3"),
            1,
        )
        .unwrap();
        save_model(
            &inputs.path().join("m.npz"),
            start.runs[0].latest.as_ref().unwrap(),
        )
        .unwrap();
        let rows = "a,b,c,d\n1,1,0,0\n0,0,1,1\n1,0,1,0\n0,1,0,1\n1,1,1,1\n0,0,0,0\n";
        std::fs::write(inputs.path().join("rows.csv"), rows).unwrap();
        let text = "format = 1\nseeds = 2\nepochs = 3\ndata = { source = 'rows.csv', label_column = 'none' }\n\
            train = { batch = 4, rate = 0.1, momentum = 0.5, sampler = 'pcd' }\nmeasure.every = 0.5\n\
            [[arm]]\nid = 'ncg'\nmask = { pattern = 'file', path = 'm.csv', rule = 'ncg' }\n\
            [[arm]]\nid = 'fork'\nfrom = { arm = 'ncg', epoch = 1 }\nmask.rule = 'budget'\n\
            [[arm]]\nid = 'saved'\nmodel.from = 'm.npz'\n[[change]]\nepoch = 2\ntrain.rate = 0.2";
        std::fs::write(inputs.path().join("e.toml"), text).unwrap();
        let mut record = finish(Self::fresh(inputs.path()), 1)
            .unwrap()
            .as_ref()
            .clone();
        let mut run = RunRecord::clone(&record.runs[0]);
        replay::refine(&record, 0, &[0], &|_| true, |rows, values| {
            run.refined.add(rows, &values)
        })
        .unwrap();
        record.runs[0] = run.into();
        Self {
            inputs,
            place: saved(&record).0,
            record,
        }
    }

    fn fresh(inputs: &Path) -> Record {
        fresh(&read_experiment(&inputs.join("e.toml")).unwrap().to_string())
    }

    fn open(&self) -> Record {
        RunFolder::open(self.place.path(), &|_| true).unwrap().1
    }

    /// As `run --resume` does. Returns its warnings.
    fn resume(&self) -> Vec<String> {
        let (mut folder, mut record) = RunFolder::begin(
            self.place.path(),
            Self::fresh(self.inputs.path()),
            None,
            true,
        )
        .unwrap();
        let warnings = repair(&mut record, &|_| true);
        folder.save(&finish(record, 1).unwrap()).unwrap();
        warnings
    }

    fn restore(&self, files: &BTreeMap<PathBuf, Vec<u8>>) {
        contents(self.place.path())
            .into_keys()
            .for_each(|path| std::fs::remove_file(path).unwrap());
        files
            .iter()
            .for_each(|(path, bytes)| std::fs::write(path, bytes).unwrap());
    }
}

/// Without what counts the saves: the manifest, and the ends of checkpoints' names.
fn results(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let files = contents(folder)
        .into_iter()
        .filter(|(path, _)| extension(path) != "json");
    let stem = |path: &Path| match path.to_str().unwrap() {
        name if path.parent().unwrap().ends_with("history") => {
            name.rsplit_once('-').unwrap().0.to_owned()
        }
        name => name.to_owned(),
    };
    files.map(|(path, bytes)| (stem(&path), bytes)).collect()
}

#[test]
fn whichever_file_is_removed_or_cut_the_rest_opens_and_a_resume_makes_it_again() {
    let stored = Stored::new();
    let root = stored.place.path();
    let (whole, expected) = (contents(root), results(root));
    let files: Vec<&PathBuf> = whole
        .keys()
        .filter(|path| !path.ends_with(".lock"))
        .collect();
    println!("{} files, each removed, cut and emptied", files.len());
    for path in files {
        for length in [None, Some(whole[path].len() / 2), Some(0)] {
            let case = format!("{} as {length:?}", path.display());
            match length {
                None => std::fs::remove_file(path).unwrap(),
                Some(length) => std::fs::write(path, &whole[path][..length]).unwrap(),
            }
            let damaged = contents(root);
            let opened = stored.open();
            let is_spare = path.ends_with(".run.json");
            assert!(
                is_spare || opened.notices[0].starts_with(path.to_str().unwrap()),
                "{case}: {:?}",
                opened.notices
            );
            for (run, before) in opened.runs.iter().zip(&stored.record.runs) {
                assert!(
                    run.latest.as_ref().unwrap().rbm == before.latest.as_ref().unwrap().rbm,
                    "{case}"
                );
                assert!(
                    run.points == before.points || path.ends_with("metrics.csv"),
                    "{case}"
                );
                let is_true = |(rows, values): (u64, &Values)| {
                    values.iter().all(|(metric, value)| {
                        before.points.at(rows).unwrap().get(metric) == Some(value)
                    })
                };
                assert!(
                    run.points.iter().all(is_true) && run.moments.len() + 1 >= before.moments.len(),
                    "{case}"
                );
            }
            let out = stored.inputs.path().join("merged");
            let merged = merge(&[root.to_owned()], &out)
                .map(drop)
                .map_err(|error| error.to_string());
            assert!(
                is_spare
                    || merged.is_err_and(|message| message.starts_with(path.to_str().unwrap())),
                "{case}"
            );
            assert!(
                contents(root) == damaged && (is_spare || !out.exists()),
                "{case}"
            );
            std::fs::remove_dir_all(out).ok();

            assert_eq!(stored.resume(), Vec::<String>::new(), "{case}");
            assert!(
                results(root) == expected && stored.open().notices.is_empty(),
                "{case}"
            );
            assert!(
                std::fs::read(root.join("run.json")).unwrap()
                    == std::fs::read(root.join(".run.json")).unwrap()
            );
            stored.restore(&whole);
        }
    }
}

#[test]
fn stale_or_edited_files_are_named_and_made_again() {
    let stored = Stored::new();
    let root = stored.place.path();
    let (whole, expected) = (contents(root), results(root));
    let edited = |file: &str, from: &str, to: &str| {
        String::from_utf8_lossy(&whole[&root.join(file)])
            .replace(from, to)
            .into_bytes()
    };
    let checkpoint = whole
        .keys()
        .find(|path| path.parent().unwrap().ends_with("history"))
        .unwrap();
    for (path, bytes) in [
        (
            root.join("metrics.csv"),
            edited("metrics.csv", "ncg,1,", "ncg,6,"),
        ),
        (
            root.join("metrics.csv"),
            edited("metrics.csv", "nll,2.", "nll,1."),
        ),
        (
            root.join("experiment.toml"),
            edited("experiment.toml", "rate = 0.1", "rate = 0.3"),
        ),
        (
            root.join("ncg/seed-0/model.npz"),
            whole[&root.join("ncg/seed-1/model.npz")].clone(),
        ),
        (
            checkpoint.clone(),
            whole[checkpoint]
                .iter()
                .enumerate()
                .map(|(at, byte)| byte ^ u8::from(at == 200))
                .collect(),
        ),
    ] {
        // With the system's own separator, as in the notice.
        let path: std::path::PathBuf = path.components().collect();
        std::fs::write(&path, bytes).unwrap();
        assert!(
            stored.open().notices[0].starts_with(path.to_str().unwrap()),
            "{}",
            path.display()
        );
        assert!(
            stored.resume().is_empty() && results(root) == expected,
            "{}",
            path.display()
        );
        stored.restore(&whole);
    }
    std::fs::write(
        root.join("run.json"),
        edited("run.json", "\"format\": 2", "\"format\": 3"),
    )
    .unwrap();
    assert!(
        RunFolder::open(root, &|_| true)
            .err()
            .unwrap()
            .to_string()
            .contains("newer rbmscope")
    );
}

#[test]
fn damage_outlasts_a_save_and_another_arithmetic_never_replaces_a_result() {
    let stored = Stored::new();
    let root = stored.place.path();
    let expected = results(root);
    std::fs::remove_dir_all(root.join("ncg/seed-1/history")).unwrap();
    std::fs::remove_dir_all(root.join("saved/seed-1")).unwrap();
    let (mut folder, record) = RunFolder::open(root, &|_| true).unwrap();
    folder.save(&record).unwrap();
    drop(folder);

    let mut older = Record {
        other_build: Some(Build {
            arithmetic: 0,
            ..Build::this()
        }),
        ..stored.open()
    };
    let warnings = repair(&mut older, &|_| true);
    assert!(
        warnings[0].contains("stays as it is") && warnings[1].contains("starts again"),
        "{warnings:?}"
    );
    assert!(
        older.runs[1].points == stored.record.runs[1].points
            && older.runs[1].status == Status::Finished
    );
    assert!(stored.resume().is_empty() && results(root) == expected);
}

#[test]
fn a_folder_opens_when_its_data_is_gone_or_reads_otherwise() {
    let stored = Stored::new();
    let (root, data) = (stored.place.path(), stored.inputs.path().join("rows.csv"));
    let mut manifest: serde_json::Value =
        serde_json::from_slice(&std::fs::read(root.join("run.json")).unwrap()).unwrap();
    std::fs::write(&data, "a,b,c,d\n1,0,0,0\n0,1,1,1\n").unwrap();
    for cause in ["holds other data", "cannot be read", "cannot be read"] {
        let opened = stored.open();
        assert!(
            opened.notices.len() == 1 && opened.notices[0].contains(cause),
            "{:?}",
            opened.notices
        );
        for (run, before) in opened.runs.iter().zip(&stored.record.runs) {
            let models = |run: &RunRecord| {
                run.moments
                    .iter()
                    .chain(&run.latest)
                    .map(|at| at.rbm.clone())
                    .collect::<Vec<_>>()
            };
            assert!(run.points == before.points && models(run) == models(before));
        }
        assert_eq!(opened.epochs(), 3.0);
        assert!(RunFolder::create(&stored.inputs.path().join("copy"), &opened).is_err());
        // The last round is of a folder as the first release wrote it.
        if std::fs::remove_file(&data).is_err() {
            manifest.as_object_mut().unwrap().remove("data");
            std::fs::write(root.join("run.json"), manifest.to_string()).unwrap();
        }
    }
}
