mod damage;
pub(super) mod faults;
mod protection;
mod registered;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use ndarray::{Array1, Array2};

use super::*;
use crate::experiment::Experiment;
use crate::history::{Record, RunRecord};
use crate::runner::{Command, Options, Runner, finish};
use rbmscope_core::kernel::Mask;

const RICH: &str = "format = 1\nseeds = [5, 2]\nepochs = 4\ntrain = { rate = 0.1, momentum = 0.5, sampler = 'pcd' }\n\
    [[arm]]\nid = 'ncg'\nmask = { pattern = 'random', rule = 'ncg' }\n\
    [[arm]]\nid = 'budget'\nmask.rule = 'budget'\ntrain.average = 3\nregularize.beta = 'auto'\n\
    [[change]]\nepoch = 1\ntrain.batch = 3";

fn fresh(text: &str) -> Record {
    let experiment = Experiment::parse(text).unwrap();
    let inputs = load_inputs(&experiment, None, &|_| true).unwrap();
    Record::new(experiment, inputs).unwrap()
}

#[test]
fn an_experiment_file_may_end_its_lines_in_any_way() {
    let place = tempfile::tempdir().unwrap();
    for end in ["\r", "\r\n"] {
        std::fs::write(place.path().join("e.toml"), RICH.replace('\n', end)).unwrap();
        assert_eq!(
            read_experiment(&place.path().join("e.toml")).unwrap(),
            Experiment::parse(RICH).unwrap()
        );
    }
}

fn after_two_epochs() -> Arc<Record> {
    let runner = Runner::start(fresh(RICH), Options::watched(2), Arc::new(|| {})).unwrap();
    runner.send(Command::StepEpoch);
    runner.send(Command::StepEpoch);
    runner.wait_for(|update| !update.working).unwrap().record
}

fn saved(record: &Record) -> (tempfile::TempDir, RunFolder) {
    let place = tempfile::tempdir().unwrap();
    let mut folder = RunFolder::create(place.path(), record).unwrap();
    folder.save(record).unwrap();
    (place, folder)
}

fn contents(folder: &Path) -> BTreeMap<PathBuf, Vec<u8>> {
    let paths = folder
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.is_dir() {
                contents(&path)
            } else {
                [(path.clone(), std::fs::read(path).unwrap())].into()
            }
        })
        .collect()
}

#[test]
fn a_folder_reopens_whole_and_goes_on_as_if_never_closed() {
    let record = after_two_epochs();
    let (place, _) = saved(&record);
    let (_, reopened) = RunFolder::open(place.path(), &|_| true).unwrap();
    for (before, after) in record.runs.iter().zip(&reopened.runs) {
        assert!(
            before.latest == after.latest
                && before.moments == after.moments
                && before.points == after.points
        );
    }
    let (resumed, straight) = (
        finish(reopened, 1).unwrap(),
        finish(fresh(RICH), 1).unwrap(),
    );
    assert!(
        resumed
            .runs
            .iter()
            .zip(&straight.runs)
            .all(|(a, b)| a.latest == b.latest && a.points == b.points)
    );
}

#[test]
fn a_failed_save_loses_nothing() {
    let record = after_two_epochs();
    let (place, mut folder) = saved(&record);
    let later = finish(record.as_ref().clone(), 1).unwrap();
    // A file where a folder belongs makes the save fail after the first run's files are written.
    let (second, aside) = (place.path().join("ncg/seed-2"), place.path().join("aside"));
    let before = contents(place.path());
    std::fs::rename(&second, &aside).unwrap();
    std::fs::write(&second, "").unwrap();
    assert!(
        folder
            .save(&later)
            .unwrap_err()
            .to_string()
            .contains("seed-2")
    );
    std::fs::remove_file(&second).unwrap();
    std::fs::rename(&aside, &second).unwrap();
    assert!(contents(place.path()) == before);
    folder.save(&later).unwrap();
    assert!(
        RunFolder::open(place.path(), &|_| true)
            .unwrap()
            .1
            .is_done()
    );
}

#[test]
fn a_folder_carries_its_masks_and_starting_models_when_moved() {
    let (inputs, moved) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let trained = after_two_epochs().runs[0].latest.clone().unwrap();
    save_model(&inputs.path().join("m.npz"), &trained).unwrap();
    save_mask(&inputs.path().join("m.png"), &trained.rbm.mask, 16).unwrap();
    let text = "format = 1\nepochs = 0\n[[arm]]\nmodel.from = 'm.npz'\n[[arm]]\nmask = { pattern = 'file', path = 'm.png' }";
    std::fs::write(inputs.path().join("e.toml"), text).unwrap();
    let record = finish(
        fresh(
            &read_experiment(&inputs.path().join("e.toml"))
                .unwrap()
                .to_string(),
        ),
        1,
    )
    .unwrap();
    let (place, _) = saved(&record);
    drop(inputs);
    std::fs::rename(place.path(), moved.path().join("here")).unwrap();
    let (_, reopened) = RunFolder::open(&moved.path().join("here"), &|_| true).unwrap();
    let again = finish(
        Record::new(reopened.experiment.as_ref().clone(), reopened.inputs).unwrap(),
        1,
    )
    .unwrap();
    assert!(again.runs[0].latest.as_ref().unwrap().rbm == trained.rbm);
    assert!(again.runs[1].latest.as_ref().unwrap().rbm.mask == trained.rbm.mask);
}

#[test]
fn a_folder_that_is_being_written_cannot_be_resumed() {
    let (place, record) = (tempfile::tempdir().unwrap(), after_two_epochs());
    let mut writer = RunFolder::create(place.path(), &record).unwrap();
    writer.save(&record).unwrap();
    let resume = || {
        let fresh = Record::new(record.experiment.as_ref().clone(), record.inputs.clone()).unwrap();
        RunFolder::begin(place.path(), fresh, None, true)
    };
    assert!(resume().is_err_and(|error| error.to_string().contains("another rbmscope is writing")));
    drop(writer);
    let first = resume();
    assert!(first.is_ok() && resume().is_err());
}

#[test]
fn only_a_copy_whose_program_is_gone_is_offered() {
    let (home, record) = (tempfile::tempdir().unwrap(), after_two_epochs());
    let copy = recovery::RecoveryCopy::new(home.path());
    copy.write(home.path(), &record).unwrap();
    assert_eq!(recovery::abandoned(home.path()), None);
    let path = home
        .path()
        .read_dir()
        .unwrap()
        .next()
        .unwrap()
        .unwrap()
        .path();
    drop(copy);
    assert_eq!(recovery::abandoned(home.path()), Some(path));
}

#[test]
fn masks_read_the_same_in_every_format_and_spelling() {
    let (place, mask) = (
        tempfile::tempdir().unwrap(),
        Mask::from_fn(3, 4, |unit, pixel| unit == pixel || pixel == 3),
    );
    let data = rbmscope_core::dataset::Dataset::without_rows(2, 2, 0);
    let read = |text: &str| {
        std::fs::write(place.path().join("typed.csv"), text).unwrap();
        read_mask(&place.path().join("typed.csv"), &data, None)
    };
    for name in ["m.csv", "m.PNG", "m.npy"] {
        save_mask(&place.path().join(name), &mask, 4).unwrap();
        assert_eq!(
            read_mask(&place.path().join(name), &data, None).unwrap(),
            mask
        );
    }
    for text in [
        "1001\n0101\n0011",
        "\u{feff}My mask;;;\r\n\r\n1,0;0;0;1\r\n;;;\r\n0;1;0;1\r\n0;0;1;1;\r\n",
        ",0,1,2,3\n0,True,False,False,True\n1,False,True,False,True\n2,False,False,True,True\n",
        "\"\",\"V1\",\"V2\",\"V3\",\"V4\"\n\"1\",1,0,0,1\n\"2\",0,1,0,1\n\"3\",0,0,1,1\n",
        "# from numpy\n1.0e+00 0.0 0.0 1.0\n0 1 0 1\n0 0 1 1\n",
    ] {
        assert_eq!(read(text).unwrap(), mask, "{text}");
    }
    for (text, cause) in [
        ("1,0,0,1\n0,1,0\n", "line 2 has 3"),
        ("1,0,2,1\n0,1,0,1\n", "line 1, column 3"),
        ("#N/A,0,0,1\n0,1,0,1\n", "line 1, column 1"),
        ("words", "no rows"),
    ] {
        assert!(
            read(text).unwrap_err().to_string().contains(cause),
            "{text}"
        );
    }
}

#[test]
fn models_that_others_wrote_are_read_or_refused_with_the_cause() {
    let place = tempfile::tempdir().unwrap();
    let read = |weights: Array2<f64>, hidden_name: &str| {
        let path = place.path().join("theirs.npz");
        let mut npz = super::npy::NpzWriter::new(std::fs::File::create(&path).unwrap());
        npz.add_array("weights", &weights).unwrap();
        npz.add_array("visible_bias", &Array2::<f64>::ones((1, 4)))
            .unwrap();
        npz.add_array(hidden_name, &Array1::<f32>::zeros(2))
            .unwrap();
        npz.finish().unwrap();
        read_model(&path)
            .map(|model| model.rbm)
            .map_err(|error| error.to_string())
    };
    let weights = Array2::from_shape_fn((2, 4), |(unit, pixel)| (4 * unit + pixel) as f64);
    let rbm = read(weights.clone(), "hidden_bias").unwrap();
    assert_eq!(
        (rbm.acting(1, 2), rbm.layout.width, rbm.visible_bias[3]),
        (6.0, 2, 1.0)
    );
    assert_eq!(read(weights.t().to_owned(), "hidden_bias").unwrap(), rbm);
    assert!(
        read(weights.clone(), "b")
            .unwrap_err()
            .contains("`hidden_bias` is missing")
    );
    assert!(
        read(weights * f64::NAN, "hidden_bias")
            .unwrap_err()
            .contains("not a number")
    );
    assert!(
        read(Array2::zeros((3, 4)), "hidden_bias")
            .unwrap_err()
            .contains("[3, 4]")
    );

    let text = place.path().join("theirs.rbm");
    std::fs::write(&text, "# comment\r\n2 1\r\n0.5 -0\r\n1 2\r\n3\r\n").unwrap();
    let rbm = read_model(&text).unwrap().rbm;
    assert_eq!(
        (
            rbm.acting(0, 0),
            rbm.degrees(),
            rbm.visible_bias[1],
            rbm.hidden_bias[0]
        ),
        (0.5, vec![1], 2.0, 3.0)
    );
    std::fs::write(&text, "2 1\n0.5 0\n").unwrap();
    assert!(
        read_model(&text)
            .unwrap_err()
            .to_string()
            .contains("need 5 numbers")
    );
}
