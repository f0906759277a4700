//! The headline value shown beside each arm's name, and the ranking of the arms by that value.

use std::collections::HashMap;

use super::leaderboard::Leaderboard;
use super::measurements::{Measurements, measurements};
use crate::gui::scene::Scene;
use crate::gui::views::show_metric;
use rbmscope_core::measure::Metric;
use rbmscope_lab::history::Record;
use rbmscope_lab::history::summary::CurvePoint;
use rbmscope_lab::runner::Latest;

#[derive(Clone, Copy, PartialEq)]
struct HeadlinesKey {
    metric: Metric,
    rows: u64,
    with_test: bool,
}

pub struct Headline {
    /// The formatted value. It includes the number of seeds if some are missing.
    pub text: String,
    pub metric: Metric,
    pub point: CurvePoint,
}

#[derive(Default)]
pub struct Headlines {
    by_arm_id: Latest<(Measurements, HeadlinesKey), (HashMap<String, Headline>, Leaderboard)>,
}

impl Headlines {
    pub fn update(&mut self, scene: &Scene) {
        let record = scene.record.clone();
        let data = &record.inputs.data;
        let metric = match record.decisive_metric(scene.accuracy()) {
            Metric::NllTest if scene.in_lesson => Metric::Nll,
            metric => metric,
        };
        // A lesson may refer to the training or the test NLL, and its panel has room for both.
        let with_test = scene.in_lesson && metric.is_nll() && data.test_rows().is_some();
        let wanted = HeadlinesKey {
            metric,
            rows: scene.rows_shown(),
            with_test,
        };
        self.by_arm_id.update(
            (measurements(&record), wanted),
            &scene.wake,
            move |(_, wanted)| {
                let mut standing = Leaderboard::of(&record, wanted.metric, wanted.rows);
                // If arms are at similar epochs, show their values at the epoch of the ranking. If an arm is far
                // behind, or its mask was edited after that epoch, each arm shows its latest value.
                let is_abreast = |arm: usize| {
                    let own = record.point_at(arm, wanted.metric, wanted.rows);
                    own.is_none_or(|own| {
                        own.rows.saturating_sub(standing.rows) <= record.plans[arm].end() / 4
                            && record.last_mask_edit(arm, own.rows) <= Some(standing.rows)
                    })
                };
                if !(0..record.plans.len()).all(is_abreast) {
                    standing.order.clear();
                }
                let arms = record.experiment.arms.iter().enumerate();
                let headlines = arms.filter_map(|(index, arm)| {
                    let is_ranked = standing.order.iter().any(|(id, _)| *id == arm.id);
                    let rows = if is_ranked {
                        standing.rows
                    } else {
                        wanted.rows
                    };
                    Some((
                        arm.id.clone(),
                        headline(&record, index, HeadlinesKey { rows, ..wanted })?,
                    ))
                });
                (headlines.collect(), standing)
            },
        );
    }

    pub fn of(&self, scene: &Scene, arm: usize) -> Option<&Headline> {
        self.by_arm_id
            .value()?
            .0
            .get(&scene.record.experiment.arms[arm].id)
    }

    pub fn standing(&self) -> &str {
        self.by_arm_id
            .value()
            .map_or("", |(_, standing)| &standing.words)
    }

    pub fn warnings(&self) -> &[String] {
        self.by_arm_id
            .value()
            .map_or(&[], |(_, standing)| &standing.warnings)
    }

    /// The rank of the arm with this id, counted from 1.
    pub fn rank(&self, id: &str) -> Option<usize> {
        let order = &self.by_arm_id.value()?.1.order;
        order
            .iter()
            .find(|(other, _)| other == id)
            .map(|(_, rank)| *rank)
    }
}

fn headline(
    record: &Record,
    arm: usize,
    HeadlinesKey {
        metric,
        rows,
        with_test,
    }: HeadlinesKey,
) -> Option<Headline> {
    let point = record.point_at(arm, metric, rows)?;
    let name = if metric.is_nll() {
        "NLL "
    } else if metric.is_recovery() {
        "F1 "
    } else if metric.is_accuracy() {
        "accuracy "
    } else {
        "pseudo-likelihood "
    };
    let mut text = format!("{name}{}", show_metric(metric, point.spread.mean));
    if with_test && let Some(test) = record.point_at(arm, Metric::NllTest, rows) {
        text += &format!(", test {}", show_metric(Metric::NllTest, test.spread.mean));
    }
    if point.is_old {
        text += " (old)";
    } else if !point.seeds.is_all() {
        text += &format!(
            " ({} of {} seeds)",
            point.seeds.counted, point.seeds.planned
        );
    }
    Some(Headline {
        text,
        metric,
        point,
    })
}
