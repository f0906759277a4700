//! `--resume` with more than a folder holds, and folders whose data is now read otherwise.

use super::*;

#[test]
fn more_seeds_arms_and_epochs_end_as_a_run_that_planned_them() {
    let (first, _) = SMALL.split_once("[[arm]]\nname = 'NCG'").unwrap();
    let place = place_with(&SMALL.replace("epochs = 20", "epochs = 40"));
    let place = place.path();
    std::fs::write(place.join("first.toml"), first.replace("[7, 3]", "[3]")).unwrap();
    succeed(&mut rbmscope(place, "run first.toml --out grown"));
    succeed(&mut rbmscope(
        place,
        "run e.toml --out grown --resume --set epochs=30",
    ));
    for _ in 0..2 {
        succeed(&mut rbmscope(place, "run e.toml --out grown --resume"));
    }
    succeed(&mut rbmscope(place, "run e.toml --out planned"));
    assert_same_results(&place.join("grown"), &place.join("planned"));
    let stored = std::fs::read_to_string(place.join("grown/experiment.toml")).unwrap();
    assert_eq!(stored.matches("[[change]]").count(), 3, "{stored}");
    fail(
        place,
        "run e.toml --out grown --resume --set epochs=35",
        1,
        &["40 epochs"],
    );
    fail(
        place,
        "run e.toml --out grown --resume --set seeds=2",
        1,
        &["another experiment"],
    );
}

#[test]
fn more_epochs_keep_the_past_of_a_falling_rate_and_replay() {
    let place = place_with(&SMALL.replace("train.rate", "train.schedule = 'linear'\ntrain.rate"));
    let place = place.path();
    succeed(&mut rbmscope(place, "run e.toml --out a"));
    let past = metrics(&place.join("a"));
    succeed(&mut rbmscope(
        place,
        "run a --out a --resume --set epochs=30",
    ));
    let all = metrics(&place.join("a"));
    assert!(all.len() > past.len() && past.iter().all(|(key, values)| all[key] == *values));
    succeed(&mut rbmscope(place, "run a --out again"));
    assert_same_results(&place.join("a"), &place.join("again"));
}

#[test]
fn a_first_release_folder_of_a_misread_file_opens_and_says_so() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/format-1/misread");
    let output = rbmscope(&folder, "table numbered-header").output().unwrap();
    let message = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.success() && message.contains("misread it"),
        "{message}"
    );
    assert!(String::from_utf8_lossy(&output.stdout).contains("main"));
    // Its rows are as they were, though they are no longer taken for images.
    let results = rbmscope::Results::open(folder.join("ratings")).unwrap();
    assert!(results.warnings().is_empty(), "{:?}", results.warnings());
    assert_eq!(results.model("main", 0).unwrap().visible(), 4);
}

#[test]
fn more_epochs_leave_alone_an_arm_that_a_change_ends() {
    let arms = "[[arm]]\nid = 'a'\n[[arm]]\nid = 'b'\n[[arm]]\nid = 'of-b'\nfrom = { arm = 'b', epoch = 6 }\n\
        [[arm]]\nid = 'before'\nfrom = { arm = 'b', epoch = 2 }\n[[arm]]\nid = 'long'";
    let changes = "[[change]]\narm = 'b'\nepoch = 4\nepochs = 8\n[[change]]\narm = 'long'\nepoch = 4\nepochs = 20";
    let place = place_with(&format!("format = 1\nepochs = 12\n{arms}\n{changes}"));
    let place = place.path();
    succeed(&mut rbmscope(place, "run e.toml --out grown"));
    succeed(&mut rbmscope(
        place,
        "run e.toml --out grown --resume --set epochs=16",
    ));
    succeed(&mut rbmscope(
        place,
        "run e.toml --out fresh --set epochs=16",
    ));
    for arm in ["a", "b", "of-b", "before", "long"] {
        let model = |folder: &str| {
            std::fs::read(place.join(folder).join(arm).join("seed-0/model.npz")).unwrap()
        };
        assert!(model("grown") == model("fresh"), "{arm}");
    }
}
