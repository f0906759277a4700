//! Which classes a model takes for which.

use rbmscope_core::measure::Confusion;

use crate::palette::{BLUE, Rgb, VERMILION};
use crate::{Heatmap, Legend};

pub fn confusion(title: String, confusion: &Confusion, names: &[String]) -> Heatmap {
    let largest = [false, true].map(|is_right| {
        let counts = confusion
            .counts
            .indexed_iter()
            .filter(|((truth, predicted), _)| (truth == predicted) == is_right);
        counts.map(|(_, &count)| count).fold(1, usize::max) as f32
    });
    let cell = |truth: usize, predicted: usize| {
        let (count, is_right) = (
            confusion.counts[[truth, predicted]] as f32,
            truth == predicted,
        );
        let share = if count > 0.0 {
            0.15 + 0.85 * count / largest[usize::from(is_right)]
        } else {
            0.0
        };
        let full: Rgb = if is_right { BLUE } else { VERMILION };
        (
            full.map(|level| 255 - (share * f32::from(255 - level)) as u8),
            count,
        )
    };
    Heatmap {
        title,
        note: "Rows are the true classes, and columns the predicted ones.".to_owned(),
        corner: "true class".to_owned(),
        writes_values: true,
        ..Heatmap::new(
            names.to_vec(),
            names.iter().map(|name| format!("read as {name}")).collect(),
            Legend::default(),
            cell,
        )
    }
}
