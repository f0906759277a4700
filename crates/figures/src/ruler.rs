//! An axis of a figure: its ends, its ticks, and where a value lies on it.

use super::figure::Axis;

/// If all values are equal, the axis extends by this fraction of the value on each side.
const AROUND_CONSTANT: f64 = 0.05;

pub struct Ruler {
    logarithmic: bool,
    /// The values at the two ends or, on a logarithmic axis, their logarithms.
    ends: [f64; 2],
    /// No tick is lower, so that the margin under a count has no negative numbers.
    floor: f64,
}

impl Ruler {
    /// `margins` are the fractions of the axis's length to add at each end.
    pub fn new(axis: &Axis, values: impl Iterator<Item = f64>, margins: [f64; 2]) -> Self {
        let mut ruler = Self {
            logarithmic: axis.logarithmic,
            ends: [0.0, 1.0],
            floor: f64::MIN,
        };
        let mut low = f64::MAX;
        let mut high = f64::MIN;
        let mut cover = |value: f64| {
            let place = ruler.straighten(value);
            if place.abs() < 1e300 {
                low = low.min(place);
                high = high.max(place);
            }
        };
        match axis.range {
            Some(range) => range.into_iter().for_each(&mut cover),
            None => values.for_each(&mut cover),
        }
        axis.include.iter().copied().for_each(cover);
        let (span, margins) = (high - low, if axis.is_tight { [0.0; 2] } else { margins });
        if low >= 0.0 && !axis.logarithmic {
            ruler.floor = 0.0;
        }
        ruler.ends = if low > high {
            [0.0, 1.0]
        } else if span > 1e-9 * high.abs().max(1e-200) {
            [low - margins[0] * span, high + margins[1] * span]
        } else if axis.logarithmic {
            [low - 0.5, low + 0.5]
        } else if low.abs() < 1e-200 {
            [-margins[0], 1.0 + margins[1]]
        } else {
            let reach = AROUND_CONSTANT * low.abs();
            [low - reach, low + reach]
        };
        ruler
    }

    /// Returns the value at the fraction `share` of the way along the axis.
    pub fn value(&self, share: f64) -> f64 {
        let place = self.ends[0] + share * (self.ends[1] - self.ends[0]);
        if self.logarithmic {
            10_f64.powf(place)
        } else {
            place
        }
    }

    fn straighten(&self, value: f64) -> f64 {
        if self.logarithmic {
            value.log10()
        } else {
            value
        }
    }

    /// Returns a value's position, from 0 at one end of the axis to 1 at the other. `None` if it cannot be plotted.
    pub fn share(&self, value: f64) -> Option<f64> {
        let share = (self.straighten(value) - self.ends[0]) / (self.ends[1] - self.ends[0]);
        share.is_finite().then(|| share.clamp(-1000.0, 1000.0))
    }

    /// Returns at most about `most` ticks, each as its position from 0 to 1 and its label.
    pub fn ticks(&self, axis: &Axis, most: usize) -> Vec<(f64, String)> {
        let ([low, high], most) = (self.ends, most.max(2));
        let ticks = if !axis.ticks.is_empty() {
            axis.ticks.clone()
        } else if self.logarithmic && high - low >= 1.0 {
            let factors: &[f64] = if 3.0 * (high - low) <= most as f64 {
                &[1.0, 2.0, 5.0]
            } else {
                &[1.0]
            };
            let powers = (low.floor() as i32..=high.ceil() as i32)
                .step_by(((high - low) / most as f64).ceil() as usize);
            let values = powers.flat_map(|power| {
                factors
                    .iter()
                    .map(move |factor| factor * 10_f64.powi(power))
            });
            values.map(|value| (value, spell(value, value))).collect()
        } else {
            let [low, high] = self.ends.map(|end| {
                if self.logarithmic {
                    10_f64.powf(end)
                } else {
                    end
                }
            });
            let least = ((high - low) / most as f64).max(f64::from(axis.is_count));
            let steps =
                [1.0, 2.0, 5.0, 10.0].map(|factor| factor * 10_f64.powf(least.log10().floor()));
            let step = steps
                .into_iter()
                .find(|&step| step >= least)
                .unwrap_or(least);
            let values = (0..=most).map(|count| ((low / step).ceil() + count as f64) * step);
            values.map(|value| (value, spell(value, step))).collect()
        };
        let placed = ticks
            .into_iter()
            .filter(|(value, _)| *value >= self.floor)
            .filter_map(|(value, name)| Some((self.share(value)?, name)));
        placed
            .filter(|(share, _)| (-1e-9..=1.0 + 1e-9).contains(share))
            .collect()
    }
}

/// Formats a tick's value with enough digits to distinguish ticks that are `step` apart.
fn spell(value: f64, step: f64) -> String {
    let last_digit = (step.log10() + 1e-9).floor();
    let text = match value.abs() {
        size if size < 0.5 * step && !(-5.0..0.0).contains(&last_digit) => "0".to_owned(),
        size if size >= 1e7 || last_digit < -5.0 => {
            format!(
                "{value:.*e}",
                ((size.log10() + 1e-9).floor() - last_digit).clamp(0.0, 12.0) as usize
            )
        }
        _ => format!("{:.*}", (-last_digit).max(0.0) as usize, value + 0.0),
    };
    text.strip_prefix('-')
        .map_or(text.clone(), |rest| format!("−{rest}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_axis_of_counts_has_ticks_at_whole_numbers_only() {
        let labels = |is_count| {
            let axis = Axis {
                is_count,
                ..Axis::new("Hidden units")
            };
            let ticks = Ruler::new(&axis, [0.0, 2.0].into_iter(), [0.0; 2]).ticks(&axis, 5);
            Vec::from_iter(ticks.into_iter().map(|(_, label)| label))
        };
        assert_eq!(labels(true), ["0", "1", "2"]);
        assert_eq!(labels(false), ["0.0", "0.5", "1.0", "1.5", "2.0"]);
    }
}
