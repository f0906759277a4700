//! The parts of a batch, for timing them from outside.

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    Up,
    Down,
    Probabilities,
    Sorting,
    Update,
    Tables,
}

/// An optional callback that is called as each phase ends. By default there is none.
#[derive(Default)]
pub struct Timer<'a>(pub Option<&'a mut dyn FnMut(Phase)>);

impl Timer<'_> {
    #[inline]
    pub(super) fn ended(&mut self, phase: Phase) {
        if let Some(listener) = &mut self.0 {
            listener(phase);
        }
    }

    pub(super) fn reborrow(&mut self) -> Timer<'_> {
        match &mut self.0 {
            Some(listener) => Timer(Some(&mut **listener)),
            None => Timer(None),
        }
    }
}
