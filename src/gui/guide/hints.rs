//! Does a step's task for a student who asks to be shown.

use crate::gui::action::{Action, Focus};

use crate::gui::session::Session;

use crate::gui::views::stencil_arm;
use crate::lesson::HintAction;
use rbmscope_core::settings::Edit;
use rbmscope_figures::ViewOptions;
use rbmscope_lab::runner::Command;

pub fn perform(hint: &HintAction, Session { scene, panels, .. }: &mut Session) {
    let Some(snapshot) = scene.snapshot().cloned() else {
        return;
    };
    let rbm = &snapshot.rbm;
    let links =
        (0..rbm.hidden()).flat_map(|unit| (0..rbm.layout.pixels()).map(move |pixel| [unit, pixel]));
    let size = |&[unit, pixel]: &[usize; 2]| rbm.acting_link(unit, pixel).abs();
    match hint {
        HintAction::Chains(controls) => panels.panes.landscape.chains.set(controls),
        HintAction::Dream => panels.panes.network.dream(&snapshot),
        HintAction::SlowMotion => panels.panes.slow_motion.go_to_the_end(),
        HintAction::Set(overrides) => scene.actions.push(Action::Change(overrides.clone().into())),
        HintAction::CutLink => {
            let strongest = links.max_by(|a, b| size(a).total_cmp(&size(b)));
            scene.actions.push(Action::Change(Edit {
                remove: strongest.into_iter().collect(),
                ..Edit::default()
            }));
        }
        HintAction::PinLink => {
            // A link that has switched exactly once has the simplest history to explain.
            let added = links.filter(|&[unit, pixel]| snapshot.flips(unit, pixel) == 1);
            if let Some([unit, pixel]) = added.max_by(|a, b| size(a).total_cmp(&size(b))) {
                scene.pinned = Focus {
                    unit: Some(unit),
                    pixel: Some(pixel),
                };
            }
        }
        HintAction::PinPixel => {
            scene.pinned = Focus {
                unit: None,
                pixel: Some(ViewOptions::of(&scene.record.inputs.data).busiest_pixel()),
            }
        }
        HintAction::Stencil(offsets) => {
            panels
                .panes
                .paint_wiring
                .show_stencil(rbm.canvas(), offsets);
            scene.revise(stencil_arm(scene, offsets.clone()));
            scene.send(Command::Play);
        }
    }
}
