//! Fails each file operation of a save in turn.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::io;

use super::*;
use crate::store::disk::Operation;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Fault {
    /// One operation fails, as on a full disk or a file that is open elsewhere.
    Once,
    /// No operation happens from there on, as after a kill.
    Kill,
}

#[derive(Default)]
struct Script {
    fault: Option<(Fault, usize)>,
    log: Vec<(Operation, PathBuf)>,
}

thread_local!(static SCRIPT: RefCell<Script> = RefCell::default());

pub(in crate::store) fn attempt(operation: Operation, path: &Path) -> io::Result<()> {
    SCRIPT.with_borrow_mut(|script| {
        let number = script.log.len();
        script.log.push((operation, path.to_owned()));
        match script.fault {
            Some((fault, at)) if number == at || number > at && fault == Fault::Kill => {
                if number == at && matches!(operation, Operation::Write | Operation::Sync) {
                    let file = std::fs::File::options().write(true).open(path)?;
                    file.set_len(file.metadata()?.len() / 2)?;
                }
                Err(io::ErrorKind::StorageFull.into())
            }
            _ => Ok(()),
        }
    })
}

fn scripted<T>(
    fault: Option<(Fault, usize)>,
    work: impl FnOnce() -> T,
) -> (T, Vec<(Operation, PathBuf)>) {
    SCRIPT.set(Script {
        fault,
        log: Vec::new(),
    });
    (work(), SCRIPT.take().log)
}

/// Two saves that differ in every kind of file: one arm goes, one starts afresh, and one comes with a mask.
fn two_saves(inputs: &Path) -> [Arc<Record>; 2] {
    save_mask(
        &inputs.join("m.csv"),
        &Mask::from_fn(4, 4, |unit, pixel| unit != pixel),
        4,
    )
    .unwrap();
    let head =
        "format = 1\nepochs = 1\ndata.source = 'bas2'\ntrain.batch = 8\n[[arm]]\nid = 'kept'\n";
    let mask = toml::Value::from(inputs.join("m.csv").to_str().unwrap());
    let later = format!(
        "{head}train.rate = 0.5\n[[arm]]\nid = 'new'\nmask = {{ pattern = 'file', path = {mask} }}"
    );
    [format!("{head}[[arm]]\nid = 'gone'"), later].map(|text| finish(fresh(&text), 1).unwrap())
}

fn is_same(a: &Record, b: &Record) -> bool {
    let models = |run: &RunRecord| {
        run.moments
            .iter()
            .chain(&run.latest)
            .map(|at| at.rbm.clone())
            .collect::<Vec<_>>()
    };
    a.experiment
        .arms
        .iter()
        .map(|arm| &arm.id)
        .eq(b.experiment.arms.iter().map(|arm| &arm.id))
        && a.plans[0].start.rate == b.plans[0].start.rate
        && a.runs
            .iter()
            .zip(&b.runs)
            .all(|(a, b)| a.points == b.points && models(a) == models(b))
}

#[test]
fn a_folder_opens_as_its_last_whole_save_whichever_operation_fails() {
    let inputs = tempfile::tempdir().unwrap();
    let [earlier, later] = two_saves(inputs.path());
    let (clean, mut folder) = saved(&earlier);
    let (outcome, log) = scripted(None, || folder.save(&later));
    outcome.unwrap();
    let commit = log
        .iter()
        .position(|(operation, _)| *operation == Operation::Rename)
        .unwrap();
    let names = |folder: &Path| -> BTreeSet<PathBuf> {
        let paths = contents(folder)
            .into_keys()
            .filter(|path| !path.parent().unwrap().ends_with("history"));
        paths
            .map(|path| path.strip_prefix(folder).unwrap().to_owned())
            .collect()
    };
    println!("{} operations, each failed once and as a kill", log.len());

    for (fault, at) in [Fault::Once, Fault::Kill]
        .into_iter()
        .flat_map(|fault| (0..log.len()).map(move |at| (fault, at)))
    {
        let case = format!("{fault:?} at {:?}", log[at]);
        let (place, mut folder) = saved(&earlier);
        let (outcome, _) = scripted(Some((fault, at)), || folder.save(&later));
        assert_eq!(outcome.is_ok(), log[at].0 == Operation::Remove, "{case}");
        let (_, opened) = RunFolder::open(place.path(), &|_| true).unwrap();
        assert!(opened.notices.is_empty(), "{case}: {:?}", opened.notices);
        assert!(
            is_same(&opened, if at > commit { &later } else { &earlier }),
            "{case}"
        );

        if fault == Fault::Kill {
            drop(folder);
            folder = RunFolder::open(place.path(), &|_| true).unwrap().0;
        }
        folder.save(&later).unwrap();
        assert!(
            is_same(&RunFolder::open(place.path(), &|_| true).unwrap().1, &later),
            "{case}"
        );
        for file in [
            "metrics.csv",
            "experiment.toml",
            "kept/seed-0/model.npz",
            "new/seed-0/model.npz",
        ] {
            assert!(
                std::fs::read(place.path().join(file)).unwrap()
                    == std::fs::read(clean.path().join(file)).unwrap()
            );
        }
        assert!(
            names(place.path()).is_superset(&names(clean.path())),
            "{case}"
        );
    }
}

#[test]
fn a_first_save_that_is_cut_leaves_a_folder_that_is_whole_or_free() {
    let inputs = tempfile::tempdir().unwrap();
    let [_, record] = two_saves(inputs.path());
    let (_, log) = scripted(None, || saved(&record));
    for (at, operation) in log.iter().enumerate() {
        let place = tempfile::tempdir().unwrap();
        let save = || RunFolder::create(place.path(), &record)?.save(&record);
        scripted(Some((Fault::Kill, at)), save).0.ok();
        if !RunFolder::holds_results(place.path()) {
            save().unwrap();
        }
        let (_, opened) = RunFolder::open(place.path(), &|_| true).unwrap();
        assert!(
            opened.notices.is_empty() && is_same(&opened, &record),
            "{operation:?}"
        );
    }
}

/// A power cut keeps only what was synced, so the commit must come after all that it names, and before any loss.
#[test]
fn a_save_is_on_the_disk_before_it_counts() {
    let inputs = tempfile::tempdir().unwrap();
    let [earlier, later] = two_saves(inputs.path());
    let (place, mut folder) = saved(&earlier);
    let (_, log) = scripted(None, || folder.save(&later).unwrap());
    let commit = log
        .iter()
        .position(|(operation, _)| *operation == Operation::Rename)
        .unwrap();
    assert!(
        log[commit].1.ends_with("run.json")
            && log[commit + 1] == (Operation::SyncFolder, place.path().into())
    );
    for (at, (operation, path)) in log.iter().enumerate() {
        match operation {
            Operation::Create => {
                let is_done = |operation, path: &Path| {
                    log[at..commit].contains(&(operation, path.to_owned()))
                };
                let mut folders = path
                    .ancestors()
                    .skip(1)
                    .filter(|folder| folder.starts_with(place.path()));
                assert!(
                    is_done(Operation::Sync, path)
                        && folders.all(|of| is_done(Operation::SyncFolder, of))
                );
            }
            Operation::Remove => assert!(at > commit + 1),
            _ => {}
        }
    }
}
