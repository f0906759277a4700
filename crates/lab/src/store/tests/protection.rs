//! No output replaces a result or an input.

use super::*;

#[test]
fn no_file_of_a_run_folder_can_be_written_over() {
    let record = after_two_epochs();
    let (place, _folder) = saved(&record);
    let (before, model) = (
        contents(place.path()),
        record.runs[0].latest.clone().unwrap(),
    );
    for path in before.keys().filter(|path| !path.ends_with(".lock")) {
        let roundabout = place
            .path()
            .join("ncg/..")
            .join(path.strip_prefix(place.path()).unwrap());
        for path in [path, &roundabout] {
            assert!(
                save_model(path, &model)
                    .unwrap_err()
                    .to_string()
                    .contains("run folder"),
                "{}",
                path.display()
            );
        }
    }
    assert!(
        save_experiment(
            &place.path().join("experiment.toml"),
            &record.experiment,
            &record.inputs
        )
        .is_err()
    );
    assert!(contents(place.path()) == before);
    save_model(&place.path().join("ncg/seed-2/best.npz"), &model).unwrap();
}

#[test]
fn results_do_not_replace_what_the_experiment_reads() {
    let place = tempfile::tempdir().unwrap();
    let model = place.path().join("main/seed-0/model.npz");
    std::fs::create_dir_all(model.parent().unwrap()).unwrap();
    save_model(&model, after_two_epochs().runs[0].latest.as_ref().unwrap()).unwrap();
    let record = fresh(&format!(
        "format = 1\nmodel.from = {}",
        toml::Value::from(model.to_str().unwrap())
    ));
    assert!(
        RunFolder::create(place.path(), &record)
            .err()
            .unwrap()
            .to_string()
            .contains("replace this input")
    );
    assert!(save_experiment(&model, &record.experiment, &record.inputs).is_err());
    assert!(protect_inputs(&model, [place.path().join("main")]).is_err());
    assert!(
        protect_inputs(
            &place.path().join("main/new.npz"),
            [place.path().join("main")]
        )
        .is_ok()
    );
}
