//! Does a step's task for a student who asks to be shown.

use crate::gui::action::{Action, Focus};
use crate::gui::session::Session;
use crate::gui::views::stencil_arm;
use crate::lesson::Deed;
use rbmscope_core::settings::Edit;
use rbmscope_figures::Viewing;
use rbmscope_lab::runner::Command;

pub fn perform(deed: &Deed, Session { scene, panels, .. }: &mut Session) {
    let Some(snapshot) = scene.snapshot().cloned() else {
        return;
    };
    let rbm = &snapshot.rbm;
    let links =
        (0..rbm.hidden()).flat_map(|unit| (0..rbm.layout.pixels()).map(move |pixel| [unit, pixel]));
    let size = |&[unit, pixel]: &[usize; 2]| rbm.acting(unit, pixel).abs();
    match deed {
        Deed::Dream => panels.panes.network.dream(&snapshot),
        Deed::SlowMotion => panels.panes.slow_motion.go_to_the_end(),
        Deed::Set(overrides) => scene.actions.push(Action::Change(overrides.clone().into())),
        Deed::CutLink => {
            let strongest = links.max_by(|a, b| size(a).total_cmp(&size(b)));
            scene.actions.push(Action::Change(Edit {
                remove: strongest.into_iter().collect(),
                ..Edit::default()
            }));
        }
        Deed::PinLink => {
            // One switch makes the plainest story.
            let added = links.filter(|&[unit, pixel]| snapshot.flips(unit, pixel) == 1);
            if let Some([unit, pixel]) = added.max_by(|a, b| size(a).total_cmp(&size(b))) {
                scene.pinned = Focus {
                    unit: Some(unit),
                    pixel: Some(pixel),
                };
            }
        }
        Deed::PinPixel => {
            scene.pinned = Focus {
                unit: None,
                pixel: Some(Viewing::of(&scene.record.inputs.data).busiest_pixel()),
            }
        }
        Deed::Stencil(offsets) => {
            panels
                .panes
                .paint_wiring
                .show_stencil(rbm.canvas(), offsets);
            scene.revise(stencil_arm(scene, offsets.clone()));
            scene.send(Command::Play);
        }
    }
}
