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

/// Makes a finger act as a mouse does.
pub fn adapt_input(context: &Context, input: &mut RawInput) {
    hold_back_new_touch(context, input);
    keep_pointer(context, input);
}

/// Lets the pointer leave for one frame before a new touch. Otherwise its jump to the new place would scroll the page.
fn hold_back_new_touch(context: &Context, input: &mut RawInput) {
    let held_back = Id::unique("the events of a new touch");
    if let Some(events) = context.data_mut(|data| data.remove_temp::<Vec<Event>>(held_back)) {
        input.events.splice(..0, events);
    } else if was_last_input(context)
        && context.input(|input| input.pointer.has_pointer() && !input.pointer.any_down())
        && input
            .events
            .iter()
            .any(|event| matches!(event, Event::PointerButton { pressed: true, .. }))
    {
        let events = std::mem::replace(&mut input.events, vec![Event::PointerGone]);
        context.data_mut(|data| data.insert_temp(held_back, events));
        context.request_repaint();
    }
}

/// Leaves the pointer where a finger was lifted, so that a tap does whatever pointing does.
fn keep_pointer(context: &Context, input: &mut RawInput) {
    let has = |is_it: fn(&Event) -> bool| input.events.iter().any(is_it);
    if has(|event| matches!(event, Event::Touch { .. })) {
        context.data_mut(|data| data.insert_temp(id(), true));
        input.events.retain(|event| *event != Event::PointerGone);
    } else if has(|event| matches!(event, Event::PointerMoved(_))) {
        context.data_mut(|data| data.insert_temp(id(), false));
    }
}
