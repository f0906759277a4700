//! What a view has to export. Asked for it, the view offers it during its next drawing, when all is at hand.

use std::cell::RefCell;

use egui::{Button, Rect, Role, Stroke, Ui, vec2};

use super::dialogs::Dialog;
use super::scene::Scene;
use super::widgets::named;
use crate::experiment::View;
use crate::picture::{Content, Exhibit};

pub struct Offer {
    pub name: String,
    pub exhibit: Exhibit,
}

#[derive(Default)]
pub struct Offers {
    asked: Option<View>,
    /// `Some` while the view that was asked is being drawn.
    gathered: RefCell<Option<Vec<Offer>>>,
}

impl Scene {
    /// `content` is called only when the view is being exported.
    pub fn offer(&self, name: &str, content: impl FnOnce() -> Content) {
        if let Some(offers) = self.offers.gathered.borrow_mut().as_mut() {
            offers.push(Offer { name: name.to_owned(), exhibit: Exhibit::new(&self.record, content()) });
        }
    }

    pub fn export_button(&mut self, ui: &mut Ui, view: View) {
        let (button, tip) =
            (ui.add(Button::new("").frame(false).min_size(vec2(16.0, 16.0))), format!("Export: {}", view.title()));
        // An arrow into a tray, which the fonts lack.
        let (middle, ink) = (button.rect.center().round() + vec2(0.5, 0.5), ui.style().interact(&button).text_color());
        let strokes: [&[[f32; 2]]; 3] = [
            &[[0.0, -6.0], [0.0, 2.0]],
            &[[-3.0, -1.0], [0.0, 2.0], [3.0, -1.0]],
            &[[-5.0, 2.0], [-5.0, 5.0], [5.0, 5.0], [5.0, 2.0]],
        ];
        for stroke in strokes {
            ui.painter().line(stroke.iter().map(|&[x, y]| middle + vec2(x, y)).collect(), Stroke::new(1.3, ink));
        }
        if named(button, Role::Button, &tip).on_hover_text(&tip).clicked() {
            self.offers.asked = Some(view);
            ui.ctx().request_repaint();
        }
    }
}

/// The drawing of the view that was asked, and its place on the screen.
pub struct Gathering(Rect);

impl Gathering {
    pub fn begin(ui: &Ui, scene: &mut Scene, view: View) -> Option<Self> {
        scene.offers.asked.take_if(|asked| *asked == view)?;
        scene.offers.gathered.replace(Some(Vec::new()));
        Some(Self(ui.available_rect_before_wrap().expand(3.0)))
    }

    pub fn finish(self, ui: &Ui, scene: &mut Scene) {
        let offers = scene.offers.gathered.take().unwrap_or_default();
        scene.show(Dialog::export(ui.ctx(), scene, offers, self.0));
    }
}
