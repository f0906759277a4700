//! Writes a model as an edge list, or as the fields and couplings of an Ising model.

use std::path::Path;

use rbmscope_core::rbm::Rbm;
use rbmscope_core::train::Snapshot;
use serde::Serialize;

use super::node_names;
use crate::store::StoreError;
use crate::store::text_files::{csv_line, save_lines};

/// Each present link as (hidden unit, column), unit by unit. The labels' links are included.
fn links(rbm: &Rbm) -> impl Iterator<Item = (usize, usize)> + '_ {
    let all = (0..rbm.hidden())
        .flat_map(|unit| (0..rbm.mask.visible()).map(move |column| (unit, column)));
    all.filter(|&(unit, column)| rbm.mask.get(unit, column))
}

/// Writes `source,target,weight` for each present link. A link to a category has the size of its weights.
pub fn save_edges(path: &Path, model: &Snapshot) -> Result<(), StoreError> {
    let (rbm, pixels) = (&model.rbm, model.rbm.layout.pixels());
    let names = node_names::of_visible(&rbm.layout, &model.class_names());
    let cells = Vec::from_iter(
        names
            .into_iter()
            .map(|name| csv_line(&[name]).trim_end().to_owned()),
    );
    save_lines(path, |output| {
        writeln!(output, "source,target,weight")?;
        for (unit, column) in links(rbm) {
            let weight = match column.checked_sub(pixels) {
                None => rbm.link_weight(unit, column),
                Some(class) => rbm
                    .weights
                    .get(unit, rbm.visible() - rbm.layout.classes + class),
            };
            writeln!(
                output,
                "{},{},{weight}",
                node_names::of_hidden(unit),
                cells[column]
            )?;
        }
        Ok(())
    })
}

/// What `dimod.BinaryQuadraticModel.from_serializable` reads. The energy is `offset + Σ hᵢ·sᵢ + Σ Jᵢⱼ·sᵢ·sⱼ`.
#[derive(Default, Serialize)]
struct QuadraticModel {
    r#type: &'static str,
    version: serde_json::Value,
    use_bytes: bool,
    index_type: &'static str,
    bias_type: &'static str,
    num_variables: usize,
    num_interactions: usize,
    variable_labels: Vec<String>,
    variable_type: &'static str,
    offset: f64,
    info: serde_json::Map<String, serde_json::Value>,
    linear_biases: Vec<f64>,
    quadratic_biases: Vec<f64>,
    quadratic_head: Vec<usize>,
    quadratic_tail: Vec<usize>,
}

/// Writes the model for spins `s = 2x − 1`, with the visible units first. Every state keeps its energy.
pub fn save_ising(path: &Path, model: &Snapshot) -> Result<(), StoreError> {
    let rbm = &model.rbm;
    if rbm.layout.mixed_columns().is_some() || rbm.layout.softmax {
        let cause = "an Ising model has only binary units, and this model has real columns, categories or softmax labels";
        return Err(StoreError::new(path, cause));
    }
    let mut labels = node_names::of_visible(&rbm.layout, &model.class_names());
    labels.extend((0..rbm.hidden()).map(node_names::of_hidden));
    let biases = rbm.visible_bias.iter().chain(rbm.hidden_bias.iter());
    let fields = Vec::from_iter(biases.map(|&bias| -f64::from(bias) / 2.0));
    let mut ising = QuadraticModel {
        r#type: "BinaryQuadraticModel",
        version: serde_json::json!({ "bqm_schema": "3.0.0" }),
        index_type: "int32",
        bias_type: "float64",
        num_variables: labels.len(),
        variable_labels: labels,
        variable_type: "SPIN",
        offset: fields.iter().sum(),
        linear_biases: fields,
        ..QuadraticModel::default()
    };
    for (unit, visible) in links(rbm) {
        let (coupling, hidden) = (
            -f64::from(rbm.weights.get(unit, visible)) / 4.0,
            rbm.visible() + unit,
        );
        ising.offset += coupling;
        ising.linear_biases[visible] += coupling;
        ising.linear_biases[hidden] += coupling;
        ising.quadratic_biases.push(coupling);
        ising.quadratic_head.push(visible);
        ising.quadratic_tail.push(hidden);
        ising.num_interactions += 1;
    }
    save_lines(path, |output| Ok(serde_json::to_writer(output, &ising)?))
}
