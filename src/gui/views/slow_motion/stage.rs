//! The stages of a batch, and what is said and computed at each.

use crate::experiment::show_number;
pub use crate::mask::words::Equation;
use crate::mask::words::{ScoreUpdate, signed, term};
use crate::train::Trace;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Data,
    Hidden,
    Gibbs(usize),
    DataPhase,
    ModelPhase,
    Difference,
    Weights,
    Strengths,
    Switches,
}

impl Stage {
    pub fn all(trace: &Trace) -> Vec<Self> {
        let mut stages = vec![Self::Data, Self::Hidden];
        stages.extend((0..trace.steps.len()).map(Self::Gibbs));
        stages.extend([
            Self::DataPhase,
            Self::ModelPhase,
            Self::Difference,
            Self::Weights,
        ]);
        if trace.before.scores().is_some() {
            stages.extend([Self::Strengths, Self::Switches]);
        }
        stages
    }

    pub fn title(self, trace: &Trace) -> String {
        match self {
            Self::Data => "Take a batch".to_owned(),
            Self::Hidden => "The hidden units respond".to_owned(),
            Self::Gibbs(step) => format!("Gibbs step {} of {}", step + 1, trace.steps.len()),
            Self::DataPhase => "Count the data (positive phase)".to_owned(),
            Self::ModelPhase => "Count the dreams (negative phase)".to_owned(),
            Self::Difference => "Their difference".to_owned(),
            Self::Weights => "Update the weights".to_owned(),
            Self::Strengths => format!("Update the {}s", trace.before.rule.words_or_usual().score),
            Self::Switches => format!("Links that switch: {}", trace.switched().count()),
        }
    }

    pub fn meaning(self, trace: &Trace) -> &'static str {
        let persists = trace.before.sampler.starts().is_some();
        match self {
            Self::Data => {
                "A few images x are drawn from the data. B is how many. The next frame explains the other letters."
            }
            Self::Hidden => {
                "Each hidden unit adds up the weights W of its links to lit pixels, and its bias b, its own leaning to be on. σ turns that sum into its chance p of being on."
            }
            Self::Gibbs(0) if persists => {
                "The dreams go on from where the last batch left them: hidden units h are drawn by chance, and then new pixels x′."
            }
            Self::Gibbs(_) => {
                "The model dreams: hidden units h are drawn (~) by their chances, and from them new pixels x′, whose biases are d."
            }
            Self::DataPhase => {
                "For each link: how often are its pixel and its hidden unit on together in the data?"
            }
            Self::ModelPhase => {
                "The same question, of the dreams. p′ is the hidden unit's chance of being on for the dream x′."
            }
            Self::Difference => {
                "G is the gradient. Where it is positive, the data has more of this pairing than the dreams do."
            }
            Self::Weights => {
                "Each weight moves a little along its gradient. The learning rate α says how little."
            }
            Self::Strengths => trace.before.rule.words_or_usual().update_meaning,
            Self::Switches => "A link is present while it stands at or above the line.",
        }
    }

    pub fn equation(self, trace: &Trace) -> Equation {
        let has_extras =
            trace.rates.momentum > 0.0 || trace.rates.shrink > 0.0 || trace.rates.fade.is_some();
        match self {
            Self::Data => ["p = σ(W·", "x", " + b)"],
            Self::Hidden => ["", "p", " = σ(W·x + b)"],
            Self::Gibbs(_) => ["h ~ σ(W·x + b)    ", "x′", " ~ σ(h·W + d)"],
            Self::DataPhase => ["G = ", "mean(p·x)", " − mean(p′·x′)"],
            Self::ModelPhase => ["G = mean(p·x) − ", "mean(p′·x′)", ""],
            Self::Difference => ["", "G", " = mean(p·x) − mean(p′·x′)"],
            Self::Weights if has_extras => ["W ← W + ", "α·G", " + momentum − decay"],
            Self::Weights => ["W ← W + ", "α·G", ""],
            Self::Strengths => trace.before.rule.words_or_usual().update_equation,
            Self::Switches => trace.before.rule.words_or_usual().switch_equation,
        }
    }

    /// The equation with one link's numbers in it, and for a single image those of the batch's first.
    pub fn numbers(self, trace: &Trace, (unit, pixel): (usize, usize)) -> String {
        let (rbm, gradient) = (&trace.before.rbm, trace.gradient(unit, pixel));
        let (weight, lit) = (rbm.weights.get(unit, pixel), |on: bool| u8::from(on));
        let mean = |terms: Vec<f32>, result: f32| {
            let shown: Vec<String> = terms
                .iter()
                .take(5)
                .map(|term| format!("{term:.2}"))
                .collect();
            format!(
                "({}{}) / {} = {}",
                shown.join(" + "),
                if terms.len() > 5 { " + …" } else { "" },
                terms.len(),
                signed(result)
            )
        };
        let scores = trace.before.scores().zip(trace.after.scores());
        let [before, after, line] = scores.map_or([0.0; 3], |(before, after)| {
            [
                before.values.get(unit, pixel),
                after.values.get(unit, pixel),
                after.line,
            ]
        });
        match self {
            Self::Data => format!(
                "B = {}, and in the first image x = {}",
                trace.rows(),
                show_number(trace.x.row(0)[pixel].into())
            ),
            Self::Hidden => {
                let sum: f32 = trace
                    .x
                    .row(0)
                    .iter()
                    .enumerate()
                    .map(|(pixel, x)| rbm.acting(unit, pixel) * x)
                    .sum();
                format!(
                    "p = σ({} + {}) = {} in the first image",
                    signed(sum),
                    term(rbm.hidden_bias[unit]),
                    signed(trace.p.row(0)[unit])
                )
            }
            Self::Gibbs(step) => {
                let (h, x) = &trace.steps[step];
                let sum = (0..rbm.hidden())
                    .filter(|&unit| h.get(0, unit))
                    .fold(0.0, |sum, unit| sum + rbm.acting(unit, pixel));
                let chance = crate::kernel::sigmoid((sum + rbm.visible_bias[pixel]).into());
                format!(
                    "h = {}, then σ({} + {}) = {chance:.2} drew x′ = {}",
                    lit(h.get(0, unit)),
                    signed(sum),
                    term(rbm.visible_bias[pixel]),
                    lit(x.get(0, pixel))
                )
            }
            Self::DataPhase => mean(
                trace.data_terms(unit, pixel).collect(),
                trace.data_phase(unit, pixel),
            ),
            Self::ModelPhase => mean(
                trace.model_terms(unit, pixel).collect(),
                trace.model_phase(unit, pixel),
            ),
            Self::Difference => format!(
                "G = {} − {} = {}",
                signed(trace.data_phase(unit, pixel)),
                signed(trace.model_phase(unit, pixel)),
                signed(gradient)
            ),
            Self::Weights if !rbm.mask.get(unit, pixel) && trace.rates.fade.is_none() => {
                format!("The link is absent, so W stays {}", signed(weight))
            }
            Self::Weights => {
                let rest = trace.weight_change(unit, pixel) - trace.rates.rate * gradient;
                let rest = if rest.abs() < 5e-5 {
                    String::new()
                } else {
                    format!(" + {}", term(rest))
                };
                format!(
                    "W ← {} + {}·{}{rest} = {}",
                    signed(weight),
                    show_number(trace.rates.rate.into()),
                    term(gradient),
                    signed(trace.after.rbm.weights.get(unit, pixel))
                )
            }
            Self::Strengths => {
                let (settings, progress) = (&trace.before.settings, trace.progress);
                let update = ScoreUpdate {
                    settings,
                    progress,
                    weight,
                    gradient,
                    before,
                    after,
                };
                (trace.before.rule.words_or_usual().update_numbers)(&update)
            }
            Self::Switches => {
                let fate = match (
                    rbm.mask.get(unit, pixel),
                    trace.after.rbm.mask.get(unit, pixel),
                ) {
                    (false, true) => "it is added",
                    (true, false) => "it is cut",
                    (true, true) => "it stays",
                    (false, false) => "it stays absent",
                };
                format!(
                    "{} {} {}, and {fate}",
                    signed(after),
                    if after >= line { '≥' } else { '<' },
                    signed(line)
                )
            }
        }
    }
}
