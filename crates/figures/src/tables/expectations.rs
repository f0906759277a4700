//! What a model expects of a table's other columns when some are fixed.

use std::collections::BTreeMap;

use rbmscope_core::dataset::{Column, ColumnKind, Dataset};
use rbmscope_core::measure::missing_cells::Completions;
use rbmscope_core::train::Snapshot;
use rbmscope_lab::store::label_column;
use serde::{Deserialize, Serialize};

use super::comparison::cells_of_data;
use super::{Distribution, Histograms};

/// With fewer effective chains than this, the histograms are called rough.
const FEWEST_CHAINS: f64 = 30.0;

/// The bin at which each fixed column is held, keyed by the index of the column's histogram. A label's histogram comes first.
pub type Fixed = BTreeMap<usize, usize>;

#[derive(Serialize, Deserialize)]
pub struct Expectations {
    pub distributions: Vec<Distribution>,
    pub is_rough: bool,
}

impl Expectations {
    /// The data's histogram of the label, if the model has one, and then of each column.
    pub fn of_data(snapshot: &Snapshot, data: &Dataset) -> Vec<Distribution> {
        let columns = super::columns_of(&snapshot.rbm);
        let label = label_column(snapshot).map(|name| {
            let column = Column {
                name,
                kind: ColumnKind::Category {
                    values: snapshot.class_names(),
                    shares: Vec::new(),
                },
            };
            let classes = data
                .train
                .iter()
                .flat_map(|train| &train.labels)
                .map(|&class| f32::from(class));
            Distribution::of(&column, &Vec::from_iter(classes))
        });
        let of_columns = columns
            .iter()
            .zip(cells_of_data(data, columns))
            .map(|(column, cells)| Distribution::of(column, &cells));
        label.into_iter().chain(of_columns).collect()
    }

    pub fn histograms(&self, title: String, fixed: &Fixed) -> Histograms {
        let given = fixed.iter().filter_map(|(&place, &bin)| {
            self.distributions
                .get(place)
                .map(|of| format!("{} = {}", of.column.name, of.label(bin)))
        });
        let given = if fixed.is_empty() {
            String::new()
        } else {
            format!(" if {}", Vec::from_iter(given).join(" and "))
        };
        let doubt = if self.is_rough {
            " The lines are rough."
        } else {
            ""
        };
        Histograms {
            title,
            note: format!(
                "Grey bars are all the data, and lines are what the model expects{given}.{doubt}"
            ),
            columns: self.distributions.clone(),
        }
    }

    pub fn of(snapshot: &Snapshot, data: &Dataset, fixed: &Fixed) -> Self {
        let rbm = &snapshot.rbm;
        let columns = super::columns_of(rbm);
        let (distributions, has_label) = (
            Self::of_data(snapshot, data),
            label_column(snapshot).is_some(),
        );
        let (first, class) = (usize::from(has_label), fixed.get(&0).filter(|_| has_label));

        let mut row = rbm.layout.states(1);
        class
            .into_iter()
            .for_each(|class| row.set(0, columns.units() + class, true));
        for (&place, &bin) in fixed.range(first..) {
            let cell = distributions[place].cell_at(bin);
            let is_grey = matches!(columns[place - first].kind, ColumnKind::Grey { .. });
            columns.set_cell(
                row.row_mut(0),
                place - first,
                if is_grey { cell.round() } else { cell },
            );
        }
        let free = Vec::from_iter(
            (0..columns.len()).filter(|column| !fixed.contains_key(&(first + column))),
        );
        if free.is_empty() && (first == 0 || class.is_some()) {
            return Expectations {
                distributions,
                is_rough: false,
            };
        }
        let chains = (60_000_000 / (rbm.visible() * (rbm.hidden() + 100))).clamp(100, 4000);
        let completions = Completions::of(rbm, &row.values(0), &free, class.is_some(), chains);
        let expected = distributions.into_iter().enumerate().map(|(place, of)| {
            match place.checked_sub(first) {
                _ if fixed.contains_key(&place) => of,
                Some(column) => {
                    of.with_model(completions.cells(free.partition_point(|&other| other < column)))
                }
                None => of.with_model(
                    (0_u16..)
                        .map(f32::from)
                        .zip(completions.class_probabilities()),
                ),
            }
        });
        Expectations {
            distributions: expected.collect(),
            is_rough: completions.effective_chains() < FEWEST_CHAINS,
        }
    }
}
