//! One run's measurements.

use rbmscope_core::kernel::Switches;
use rbmscope_core::measure::{Metric, Values};
use serde::{Deserialize, Serialize};
use std::sync::Arc;

/// Measurements, sorted by the number of rows seen.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Points(Arc<Vec<(u64, Values)>>, usize);

impl PartialEq for Points {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl Points {
    pub fn add(&mut self, rows: u64, values: &Values) {
        self.1 += 1;
        let points = Arc::make_mut(&mut self.0);
        match points.binary_search_by_key(&rows, |(rows, _)| *rows) {
            Ok(index) => points[index].1.merge(values),
            Err(index) => points.insert(index, (rows, *values)),
        }
    }

    /// A counter that goes up whenever the measurements are modified.
    pub fn additions(&self) -> usize {
        self.1
    }

    pub fn at(&self, rows: u64) -> Option<&Values> {
        self.0
            .binary_search_by_key(&rows, |(rows, _)| *rows)
            .ok()
            .map(|index| &self.0[index].1)
    }

    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (u64, &Values)> {
        self.0.iter().map(|(rows, values)| (*rows, values))
    }

    pub fn series(&self, metric: Metric) -> impl DoubleEndedIterator<Item = (u64, f64)> {
        self.iter()
            .filter_map(move |(rows, values)| Some((rows, values.get(metric)?)))
    }

    pub(super) fn switches_at(&self, rows: u64) -> Switches {
        let count = |metric: Metric| {
            self.at(rows)
                .and_then(|values| values.get(metric))
                .unwrap_or(0.0) as u64
        };
        Switches {
            added: count(Metric::LinksAdded),
            removed: count(Metric::LinksRemoved),
        }
    }

    pub fn remove(&mut self, rows: u64) {
        if self.at(rows).is_some() {
            self.1 += 1;
            Arc::make_mut(&mut self.0).retain(|(at, _)| *at != rows);
        }
    }

    /// Drops the measurements after `rows`.
    pub fn truncate(&mut self, rows: u64) {
        self.1 += 1;
        Arc::make_mut(&mut self.0).retain(|(at, _)| *at <= rows);
    }

    pub fn count_values(&self) -> usize {
        self.iter().map(|(_, values)| values.iter().count()).sum()
    }
}
