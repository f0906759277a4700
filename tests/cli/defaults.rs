//! `rbmscope run DATA`, and the numbers that default settings give.

use super::*;

/// Three kinds of tree, told apart by five measurements that overlap little.
fn trees(rows: usize) -> String {
    let mut rng = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(rows as u64);
    let kinds = [
        ("fir", [5., 3., 6., 4., 5.]),
        ("oak", [7., 6., 4., 7., 2.]),
        ("yew", [3., 6., 6., 2., 7.]),
    ];
    let line = |row: usize| {
        let (name, means) = kinds[row % 3];
        let sizes = means.map(|mean: f64| format!("{:.1},", mean + rng.random_range(-1.0..1.0)));
        format!("{}{name}\n", sizes.concat())
    };
    "a,b,c,d,e,class\n".to_owned() + &(0..rows).map(line).collect::<String>()
}

fn place_with_trees() -> tempfile::TempDir {
    let place = tempfile::tempdir().unwrap();
    std::fs::write(place.path().join("train.csv"), trees(90)).unwrap();
    std::fs::write(place.path().join("test.csv"), trees(60)).unwrap();
    place
}

#[test]
fn a_data_file_alone_gives_three_arms_that_classify_and_replay_exactly() {
    let place = place_with_trees();
    let place = place.path();
    let arguments = "run train.csv --out first --set data.labels=true";
    let output = rbmscope(place, arguments).output().unwrap();
    let [table, log] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    assert!(
        log.contains("best so far") && log.contains("Chosen for every arm: epochs="),
        "{log}"
    );
    for part in [
        "Independent columns",
        "Majority class",
        "Validation accuracy, exact rule: at the end",
    ] {
        assert!(table.contains(part), "{table}");
    }
    fail(place, arguments, 1, &["already holds"]);

    for again in [
        format!("{arguments} --resume"),
        "run first/experiment.toml --out second".to_owned(),
    ] {
        let output = rbmscope(place, &again).output().unwrap();
        assert!(
            output.status.success() && !String::from_utf8_lossy(&output.stderr).contains("Trying")
        );
    }
    for arm in ["dense", "ncg", "budget"] {
        let model = |folder: &str| {
            std::fs::read(place.join(format!("{folder}/{arm}/seed-0/model.npz"))).unwrap()
        };
        assert!(model("first") == model("second"), "{arm}");
    }

    succeed(&mut rbmscope(
        place,
        "predict first/dense/seed-0/model.npz --data test.csv --out p.csv",
    ));
    let (_, rows) = cells(&place.join("p.csv"));
    let right = rows.iter().filter(|row| Some(&row[3]) == row.last());
    assert!(right.count() >= 57);
}

#[test]
fn resuming_takes_more_seeds_and_epochs_with_the_same_choices() {
    let place = place_with_trees();
    let run = |more: &str| {
        succeed(&mut rbmscope(
            place.path(),
            &format!("run train.csv --out r --set {more}"),
        ))
    };
    run("epochs=4");
    let before = metrics(&place.path().join("r"));
    run("epochs=6 --set seeds=2 --resume");
    let after = metrics(&place.path().join("r"));
    assert!(
        before
            .iter()
            .all(|(point, values)| after[point][0] == values[0])
    );
    assert_eq!(
        after[&("ncg".into(), "6".into(), "nll_validation".into())].len(),
        2
    );
}

#[test]
fn copies_of_a_row_get_one_answer_from_a_model_that_was_trained_on_sampled_bits() {
    let place = place_with_trees();
    let place = place.path();
    let experiment = "format = 1\nepochs = 20\ndata = { source = 'train.csv', labels = true }";
    std::fs::write(place.join("e.toml"), experiment).unwrap();
    let copies = "a,b,c,d,e\n".to_owned() + &"5.1,4.2,5.0,4.4,4.9\n".repeat(50);
    std::fs::write(place.join("copies.csv"), copies).unwrap();
    succeed(&mut rbmscope(place, "run e.toml --out r"));
    let on_copies = |command: &str, out: &str| {
        let arguments = format!("{command} r/main/seed-0/model.npz --data copies.csv --out {out}");
        succeed(&mut rbmscope(place, &arguments));
    };
    on_copies("predict", "p.csv");
    let (_, rows) = cells(&place.join("p.csv"));
    assert!(rows.len() == 50 && rows.iter().all(|row| row[2..] == rows[0][2..]));

    on_copies("features", "f.npz");
    let mut archive =
        zip::ZipArchive::new(std::fs::File::open(place.join("f.npz")).unwrap()).unwrap();
    let mut bytes = Vec::new();
    std::io::copy(&mut archive.by_name("x_train.npy").unwrap(), &mut bytes).unwrap();
    let last_rows: Vec<&[u8]> = bytes.rchunks(5 * size_of::<f32>()).take(50).collect();
    assert!(last_rows.iter().all(|row| *row == last_rows[0]));
}

#[test]
fn only_the_full_estimate_at_the_end_is_called_reliable() {
    let place = place_with(
        "format = 1\nepochs = 2\ndata = { source = 'planted', rows = 200 }\n\
         model = { hidden = 30, init = 'normal', init_scale = 0.01 }\nmeasure.every = 1\n\
         [[arm]]\nid = 'fast'\ntrain.rate = 0.2\n[[arm]]\nid = 'still'\ntrain.rate = 0",
    );
    let place = place.path();
    succeed(&mut rbmscope(place, "run e.toml --out full"));
    let reliable = |epoch: &str| {
        metrics(&place.join("full"))[&("fast".into(), epoch.into(), "nll_reliable".into())][0]
    };
    assert_eq!(["1", "2"].map(reliable), [0.0, 1.0]);
    let table = succeed(&mut rbmscope(place, "table full"));
    assert!(
        table.contains("“fast” leads") && !table.contains('?'),
        "{table}"
    );
    assert!(
        table.contains("“still” is no better than independent pixels"),
        "{table}"
    );

    succeed(&mut rbmscope(
        place,
        "run e.toml --out quick --set measure.refine=false",
    ));
    let table = succeed(&mut rbmscope(place, "table quick --metric nll_test"));
    assert!(
        table.contains("only by a quick estimate") && !table.contains("leads"),
        "{table}"
    );
}
