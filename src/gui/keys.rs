//! The keyboard.

use egui::{Context, Event, Key, Modifiers};

use super::action::{Action, Departure, Dialog, Focus};
use super::file_action::FileAction;
use super::scene::Scene;
use rbmscope_lab::runner::Command;
use rbmscope_lab::store::link;
use rbmscope_platform::ABILITIES;

const LIST: &[(&str, &str)] = &[
    ("Space", "Play or pause"),
    ("→", "Train one batch; while rewound, the next moment"),
    ("Shift + →", "Train one epoch"),
    ("←", "Rewind to the moment before"),
    ("End", "Back to live"),
    ("↑  ↓", "Select another arm"),
    ("[  ]", "Pin the hidden unit before, or the next"),
    ("Comma, full stop", "Pin the pixel before, or the next"),
    ("X", "Cut or restore the pinned link"),
    (
        "Page Up, Page Down",
        "The step before in a lesson, or the next",
    ),
    ("Esc", "Shrink an enlarged view, or unpin"),
    ("P", "Presenter mode"),
    ("L", "Copy link"),
    (
        "Tab, then Enter",
        "Reach a control and use it. On a pad, arrows choose the pixel",
    ),
    ("Ctrl + O", "Open"),
    ("Ctrl + V", "Open a copied link"),
    ("Ctrl + S", "Save"),
    ("Ctrl + Z", "Undo painting"),
    ("Ctrl + plus, minus, 0", "Zoom the window"),
    ("Ctrl + scroll", "Zoom the filters"),
    ("Ctrl + Q", "Quit"),
    ("?", "This list"),
];

/// Names a shortcut for this platform, with Cmd in place of Ctrl on macOS.
pub fn named(context: &Context, keys: &str) -> String {
    if context.os().is_mac() {
        keys.replace("Ctrl", "Cmd")
    } else {
        keys.to_owned()
    }
}

pub fn list(context: &Context) -> Vec<(String, &'static str)> {
    let here = LIST
        .iter()
        .filter(|(_, meaning)| ABILITIES.quits || *meaning != "Quit");
    here.map(|(keys, meaning)| (named(context, keys), *meaning))
        .collect()
}

fn pasted_link(context: &Context) -> Option<Action> {
    let as_link = |event: &Event| match event {
        Event::Paste(text) => {
            link::fragment_of(text.as_ref()).map(|_| Action::Leave(Departure::Open(text.into())))
        }
        _ => None,
    };
    context.input(|input| input.events.iter().find_map(as_link))
}

/// Handles the quit shortcut. It works while a dialog is open too, since on macOS no system menu offers Quit.
pub fn quit(context: &Context) -> Option<Action> {
    let is_pressed =
        ABILITIES.quits && context.input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::Q));
    is_pressed.then_some(Action::Leave(Departure::Quit))
}

pub fn save(context: &Context) -> Option<Action> {
    context
        .input_mut(|input| input.consume_key(Modifiers::COMMAND, Key::S))
        .then_some(Action::Save)
}

/// Makes Tab return to the last focused widget. Enter removes the focus from a field, and Tab would otherwise start
/// again at the top of the window.
pub fn keep_place(context: &Context) {
    let id = egui::Id::unique("last focused");
    match context.memory(|memory| memory.focused()) {
        Some(focused) => context.data_mut(|data| _ = data.insert_temp(id, focused)),
        None if context.input(|input| input.key_pressed(Key::Tab)) => {
            let last = context.data_mut(|data| data.get_temp::<egui::Id>(id));
            if let Some(last) = last.filter(|&last| context.read_response(last).is_some()) {
                context.memory_mut(|memory| {
                    memory.request_focus(last);
                    memory.move_focus(egui::FocusDirection::None);
                });
            }
        }
        None => {}
    }
}

pub fn read(context: &Context, scene: Option<&mut Scene>, actions: &mut Vec<Action>) {
    let pressed = |modifiers: Modifiers, key: Key| {
        context.input_mut(|input| input.consume_key(modifiers, key))
    };
    actions.extend(
        pressed(Modifiers::COMMAND, Key::O).then_some(Action::Show(Dialog::Path(FileAction::Open))),
    );
    actions.extend(save(context));
    actions.extend(pasted_link(context).filter(|_| !context.text_edit_focused()));
    // Keys without modifiers are left to the focused control or open popup, if there is one.
    let Some(scene) = scene.filter(|_| {
        context.memory(|memory| memory.focused().is_none()) && !egui::Popup::is_any_open(context)
    }) else {
        return;
    };
    let plain = |key: Key| pressed(Modifiers::NONE, key);
    actions.extend(plain(Key::Questionmark).then_some(Action::Show(Dialog::Keys)));
    actions.extend(plain(Key::P).then_some(Action::TogglePresenter));
    actions.extend(plain(Key::L).then_some(Action::CopyLink));
    actions.extend(plain(Key::Space).then_some(Action::TogglePlay));
    actions.extend(
        (pressed(Modifiers::SHIFT, Key::ArrowRight) && scene.may_train())
            .then_some(Action::Send(Command::StepEpoch)),
    );
    let rows = scene.snapshot().map_or(0, |snapshot| snapshot.rows);
    let mut moments = scene.timeline.iter().map(|moment| moment.rows);
    if plain(Key::ArrowLeft) {
        scene.rewound = moments.rfind(|&earlier| earlier < rows).or(scene.rewound);
    } else if plain(Key::ArrowRight) {
        actions.extend(
            (scene.rewound.is_none() && scene.may_train())
                .then_some(Action::Send(Command::StepBatch)),
        );
        scene.rewound = scene.rewound.and(moments.find(|&later| later > rows));
    } else if plain(Key::End) {
        scene.rewound = None;
    } else if plain(Key::Escape) && scene.enlarged.take().is_none() {
        scene.pinned = Focus::default();
    }
    pin(scene, plain);
    let arms = &scene.record.experiment.arms;
    for (key, step) in [(Key::ArrowDown, 1), (Key::ArrowUp, arms.len() - 1)] {
        if plain(key) {
            scene.selected.arm = arms[(scene.arm + step) % arms.len()].id.clone();
            scene.refresh();
            return;
        }
    }
}

/// Pins units and pixels and toggles links from the keyboard, as clicks on filters and graphs do.
fn pin(scene: &mut Scene, pressed: impl Fn(Key) -> bool) {
    let Some(snapshot) = scene.snapshot().cloned() else {
        return;
    };
    for (pinned, count, back, forward) in [
        (
            &mut scene.pinned.unit,
            snapshot.rbm.hidden(),
            Key::OpenBracket,
            Key::CloseBracket,
        ),
        (
            &mut scene.pinned.pixel,
            snapshot.rbm.layout.pixels(),
            Key::Comma,
            Key::Period,
        ),
    ] {
        if pressed(forward) {
            *pinned = Some(pinned.map_or(0, |place| (place + 1) % count));
        } else if pressed(back) {
            *pinned = Some((pinned.unwrap_or(0) + count - 1) % count);
        }
    }
    if let Some((unit, pixel)) = scene
        .pinned
        .unit
        .zip(scene.pinned.pixel)
        .filter(|_| pressed(Key::X))
    {
        scene.toggle_link(unit, pixel);
    }
}
