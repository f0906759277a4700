//! The controls of the chains that move over the landscape, their states, and their energy step by step.

use std::sync::Arc;

use egui::{Button, Color32, Role, Slider, Ui};
use rbmscope_core::dataset::Dataset;
use rbmscope_core::kernel::BitRows;
use rbmscope_core::measure::landscape::Atlas;
use rbmscope_core::settings::SamplerName;
use rbmscope_core::train::Snapshot;
use rbmscope_figures::Content;
use rbmscope_figures::charts::{self, CHAIN_COLOURS};
use rbmscope_figures::palette::GREY;
use rbmscope_lab::runner::{Computation, Latest};

use super::map::{Survey, energy_text};
use super::states::{self, Captioned};
use crate::gui::scene::{ByIdentity, Scene};
use crate::gui::theme::{colour, figure_colour};
use crate::gui::widgets::{Brush, FigurePlot, PointerTip, named, segmented};
use crate::lesson::{ChainControls, ChainFacts};
use rbmscope_figures::walkers::{CHAINS, Ground, STEPS_KEPT, Setup, Start, Walkers};

const SECONDS_A_PICTURE: f64 = 0.15;
/// The first steps are shown one by one, and later ones this many at a time.
const SLOW_STEPS: usize = 20;
const QUICK_STEPS: usize = 6;
const TEMPERATURES: std::ops::RangeInclusive<f32> = 0.1..=10.0;
const PAD_SIDE: f32 = 140.0;

pub fn chain_colour(ui: &Ui, chain: usize) -> Color32 {
    figure_colour(CHAIN_COLOURS[chain], ui.visuals().dark_mode)
}

/// The chains walk on for `STEPS_KEPT` steps after any of this changes.
#[derive(Clone, PartialEq)]
struct Conditions {
    model: ByIdentity<Snapshot>,
    setup: Setup,
    temperature: f32,
}

pub struct ChainsPanel {
    setup: Setup,
    temperature: f32,
    is_paused: bool,
    /// The present conditions, and the steps that have been asked for under them.
    leg: Option<(Conditions, usize)>,
    /// The number of pictures asked for, and when the last one was.
    pictures: u64,
    asked_at: f64,
    /// The model that the last picture was asked for.
    pictured: Option<ByIdentity<Snapshot>>,
    walkers: Latest<u64, Arc<Walkers>>,
    brush: Brush,
}

impl Default for ChainsPanel {
    fn default() -> Self {
        Self {
            setup: Setup {
                sampler: SamplerName::Pcd,
                start: Start::Data,
                round: 0,
            },
            temperature: 1.0,
            is_paused: false,
            leg: None,
            pictures: 0,
            asked_at: f64::MIN,
            pictured: None,
            walkers: Latest::default(),
            brush: Brush::default(),
        }
    }
}

impl ChainsPanel {
    pub fn walkers(&self) -> Option<&Arc<Walkers>> {
        self.walkers.value()
    }

    fn steps_left(&self) -> usize {
        STEPS_KEPT - self.leg.as_ref().map_or(0, |(_, steps)| *steps)
    }

    pub fn is_busy(&self) -> bool {
        self.walkers.is_busy() || self.leg.is_some() && !self.is_paused && self.steps_left() > 0
    }

    pub fn start_at(&mut self, state: Vec<u64>) {
        self.setup.start = Start::Own(state);
        self.setup.round += 1;
    }

    /// Sets the controls as a lesson asks.
    pub fn set(&mut self, controls: &ChainControls) {
        self.setup.start = if controls.from_noise {
            Start::Noise
        } else {
            Start::Data
        };
        (self.setup.sampler, self.is_paused) = (controls.sampler, controls.paused);
        // Unlike `clamp`, this also replaces a value that is not a number.
        self.temperature = TEMPERATURES
            .start()
            .max(controls.temperature)
            .min(*TEMPERATURES.end());
    }

    /// What the chains did, once they have taken all their steps under the present conditions.
    pub fn facts(&self, survey: &Survey) -> Option<ChainFacts> {
        let ((conditions, _), walkers) = (self.leg.as_ref()?, self.walkers()?);
        let is_current = conditions.model == survey.of
            && (&conditions.setup, conditions.temperature) == (&self.setup, self.temperature);
        if !is_current || self.steps_left() > 0 || self.walkers.is_busy() {
            return None;
        }
        let steps = STEPS_KEPT / 2;
        let energies = Vec::from_iter(
            walkers
                .path
                .iter()
                .rev()
                .take(steps)
                .flat_map(|footprint| &footprint.energies),
        );
        Some(ChainFacts {
            sampler: self.setup.sampler,
            start: match self.setup.start {
                Start::Data => "data",
                Start::Noise => "noise",
                Start::Own(_) => "own",
            },
            temperature: self.temperature.into(),

            energy: energies.iter().copied().sum::<f64>() / energies.len() as f64,
            remoteness: survey.atlas.remoteness(&walkers.now().states),
        })
    }

    pub fn ui(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Arc<Snapshot>, survey: &Survey) {
        if survey.atlas.layout != snapshot.rbm.layout {
            return;
        }
        self.choices(ui, scene, snapshot, survey);
        let takes_a_step = self.transport(ui);
        self.advance(ui, scene, snapshot, survey, takes_a_step);
        let Some(walkers) = self.walkers().cloned() else {
            return;
        };
        show_states(ui, scene, &walkers);
        if let (Start::Own(state), None) = (&mut self.setup.start, scene.columns()) {
            ui.horizontal_top(|ui| {
                ui.vertical(|ui| {
                    ui.small("Draw the start");
                    let side = PAD_SIDE.min(ui.available_height() - 4.0).max(60.0);
                    let is_on = |pixel: usize| state[pixel / 64] >> (pixel % 64) & 1 == 1;
                    let (_, stroke) =
                        self.brush
                            .sheet(ui, scene.shape(), side, "Start of the chains", is_on);
                    stroke
                        .iter()
                        .flat_map(|(_, pixels)| pixels)
                        .for_each(|pixel| state[pixel / 64] ^= 1 << (pixel % 64));
                });
                ui.vertical(|ui| plot(ui, scene, &walkers, survey));
            });
        } else {
            plot(ui, scene, &walkers, survey);
        }
    }

    fn choices(&mut self, ui: &mut Ui, scene: &Scene, snapshot: &Snapshot, survey: &Survey) {
        let short = format!(
            "Go back to the start after k = {} Gibbs steps, as this arm's contrastive divergence would.",
            snapshot.settings.steps
        );
        ui.horizontal(|ui| {
            ui.add_sized([44.0, 20.0], egui::Label::new("Chains"));
            let samplers = [
                (SamplerName::Cd, "Short (CD)", short.as_str()),
                (SamplerName::Pcd, "Persistent", "Keep walking, and never go back to the start."),
                (SamplerName::Tempering, "Tempered", "Give each chain hotter copies, which cross ridges easily and may trade places with it."),
            ];
            segmented(ui, &mut self.setup.sampler, &samplers);
        });
        ui.horizontal(|ui| {
            ui.add_sized([44.0, 20.0], egui::Label::new("From"));
            let starts = [
                (0, "Data", "Start at training rows."),
                (1, "Noise", "Start at random states."),
                match scene.columns() {
                    Some(_) => (
                        2,
                        "One row",
                        "Start all chains at one row. Click the map to pick it.",
                    ),
                    None => (
                        2,
                        "A drawing",
                        "Start all chains at an image that you draw, or pick on the map.",
                    ),
                },
            ];
            let before = [Start::Data, Start::Noise]
                .iter()
                .position(|start| *start == self.setup.start)
                .unwrap_or(2);
            let mut chosen = before;
            segmented(ui, &mut chosen, &starts);
            if chosen != before {
                let layout = &survey.atlas.layout;
                let empty = layout.likeliest_state(&vec![0.0; layout.units()]);
                self.setup.start = [Start::Data, Start::Noise, Start::Own(empty)][chosen].clone();
            }
        });
        ui.horizontal(|ui| {
            ui.label("Temperature");
            ui.spacing_mut().slider_width = (ui.available_width() - 125.0).max(60.0);
            let slider = Slider::new(&mut self.temperature, TEMPERATURES)
                .logarithmic(true)
                .max_decimals(2);
            named(
                ui.add(slider.handle_shape(egui::style::HandleShape::Circle)),
                Role::Slider,
                "Temperature of the chains",
            )
            .on_hover_text(
                "Hot chains climb out of valleys, and cold ones freeze. Training is not affected.",
            );
            if ui
                .add_enabled(self.temperature != 1.0, Button::new("Reset"))
                .on_hover_text("The model's own temperature.")
                .clicked()
            {
                self.temperature = 1.0;
            }
        });
    }

    /// Returns true if a single step was asked for.
    fn transport(&mut self, ui: &mut Ui) -> bool {
        let row = ui.horizontal(|ui| {
            let is_walking = !self.is_paused && self.steps_left() > 0;
            if ui
                .add(
                    Button::new(if is_walking {
                        "Stop chains"
                    } else {
                        "Run chains"
                    })
                    .min_size([88.0, 0.0].into()),
                )
                .clicked()
            {
                self.is_paused = is_walking;
                self.leg.take_if(|(_, steps)| *steps == STEPS_KEPT);
            }
            let takes_a_step = ui
                .button("One step")
                .on_hover_text("Take one Gibbs step.")
                .clicked();
            self.is_paused |= takes_a_step;
            self.setup.round += u64::from(
                ui.button("Start again")
                    .on_hover_text("Start the chains afresh.")
                    .clicked(),
            );
            takes_a_step
        });
        row.inner
    }

    /// Asks for the chains' next steps, if they are due.
    fn advance(
        &mut self,
        ui: &Ui,
        scene: &Scene,
        snapshot: &Arc<Snapshot>,
        survey: &Survey,
        takes_a_step: bool,
    ) {
        let conditions = Conditions {
            model: ByIdentity(snapshot.clone()),
            setup: self.setup.clone(),
            temperature: self.temperature,
        };
        let is_new = self
            .walkers()
            .is_none_or(|walkers| walkers.setup != self.setup);
        let leg = self
            .leg
            .take()
            .filter(|(earlier, _)| *earlier == conditions);
        let (mut taken, now) = (
            leg.map_or(0, |(_, steps)| steps),
            ui.input(|input| input.time),
        );
        let is_walking = !self.is_paused && taken < STEPS_KEPT;
        // Chains that stand still need new energies when the model changes.
        let is_stale = self.pictured.as_ref() != Some(&conditions.model);
        let is_due = (is_walking || is_stale) && now >= self.asked_at + SECONDS_A_PICTURE;
        let mut steps = 0;
        if !self.walkers.is_busy() && (is_new || takes_a_step || is_due) {
            self.pictured = Some(conditions.model.clone());
            steps = match taken {
                _ if is_new || !(is_walking || takes_a_step) => 0,
                SLOW_STEPS.. if is_walking => QUICK_STEPS.min(STEPS_KEPT - taken),
                _ => 1,
            };
            (taken, self.asked_at, self.pictures) =
                ((taken + steps).min(STEPS_KEPT), now, self.pictures + 1);
        }
        if is_walking || is_new || is_stale {
            ui.ctx().request_repaint_after_secs(
                (self.asked_at + SECONDS_A_PICTURE - now).max(0.03) as f32,
            );
        }
        let earlier = self.walkers().filter(|_| !is_new).cloned();
        let input = |_| {
            let ground = (
                conditions.model.clone(),
                ByIdentity(scene.record.inputs.data.clone()),
                survey.atlas.clone(),
            );
            (
                earlier,
                conditions.setup.clone(),
                ground,
                conditions.temperature,
                steps,
            )
        };
        self.walkers
            .update_in_worker(self.pictures, &scene.wake, input, MoveChains);
        self.leg = Some((conditions, taken));
    }
}

fn show_states(ui: &mut Ui, scene: &Scene, walkers: &Walkers) {
    let (now, data) = (walkers.now(), &scene.record.inputs.data);
    let captioned = |chain: usize| Captioned {
        state: now.states.row(chain),
        colour: chain_colour(ui, chain),
        caption: energy_text(now.energies[chain]),
    };
    let mut shown = Vec::from_iter((0..CHAINS).map(captioned));
    let example = walkers.lattice.as_ref().map(|lattice| {
        let shape = data.unscrambled_shape();
        BitRows::from_fn(1, data.pixels(), |_, pixel| {
            lattice.example[shape.place_of(pixel)] == 1
        })
    });
    shown.extend(example.iter().map(|example| Captioned {
        state: example.row(0),
        colour: colour(GREY),
        caption: "lattice".to_owned(),
    }));
    let (response, pointed) = states::strip(
        ui,
        scene,
        ["States of the chains", "Energy"],
        &shown,
        shown.len(),
    );
    if let Some(chain) = pointed {
        response.tip_ui(|ui| states::describe(ui, scene, shown[chain].state));
    }
    if let Some(lattice) = &walkers.lattice {
        let ([energy, size], [true_energy, true_size]) = (walkers.spin_means(data), lattice.means);
        let words = format!(
            "The chains have an energy per spin of {energy:.2} and a magnetisation of {size:.2}. \
             At the data's temperature times the slider's, {:.2}, the real lattice has {true_energy:.2} and {true_size:.2}.",
            lattice.temperature
        );
        ui.small(words.replace('-', "−"));
    }
}

fn plot(ui: &mut Ui, scene: &Scene, walkers: &Walkers, survey: &Survey) {
    let figure = charts::chain_energies(scene.arm_name(), walkers, &survey.landscape);
    scene.offer("Energy of the chains", || Content::Plot(figure.clone()));
    ui.label("Each chain's energy");
    FigurePlot::new(&figure, "chains", scene).show_with_values(ui, "");
}

pub struct MoveChains;

impl Computation for MoveChains {
    /// The chains so far, their setup, where they walk, the temperature, and the number of steps.
    type Input = (
        Option<Arc<Walkers>>,
        Setup,
        (ByIdentity<Snapshot>, ByIdentity<Dataset>, Arc<Atlas>),
        f32,
        usize,
    );
    type Output = Arc<Walkers>;

    fn compute(
        (earlier, setup, (model, data, atlas), temperature, steps): Self::Input,
    ) -> Self::Output {
        let ground = Ground {
            snapshot: &model.0,
            data: &data.0,
            atlas: &atlas,
        };
        Walkers::advance(
            earlier.map(Arc::unwrap_or_clone),
            setup,
            ground,
            temperature,
            steps,
        )
        .into()
    }
}
