//! The rule that a user types: the links with the highest values of `mask.score` are kept, under the budget.
//!
//! It keeps a gradient or an age for each link only while the formula names it.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::budget::FADE;
use crate::formula::{Name, Values};
use crate::kernel::{
    AddGradient, Grid, KeepGradient, LinkUpdate, Mask, NamedArrays, Phases, StateArray,
    StateSource, Switches,
};
use crate::mask::link_facts::{LinkFacts, by_link};
use crate::mask::ranking::{make_rankable, usual_range};
use crate::mask::rule::{About, Change, LinkScores, Rule};
use crate::mask::thinning::{self, Thinning};
use crate::mask::wiring::Wiring;
use crate::mask::words::{Switch, Words};
use crate::settings::{Key, Settings, epoch_at, show_number};

pub const ABOUT: About = About {
    label: "Formula",
    colour: Some(11),
    keys: &[
        Key::Score,
        Key::Budget,
        Key::Returns,
        Key::AdjustBiases,
        Key::RewireEvery,
        Key::ThinFrom,
        Key::ThinUntil,
    ],
    words: Some(&WORDS),
    needs_all_gradients: |settings| {
        settings.returns || settings.score_formula().uses(Name::MeanGradient)
    },
};

const CLOCK: &str = "formula_clock";
/// After each choice of links, the gradients so far count this much in the running mean.
const GRADIENT_MEMORY: f32 = 0.5;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Formula {
    thinning: Thinning,
    /// Each hidden unit's recent mean activity on the data.
    activity: Vec<f32>,
    /// The ends of a scale that shows nearly all the scores.
    score_range: [f32; 2],
    /// The gradient of the last batch after which the links were chosen.
    gradient: Option<Grid>,
    /// Whether the links will be chosen after the next batch.
    is_due: bool,
    /// The running mean of the gradients is their sum over `summed_batches`. Both fade after each choice.
    gradient_sum: Option<Grid>,
    summed_batches: f32,
    /// The epoch at which each link last switched.
    switched_at: Option<Grid>,
}

impl Rule for Formula {
    fn start(wiring: &mut Wiring<'_>, _: Option<&Grid>) -> Self {
        let mut rule = Self {
            thinning: Thinning::new(wiring),
            activity: vec![0.5; wiring.weights.hidden()],
            score_range: [0.0, 1.0],
            gradient: None,
            is_due: false,
            gradient_sum: None,
            summed_batches: 0.0,
            switched_at: None,
        };
        rule.follow_formula(wiring);
        rule.choose_at_once(wiring);
        rule
    }

    fn restore(source: &mut dyn StateSource) -> Option<Self> {
        Some(Self {
            thinning: Thinning::restore(source, CLOCK)?,
            activity: source.floats("activity", source.hidden())?,
            score_range: source.floats("score_range", 2)?.try_into().ok()?,
            gradient: source.links("gradient"),
            is_due: source.counts("choice_is_due", 1)?[0] == 1,
            gradient_sum: source.links("gradient_sum"),
            summed_batches: source.floats("summed_batches", 1)?[0],
            switched_at: source.links("switched_at"),
        })
    }

    fn state(&self) -> NamedArrays<'_> {
        let mut arrays = self.thinning.state(CLOCK);
        arrays.extend([
            ("activity", StateArray::Floats(&self.activity)),
            ("score_range", StateArray::Floats(&self.score_range)),
            (
                "choice_is_due",
                StateArray::Counts(vec![self.is_due.into()]),
            ),
            (
                "summed_batches",
                StateArray::Floats(std::slice::from_ref(&self.summed_batches)),
            ),
        ]);
        let grids = [
            ("gradient", &self.gradient),
            ("gradient_sum", &self.gradient_sum),
            ("switched_at", &self.switched_at),
        ];
        arrays.extend(
            grids
                .into_iter()
                .filter_map(|(name, grid)| Some((name, StateArray::Links(grid.as_ref()?)))),
        );
        arrays
    }

    fn fade(&self, settings: &Settings) -> Option<f64> {
        settings.returns.then_some(FADE)
    }

    fn update(&mut self, update: LinkUpdate<'_>, _: &Settings, _: f64) -> Switches {
        self.summed_batches += f32::from(self.gradient_sum.is_some());
        match (
            self.gradient.as_mut().filter(|_| self.is_due),
            &mut self.gradient_sum,
        ) {
            (None, None) => update.apply(),
            (None, Some(sum)) => update.apply_and_rescore(sum, AddGradient),
            (Some(gradient), sum) => {
                gradient.values_mut().fill(0.0);
                let switches = update.apply_and_rescore(gradient, KeepGradient);
                let sums = sum.iter_mut().flat_map(Grid::values_mut);
                sums.zip(gradient.values_mut())
                    .for_each(|(sum, gradient)| *sum += *gradient);
                switches
            }
        }
    }

    fn after_batch(&mut self, wiring: &mut Wiring<'_>, batch: &Phases) {
        self.thinning.follow_activity(&mut self.activity, batch);
        if self.thinning.count_batch(wiring) {
            self.choose(wiring);
            let sums = self.gradient_sum.iter_mut().flat_map(Grid::values_mut);
            sums.chain([&mut self.summed_batches])
                .for_each(|sum| *sum *= GRADIENT_MEMORY);
        }
        self.is_due = self.thinning.chooses_after_next_batch(wiring);
    }

    fn after_change(&mut self, wiring: &mut Wiring<'_>, change: &Change<'_>) {
        self.switched_at.take_if(|_| change.has_new_pattern);
        self.follow_formula(wiring);
        let is_set = |key: Key| change.set.get(key).is_some();
        let score = wiring.settings.score_formula();
        let has_new_score = is_set(Key::Score)
            || Name::PARAMETERS
                .iter()
                .any(|&(name, key)| is_set(key) && score.uses(name));
        if self.thinning.follow(wiring, change) | has_new_score {
            self.choose_at_once(wiring);
        }
        self.is_due = self.thinning.chooses_after_next_batch(wiring);
    }

    fn paint(&mut self, wiring: &mut Wiring<'_>, [unit, pixel]: [usize; 2], _: bool) {
        if let Some(switched_at) = &mut self.switched_at {
            switched_at.set(unit, pixel, epoch(wiring));
        }
    }

    fn scores(&self, _: &Settings) -> Option<LinkScores<'_>> {
        let [bottom, top] = self.score_range;
        Some(LinkScores {
            bottom,
            top,
            ..self.thinning.scores(&WORDS)
        })
    }
}

impl Formula {
    /// Creates the state that the formula needs, and drops the rest.
    fn follow_formula(&mut self, wiring: &Wiring<'_>) {
        let (score, mask) = (wiring.settings.score_formula(), wiring.links.mask());
        let follow = |grid: &mut Option<Grid>, name: Name, start: f32| {
            let fresh = || Grid::from_fn(mask.hidden(), mask.visible(), |_, _| start);
            *grid = score.uses(name).then(|| grid.take().unwrap_or_else(fresh));
        };
        if self.gradient_sum.is_none() || !score.uses(Name::MeanGradient) {
            self.summed_batches = 0.0;
        }
        follow(&mut self.gradient, Name::Gradient, 0.0);
        follow(&mut self.gradient_sum, Name::MeanGradient, 0.0);
        follow(&mut self.switched_at, Name::Age, epoch(wiring));
        self.is_due = self.thinning.chooses_after_next_batch(wiring);
    }

    /// Chooses the links now, unless the formula needs a gradient that no batch has given yet.
    fn choose_at_once(&mut self, wiring: &mut Wiring<'_>) {
        if self.thinning.batches == 0
            && wiring.data.has_rows()
            && wiring.settings.score_formula().uses(Name::Activity)
        {
            self.activity = wiring.mean_activity();
        }
        let mut gradients = self.gradient.iter_mut().chain(&mut self.gradient_sum);
        if gradients.all(|gradient| gradient.values_mut().iter().any(|&value| value != 0.0)) {
            self.choose(wiring);
        }
    }

    fn choose(&mut self, wiring: &mut Wiring<'_>) {
        let (settings, present, pixels) =
            (wiring.settings, wiring.links.mask(), wiring.data.pixels());
        let mut scores = settings
            .score_formula()
            .evaluate(wiring.canvas(), |name| self.values(name, wiring));
        let candidates: Option<&Mask> = (!settings.returns).then_some(present);
        make_rankable(&mut scores, pixels, candidates);
        let most = candidates.map_or(usize::MAX, |mask| mask.count(pixels));
        let keep = self.thinning.links_wanted(wiring).min(most);
        let chosen = self.thinning.choose_by(wiring, keep, scores);
        self.score_range = usual_range(self.thinning.scores(&WORDS), pixels);
        let Some(mask) = chosen else { return };
        if let Some(switched_at) = &mut self.switched_at {
            mask.differences(present)
                .for_each(|(unit, pixel)| switched_at.set(unit, pixel, epoch(wiring)));
        }
        if settings.adjust_biases {
            wiring.adjust_biases_for(&mask, &self.activity);
        }
        wiring.links.rewire(mask);
    }

    fn values<'a>(&'a self, name: Name, wiring: &'a Wiring<'_>) -> Values<'a> {
        let (canvas, mask) = (wiring.canvas(), wiring.links.mask());
        let kept = |grid: &'a Option<Grid>| grid.as_ref().expect("the state follows the formula");
        let counts = |counts: Vec<u32>| counts.into_iter().map(|count| count as f32).collect();
        match name {
            Name::Weight => Values::ByLink(wiring.link_weights()),
            Name::Gradient => Values::ByLink(Cow::Borrowed(kept(&self.gradient))),
            Name::MeanGradient => {
                let mut means = kept(&self.gradient_sum).clone();
                means
                    .values_mut()
                    .iter_mut()
                    .for_each(|sum| *sum /= self.summed_batches);
                Values::ByLink(Cow::Owned(means))
            }
            Name::Activity => Values::ByUnit(self.activity.clone()),
            Name::Present => by_link(canvas, |unit, pixel| mask.get(unit, pixel).into()),
            Name::Age => {
                let (switched_at, now) = (kept(&self.switched_at), epoch(wiring));
                by_link(canvas, |unit, pixel| now - switched_at.get(unit, pixel))
            }
            Name::UnitDegree => Values::ByUnit(counts(mask.degrees(canvas.pixels()))),
            Name::PixelDegree => Values::ByPixel(counts(mask.pixel_use(canvas.pixels()))),
            Name::Progress => {
                Values::Same((wiring.rows as f64 / wiring.end.max(1) as f64).min(1.0) as f32)
            }
            _ => LinkFacts {
                canvas,
                settings: wiring.settings,
                data: Some(wiring.data),
                stream: wiring.stream,
            }
            .values(name),
        }
    }
}

fn epoch(wiring: &Wiring<'_>) -> f32 {
    epoch_at(wiring.rows, wiring.data.rows_per_epoch) as f32
}

static WORDS: Words = Words {
    score: "score",
    line: "cut-off",
    about_scores: "The value of the rule's formula at every link.",
    absent_weight: "idle",
    update_meaning: "Every few batches each link is scored by the rule's formula.",
    update_equation: ["", "score", " = the formula's value"],
    update_numbers: thinning::update_numbers,
    switch_equation: ["present if ", "score ≥ cut-off", ""],
    why_switched: |&Switch {
                       added, score, line, ..
                   }| {
        let side = match added {
            _ if score == line => "level with",
            true => "above",
            false => "below",
        };
        let [score, line] = [score, line].map(|value| show_number(value.into()));
        format!("The formula gave it a score of {score}, {side} the budget's cut-off of {line}.")
    },
    summary: |settings, _| {
        format!(
            "the best {} % by a formula",
            show_number(100.0 * settings.budget)
        )
    },
};
