//! Models written as edge lists and as Ising models, and masks read from edge lists.

use rbmscope_lab::store::read_model;
use serde_json::Value;

use crate::common::{rbmscope, succeed};
use crate::{cells, fail, place_with};

const MODEL: &str = "out/main/seed-0/model.npz";

#[test]
fn edges_go_out_and_come_back_unchanged() {
    for (data, target) in [
        ("source = 'bas3'", "pixel_2"),
        ("source = 'penguins', labels = true", "bill_depth_mm"),
    ] {
        // The last unit and the first pixel have no links.
        let place = place_with(&format!(
            "format = 1\nepochs = 1\ndata = {{ {data} }}\nmodel = {{ hidden = 12, init_scale = 0.1 }}\n\
             mask = {{ pattern = 'formula', formula = 'random < 0.5 and unit < 11 and pixel > 0' }}"
        ));
        let run = |arguments: &str| succeed(&mut rbmscope(place.path(), arguments));
        run("run e.toml --out out");
        run(&format!("export {MODEL} --as edges --out edges.csv"));
        run("run e.toml --out back --set mask.pattern=file --set mask.path=edges.csv");
        let [out, back] = [MODEL, "back/main/seed-0/model.npz"]
            .map(|path| read_model(&place.path().join(path)).unwrap().rbm);
        assert!(out == back);
        let (header, edges) = cells(&place.path().join("edges.csv"));
        assert_eq!(header, ["source", "target", "weight"]);
        assert_eq!(edges.len(), out.mask.count(out.mask.visible()));
        let edge = edges.iter().find(|edge| edge[1] == target).unwrap();
        let unit = edge[0].strip_prefix("hidden_").unwrap().parse().unwrap();
        assert_eq!(edge[2].parse(), Ok(out.link_weight(unit, 2)));
    }
}

#[test]
fn a_graph_gives_the_number_of_hidden_units_or_is_refused() {
    let place = place_with(
        "format = 2\nepochs = 2\ndata.source = 'bas2'\nmask = { pattern = 'file', path = 'chip.txt' }",
    );
    std::fs::write(
        place.path().join("chip.txt"),
        "0 4 {}\n1 4 {}\n2 5 {}\n3 6 {}\n4 5 {}\n0 5 {}\n",
    )
    .unwrap();
    fail(
        place.path(),
        "run e.toml --out out",
        1,
        &["chip.txt", "not bipartite"],
    );
    std::fs::write(
        place.path().join("chip.txt"),
        "0 4 {}\n1 4 {}\n2 5 {}\n3 6 {}\n",
    )
    .unwrap();
    succeed(&mut rbmscope(place.path(), "run e.toml --out out"));
    assert_eq!(
        read_model(&place.path().join(MODEL)).unwrap().rbm.degrees(),
        [2, 1, 1]
    );
}

#[test]
fn every_state_of_the_ising_model_has_the_models_energy() {
    let place = place_with(
        "format = 1\nepochs = 20\ndata.source = 'bas2'\nmodel.hidden = 3\nmask = { pattern = 'line', neighbors = 3 }",
    );
    let run = |arguments: &str| succeed(&mut rbmscope(place.path(), arguments));
    run("run e.toml --out out");
    run(&format!("export {MODEL} --as ising --out ising.json"));
    let ising: Value =
        serde_json::from_slice(&std::fs::read(place.path().join("ising.json")).unwrap()).unwrap();
    let numbers = |name: &str| serde_json::from_value::<Vec<f64>>(ising[name].clone()).unwrap();
    let [fields, couplings, heads, tails] = [
        "linear_biases",
        "quadratic_biases",
        "quadratic_head",
        "quadratic_tail",
    ]
    .map(numbers);
    let (weights, visible_bias, hidden_bias) =
        read_model(&place.path().join(MODEL)).unwrap().rbm.to_f64();
    assert_eq!(
        (couplings.len(), &ising["variable_labels"][4]),
        (9, &Value::from("hidden_0"))
    );
    for state in 0..128 {
        let bits = ndarray::Array1::from_shape_fn(7, |unit| f64::from(state >> unit & 1));
        let (visible, hidden) = bits.view().split_at(ndarray::Axis(0), 4);
        let energy = -visible.dot(&visible_bias)
            - hidden.dot(&hidden_bias)
            - hidden.dot(&weights.dot(&visible));
        let spin = |unit: f64| 2.0 * bits[unit as usize] - 1.0;
        let of_fields: f64 = (0..7).map(|unit| fields[unit] * spin(unit as f64)).sum();
        let of_couplings: f64 = (0..9)
            .map(|link| couplings[link] * spin(heads[link]) * spin(tails[link]))
            .sum();
        assert!(
            (ising["offset"].as_f64().unwrap() + of_fields + of_couplings - energy).abs() < 1e-9
        );
    }
    run("run e.toml --out table --set data.source=penguins --set epochs=0");
    fail(
        place.path(),
        "export table/main/seed-0/model.npz --as ising --out no.json",
        1,
        &["only binary units"],
    );
}
