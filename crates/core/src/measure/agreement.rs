//! Where the masks of several seeds agree, once their hidden units are matched.

use ndarray::Array2;
use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::matching::Matching;
use crate::kernel::{Mask, RandomStream, links_in_memory_order};

/// A mask is shuffled by trying this many swaps for each of its links.
const SWAPS_PER_LINK: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Agreement {
    /// For each pixel and each hidden unit of the first mask, the number of masks that have that link.
    pub counts: Array2<u16>,
    /// At index `k`, the share of a mask's links that at least `k + 1` of the masks have.
    pub shared: Vec<f64>,
    /// The same for shuffled masks in which every unit and every pixel keeps its number of links. So it includes what
    /// matching finds by luck, and what follows from some pixels being used more than others.
    pub by_chance: Vec<f64>,
}

impl Agreement {
    /// The masks must have one size, and there must be at least one.
    pub fn of(masks: &[&Mask], pixels: usize) -> Self {
        let links = |mask: &&Mask| {
            let all = links_in_memory_order(mask.hidden(), pixels);
            all.filter(|&(unit, pixel)| mask.get(unit, pixel)).collect()
        };
        let (size, mut lists) = (
            (pixels, masks[0].hidden()),
            masks.iter().map(links).collect::<Vec<Vec<_>>>(),
        );
        let counts = matched_counts(&lists, size);
        for (place, (list, &mask)) in lists.iter_mut().zip(masks).enumerate() {
            shuffle(list, mask.clone(), RandomStream::new(place as u64));
        }
        Self {
            shared: shares(&counts, masks.len()),
            by_chance: shares(&matched_counts(&lists, size), masks.len()),
            counts,
        }
    }
}

/// Matches each mask in turn with the sum of the masks before it. A mask is a list of (unit, pixel).
fn matched_counts(masks: &[Vec<(usize, usize)>], (pixels, hidden): (usize, usize)) -> Array2<u16> {
    let mut counts = Array2::<u16>::zeros((pixels, hidden));
    for (place, links) in masks.iter().enumerate() {
        let mut overlaps = Array2::<i32>::zeros((hidden, hidden));
        for &(unit, pixel) in links {
            overlaps
                .row_mut(unit)
                .zip_mut_with(&counts.row(pixel), |sum, &count| *sum += i32::from(count));
        }
        let Matching(partners) = match place {
            0 => Matching::in_order(hidden, hidden),
            _ => Matching::best(hidden, hidden, |own, other| overlaps[[own, other]].into()),
        };
        for &(unit, pixel) in links {
            counts[[
                pixel,
                partners[unit].expect("both sides have as many units"),
            ]] += 1;
        }
    }
    counts
}

fn shares(counts: &Array2<u16>, masks: usize) -> Vec<f64> {
    let mut links = vec![0.0; masks + 1];
    counts
        .iter()
        .for_each(|&count| links[usize::from(count)] += f64::from(count));
    let all = links.iter().sum::<f64>().max(1.0);
    (1..=masks)
        .map(|least| links[least..].iter().sum::<f64>() / all)
        .collect()
}

/// Lets random pairs of links trade their pixels, which alters no unit's or pixel's number of links.
fn shuffle(links: &mut [(usize, usize)], mut mask: Mask, stream: RandomStream) {
    let mut rng = stream.rng();
    for _ in 0..SWAPS_PER_LINK * links.len() {
        let [a, b] = [(); 2].map(|()| rng.random_range(0..links.len() as u32) as usize);
        let traded = [(links[a].0, links[b].1), (links[b].0, links[a].1)];
        if traded.iter().all(|&(unit, pixel)| !mask.get(unit, pixel)) {
            for (place, link) in [a, b].into_iter().zip(traded) {
                mask.set(links[place].0, links[place].1, false);
                mask.set(link.0, link.1, true);
                links[place] = link;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reordered_copies_agree_fully_and_unrelated_masks_agree_by_chance() {
        // Only the first half of the pixels is ever used, which chance must allow for.
        let random = |seed: u64, turn: usize| {
            let stream = RandomStream::new(seed);
            Mask::from_fn(70, 200, |unit, pixel| {
                pixel < 100 && stream.uniform((unit + turn) % 70, pixel) < 0.2
            })
        };
        let copies = Agreement::of(&[&random(7, 0), &random(7, 5), &random(7, 31)], 200);
        assert_eq!(copies.shared, [1.0; 3]);
        assert!(copies.by_chance[2] < 0.25, "{:?}", copies.by_chance);
        assert_eq!(
            copies.counts.t().mapv(|count| count == 3),
            random(7, 0).to_array()
        );
        let unrelated = Agreement::of(&[&random(7, 0), &random(8, 0), &random(9, 0)], 200);
        for (shared, by_chance) in unrelated.shared.iter().zip(&unrelated.by_chance) {
            assert!(
                (shared - by_chance).abs() < 0.03,
                "{shared} against {by_chance}"
            );
        }
    }
}
