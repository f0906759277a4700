//! Collects what a view can export. After a request, the view adds its offers the next time it is drawn, when it has
//! all its data at hand.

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
    /// `Some` while the view to be exported is being drawn.
    gathered: RefCell<Option<Vec<Offer>>>,
}

impl Offers {
    pub fn ask(&self, view: View) {
        self.asked.set(Some(view));
    }

    /// Call this before drawing a view. Returns true if an export of that view was requested.
    pub fn begin(&self, view: View) -> bool {
        let is_asked = self.asked.get() == Some(view);
        if is_asked {
            self.asked.set(None);
            self.gathered.replace(Some(Vec::new()));
        }
        is_asked
    }

    /// True if an export of the view now being drawn was requested.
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
