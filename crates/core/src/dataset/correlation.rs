//! How strongly a table's real columns vary together, which limits the learning rate.

use super::Dataset;

const MOST_ROWS: usize = 1000;
const ROUNDS: usize = 30;

impl Dataset {
    /// The largest eigenvalue of the real columns' correlation matrix, by power iteration. It is about 1 for independent
    /// columns, and the number of columns if all are alike. Returns `None` if there is no real column.
    pub fn leading_variance(&self) -> Option<f64> {
        let (bits, reals) = (self.training_bits()?, self.mixed_columns()?.reals());
        if reals.is_empty() {
            return None;
        }
        let real_values = |row: usize| -> Vec<f64> {
            let values = bits.values(row);
            reals.iter().map(|&unit| values[unit].into()).collect()
        };
        let sampled = (0..bits.len()).step_by(bits.len().div_ceil(MOST_ROWS));
        let rows: Vec<Vec<f64>> = sampled.map(real_values).collect();
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();

        // Unequal entries keep the first direction from being orthogonal to the leading one.
        let mut direction: Vec<f64> = (1..=reals.len())
            .map(|place| (place as f64).sqrt())
            .collect();
        let mut variance = 1.0;
        for _ in 0..ROUNDS {
            let mut next = vec![0.0; reals.len()];
            for row in &rows {
                let share = dot(row, &direction) / rows.len() as f64;
                next.iter_mut()
                    .zip(row)
                    .for_each(|(sum, value)| *sum += share * value);
            }
            variance = dot(&next, &next).sqrt().max(f64::MIN_POSITIVE);
            direction = next.iter().map(|sum| sum / variance).collect();
        }
        Some(variance.max(1.0))
    }
}
