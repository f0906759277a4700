//! Tables and alignments: what the commands write uses the data's own names, units and words.

use super::*;
use serde_json::{Value, json};

const MODEL: &str = "out/main/seed-0/model.npz";
const TRAINING: &str = "format = 2\nepochs = 300\nmodel.hidden = 6\ntrain = { sampler = 'pcd', steps = 5, rate = 0.3, decay = 0.001 }\n";

/// Whether the animal is large, and then its row. Its mass, diet and kind follow its size, and its age is independent.
fn animal(row: usize) -> (bool, [String; 5]) {
    let mut rng = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(row as u64);
    let is_large = row.is_multiple_of(2);
    let mass = if is_large { 5000.0 } else { 3000.0 } + rng.random_range(-300.0..300.0);
    let diet = if is_large {
        ["fish", "=squid"][row / 2 % 2]
    } else {
        "krill"
    };
    let kind = if is_large { "King" } else { "Little blue" };
    let age = rng.random_range(1.0..9.0);
    (
        is_large,
        [
            format!("n{row}"),
            format!("{mass:.1}"),
            format!("{age:.2}"),
            diet.into(),
            kind.into(),
        ],
    )
}

fn write_animals(path: &Path, rows: impl Iterator<Item = [String; 5]>) {
    let lines: String = rows.map(|cells| cells.join(",") + "\n").collect();
    std::fs::write(path, format!("tag,mass,age,diet,class\n{lines}")).unwrap();
}

fn run(place: &Path, arguments: &str) -> String {
    succeed(&mut rbmscope(place, arguments))
}

#[test]
fn a_tables_model_samples_classifies_completes_and_couples_by_name() {
    let place = place_with(&format!(
        "{TRAINING}data = {{ source = 't.csv', labels = true }}"
    ));
    let place = place.path();
    write_animals(&place.join("t.csv"), (0..200).map(|row| animal(row).1));
    let inspected: Value = serde_json::from_str(&run(place, "inspect t.csv --json")).unwrap();
    let columns = inspected["columns"].as_array().unwrap().iter();
    assert_eq!(
        Value::from_iter(columns.map(|column| json!([column["name"], column["type"]]))),
        json!([
            ["tag", "ignore"],
            ["mass", "real"],
            ["age", "real"],
            ["diet", "category"],
            ["class", "label"]
        ])
    );
    run(place, "run e.toml --out out");

    run(place, &format!("sample {MODEL} --count 400 --out s.csv"));
    let (header, samples) = cells(&place.join("s.csv"));
    assert_eq!(header, ["mass", "age", "diet", "class"]);
    let is_typical = |sample: &&Vec<String>| {
        matches!(
            (sample[0].parse().unwrap(), &*sample[2], &*sample[3]),
            (4000.0..6000.0, "fish" | "'=squid", "King") | (2000.0..4000.0, "krill", "Little blue")
        )
    };
    assert!(samples.iter().filter(is_typical).count() > 360);

    // Each new row lacks its class, and either its mass or its diet.
    let new = 200..260;
    write_animals(
        &place.join("gaps.csv"),
        new.clone().map(|row| {
            let mut cells = animal(row).1;
            (cells[[1, 3][row / 2 % 2]], cells[4]) = ("NA".to_owned(), String::new());
            cells
        }),
    );
    run(
        place,
        &format!("predict {MODEL} --data gaps.csv --out p.csv"),
    );
    run(
        place,
        &format!("complete {MODEL} --data gaps.csv --out c.csv"),
    );
    let ((names, predictions), (_, completed)) =
        (cells(&place.join("p.csv")), cells(&place.join("c.csv")));
    let class = names.iter().position(|name| name == "class").unwrap();
    assert_eq!((predictions.len(), completed.len()), (60, 60));
    for ((row, prediction), filled) in new.zip(predictions).zip(completed) {
        let (is_large, truth) = animal(row);
        assert_eq!(
            [&filled[0], &filled[2], &filled[4], &prediction[class]],
            [&truth[0], &truth[2], &truth[4], &truth[4]]
        );
        let miss = filled[1].parse::<f64>().unwrap() - truth[1].parse::<f64>().unwrap();
        assert!(
            miss.abs() < 450.0 && is_large != (filled[3] == "krill"),
            "{filled:?}"
        );
    }

    run(place, &format!("couplings {MODEL} --out pairs.csv"));
    let (header, pairs) = cells(&place.join("pairs.csv"));
    assert_eq!(header, ["a", "b", "strength"]);
    assert_eq!(
        Vec::from_iter(pairs.iter().map(|pair| pair[..2].join(" "))),
        ["mass age", "mass diet", "age diet"]
    );
    let strength = |pair: usize| pairs[pair][2].parse::<f64>().unwrap();
    assert!(strength(1) > 3.0 * strength(0).max(strength(2)));

    run(place, "plot out --view couplings --out pairs.svg");
    assert!(
        std::fs::read_to_string(place.join("pairs.svg"))
            .unwrap()
            .contains(">diet<")
    );
    let table = run(place, "table out");
    assert!(table.contains("One full Gaussian") && table.contains("Logistic regression"));
}

#[test]
fn the_sites_that_vary_together_are_coupled_most() {
    let place = place_with(&format!(
        "{}data.source = 'family.fasta'",
        TRAINING.replace("300", "100")
    ));
    let place = place.path();
    let mut rng = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(0);
    let mut sequence = |number: usize| {
        let mut letters: [usize; 14] = std::array::from_fn(|_| rng.random_range(0..4));
        letters[10] = 3 - letters[2];
        format!(
            ">s{number}\n{}\n",
            String::from_iter(letters.map(|letter| ['D', 'E', 'K', 'R'][letter]))
        )
    };
    std::fs::write(
        place.join("family.fasta"),
        String::from_iter((0..600).map(&mut sequence)),
    )
    .unwrap();
    run(place, "run e.toml --out out --set model.init_scale=0.1");

    run(place, &format!("couplings {MODEL} --out pairs.csv"));
    let (_, pairs) = cells(&place.join("pairs.csv"));
    let strength = |pair: &Vec<String>| pair[2].parse::<f64>().unwrap();
    let strongest = pairs
        .iter()
        .max_by(|a, b| strength(a).total_cmp(&strength(b)))
        .unwrap();
    assert_eq!(
        (pairs.len(), strongest[..2].join(" ")),
        (91, "3 11".to_owned())
    );

    run(place, &format!("sample {MODEL} --count 5 --out s.fasta"));
    let samples = std::fs::read_to_string(place.join("s.fasta")).unwrap();
    let sequences = samples.lines().filter(|line| !line.starts_with('>'));
    assert_eq!(Vec::from_iter(sequences.map(str::len)), [14; 5]);

    std::fs::write(place.join("gap.fasta"), ">mine\nDEDRDEKRDEXRDE\n").unwrap();
    run(
        place,
        &format!("complete {MODEL} --data gap.fasta --out filled.fasta"),
    );
    assert_eq!(
        std::fs::read_to_string(place.join("filled.fasta")).unwrap(),
        ">mine\nDEDRDEKRDERRDE\n"
    );
}

/// At the rate that suits independent columns, this table's training diverges.
#[test]
fn the_chosen_rate_suits_columns_that_are_nearly_alike() {
    let place = place_with(
        "format = 2\ndata = { source = 't.csv', label_column = 'none' }\nmodel.hidden = 12\nepochs = 200\ntrain = { sampler = 'pcd', steps = 2, decay = 0.001 }",
    );
    let mut rng = rand::rngs::Xoshiro256PlusPlus::seed_from_u64(0);
    let mut line = |_| {
        let shared: f64 = rng.random_range(-3.0..3.0);
        let cells = (0..40).map(|_| format!("{:.3}", shared + rng.random_range(-0.5..0.5)));
        Vec::from_iter(cells).join(",") + "\n"
    };
    std::fs::write(
        place.path().join("t.csv"),
        String::from_iter((0..200).map(&mut line)),
    )
    .unwrap();
    let output = rbmscope(place.path(), "run e.toml --out out")
        .output()
        .unwrap();
    let trials = String::from_utf8_lossy(&output.stderr);
    assert!(
        trials.contains("best so far") && !trials.contains("diverged"),
        "{trials}"
    );
    let all = metrics(&place.path().join("out"));
    let nll = |epoch: &str| all[&("main".into(), epoch.into(), "nll_validation".into())][0];
    assert!(
        nll("200") < nll("0") - 10.0,
        "{} from {}",
        nll("200"),
        nll("0")
    );
}

#[test]
fn true_and_false_in_later_data_are_read_as_in_training() {
    let place = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(place.path().join(name), text).unwrap();
    write(
        "fruit.csv",
        &format!("ripe,colour\n{}", "TRUE,red\nFALSE,green\n".repeat(50)),
    );
    write("later.csv", "ripe,colour\nTrue,\nfalse,\n");
    write(
        "one.toml",
        "format = 2\nepochs = 300\ndata = { source = 'fruit.csv', label_column = 'none' }\ntrain = { rate = 0.3, batch = 10 }",
    );
    run(place.path(), "run one.toml --out out");
    run(
        place.path(),
        "complete out/main/seed-0/model.npz --data later.csv --out whole.csv",
    );
    let whole = std::fs::read_to_string(place.path().join("whole.csv"))
        .unwrap()
        .replace('"', "");
    assert_eq!(
        Vec::from_iter(whole.lines()),
        ["ripe,colour", "True,red", "false,green"]
    );
}
