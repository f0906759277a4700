//! How a run's mask changed, computed from its kept moments in the same way for every mask rule.
//!
//! Each moment stores how often every link has switched, so births and deaths are exact however few moments are kept.

mod lifetimes;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use lifetimes::Lifetimes;

use rbmscope_core::dataset::{ColumnKind, Dataset, ImageShape};
use rbmscope_core::kernel::links_in_memory_order;
use rbmscope_core::measure::locality::Locality;
use rbmscope_core::measure::pixel_maps::dead_units;
use rbmscope_core::settings::show_share;
use rbmscope_core::train::Snapshot;

/// A pixel is quiet if it is on, or off, in less than this share of the rows.
const QUIET: f32 = 0.01;

/// Whether each pixel or column is quiet. A real or a category column never is.
pub fn quiet_pixels(data: &Dataset) -> Vec<bool> {
    let is_quiet = |pixel: usize| {
        let mean = match data.mixed_columns() {
            Some(columns)
                if matches!(
                    columns[pixel].kind,
                    ColumnKind::Real { .. } | ColumnKind::Category { .. }
                ) =>
            {
                return false;
            }
            Some(columns) => data.unit_means()[columns.spans()[pixel].start],
            None => data.unit_means()[pixel],
        };
        data.has_rows() && mean.min(1.0 - mean) < QUIET
    };
    (0..data.pixels()).map(is_quiet).collect()
}
const MOST_MOMENTS: usize = 64;
const SAMPLED_SCORES: usize = 20_000;

/// Classifies a link by the sign of its weight and by whether its pixel is quiet.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LinkKind {
    pub is_negative: bool,
    pub is_quiet: bool,
}

impl LinkKind {
    pub fn all() -> [Self; 4] {
        [0, 1, 2, 3].map(|index| Self {
            is_negative: index % 2 == 1,
            is_quiet: index >= 2,
        })
    }

    pub fn index(self) -> usize {
        usize::from(self.is_negative) + 2 * usize::from(self.is_quiet)
    }

    pub fn name(self) -> &'static str {
        ["positive", "negative", "quiet positive", "quiet negative"][self.index()]
    }
}

/// The mask at one moment. Counts are by `LinkKind::index`.
#[derive(Clone, Debug)]
pub struct Stage {
    pub epoch: f64,
    pub links: [u64; 4],
    /// The links added, and the links cut, since the previous stage.
    pub born: [u64; 4],
    pub died: [u64; 4],
    pub locality: Locality,
    /// `None` if there is no data.
    pub dead_units: Option<usize>,
    pub unlinked_pixels: usize,
    pub scores: Option<Scores>,
}

/// The 10th, 50th and 90th percentiles of the rule's strengths or scores, for present links and for absent links. A
/// group without links is `None`.
#[derive(Clone, Copy, Debug)]
pub struct Scores {
    pub line: f32,
    pub present: Option<[f32; 3]>,
    pub absent: Option<[f32; 3]>,
}

#[derive(Clone, Debug)]
pub struct Evolution {
    pub shape: ImageShape,
    pub stages: Vec<Stage>,
    /// How many of the first moment's links are present in the last moment.
    pub kept: u64,
    /// For positive and for negative links, the births at each pixel.
    pub born_at: [Vec<u64>; 2],
    pub died_at: [Vec<u64>; 2],
    /// Survival curves for the initial links and for links added later. Each point is an age in epochs and the fraction
    /// of links that reach it.
    pub survival: [Vec<[f64; 2]>; 2],
}

/// Subsamples a timeline. Both ends are kept, and the selection between them seldom changes as the timeline grows.
pub fn thinned(timeline: &[Arc<Snapshot>]) -> Vec<Arc<Snapshot>> {
    let stride = timeline.len().div_ceil(MOST_MOMENTS).next_power_of_two();
    let is_kept = |place: usize| place.is_multiple_of(stride) || place + 1 == timeline.len();
    (0..timeline.len())
        .filter(|&place| is_kept(place))
        .map(|place| timeline[place].clone())
        .collect()
}

impl Evolution {
    /// `moments` must be in order and not empty.
    pub fn of(moments: &[Arc<Snapshot>], data: &Dataset, shape: ImageShape) -> Self {
        let (hidden, pixels) = (moments[0].rbm.hidden(), data.pixels());
        let quiet = quiet_pixels(data);
        let kind = |moment: &Snapshot, unit: usize, pixel: usize| LinkKind {
            is_negative: moment.rbm.link_weight(unit, pixel) < 0.0,
            is_quiet: quiet[pixel],
        };
        let epoch =
            |moment: &Snapshot| rbmscope_core::settings::epoch_at(moment.rows, data.rows_per_epoch);
        let span = [epoch(&moments[0]), epoch(&moments[moments.len() - 1])];
        let mut lifetimes = Lifetimes::new(hidden * pixels, span);
        let no_counts = || [vec![0; pixels], vec![0; pixels]];
        let (mut stages, mut born_at, mut died_at) = (Vec::new(), no_counts(), no_counts());
        let mut kept = 0;

        for (place, now) in moments.iter().enumerate() {
            let before = &moments[place.saturating_sub(1)];
            let (mut stage, between) = (Stage::of(now, data, shape), [epoch(before), epoch(now)]);
            for (link, (unit, pixel)) in links_in_memory_order(hidden, pixels).enumerate() {
                let [was, is] = [before, now].map(|moment| moment.rbm.mask.get(unit, pixel));
                let as_it_is = kind(now, unit, pixel);
                stage.links[as_it_is.index()] += u64::from(is);
                let counted = now
                    .flips(unit, pixel)
                    .saturating_sub(before.flips(unit, pixel));
                // The count may have saturated or been lost with its checkpoint, so make its parity match the masks.
                let switches = u64::from(counted) + u64::from((counted % 2 == 1) != (was != is));
                if switches > 0 {
                    let births = (switches + u64::from(is) - u64::from(was)) / 2;
                    // A rule may zero the weight of a link that it cuts, so use the weight from before the cut.
                    let as_it_died = if was {
                        kind(before, unit, pixel)
                    } else {
                        as_it_is
                    };
                    stage.born[as_it_is.index()] += births;
                    stage.died[as_it_died.index()] += switches - births;
                    born_at[usize::from(as_it_is.is_negative)][pixel] += births;
                    died_at[usize::from(as_it_died.is_negative)][pixel] += switches - births;
                    lifetimes.switch(link, was, switches, between);
                }
                if is && place + 1 == moments.len() {
                    lifetimes.outlive(link);
                    kept += u64::from(moments[0].rbm.mask.get(unit, pixel));
                }
            }
            stage.epoch = between[1];
            stages.push(stage);
        }
        Self {
            shape,
            stages,
            kept,
            born_at,
            died_at,
            survival: lifetimes.survival(),
        }
    }

    pub fn last(&self) -> &Stage {
        &self.stages[self.stages.len() - 1]
    }

    /// What happened, and what the mask is now, in a few sentences.
    pub fn describe(&self) -> String {
        let ([born, died], now) = (self.switches(), self.last());
        let [had, has] = [&self.stages[0], now].map(|stage| stage.links.iter().sum::<u64>());
        let (kept, new, word) = (self.kept, has - self.kept, self.shape.word());
        let mut text = match born + died {
            0 => "No link has been added or cut.".to_owned(),
            _ => format!(
                "{} of the starting links survive, and {} new. Along the way, links were added {born} times and cut {died} times.",
                show_share(kept as f64 / had.max(1) as f64),
                match new {
                    0 => "no link is".to_owned(),
                    1 => "1 link is".to_owned(),
                    _ => format!("{new} links are"),
                }
            ),
        };
        text += &format!(" {}", now.locality.describe(self.shape));
        let [.., positive, negative] = now.links.map(|links| links as f64);
        let share = 100.0 * (positive + negative) / has.max(1) as f64;
        if share >= 1.0 {
            let negative = 100.0 * negative / (positive + negative);
            text += &format!(
                " {share:.0} % of the links go to quiet {word}s, which hardly ever change. {negative:.0} % of those links are negative"
            );
            text += if negative >= 75.0 {
                ", so they only act as a bias."
            } else {
                "."
            };
        }
        text
    }

    /// The total numbers of links added and links cut.
    pub fn switches(&self) -> [u64; 2] {
        [&self.born_at, &self.died_at].map(|by_sign| by_sign.iter().flatten().sum())
    }
}

impl Stage {
    /// Leaves the epoch and the link counts at zero, for the caller to fill in.
    fn of(moment: &Snapshot, data: &Dataset, shape: ImageShape) -> Self {
        let users = moment.rbm.mask.pixel_use(data.pixels());
        Self {
            epoch: 0.0,
            links: [0; 4],
            born: [0; 4],
            died: [0; 4],
            locality: Locality::of(&moment.rbm.mask, shape),
            dead_units: data
                .train
                .as_ref()
                .map(|train| dead_units(&moment.rbm, train)),
            unlinked_pixels: users.iter().filter(|&&users| users == 0).count(),
            scores: Scores::of(moment),
        }
    }
}

impl Scores {
    fn of(moment: &Snapshot) -> Option<Self> {
        let (scores, rbm) = (moment.scores()?, &moment.rbm);
        let (pixels, mut sides) = (rbm.layout.pixels(), [Vec::new(), Vec::new()]);
        for link in (0..rbm.hidden() * pixels).step_by((rbm.hidden() * pixels / SAMPLED_SCORES) | 1)
        {
            let (unit, pixel) = (link / pixels, link % pixels);
            sides[usize::from(rbm.mask.get(unit, pixel))].push(scores.values.get(unit, pixel));
        }
        let [absent, present] = sides.map(|mut values| {
            let last = values.len().checked_sub(1)?;
            Some([1, 5, 9].map(|tenths| {
                *values
                    .select_nth_unstable_by(last * tenths / 10, f32::total_cmp)
                    .1
            }))
        });
        Some(Self {
            line: scores.line,
            present,
            absent,
        })
    }
}
