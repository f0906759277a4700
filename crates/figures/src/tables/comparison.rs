//! A model's samples as rows, and their histograms and correlations beside the data's.

use rbmscope_core::dataset::{Columns, Dataset};
use rbmscope_core::kernel::BitRows;
use rbmscope_core::measure::samples::{self, Request, SampleDoubt, Samples, TimeBudget};
use rbmscope_core::measure::spread_rows;
use rbmscope_core::train::{Purpose, Snapshot};
use rbmscope_lab::store::label_column;
use serde::{Deserialize, Serialize};

use super::{
    Correlations, Distribution, Histograms, Logos, MOST_LISTED_COLUMNS, TextRows, cells_of,
};
use crate::{Content, ViewOptions};

const ROWS_OF_DATA: usize = 4000;
const ROWS_LISTED: usize = 40;
/// This many effective chains give a correlation to within about 0.05, even if more samples were drawn.
const ENOUGH_CHAINS: usize = 400;

#[derive(Serialize, Deserialize)]
pub struct Compared {
    pub rows: TextRows,
    pub distributions: Vec<Distribution>,
    pub correlations: Correlations,
    pub doubt: Option<SampleDoubt>,
}

impl Compared {
    /// Draws more samples if the model is not training. `round` chooses their random numbers.
    pub fn of(snapshot: &Snapshot, viewing: &ViewOptions, is_at_rest: bool, round: u64) -> Self {
        let columns = super::columns_of(&snapshot.rbm);
        let samples = draw_samples(snapshot, viewing.data.training_bits(), is_at_rest, round);
        let (of_data, all) = (
            cells_of_data(&viewing.data, columns),
            Vec::from_iter(0..samples.rows.len()),
        );
        let of_model: Vec<Vec<f32>> = (0..of_data.len())
            .map(|column| cells_of(columns, column, &samples.rows, &all, None))
            .collect();
        let distribution = |column: usize| {
            Distribution::of(&columns[column], &of_data[column])
                .with_model(of_model[column].iter().map(|&cell| (cell, 1.0)))
        };
        let compared = if columns.is_alignment {
            &columns[..1]
        } else {
            &columns[..]
        };
        let correlations = Correlations::of(compared, &of_data, &of_model, viewing.dark);

        let (label, classes) = (label_column(snapshot), snapshot.class_names());
        let mut rows = TextRows::new(&Vec::from_iter(label.as_deref()), columns);
        for (row, state) in samples.rows.rows().enumerate().take(ROWS_LISTED) {
            let class =
                (0..classes.len()).find(|class| samples.rows.get(row, columns.units() + class));
            let leading = label
                .as_ref()
                .map(|_| class.map_or(String::new(), |class| classes[class].clone()));
            rows.push(Vec::from_iter(leading), columns.spell_row(state));
        }
        Self {
            rows,
            distributions: (0..of_data.len()).map(distribution).collect(),
            correlations,
            doubt: samples.doubt.filter(|doubt| {
                is_at_rest && !matches!(doubt, SampleDoubt::FewChains(ENOUGH_CHAINS..))
            }),
        }
    }

    /// A histogram for each column or, for an alignment, the logos of the data and of the model.
    pub fn histograms(&self, title: String) -> Content {
        if self.rows.are_sequences {
            return Content::Logos(Logos::of_frequencies(title, &self.distributions));
        }
        let doubt = self
            .doubt
            .map(|doubt| format!(" {}", doubt.sentence()))
            .unwrap_or_default();
        Content::Histograms(Histograms {
            title,
            note: format!("Grey bars are the data, and lines are the model.{doubt}"),
            columns: self.distributions.clone(),
        })
    }
}

/// Samples for display. A model that is not training gets more samples, and more time.
pub fn draw_samples(
    snapshot: &Snapshot,
    data: Option<&BitRows>,
    is_at_rest: bool,
    round: u64,
) -> Samples {
    // Each sample may take hundreds of Gibbs steps, which a wide model cannot afford for many.
    let affordable =
        (30_000_000 / (snapshot.rbm.visible() * (snapshot.rbm.hidden() + 100))).clamp(100, 2000);
    let request = Request {
        count: if is_at_rest {
            affordable
        } else {
            affordable / 4
        }
        .max(ROWS_LISTED),
        class: None,
        temperature: 1.0,
        patience: if is_at_rest {
            TimeBudget::Seconds
        } else {
            TimeBudget::Moment
        },
        stream: Purpose::Display.stream(snapshot.seed, round),
        parallel: false,
        on_progress: &|_| true,
    };
    samples::draw(&snapshot.rbm, data, request).expect("nothing stops it")
}

/// The cells of each of the first columns in the training rows.
pub(super) fn cells_of_data(data: &Dataset, columns: &Columns) -> Vec<Vec<f32>> {
    let rows = data
        .train
        .as_ref()
        .map(|train| (train, spread_rows(train, ROWS_OF_DATA)));
    let cells = |column: usize| {
        rows.as_ref().map_or(Vec::new(), |(train, rows)| {
            cells_of(columns, column, &train.bits, rows, Some(train))
        })
    };
    (0..columns.len().min(MOST_LISTED_COLUMNS))
        .map(cells)
        .collect()
}
