//! Means, quartiles and intervals.

use statrs::distribution::{ContinuousCDF, StudentsT};

/// 95 % of a normal distribution lies within this many standard deviations of the mean.
pub const NORMAL_95: f64 = 1.96;

/// The mean and the quartiles of some values.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Spread {
    pub mean: f64,
    pub lower: f64,
    pub upper: f64,
    pub count: usize,
}

impl Spread {
    pub fn of(values: impl IntoIterator<Item = f64>) -> Option<Self> {
        let mut values: Vec<f64> = values.into_iter().collect();
        values.sort_by(f64::total_cmp);
        let last = values.len().checked_sub(1)?;
        let quantile = |share: f64| {
            let place = share * last as f64;
            values[place as usize]
                + place.fract() * (values[place.ceil() as usize] - values[place as usize])
        };
        let mean = values.iter().sum::<f64>() / values.len() as f64;
        Some(Self {
            mean,
            lower: quantile(0.25),
            upper: quantile(0.75),
            count: values.len(),
        })
    }
}

/// The mean of paired differences.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Difference {
    pub mean: f64,
    /// Half the width of the 95 % confidence interval, if there are at least two pairs.
    pub margin: Option<f64>,
    /// The largest mean that noise could explain. It is `margin` or, with one pair, an assumed margin.
    pub noise: f64,
    pub pairs: usize,
    /// The row count at which the arms were compared, if one of them has gone further.
    pub taken_at: Option<u64>,
}

impl Difference {
    pub fn of(differences: &[f64]) -> Option<Self> {
        let mean = Spread::of(differences.iter().copied())?.mean;
        let pairs = differences.len();
        let margin = (pairs > 1).then(|| {
            let squares: f64 = differences
                .iter()
                .map(|difference| (difference - mean).powi(2))
                .sum();
            let variance = squares / (pairs - 1) as f64;
            student_95(pairs - 1) * (variance / pairs as f64).sqrt()
        });
        Some(Self {
            mean,
            margin,
            noise: margin.unwrap_or(f64::INFINITY),
            pairs,
            taken_at: None,
        })
    }

    /// Widens the interval by `error`, the standard error of the mean that comes from estimating the values. With one
    /// pair, `assumed` replaces the margin over seeds. A mean below `rounding` always counts as noise.
    pub fn with_noise(self, error: f64, assumed: f64, rounding: f64) -> Self {
        let noise = self.margin.unwrap_or(assumed).hypot(NORMAL_95 * error);
        Self {
            margin: self.margin.map(|_| noise),
            noise: noise.max(rounding),
            ..self
        }
    }

    /// Whether the mean is beyond noise.
    pub fn is_clear(&self) -> bool {
        self.mean.abs() > self.noise
    }
}

/// The `t` that holds 95 % of Student's distribution between `-t` and `t`.
fn student_95(degrees: usize) -> f64 {
    let distribution =
        StudentsT::new(0.0, 1.0, degrees as f64).expect("there is at least one degree of freedom");
    distribution.inverse_cdf(0.975)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quartiles_interpolate() {
        assert_eq!(
            Spread::of([4.0, 1.0, 2.0, 9.0]),
            Some(Spread {
                mean: 4.0,
                lower: 1.75,
                upper: 5.25,
                count: 4
            })
        );
        assert_eq!(Spread::of([]), None);
    }

    #[test]
    fn students_quantile_agrees_with_the_tables() {
        let table = [
            (1, 12.7062),
            (2, 4.3027),
            (3, 3.1824),
            (4, 2.7764),
            (5, 2.5706),
            (9, 2.2622),
            (19, 2.0930),
            (30, 2.0423),
            (120, 1.9799),
            (1000, 1.9623),
        ];
        for (degrees, quantile) in table {
            assert!(
                (student_95(degrees) - quantile).abs() < 5e-5,
                "{degrees}: {}",
                student_95(degrees)
            );
        }
    }

    #[test]
    fn the_interval_is_students() {
        let difference = Difference::of(&[1.0, 2.0, 3.0]).unwrap();
        assert!(
            (difference.margin.unwrap() - 4.3027 / 3_f64.sqrt()).abs() < 1e-3
                && !difference.is_clear()
        );
        assert!(Difference::of(&[1.9, 2.0, 2.1]).unwrap().is_clear());
        assert!(!Difference::of(&[5.0]).unwrap().is_clear());
    }
}
