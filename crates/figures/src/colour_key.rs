//! Draws what the colours of a picture mean: a colour bar, and a swatch for each other colour.

use crate::page::{Anchor, INK, Page, SMALL, WEAK};
use crate::{Image, Legend};

/// In ems.
const BAR: f64 = 7.0;
const LINE: f64 = 1.4;

/// Draws the key in centred lines that end at `bottom`, and returns the y of its top edge.
pub(crate) fn draw(page: &mut Page, legend: &Legend, bottom: f64) -> f64 {
    let em = page.em;
    let bar = legend.scale.iter().map(|(scale, low, high)| {
        let image = Image::from_fn(128, 1, |step, _| scale.at(step as f32 / 127.0));
        (low.as_str(), image, BAR * em, high.as_str())
    });
    let swatches = legend.keys.iter().map(|(colour, name)| {
        (
            "",
            Image::from_fn(1, 1, |_, _| *colour),
            0.8 * em,
            name.as_str(),
        )
    });

    // Each entry is a word, a picture with its width, and another word.
    let mut lines: Vec<(f64, Vec<_>)> = Vec::new();
    for entry in bar.chain(swatches) {
        let (before, _, width, after) = entry;
        let length = page.width_of(before, SMALL) + width + page.width_of(after, SMALL) + 1.5 * em;
        match lines
            .last_mut()
            .filter(|(used, _)| used + length <= page.width)
        {
            Some((used, entries)) => {
                *used += length;
                entries.push(entry);
            }
            None => lines.push((length, vec![entry])),
        }
    }

    let top = bottom - lines.len() as f64 * LINE * em;
    for ((used, entries), place) in lines.into_iter().zip(0..) {
        let (mut x, y) = (
            (page.width - used + em) / 2.0,
            top + (0.5 + f64::from(place)) * LINE * em,
        );
        for (before, image, width, after) in entries {
            x += page.width_of(before, SMALL);
            page.text(before, [x, y], Anchor::End, SMALL, INK);
            let corners = [
                [x + 0.35 * em, y - 0.4 * em],
                [x + 0.35 * em + width, y + 0.4 * em],
            ];
            page.picture(image, corners);
            page.frame(corners[0], corners[1], WEAK);
            page.text(after, [x + width + 0.7 * em, y], Anchor::Start, SMALL, INK);
            x += width + page.width_of(after, SMALL) + 1.5 * em;
        }
    }
    top
}
