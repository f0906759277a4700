//! Small screens, and fingers in place of a mouse.

use egui::{Context, Event, Id, RawInput};

/// A window that is narrower than this has one column.
const ONE_COLUMN_BELOW: f32 = 900.0;

pub fn is_one_column(context: &Context) -> bool {
    context.content_rect().width() < ONE_COLUMN_BELOW
}

fn id() -> Id {
    Id::unique("a finger was the last pointer")
}

pub fn was_last_input(context: &Context) -> bool {
    context.data(|data| data.get_temp(id())).unwrap_or(false)
}

/// Leaves the pointer where a finger was lifted, so that a tap does whatever pointing does.
pub fn keep_pointer(context: &Context, input: &mut RawInput) {
    let has = |is_it: fn(&Event) -> bool| input.events.iter().any(is_it);
    if has(|event| matches!(event, Event::Touch { .. })) {
        context.data_mut(|data| data.insert_temp(id(), true));
        input.events.retain(|event| *event != Event::PointerGone);
    } else if has(|event| matches!(event, Event::PointerMoved(_))) {
        context.data_mut(|data| data.insert_temp(id(), false));
    }
}
