//! Data is known by its content: after a move, beside other files of its name, and out of an archive.

use std::fs;

use rbmscope_lab::store;

use super::*;

const ROWS: &str = "0,1,1,0\n1,0,0,1\n";
const OTHER_ROWS: &str = "1,1,0,0\n0,0,1,1\n";

/// A folder `project`, with its data in `data` and its results in `runs/first`.
fn project() -> tempfile::TempDir {
    let place = tempfile::tempdir().unwrap();
    let project = place.path().join("project");
    fs::create_dir_all(project.join("data")).unwrap();
    fs::write(project.join("data/x_train.csv"), ROWS.repeat(9)).unwrap();
    fs::write(project.join("data/y_train.csv"), "cat\ndog\n".repeat(9)).unwrap();
    fs::write(project.join("data/held.csv"), ROWS.repeat(2)).unwrap();
    fs::write(project.join("data/held_labels.csv"), "cat\ndog\n".repeat(2)).unwrap();
    let data = "data = { source = 'data/x_train.csv', test = 'data/held.csv', labels = true }";
    fs::write(
        project.join("e.toml"),
        format!("format = 1\nseeds = 2\nepochs = 2\n{data}"),
    )
    .unwrap();
    succeed(&mut rbmscope(&project, "run e.toml --out runs/first"));
    place
}

fn warnings(folder: &Path) -> String {
    rbmscope::Results::open(folder)
        .unwrap()
        .warnings()
        .join(" ")
}

/// As a release wrote it that stored no relative paths.
fn forget_relative_paths(folder: &Path) {
    for file in ["run.json", ".run.json"].map(|name| folder.join(name)) {
        let mut manifest: serde_json::Value =
            serde_json::from_slice(&fs::read(&file).unwrap()).unwrap();
        manifest
            .as_object_mut()
            .unwrap()
            .remove("data_paths")
            .unwrap();
        fs::write(file, manifest.to_string()).unwrap();
    }
}

#[test]
fn a_project_that_is_moved_goes_on_even_if_other_data_takes_its_place() {
    for is_released in [false, true] {
        let place = project();
        let (old, new) = (place.path().join("project"), place.path().join("sent"));
        fs::rename(&old, &new).unwrap();
        if is_released {
            forget_relative_paths(&new.join("runs/first"));
        }
        assert_eq!(warnings(&new.join("runs/first")), "");

        fs::create_dir_all(old.join("data")).unwrap();
        fs::write(old.join("data/x_train.csv"), OTHER_ROWS.repeat(9)).unwrap();
        fs::copy(new.join("data/y_train.csv"), old.join("data/y_train.csv")).unwrap();
        assert_eq!(warnings(&new.join("runs/first")), "");
        succeed(&mut rbmscope(
            &new,
            "run runs/first --out runs/first --resume --set epochs=3",
        ));
        let stored = fs::read_to_string(new.join("runs/first/experiment.toml")).unwrap();
        assert!(
            stored.contains("sent") && !stored.contains("project"),
            "{stored}"
        );

        fs::write(new.join("data/x_train.csv"), OTHER_ROWS.repeat(9)).unwrap();
        assert!(warnings(&new.join("runs/first")).contains("holds other data"));
    }
}

#[test]
fn only_the_stored_path_finds_data_that_is_far_away_and_a_merge_keeps_that_path() {
    let place = project();
    let (old, new) = (place.path().join("project"), place.path().join("sent"));
    for shard in 0..2 {
        succeed(&mut rbmscope(
            &old,
            &format!("run e.toml --shard {shard}/2 --out shard-{shard}"),
        ));
    }
    succeed(&mut rbmscope(
        &old,
        "merge shard-0 shard-1 --out a/b/c/d/e/all",
    ));
    fs::rename(&old, &new).unwrap();
    let folder = new.join("a/b/c/d/e/all");
    assert_eq!(warnings(&folder), "");
    forget_relative_paths(&folder);
    assert!(warnings(&folder).contains("cannot be read"));
}

#[test]
fn no_output_replaces_labels_that_were_found_beside_the_data() {
    let place = project();
    let project = place.path().join("project");
    let labels = fs::read(project.join("data/y_train.csv")).unwrap();
    for command in [
        "table runs/first --out data/y_train.csv",
        "table runs/first --out data/held_labels.csv",
        "plot runs/first --metric nll --out data/y_train.csv",
        "rewiring runs/first --out data/y_train.csv",
        "predict runs/first/main/seed-0/model.npz --data data/x_train.csv --out data/y_train.csv",
    ] {
        fail(&project, command, 1, &["would replace the input"]);
    }
    assert_eq!(fs::read(project.join("data/y_train.csv")).unwrap(), labels);
}

#[test]
fn an_archive_takes_no_data_that_has_changed_since_it_was_read() {
    let place = project();
    let project = place.path().join("project");
    let record = store::open_results(&project.join("runs/first"), &|_| true)
        .unwrap()
        .record;
    fs::write(project.join("data/y_train.csv"), "dog\ncat\n".repeat(9)).unwrap();
    let refusal = store::save_archive(&project.join("all.zip"), &record).unwrap_err();
    assert!(refusal.to_string().contains("has changed") && !project.join("all.zip").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn an_archive_s_data_goes_when_the_program_ends_and_what_was_saved_has_its_own() {
    let place = project();
    let (place, project) = (place.path(), place.path().join("project"));
    let record = store::open_results(&project.join("runs/first"), &|_| true)
        .unwrap()
        .record;
    store::save_archive(&place.join("all.zip"), &record).unwrap();
    fs::remove_dir_all(project).unwrap();
    let command = |arguments: &str| {
        let mut command = rbmscope(place, arguments);
        command.env("XDG_DATA_HOME", place.join("own"));
        command
    };
    let left = || {
        fs::read_dir(place.join("own/rbmscope/unpacked"))
            .unwrap()
            .count()
    };

    for shard in 0..2 {
        succeed(&mut command(&format!(
            "run all.zip --shard {shard}/2 --out shard-{shard}"
        )));
    }
    succeed(&mut command("merge shard-0 shard-1 --out merged"));
    ["shard-0", "shard-1"]
        .iter()
        .for_each(|shard| fs::remove_dir_all(place.join(shard)).unwrap());
    assert_eq!(
        (left(), warnings(&place.join("merged"))),
        (0, String::new())
    );

    // Another program leaves the data alone while it is in use, and removes it once its program has been killed.
    let mut endless = command("run all.zip --out endless --set epochs=100000000")
        .spawn()
        .unwrap();
    while !place.join("endless/run.json").exists() {
        assert!(endless.try_wait().unwrap().is_none());
        std::thread::sleep(Duration::from_millis(20));
    }
    succeed(&mut command("table all.zip"));
    assert_eq!(left(), 1);
    endless.kill().unwrap();
    endless.wait().unwrap();
    let held = fs::read_dir(place.join("own/rbmscope/unpacked"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    let copy = place.join("own/rbmscope/recovery/copy-1");
    let manifest = fs::read_to_string(place.join("merged/run.json")).unwrap();
    fs::create_dir_all(&copy).unwrap();
    fs::write(
        copy.join("run.json"),
        manifest.replace("own data", held.path().to_str().unwrap()),
    )
    .unwrap();
    succeed(&mut command("presets"));
    assert_eq!(left(), 1, "a recovery copy needs the data");
    fs::remove_dir_all(copy).unwrap();
    succeed(&mut command("presets"));
    assert_eq!(
        (left(), warnings(&place.join("endless"))),
        (0, String::new())
    );
}
