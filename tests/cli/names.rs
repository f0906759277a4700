//! Names, paths and slips on the command line.

use rbmscope_lab::store::read_model;

use super::*;

#[test]
fn arms_of_any_name_are_told_apart_merged_and_read_by_pandas() {
    let arms =
        ["Inputs", "con", "NaN", "Twin", "Twin"].map(|name| format!("[[arm]]\nname = '{name}'\n"));
    let change = "[[change]]\nepoch = 0\narm = 'con'\nmask = { pattern = 'file', path = 'm.csv' }";
    let place = place_with(&format!(
        "format = 1\nepochs = 1\ndata.source = 'bas2'\n{}{change}",
        arms.concat()
    ));
    let place = place.path();
    std::fs::write(place.join("m.csv"), "1,0,0,1\n".repeat(4)).unwrap();
    for shard in 0..2 {
        succeed(&mut rbmscope(
            place,
            &format!("run e.toml --out s{shard} --shard {shard}/2"),
        ));
    }
    succeed(&mut rbmscope(place, "merge s0 s1 --out r"));
    let results = rbmscope::Results::open(place.join("r")).unwrap();
    assert!(results.warnings().is_empty());
    assert_eq!(
        results.arms().collect::<Vec<_>>(),
        ["inputs", "con-arm", "nan-arm", "twin", "twin-2"]
    );
    assert_eq!(results.model("con", 0).unwrap().links(), 8);
    assert!(succeed(&mut rbmscope(place, "table r")).contains("Twin (2)"));

    // A folder from before has the id that the name then gave.
    std::fs::write(
        place.join("old.toml"),
        "format = 1\nepochs = 1\n[[arm]]\nname = 'NaN'\nid = 'nan'",
    )
    .unwrap();
    succeed(&mut rbmscope(place, "run old.toml --out old"));
    std::fs::write(
        place.join("old.toml"),
        "format = 1\nepochs = 2\n[[arm]]\nname = 'NaN'",
    )
    .unwrap();
    succeed(&mut rbmscope(place, "run old.toml --out old --resume"));
    assert!(metrics(&place.join("old")).contains_key(&("nan".into(), "2".into(), "nll".into())));
}

#[test]
fn paths_may_be_written_as_on_windows() {
    let place = tempfile::tempdir().unwrap();
    let place = place.path();
    std::fs::write(place.join("train.csv"), "1,0\n0,1\n").unwrap();
    for source in [r"'.\train.csv'", r#"".\train.csv""#, r#"".\\train.csv""#] {
        std::fs::write(
            place.join("e.toml"),
            format!("format = 1\ndata.source = {source}"),
        )
        .unwrap();
        assert!(succeed(&mut rbmscope(place, "inspect e.toml")).contains("rows     2"));
    }
    std::fs::write(
        place.join("e.toml"),
        "format = 1\ndata.source = \".\\data.csv\"",
    )
    .unwrap();
    fail(place, "inspect e.toml", 1, &["line 2", "backslash"]);
}

#[test]
fn each_seed_takes_its_own_mask_and_model_and_the_folder_keeps_them() {
    let place = place_with(SMALL);
    let place = place.path();
    succeed(&mut rbmscope(place, "run e.toml --out found"));
    let ticket = "format = 1\nseeds = [7, 3]\nepochs = 0\nmodel.from = 'found/spiral/seed-{seed}/model.npz'\n\
        mask = { pattern = 'file', path = 'found/ncg/seed-{seed}/model.npz' }";
    std::fs::write(place.join("t.toml"), ticket).unwrap();
    fail(
        place,
        "run t.toml --out t --set seeds=[3,4]",
        1,
        &["seed-4"],
    );
    succeed(&mut rbmscope(place, "run t.toml --out t --set seeds=[3]"));
    succeed(&mut rbmscope(place, "run t.toml --out t --resume"));
    std::fs::rename(place.join("found"), place.join("moved")).unwrap();
    succeed(&mut rbmscope(place, "run t --out again"));
    assert!(
        rbmscope::Results::open(place.join("t"))
            .unwrap()
            .warnings()
            .is_empty()
    );
    for seed in [7, 3] {
        let model = |arm: &str| {
            read_model(&place.join(format!("{arm}/seed-{seed}/model.npz")))
                .unwrap()
                .rbm
        };
        let started = model("again/main");
        assert!(
            started.mask == model("moved/ncg").mask
                && started.weights == model("moved/spiral").weights
        );
    }
}

#[test]
fn a_shard_whose_runs_all_diverge_still_merges() {
    let place = place_with(
        "format = 1\nepochs = 3\n[[arm]]\nid = 'calm'\n[[arm]]\nid = 'wild'\ntrain.rate = 1e30",
    );
    let place = place.path();
    for shard in 0..2 {
        succeed(&mut rbmscope(
            place,
            &format!("run e.toml --out s{shard} --shard {shard}/2"),
        ));
    }
    succeed(&mut rbmscope(place, "merge s0 s1 --out r"));
}

#[test]
fn slips_are_named() {
    let place = Path::new(".");
    fail(
        place,
        "evaluate model.npz",
        2,
        &["no command `evaluate`", "`eval`?"],
    );
    fail(
        place,
        "train e.toml --out a",
        2,
        &["no command `train`", "run,"],
    );
    fail(
        place,
        "--threads 2 run race --out a",
        2,
        &["`--threads` must follow the command"],
    );
}
