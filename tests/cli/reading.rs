//! A saved model reads data as its training data was read.

use rbmscope_lab::store;
use serde_json::Value;

use super::*;
use rbmscope_core::settings::Settings;
use rbmscope_data::Source;

const TRAIN: &str = "id,a,b,c,d,kind\n1,16,16,0,0,cat\n2,16,12,4,0,cat\n3,0,0,16,2,dog\n4,16,16,0,2,eel\n5,12,16,0,0,cat\n";
/// Other order, a smaller range, and no row of the first class.
const TEST: &str = "kind,d,c,b,a,id\neel,0,6,9,9,1\ndog,2,9,0,6,2\n";
const MODEL: &str = "out/main/seed-0/model.npz";

/// Trains on `train`, with `test` as the test file. `data` is more lines of `[data]`.
fn trained(train: &str, test: &str, data: &str) -> tempfile::TempDir {
    let place = place_with(&format!(
        "format = 1\nepochs = 100\ntrain.rate = 0.3\nmodel.hidden = 3\n[data]\nsource = 'train'\ntest = 'test'\n{data}"
    ));
    write(place.path(), "train", train);
    write(place.path(), "test", test);
    succeed(&mut rbmscope(place.path(), "run e.toml --out out"));
    place
}

fn write(place: &Path, file: &str, text: &str) {
    std::fs::write(place.join(file), text).unwrap();
}

fn json(place: &Path, arguments: &str) -> Value {
    serde_json::from_str(&succeed(&mut rbmscope(
        place,
        &format!("{arguments} --json"),
    )))
    .unwrap()
}

fn eval(place: &Path, arguments: &str) -> f64 {
    json(place, &format!("eval {MODEL} --data {arguments}"))["nll"]
        .as_f64()
        .unwrap()
}

fn measured(folder: &Path, epoch: &str, metric: &str) -> f64 {
    metrics(folder)[&("main".into(), epoch.into(), metric.into())][0]
}

#[track_caller]
fn assert_near(a: f64, b: f64) {
    assert!((a - b).abs() < 1e-4, "{a} against {b}");
}

#[test]
fn eval_and_a_second_run_read_a_test_file_as_the_first_run_did() {
    let wide = "a,b,c,d,e,f\n1,1,0,0,0,1\n1,1,0,1,0,0\n";
    for (train, test, data) in [
        (TRAIN, TEST, ""),
        (TRAIN, TEST, "labels = true"),
        (TRAIN, TEST, "per_column = true"),
        (TRAIN, TEST, "low = 16\nhigh = 0"),
        (TRAIN, TEST, "skip_columns = 'id,b'"),
        (TRAIN, "9,9,6,0\n6,0,9,2\n", ""),
        (
            wide,
            "f,e,d,c,b,a\n0,0,0,0,1,1\n",
            "width = 2\ntranspose = true",
        ),
        (
            "7,1,1,0,0\n3,1,0,0,1\n",
            "7,1,1,1,0\n",
            "label_column = 'first'\nlabels = true",
        ),
        ("1 0:4 1:4\n2 0:4 4:4\n", "2 1:1 2:3\n", "labels = true"),
    ] {
        let place = trained(train, test, &format!("binarize = 'threshold'\n{data}"));
        let place = place.path();
        let expected = measured(&place.join("out"), "100", "nll_test");
        assert_near(eval(place, "test"), expected);

        write(
            place,
            "next.toml",
            &format!(
                "format = 1\nepochs = 0\ndata.source = 'test'\n[[arm]]\nid = 'main'\nmodel.from = '{MODEL}'"
            ),
        );
        succeed(&mut rbmscope(place, "run next.toml --out next"));
        assert_near(measured(&place.join("next"), "0", "nll"), expected);
        std::fs::remove_dir_all(place.join("out")).unwrap();
        rbmscope::Results::open(place.join("next")).unwrap();
    }
}

#[test]
fn columns_are_found_by_name_in_a_file_that_is_written_otherwise() {
    let semicolons = |text: &str| text.replace(',', ";");
    let data =
        "binarize = 'threshold'\nlabels = true\nseparator = 'semicolon'\nskip_columns = 'id'";
    let place = trained(&semicolons(TRAIN), &semicolons(TEST), data);
    write(
        place.path(),
        "other",
        "D,weight,C,kind,B,A\n0,70,6,EEL,9,9\n2,80,9,Dog,0,6\n",
    );
    assert_near(eval(place.path(), "other"), eval(place.path(), "test"));
}

#[test]
fn what_is_given_wins_over_the_model() {
    let place = trained(TRAIN, TEST, "binarize = 'threshold'\ntranspose = true");
    let place = place.path();
    write(place, "bits", "a,b,c,d\n16,16,16,0\n16,0,16,0\n");
    assert_near(eval(place, "test --set data.high=9"), eval(place, "bits"));
    write(place, "turned", "a,b,c,d\n16,16,16,0\n16,16,0,0\n");
    assert_near(
        eval(place, "turned --set data.transpose=false"),
        eval(place, "bits"),
    );
    assert!((eval(place, "turned") - eval(place, "bits")).abs() > 0.1);

    write(
        place,
        "grey",
        &format!("a,b,c,d\n{}", "9,9,7,7\n".repeat(20)),
    );
    assert!((eval(place, "grey --binarize sample") - eval(place, "grey")).abs() > 0.1);
    write(
        place,
        "next.toml",
        &format!("format = 1\nepochs = 0\ndata.source = 'grey'\nmodel.from = '{MODEL}'"),
    );
    succeed(&mut rbmscope(
        place,
        "run next.toml --out next --set data.binarize=sample",
    ));
    assert_near(
        measured(&place.join("next"), "0", "nll"),
        eval(place, "grey --binarize sample"),
    );
    rbmscope::Results::open(place.join("next")).unwrap();
}

#[test]
fn data_that_cannot_be_matched_is_refused_with_the_cause() {
    let place = trained(TRAIN, TEST, "labels = true");
    let place = place.path();
    for (text, words) in [
        (
            "a,b,x,d,kind\n1,2,3,4,cat\n",
            "lacks the model's columns `c`",
        ),
        ("a,b,d,kind\n1,2,4,cat\n", "lacks the model's columns `c`"),
        (
            "a,b,c,d,kind\n1,2,3,4,fox\n",
            "no unit for the labels `fox`; its classes are `cat`, `dog`, `eel`",
        ),
        (
            "a,b,c,d\n1,2,3,4\n",
            "the model has label units, but this data has no labels",
        ),
        (
            "cat 1:1 9:1\n",
            "its rows have 9 values, but the training rows had 4 columns",
        ),
    ] {
        write(place, "bad", text);
        fail(
            place,
            &format!("eval {MODEL} --data bad"),
            1,
            &["bad: ", words],
        );
    }
}

#[test]
fn models_that_would_read_the_data_differently_cannot_share_it() {
    let place = trained(TRAIN, TEST, "binarize = 'threshold'");
    let place = place.path();
    succeed(&mut rbmscope(
        place,
        "run e.toml --out wider --set data.high=32",
    ));
    let arms = format!(
        "[[arm]]\nmodel.from = '{MODEL}'\n[[arm]]\nmodel.from = 'wider/main/seed-0/model.npz'"
    );
    write(
        place,
        "both.toml",
        &format!("format = 1\nepochs = 0\ndata.source = 'test'\n{arms}"),
    );
    fail(
        place,
        "run both.toml --out both",
        1,
        &["wider", "read the data differently"],
    );
    succeed(&mut rbmscope(
        place,
        "run both.toml --out both --set data.high=16",
    ));
}

#[test]
fn features_do_not_depend_on_the_order_of_columns_or_on_the_other_rows() {
    let place = trained(TRAIN, TEST, "binarize = 'none'\nlabels = true");
    let place = place.path();
    write(
        place,
        "plain",
        "a,b,c,d,kind\n9,9,6,0,eel\n6,0,9,2,dog\n16,16,16,16,cat\n",
    );
    let features = |data: &str| {
        succeed(&mut rbmscope(
            place,
            &format!("features {MODEL} --data {data} --out f.npz"),
        ));
        let source = place.join("f.npz").display().to_string();
        let settings = Settings {
            source,
            ..Default::default()
        };
        let read = Source::read(&settings, &|_| true).unwrap();
        let label =
            |row: usize| read.classes[read.train.labels.as_ref().unwrap()[row] as usize].clone();
        [0, 1].map(|row| (read.train.row(row), label(row)))
    };
    let of_test = features("test");
    assert_eq!(of_test, features("plain"));
    assert_eq!([&of_test[0].1, &of_test[1].1], ["2", "1"]);
}

#[test]
fn a_model_of_images_reads_them_out_of_255_or_as_fractions() {
    let place = trained("0,255,255,0\n255,0,0,0\n", "0,255,0,0\n", "");
    write(place.path(), "fractions", "2:1\n");
    assert_near(eval(place.path(), "fractions"), eval(place.path(), "test"));
}

#[test]
fn the_library_and_the_window_keep_the_reading() {
    let place = trained(TRAIN, TEST, "labels = true");
    let (model, copy) = (place.path().join(MODEL), place.path().join("copy.npz"));
    rbmscope::Model::open(&model).unwrap().save(&copy).unwrap();
    assert!(std::fs::read(&model).unwrap() == std::fs::read(&copy).unwrap());

    let Ok(store::Target::Experiment(experiment)) = store::find(&model, &|_| true) else {
        panic!("a model opens as an experiment");
    };
    let inputs = store::load_inputs(&experiment, None, &|_| true).unwrap();
    assert_eq!(inputs.data.class_names, ["cat", "dog", "eel"]);
    assert!(inputs.data.schema == store::read_model(&model).unwrap().schema);
}

/// Run folders name their copy of a starting model by its content, and that name is in their checksum.
#[test]
fn a_stored_folder_that_starts_from_a_model_opens() {
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/starting-model");
    for (folder, reading) in [("without-reading", false), ("with-reading", true)] {
        let (_, record) = store::RunFolder::open(&fixtures.join(folder), &|_| true).unwrap();
        assert!(
            record
                .inputs
                .attachments
                .models
                .values()
                .map(|model| model.schema.is_some())
                .eq([reading])
        );
    }
}
