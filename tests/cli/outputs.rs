//! `sample`, `predict` and `rewiring`.

use rbmscope_lab::store::read_model;

use super::*;

const LABELLED: &str = "format = 1\nepochs = 300\ndata = { source = 'a.csv', labels = true }\n\
    model = { hidden = 4, label_units = 'softmax' }\ntrain.rate = 0.1\nmeasure.every = 300";

fn with_classifier() -> tempfile::TempDir {
    let place = place_with(LABELLED);
    let rows = "a,b,c,label\n1,1,0,=cat\n1,0,0,=cat\n0,0,1,dog\n0,1,1,dog\n";
    std::fs::write(place.path().join("a.csv"), rows).unwrap();
    succeed(&mut rbmscope(place.path(), "run e.toml --out r"));
    std::fs::copy(
        place.path().join("r/main/seed-0/model.npz"),
        place.path().join("m.npz"),
    )
    .unwrap();
    place
}

#[test]
fn samples_come_as_often_as_the_free_energies_say() {
    let place = with_classifier();
    let place = place.path();
    let every: String = (0..8)
        .map(|row| format!("{},{},{}\n", row & 1, row >> 1 & 1, row >> 2))
        .collect();
    std::fs::write(place.join("all.csv"), format!("a,b,c\n{every}")).unwrap();
    succeed(&mut rbmscope(
        place,
        "predict m.npz --data all.csv --out p.csv",
    ));
    succeed(&mut rbmscope(
        place,
        "sample m.npz --count 20000 --out s.csv",
    ));
    let log_z: serde_json::Value =
        serde_json::from_str(&succeed(&mut rbmscope(place, "eval m.npz --json"))).unwrap();
    let ((_, predictions), (header, samples)) =
        (cells(&place.join("p.csv")), cells(&place.join("s.csv")));
    assert_eq!(header, ["a", "b", "c", "label"]);
    assert!(
        samples
            .iter()
            .all(|sample| ["'=cat", "dog"].contains(&sample[3].as_str()))
    );
    for (row, prediction) in every.lines().zip(predictions) {
        let expected = 20000.0
            * (-prediction[2].parse::<f64>().unwrap() - log_z["log_z"].as_f64().unwrap()).exp();
        let count = samples
            .iter()
            .filter(|sample| sample[..3].join(",") == row)
            .count() as f64;
        assert!(
            (count - expected).abs() < 4.5 * expected.sqrt() + 1.0,
            "{row}: {count} for {expected}"
        );
    }

    for threads in [1, 3] {
        succeed(&mut rbmscope(
            place,
            &format!(
                "sample m.npz --count 200 --class DOG --threads {threads} --out {threads}.npz"
            ),
        ));
    }
    assert!(
        std::fs::read(place.join("1.npz")).unwrap() == std::fs::read(place.join("3.npz")).unwrap()
    );
    assert!(succeed(&mut rbmscope(place, "inspect 1.npz")).contains("classes  1: 1 (200)"));
    succeed(&mut rbmscope(
        place,
        "sample m.npz --count 7 --temperature 0.5 --out s.png",
    ));
    fail(
        place,
        "sample m.npz --class eel --out s.npz",
        1,
        &["=cat, dog"],
    );
    fail(
        place,
        "sample m.npz --count 4000000000 --out s.npz",
        1,
        &["at most"],
    );
    fail(place, "sample m.npz --out m.npz", 1, &["replace the input"]);
    fail(
        place,
        "sample m.npz --temperature 0 --out s.npz",
        2,
        &["0.01"],
    );
}

#[test]
fn predictions_agree_with_the_accuracy_and_need_no_labels() {
    let place = with_classifier();
    let place = place.path();
    succeed(&mut rbmscope(
        place,
        "predict m.npz --data a.csv --out p.csv",
    ));
    let (header, rows) = cells(&place.join("p.csv"));
    assert_eq!(
        header,
        [
            "part",
            "row",
            "free_energy",
            "class",
            "p_=cat",
            "p_dog",
            "label"
        ]
    );
    assert_eq!(
        rows.iter().map(|row| &row[3]).collect::<Vec<_>>(),
        ["'=cat", "'=cat", "dog", "dog"]
    );
    assert!(rows.iter().all(|row| {
        (row[4].parse::<f64>().unwrap() + row[5].parse::<f64>().unwrap() - 1.0).abs() < 1e-9
    }));
    let evaluated = succeed(&mut rbmscope(place, "eval m.npz --data a.csv"));
    assert!(
        evaluated.contains("accuracy   100.00 % by the exact rule"),
        "{evaluated}"
    );

    std::fs::write(place.join("new.csv"), "c,b,a\n1,0,0\n").unwrap();
    succeed(&mut rbmscope(
        place,
        "predict m.npz --data new.csv --out p.csv",
    ));
    assert_eq!(cells(&place.join("p.csv")).1[0][2..], rows[2][2..6]);
    succeed(&mut rbmscope(
        place,
        "features m.npz --data new.csv --out f.npz",
    ));
    fail(place, "eval r --data a.csv", 1, &["folder", "model.npz"]);
}

#[test]
fn switches_lead_from_the_first_mask_to_the_last() {
    let changes = "[[arm]]\nname = 'SET'\nfrom = { arm = 'ncg', epoch = 5 }\nmask.rule = 'set'\n\
        [[change]]\nepoch = 8\nmask.pattern = 'line'\n[[change]]\nepoch = 20\nlinks = { add = [[0, 15]], remove = [[0, 0]] }";
    let place = place_with(&format!("{SMALL}{changes}"));
    let place = place.path();
    succeed(&mut rbmscope(place, "run e.toml --out r"));
    std::fs::write(place.join("start.toml"), SMALL).unwrap();
    succeed(&mut rbmscope(
        place,
        "run start.toml --out start --set epochs=0",
    ));
    let mask = |run: &str| {
        read_model(&place.join(run).join("seed-3/model.npz"))
            .unwrap()
            .rbm
            .mask
    };
    for arm in ["ncg", "set"] {
        succeed(&mut rbmscope(
            place,
            &format!("rewiring r --arm {arm} --seed 3 --out s.csv"),
        ));
        let ((header, rows), mut replayed) = (cells(&place.join("s.csv")), mask("start/ncg"));
        assert!(header == ["epoch", "unit", "pixel", "change"] && rows.len() > 100);
        assert!(
            rows.iter()
                .map(|row| row[0].parse::<f64>().unwrap())
                .is_sorted()
        );
        for row in rows {
            let (unit, pixel) = (row[1].parse().unwrap(), row[2].parse().unwrap());
            assert_eq!(
                row[3],
                if replayed.get(unit, pixel) {
                    "-1"
                } else {
                    "+1"
                }
            );
            replayed.set(unit, pixel, row[3] == "+1");
        }
        assert!(replayed == mask(&format!("r/{arm}")));
    }
    fail(place, "rewiring r --seed 4 --out s.csv", 1, &["[7, 3]"]);
}

#[test]
fn plots_take_arms_ranges_sweeps_replays_and_a_resolution() {
    let place = place_with(&SMALL.replace("train.rate = 0.1", "sweep.train.rate = [0.1, 0.3]"));
    let place = place.path();
    succeed(&mut rbmscope(place, "run e.toml --out r"));
    let plot = |arguments: &str, out: &str| {
        succeed(&mut rbmscope(
            place,
            &format!("plot r {arguments} --out {out}"),
        ));
        place.join(out)
    };
    let (_, rows) = cells(&plot("--metric nll --against train.rate", "a.csv"));
    let points: Vec<String> = rows.iter().map(|row| row[..2].join(" ")).collect();
    assert_eq!(points, ["Spiral 0.1", "Spiral 0.3", "NCG 0.1", "NCG 0.3"]);
    let (_, rows) = cells(&plot("--metric nll --arms ncg-rate-0-3", "a.csv"));
    assert!(rows.len() == 3 && rows.iter().all(|row| row[0].starts_with("NCG")));

    let svg = plot(
        "--metric nll --y-range 100,200 --size 1050x750 --dpi 300",
        "a.svg",
    );
    let svg = std::fs::read_to_string(svg).unwrap();
    assert!(svg.contains(r#"width="3.5in" height="2.5in""#) && svg.contains(">200<"));
    let png = std::fs::File::open(plot("--view mask --size 700x333 --dpi 254", "a.png")).unwrap();
    let png = png::Decoder::new(std::io::BufReader::new(png))
        .read_info()
        .unwrap();
    assert_eq!(
        (png.info().size(), png.info().pixel_dims.unwrap().xppu),
        ((700, 333), 10_000)
    );

    fail(
        place,
        "plot r --view weights --seed 3 --epoch 7 --out a.csv",
        1,
        &["--replay"],
    );
    let replayed = cells(&plot("--view weights --seed 3 --epoch 7 --replay", "a.csv"));
    succeed(&mut rbmscope(
        place,
        "run e.toml --out short --set epochs=7",
    ));
    succeed(&mut rbmscope(
        place,
        "plot short --view weights --seed 3 --out b.csv",
    ));
    assert_eq!(replayed, cells(&place.join("b.csv")));
    plot("--view births --seed 3 --replay", "a.csv");
}
