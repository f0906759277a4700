//! Collects what the views on screen can export. After a request, each view adds its offers the next time it is drawn,
//! when it has all its data at hand.

use std::cell::RefCell;

use rbmscope_figures::Exhibit;

pub struct Offer {
    pub name: String,
    pub exhibit: Exhibit,
}

/// The offers collected so far. The list exists from a request until the views have been drawn.
#[derive(Default)]
pub struct Offers(RefCell<Option<Vec<Offer>>>);

impl Offers {
    pub fn ask(&self) {
        self.0.replace(Some(Vec::new()));
    }

    pub fn is_asked(&self) -> bool {
        self.0.borrow().is_some()
    }

    pub fn add(&self, name: &str, exhibit: impl FnOnce() -> Exhibit) {
        if let Some(offers) = self.0.borrow_mut().as_mut() {
            offers.push(Offer {
                name: name.to_owned(),
                exhibit: exhibit(),
            });
        }
    }

    /// Returns the offers, if they were asked for.
    pub fn finish(&self) -> Option<Vec<Offer>> {
        self.0.take()
    }
}
