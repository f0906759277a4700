//! Gibbs chains for display. They keep running while the model trains, and stop soon after it stops changing.

use std::sync::Arc;

use egui::Ui;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::{Image, Sheet, Tile, ViewOptions};
use serde::{Deserialize, Serialize};

use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::widgets::{Drawn, Painting, SheetPicture, painted};
use rbmscope_figures::samples::{Recipe, STEPS_A_PICTURE, Samples};

const PICTURES_AT_REST: u64 = 10;
/// Chains that ran while the model was changing represent the current model less well, so they restart after this
/// many pictures.
const PICTURES_A_ROUND: u64 = 20;

/// The inputs that identify a set of chains. The chains restart when any of these changes.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Origin {
    pub recipe: Recipe,
    run: usize,
    rewound: Option<u64>,
}

/// The `u64` counts the pictures made of this snapshot. The array has the sheet's numbers of columns and rows.
type SamplesKey = (ByIdentity<Snapshot>, Origin, u64, ViewOptions, [usize; 2]);
#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum SheetLayout {
    SamplesAlone,
    /// Each sample shares its column with a data row and that row's reconstruction, or with its nearest training row.
    BesideData,
}

pub type Chained = (Origin, Arc<Samples>);

#[derive(Default)]
pub struct Chains {
    round: u64,
    /// The snapshot last shown, and the number of pictures made of it.
    shown: Option<(ByIdentity<Snapshot>, u64)>,
    picture: SheetPicture<SamplesKey, Chained>,
}

impl Chains {
    pub fn last(&self) -> Option<&(Sheet, Chained)> {
        self.picture.about()
    }

    pub fn start_afresh(&mut self) {
        (self.round, self.shown) = (self.round + 1, None);
    }

    /// Advances the chains and returns their picture. `size` has the numbers of columns and rows, with one chain
    /// for each cell.
    pub fn update(
        &mut self,
        ui: &Ui,
        scene: &Scene,
        (run, snapshot): (usize, &Arc<Snapshot>),
        recipe: Recipe,
        size: [usize; 2],
        layout: SheetLayout,
    ) -> Option<Drawn<'_, (Sheet, Chained)>> {
        let last = self.last().map(|(_, chained)| chained.clone());
        let origin = |round: u64, is_at_rest: bool| Origin {
            recipe: Recipe {
                round,
                count: size[0] * size[1],
                is_at_rest,
                ..recipe
            },
            run,
            rewound: scene.rewound,
        };
        let still = self
            .shown
            .take()
            .filter(|(shown, _)| Arc::ptr_eq(&shown.0, snapshot));
        let mut pictures = still.map_or(0, |(_, pictures)| pictures);
        if !self.picture.is_busy() {
            pictures = (pictures + 1).min(PICTURES_AT_REST);
            let steps_a_round = 1 + PICTURES_A_ROUND * STEPS_A_PICTURE;
            let is_old = |(of, samples): &Chained| {
                *of == origin(self.round, false) && samples.steps >= steps_a_round
            };
            self.round += u64::from(pictures == 1 && last.as_ref().is_some_and(is_old));
        }
        if pictures < PICTURES_AT_REST {
            scene.wake.wake();
        }
        self.shown = Some((ByIdentity(snapshot.clone()), pictures));

        // Once the model has stopped changing, its samples are drawn again with a larger time budget.
        let is_training =
            scene.update.playing && scene.record.can_train(run) && scene.rewound.is_none();
        let is_at_rest = !is_training && pictures >= PICTURES_AT_REST - 1;
        let key = (
            ByIdentity(snapshot.clone()),
            origin(self.round, is_at_rest),
            pictures,
            scene.viewing(ui),
            size,
        );
        self.picture
            .update_in_worker(ui, key, &scene.wake, |key| (key, last, layout), DrawSamples)
    }
}

/// Advances the chains, or starts them, and paints their samples.
pub struct DrawSamples;

impl Painting for DrawSamples {
    type Input = (SamplesKey, Option<Chained>, SheetLayout);
    type About = (Sheet, Chained);

    fn paint(
        ((ByIdentity(snapshot), origin, _, viewing, size), last, layout): Self::Input,
    ) -> (Image, Self::About) {
        let goes_on = |(earlier, _): &&Chained| {
            let recipe = Recipe {
                as_bits: origin.recipe.as_bits,
                with_reconstructions: origin.recipe.with_reconstructions,
                ..earlier.recipe
            };
            Origin { recipe, ..*earlier } == origin
        };
        let earlier = last
            .as_ref()
            .filter(goes_on)
            .map(|(_, samples)| samples.as_ref());
        let samples = Samples::draw(&snapshot, &viewing.data, origin.recipe, earlier);
        let sheet = match layout {
            SheetLayout::BesideData => {
                rbmscope_figures::samples::sheet(&samples, origin.recipe, &viewing, size)
            }
            SheetLayout::SamplesAlone => {
                let tiles = samples.generated.iter().map(|image| Tile::grey(image));
                Sheet::plain(&viewing, tiles.collect(), size)
            }
        };
        painted(sheet, (origin, Arc::new(samples)))
    }
}
