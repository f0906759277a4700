//! Places labels inside a plot. Each takes the first candidate position where it fits and covers no other label.

use egui::{Align2, Color32, Pos2, Rect, TextStyle, Ui, Vec2, vec2};

/// A candidate position: a point, and the corner or side of the text that is anchored there.
pub type Place = (Pos2, Align2);

const LINE_HEIGHT: f32 = 15.0;

pub struct Labels<'a> {
    ui: &'a Ui,
    frame: Rect,
    taken: Vec<Rect>,
}

impl<'a> Labels<'a> {
    pub fn new(ui: &'a Ui, frame: Rect) -> Self {
        Self {
            ui,
            frame,
            taken: Vec::new(),
        }
    }

    pub fn keep_clear(&mut self, rect: Rect) {
        self.taken.push(rect);
    }

    /// Draws a label at the first free position in `places`. A label that fits nowhere is left out.
    pub fn add(&mut self, text: &str, colour: Color32, places: &[Place]) {
        let font = TextStyle::Small.resolve(self.ui.style());
        let painter = self.ui.painter();
        let galley = painter.layout(text.to_owned(), font, colour, self.frame.width());
        let Some(rect) = first_free(places, galley.size(), self.frame, &self.taken) else {
            return;
        };
        painter.rect_filled(
            rect,
            2.0,
            self.ui.visuals().extreme_bg_color.gamma_multiply(0.8),
        );
        painter.galley(rect.min, galley, colour);
        self.taken.push(rect);
    }
}

fn first_free(places: &[Place], size: Vec2, frame: Rect, taken: &[Rect]) -> Option<Rect> {
    let is_free = |rect: &Rect| !taken.iter().any(|other| other.intersects(rect.shrink(0.5)));
    let mut rects = places
        .iter()
        .map(|(point, anchor)| anchor.anchor_size(*point, size));
    rects.find(|rect| frame.expand(1.0).contains_rect(*rect) && is_free(rect))
}

pub fn around(point: Pos2, gap: f32) -> Vec<Place> {
    let sides = [
        Align2::LEFT_CENTER,
        Align2::RIGHT_CENTER,
        Align2::LEFT_TOP,
        Align2::RIGHT_TOP,
        Align2::LEFT_BOTTOM,
        Align2::RIGHT_BOTTOM,
        Align2::CENTER_TOP,
        Align2::CENTER_BOTTOM,
    ];
    sides
        .into_iter()
        .map(|anchor| (point - gap * anchor.to_sign(), anchor))
        .collect()
}

/// Candidate positions on either side of a vertical line, from its top downwards.
pub fn along_upright(top: Pos2) -> Vec<Place> {
    let mut places = Vec::new();
    for line in 0..3_u8 {
        let down = f32::from(line) * LINE_HEIGHT;
        places.push((top + vec2(4.0, down), Align2::LEFT_TOP));
        places.push((top + vec2(-4.0, down), Align2::RIGHT_TOP));
    }
    // Centred positions come last, for a long label that fits on neither side of the line.
    places.extend((0..3_u8).map(|line| {
        (
            top + vec2(0.0, f32::from(line) * LINE_HEIGHT),
            Align2::CENTER_TOP,
        )
    }));
    places
}

/// Candidate positions at the right end of a horizontal line, where curves have usually left it.
pub fn along_level(right: Pos2) -> Vec<Place> {
    vec![
        (right + vec2(-4.0, -1.0), Align2::RIGHT_BOTTOM),
        (right + vec2(-4.0, 1.0), Align2::RIGHT_TOP),
    ]
}

#[cfg(test)]
mod tests {
    use egui::pos2;

    use super::*;

    #[test]
    fn names_at_the_edge_stay_inside_and_apart() {
        let frame = Rect::from_min_max(Pos2::ZERO, pos2(200.0, 100.0));
        let places = around(pos2(190.0, 50.0), 8.0);
        let mut taken = Vec::new();
        while let Some(rect) = first_free(&places, vec2(60.0, 14.0), frame, &taken) {
            taken.push(rect);
        }
        let corners: Vec<Pos2> = taken.iter().map(Rect::right_top).collect();
        assert_eq!(
            corners,
            [pos2(182.0, 43.0), pos2(182.0, 58.0), pos2(182.0, 28.0)]
        );
    }
}
