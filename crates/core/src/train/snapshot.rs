//! A run at one moment: everything that its future depends on.

use std::sync::Arc;

use rand::RngExt;
use serde::{Deserialize, Serialize};

use super::{Average, ChosenBeta, Inputs, Purpose, Sampler};
use crate::dataset::StoredSchema;
use crate::kernel::{Counts, Grid, Mask, StateArray, Switches, Vector};
use crate::mask::{LinkScores, MaskRule};
use crate::rbm::Rbm;
use crate::settings::{BiasStart, Init, PatternName, Settings};

/// A complete checkpoint. Random streams are not in it, because they follow from the seed and the clock.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub rbm: Rbm,
    pub seed: u64,
    /// The run's clock: the rows seen so far.
    pub rows: u64,
    /// How many steps of the arm's plan have been applied.
    pub steps_applied: usize,
    pub settings: Settings,
    /// How the model's data was read. `None` for models from other programs and for older files.
    pub schema: Option<Arc<StoredSchema>>,
    /// True if the model was last trained purely discriminatively, so that its NLL and its samples mean nothing.
    pub is_discriminative: bool,
    pub rule: MaskRule,
    pub sampler: Sampler,
    /// How often each link has switched. Present once any link could have switched.
    pub flips: Option<Counts>,
    /// Present while there is momentum.
    pub velocity: Option<Parameters>,
    /// `ν`, present from the first centered batch: each hidden unit's recent mean activity on the data.
    pub hidden_mean: Option<Vector>,
    /// Present during the epochs that are averaged.
    pub average: Option<Average>,
    /// Present while β is "auto".
    pub chosen_beta: Option<ChosenBeta>,
    /// Switches since the last measurement.
    pub unreported: Switches,
    /// The number of rows seen at the last measurement.
    pub measured_at: u64,
}

/// A number for each weight and bias.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Parameters {
    pub weights: Grid,
    pub visible_bias: Vector,
    pub hidden_bias: Vector,
}

impl Snapshot {
    /// A snapshot of a model with no training history.
    pub fn of(rbm: Rbm, settings: Settings, seed: u64) -> Self {
        let unreported = Switches::default();
        Self {
            rbm,
            seed,
            rows: 0,
            steps_applied: 0,
            is_discriminative: !settings.samples(),
            rule: MaskRule::default(),
            sampler: Sampler::new(settings.sampler),
            settings,
            schema: None,
            flips: None,
            velocity: None,
            hidden_mean: None,
            average: None,
            chosen_beta: None,
            unreported,
            measured_at: 0,
        }
    }

    /// `settings` must come from a plan made for these inputs.
    pub fn start(settings: &Settings, inputs: &Inputs, seed: u64) -> Self {
        let saved = inputs.model(settings, Some(seed));
        let rbm = saved.map_or_else(
            || fresh_model(settings, inputs, seed),
            |saved| saved.rbm.clone(),
        );
        let mut start = Self::of(
            Rbm {
                layout: inputs.layout(settings),
                ..rbm
            },
            settings.clone(),
            seed,
        );
        start.schema = inputs.data.schema.clone();
        start.is_discriminative =
            saved.map_or(start.is_discriminative, |saved| saved.is_discriminative);
        // A saved model keeps its own wiring unless a pattern is asked for.
        let keeps_wiring = settings.pattern == PatternName::Dense;
        if !keeps_wiring {
            start.rbm.mask = start.laid_pattern(inputs);
        }
        let same_rule = saved.filter(|saved| keeps_wiring && saved.rule.name() == settings.rule);
        start.start_rule(inputs, same_rule.and_then(|saved| saved.rule.heritable()));
        start.follow_settings(inputs);
        start.unreported = Switches::default();
        start
    }

    /// Gives a snapshot that was read from a file the settings that it had.
    pub fn restore_settings(&mut self, settings: Settings) {
        self.settings = settings;
        self.follow_sampler();
    }

    /// What each label unit stands for: its number, if the model does not say.
    pub fn class_names(&self) -> Vec<String> {
        let known = self
            .schema
            .as_ref()
            .map_or(&[][..], |schema| &schema.label_names);
        let name = |class: usize| {
            known
                .get(class)
                .cloned()
                .unwrap_or_else(|| class.to_string())
        };
        (0..self.rbm.layout.classes).map(name).collect()
    }

    /// How near each link is to switching, if the rule can say.
    pub fn scores(&self) -> Option<LinkScores<'_>> {
        self.rule.scores(&self.settings)
    }

    /// The mask that would result from moving the rule's threshold to `line`.
    pub fn mask_at(&self, line: f64) -> Option<Mask> {
        Some(
            self.scores()?
                .mask_at(line, &self.rbm.mask, self.rbm.layout.pixels()),
        )
    }

    /// The share of the epochs that is done.
    pub fn progress(&self, inputs: &Inputs) -> f64 {
        inputs.epoch_at(self.rows) / self.settings.epochs.max(f64::MIN_POSITIVE)
    }

    /// The current β_R, whether it was given or chosen automatically.
    pub fn beta(&self) -> f64 {
        self.chosen_beta
            .map(|chosen| chosen.beta)
            .or(self.settings.beta)
            .unwrap_or(0.0)
    }

    pub fn flips(&self, unit: usize, pixel: usize) -> u16 {
        self.flips
            .as_ref()
            .map_or(0, |flips| flips.get(unit, pixel))
    }

    pub fn bytes(&self) -> usize {
        let present = [
            self.scores().is_some(),
            self.velocity.is_some(),
            self.average.is_some(),
        ];
        let of_rule = self
            .rule
            .state()
            .into_iter()
            .map(|(_, array)| matches!(array, StateArray::Links(_)));
        let grids = 1 + of_rule.chain(present).filter(|&present| present).count();
        let chains = self
            .sampler
            .starts()
            .map_or(0, |chains| size_of_val(chains.words()))
            * self
                .sampler
                .tempering()
                .map_or(1, |_| self.settings.replicas);
        let biases = size_of::<f32>() * (self.rbm.hidden() + self.rbm.visible());
        let links = grids * self.rbm.weights.bytes()
            + self.rbm.mask.bytes()
            + self.flips.as_ref().map_or(0, Counts::bytes);
        size_of::<Self>() + links + biases + chains
    }
}

/// Makes a model with random weights. They depend only on the seed and the sizes, so that arms with the same seed are
/// paired.
fn fresh_model(settings: &Settings, inputs: &Inputs, seed: u64) -> Rbm {
    let (layout, hidden) = (inputs.layout(settings), inputs.hidden(settings));
    let (mut rng, scale) = (
        Purpose::Start.stream(seed, 0).rng(),
        settings.init_scale as f32,
    );
    let visible_bias: Vec<f32> = match settings.bias_start {
        BiasStart::Zero => layout.neutral_bias().to_vec(),
        BiasStart::Data => inputs.data.independent_biases(),
    };
    Rbm {
        weights: Grid::from_fn(hidden, layout.units(), |_, _| match settings.init {
            Init::Uniform => scale * (2.0 * rng.random::<f32>() - 1.0),
            Init::Normal => scale * standard_normal(&mut rng),
        }),
        mask: Mask::full(hidden, layout.pixels() + layout.classes),
        layout,
        visible_bias: visible_bias[..].into(),
        hidden_bias: Vector::zeros(hidden),
    }
}

/// Uses Box and Muller's method. `rand_distr` is avoided because it calls the platform's `exp` and `ln`, whose results
/// vary.
fn standard_normal(rng: &mut impl RngExt) -> f32 {
    let radius = libm::sqrtf(-2.0 * libm::logf(1.0 - rng.random::<f32>()));
    radius * libm::cosf(std::f32::consts::TAU * rng.random::<f32>())
}
