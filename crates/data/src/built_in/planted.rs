//! Images made by hidden causes, each of which lights a known patch. The patches are the true wiring.

use crate::draws::Draws;

pub const SIDE: usize = 16;
const CAUSES: usize = 16;
/// Width and height.
const PATCHES: [[usize; 2]; 3] = [[2, 8], [8, 2], [4, 4]];
const MOST_SHARED: usize = 4;
const CAUSE_CHANCE: f64 = 0.25;
/// The patches are drawn as if they were rows from here on, which no image is.
const FIRST_PATCH_ROW: usize = 1 << 20;

/// Each cause's pixels. Patches are thrown at random until all fit.
pub fn patches() -> Vec<Vec<usize>> {
    let mut patches: Vec<Vec<usize>> = Vec::new();
    for attempt in FIRST_PATCH_ROW.. {
        let below = |end: usize, draw: usize| {
            (Draws::for_making().uniform(attempt, draw) * end as f64) as usize
        };
        let [width, height] = PATCHES[below(PATCHES.len(), 0)];
        let (left, top) = (below(SIDE - width + 1, 1), below(SIDE - height + 1, 2));
        let patch: Vec<usize> = (0..width * height)
            .map(|cell| (top + cell / width) * SIDE + left + cell % width)
            .collect();
        let shared = |other: &Vec<usize>| patch.iter().filter(|at| other.contains(at)).count();
        if patches.iter().all(|other| shared(other) <= MOST_SHARED) {
            patches.push(patch);
        }
        if patches.len() == CAUSES {
            break;
        }
    }
    patches
}

/// A pixel is on with the chance `σ(5·causes − 3)`.
pub fn images(rows: usize) -> Vec<u8> {
    let (patches, draws) = (patches(), Draws::for_making());
    let chances: Vec<f64> = (0..=CAUSES)
        .map(|causes| 1.0 / (1.0 + libm::exp(3.0 - 5.0 * causes as f64)))
        .collect();
    let mut levels = Vec::with_capacity(rows * SIDE * SIDE);
    for row in 0..rows {
        let mut causes = [0; SIDE * SIDE];
        for (cause, patch) in patches.iter().enumerate() {
            if draws.uniform(row, SIDE * SIDE + cause) < CAUSE_CHANCE {
                patch.iter().for_each(|&pixel| causes[pixel] += 1);
            }
        }
        let is_on = |pixel: usize| draws.uniform(row, pixel) < chances[causes[pixel]];
        levels.extend((0..SIDE * SIDE).map(|pixel| u8::from(is_on(pixel))));
    }
    levels
}
