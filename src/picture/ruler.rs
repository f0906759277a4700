//! An axis of a figure: its ends, its marks, and where a value lies on it.

use super::figure::Axis;

pub(super) struct Ruler {
    logarithmic: bool,
    /// Logarithms, on a logarithmic axis.
    ends: [f64; 2],
}

impl Ruler {
    /// `margins` are the shares of the length to add at each end.
    pub fn new(axis: &Axis, values: impl Iterator<Item = f64>, margins: [f64; 2]) -> Self {
        let mut ruler = Self { logarithmic: axis.logarithmic, ends: [0.0, 1.0] };
        let values: Vec<f64> = axis.range.map_or_else(|| values.collect(), Vec::from);
        let shown = values.into_iter().map(|value| ruler.straighten(value)).filter(|value| value.abs() < 1e300);
        let (low, high) = shown.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        ruler.ends = match high - low {
            _ if low > high => [0.0, 1.0],
            span if span <= 1e-9 * high.abs().max(1e-200) => {
                [-1.0, 1.0].map(|side| low + side * (0.05 * low.abs()).max(0.5))
            }
            span => [low - margins[0] * span, high + margins[1] * span],
        };
        ruler
    }

    fn straighten(&self, value: f64) -> f64 {
        if self.logarithmic { value.log10() } else { value }
    }

    /// From 0 to 1 between the ends. `None` if the axis has no place for the value.
    pub fn share(&self, value: f64) -> Option<f64> {
        let share = (self.straighten(value) - self.ends[0]) / (self.ends[1] - self.ends[0]);
        share.is_finite().then(|| share.clamp(-1000.0, 1000.0))
    }

    /// At most about `most` marks, each with its share and its name.
    pub fn marks(&self, axis: &Axis, most: usize) -> Vec<(f64, String)> {
        let ([low, high], most) = (self.ends, most.max(2));
        let marks = if !axis.marks.is_empty() {
            axis.marks.clone()
        } else if self.logarithmic && high - low >= 1.0 {
            let factors: &[f64] = if 3.0 * (high - low) <= most as f64 { &[1.0, 2.0, 5.0] } else { &[1.0] };
            let powers =
                (low.floor() as i32..=high.ceil() as i32).step_by(((high - low) / most as f64).ceil() as usize);
            let values = powers.flat_map(|power| factors.iter().map(move |factor| factor * 10_f64.powi(power)));
            values.map(|value| (value, spell(value, value))).collect()
        } else {
            let [low, high] = self.ends.map(|end| if self.logarithmic { 10_f64.powf(end) } else { end });
            let least = (high - low) / most as f64;
            let steps = [1.0, 2.0, 5.0, 10.0].map(|factor| factor * 10_f64.powf(least.log10().floor()));
            let step = steps.into_iter().find(|&step| step >= least).unwrap_or(least);
            let values = (0..=most).map(|count| ((low / step).ceil() + count as f64) * step);
            values.map(|value| (value, spell(value, step))).collect()
        };
        let placed = marks.into_iter().filter_map(|(value, name)| Some((self.share(value)?, name)));
        placed.filter(|(share, _)| (-1e-9..=1.0 + 1e-9).contains(share)).collect()
    }
}

/// With as many digits as tell marks `step` apart.
fn spell(value: f64, step: f64) -> String {
    let last_digit = (step.log10() + 1e-9).floor();
    let text = match value.abs() {
        size if size < 0.5 * step && !(-5.0..0.0).contains(&last_digit) => "0".to_owned(),
        size if size >= 1e7 || last_digit < -5.0 => {
            format!("{value:.*e}", ((size.log10() + 1e-9).floor() - last_digit).clamp(0.0, 12.0) as usize)
        }
        _ => format!("{:.*}", (-last_digit).max(0.0) as usize, value + 0.0),
    };
    text.strip_prefix('-').map_or(text.clone(), |rest| format!("−{rest}"))
}
