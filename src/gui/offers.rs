//! What a view has to export. Asked for it, the view offers it during its next drawing, when all is at hand.

use std::cell::{Cell, RefCell};

use rbmscope_figures::Exhibit;
use rbmscope_lab::experiment::View;

pub struct Offer {
    pub name: String,
    pub exhibit: Exhibit,
}

#[derive(Default)]
pub struct Offers {
    asked: Cell<Option<View>>,
    /// `Some` while the view that was asked is being drawn.
    gathered: RefCell<Option<Vec<Offer>>>,
}

impl Offers {
    pub fn ask(&self, view: View) {
        self.asked.set(Some(view));
    }

    /// Before a view is drawn. Returns whether it is the one that was asked.
    pub fn begin(&self, view: View) -> bool {
        let is_asked = self.asked.get() == Some(view);
        if is_asked {
            self.asked.set(None);
            self.gathered.replace(Some(Vec::new()));
        }
        is_asked
    }

    /// Whether the view that is being drawn was asked.
    pub fn is_asked(&self) -> bool {
        self.gathered.borrow().is_some()
    }

    pub fn add(&self, name: &str, exhibit: impl FnOnce() -> Exhibit) {
        if let Some(offers) = self.gathered.borrow_mut().as_mut() {
            offers.push(Offer {
                name: name.to_owned(),
                exhibit: exhibit(),
            });
        }
    }

    pub fn finish(&self) -> Vec<Offer> {
        self.gathered.take().unwrap_or_default()
    }
}
