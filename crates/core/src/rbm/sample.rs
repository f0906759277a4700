//! Plain Gibbs chains, each of which ends in one sample.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};

use rayon::prelude::*;

use super::Gibbs;
use super::gibbs::ROWS_AT_ONCE;
use crate::kernel::{Activation, BitRows, RandomStream};

#[derive(Clone, Copy)]
pub struct Sampling {
    pub steps: u64,
    /// The label units are held at this class.
    pub class: Option<usize>,
    /// The joint energy of both layers is divided by this temperature.
    pub temperature: f32,
    pub stream: RandomStream,
}

impl Gibbs<'_> {
    /// Runs `count` chains from noise on the current thread pool. The number of threads does not affect the result.
    /// `report` is given the fraction done.
    pub fn sample(
        &self,
        count: usize,
        sampling: Sampling,
        report: &(dyn Fn(f64) + Sync),
    ) -> BitRows {
        let noise = sampling.stream.branch(0);
        let is_on = |chain: usize, unit: usize| noise.uniform(chain, unit) < 0.5;
        let wishes = BitRows::from_fn(count, self.rbm.visible(), is_on);
        let starts = self.rbm.layout.states_near(wishes, noise.branch(0));
        self.sample_from(&starts, sampling, report)
    }

    /// Like `sample`, but starts one chain from each of these states.
    pub fn sample_from(
        &self,
        starts: &BitRows,
        sampling: Sampling,
        report: &(dyn Fn(f64) + Sync),
    ) -> BitRows {
        let count = starts.len();
        let done = AtomicUsize::new(0);
        let group = |first: usize| {
            let states =
                self.sample_group(starts, first..count.min(first + ROWS_AT_ONCE), sampling);
            report(
                (done.fetch_add(states.len(), Ordering::Relaxed) + states.len()) as f64
                    / count as f64,
            );
            states
        };
        let groups: Vec<BitRows> = (0..count)
            .into_par_iter()
            .step_by(ROWS_AT_ONCE)
            .map(group)
            .collect();
        let mut samples = starts.blank(0);
        groups
            .iter()
            .flat_map(BitRows::rows)
            .for_each(|row| samples.push(row));
        samples
    }

    /// Sets every chain's label units to the class, if there is one.
    pub fn hold_class(&self, states: &mut BitRows, class: Option<usize>) {
        let Some(class) = class else { return };
        let pixels = self.rbm.layout.data_units();
        for chain in 0..states.len() {
            (pixels..states.units())
                .for_each(|unit| states.set(chain, unit, unit == pixels + class));
        }
    }

    fn sample_group(&self, starts: &BitRows, group: Range<usize>, sampling: Sampling) -> BitRows {
        let gain = sampling.temperature.recip();
        let [hidden, visible] = [self.hidden(), self.visible()].map(|plain| Activation {
            gain,
            bias_gain: gain,
            ..plain
        });
        let hold_class = |states: &mut BitRows| self.hold_class(states, sampling.class);
        let mut chains = self.chains(group.len());
        for (chain, row) in group.clone().enumerate() {
            let state = chains.visible.states.row_mut(chain);
            state.copy_from_slice(starts.row(row));
        }
        hold_class(&mut chains.visible.states);
        for step in 1..=sampling.steps {
            let stream = sampling.stream.branch(step);
            chains.update_hidden_sums(self.tables);
            chains.sample_hidden(hidden.draw(stream.branch(0), group.start));
            self.redraw_visible(visible.draw(stream.branch(1), group.start), &mut chains);
            hold_class(&mut chains.visible.states);
        }
        chains.visible.states
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernel::{Precision, softplus};
    use crate::rbm::{VisibleLayer, random};

    #[test]
    fn frequencies_match_the_exact_distribution_at_any_temperature_and_class() {
        const COUNT: usize = 40_000;
        let rbm = random(
            VisibleLayer {
                columns: None,
                width: 2,
                height: 2,
                classes: 2,
                softmax: true,
            },
            3,
            1.5,
            4,
        );
        let ((acting, d, b), tables) = (rbm.to_f64(), rbm.tables(Precision::Sampling));
        for (temperature, class) in [(1.0, None), (2.0, None), (0.7, Some(1))] {
            let weight = |state: usize| {
                let x = ndarray::Array1::from_shape_fn(6, |unit| (state >> unit & 1) as f64);
                let hidden: f64 = (acting.dot(&x) + &b)
                    .iter()
                    .map(|input| softplus(input / temperature))
                    .sum();
                let is_allowed = class.map_or([1, 2].contains(&(state >> 4)), |class| {
                    state >> 4 == 1 << class
                });
                f64::from(is_allowed) * libm::exp(x.dot(&d) / temperature + hidden)
            };
            let sampling = Sampling {
                steps: 30,
                class,
                temperature: temperature as f32,
                stream: RandomStream::new(1),
            };
            let mut counts = [0.0; 64];
            for row in rbm.gibbs(&tables).sample(COUNT, sampling, &|_| {}).rows() {
                counts[row[0] as usize] += 1.0;
            }
            let total: f64 = (0..64).map(weight).sum();
            for (state, count) in counts.into_iter().enumerate() {
                let expected = COUNT as f64 * weight(state) / total;
                assert!(
                    (count - expected).abs() <= 4.5 * expected.sqrt(),
                    "{temperature}, {state}: {count} for {expected}"
                );
            }
        }
    }
}
