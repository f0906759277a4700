//! The stages of a batch, with the text, the equation and the numbers for each.

pub use rbmscope_core::mask::words::Equation;
use rbmscope_core::mask::words::{ScoreUpdate, signed, term};
use rbmscope_core::settings::show_number;
use rbmscope_core::train::Trace;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    #[default]
    Data,
    Hidden,
    Guess,
    Gibbs(usize),
    Swaps,
    DataPhase,
    GuessPhase,
    ModelPhase,
    Difference,
    Centering,
    Weights,
    Strengths,
    Switches,
}

impl Stage {
    pub fn all(trace: &Trace) -> Vec<Self> {
        let (guesses, dreams) = (trace.guess.is_some(), !trace.steps.is_empty());
        let mut stages = vec![Self::Data, Self::Hidden];
        stages.extend(guesses.then_some(Self::Guess));
        stages.extend((0..trace.steps.len()).map(Self::Gibbs));
        stages.extend((dreams && trace.after.sampler.tempering().is_some()).then_some(Self::Swaps));
        stages.push(Self::DataPhase);
        stages.extend(guesses.then_some(Self::GuessPhase));
        stages.extend(dreams.then_some(Self::ModelPhase));
        stages.push(Self::Difference);
        stages.extend(trace.centered.is_some().then_some(Self::Centering));
        stages.push(Self::Weights);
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
            Self::Guess => "The model guesses the label".to_owned(),
            Self::Swaps => "Replicas swap".to_owned(),
            Self::GuessPhase => "Count the guesses".to_owned(),
            Self::Centering => "Take out the means".to_owned(),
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
            Self::Guess => {
                "Without being told the label, the model gives each one a chance. q is a hidden unit's chance of being on, averaged over that guess."
            }
            Self::Swaps => {
                "Each dream has hotter copies, down to independent pixels at β = 0. After every step neighbours may swap, which brings the dream fresh modes."
            }
            Self::GuessPhase => {
                "The same question, with the model's guess in place of the true label. Where it guesses right, the two cancel."
            }
            Self::Centering => {
                "μ and ν are the pixel's and the unit's mean, and Δd and Δb their biases' gradients. What those explain is left to the biases."
            }
            Self::Difference if trace.guess.is_some() => {
                "G is the gradient. Where it is positive, the true labels have more of this pairing than the guesses do."
            }
            Self::Difference => {
                "G is the gradient. Where it is positive, the data has more of this pairing than the dreams do."
            }
            Self::Weights => {
                "Each weight moves a little along its gradient. The learning rate α says how little."
            }
            Self::Strengths => trace.before.rule.words_or_usual().update_meaning,
            Self::Switches => "A link is present for as long as this holds.",
        }
    }

    pub fn equation(self, trace: &Trace) -> Equation {
        let has_extras =
            trace.rates.momentum > 0.0 || trace.rates.shrink > 0.0 || trace.rates.fade.is_some();
        let (guesses, dreams) = (trace.guess.is_some(), !trace.steps.is_empty());
        match self {
            Self::Guess => ["", "q", " = Σ P(label|x)·P(h|x, label)"],
            Self::Swaps => ["", "swap", " by chance P(swapped) / P(as they are)"],
            Self::DataPhase if guesses => ["G = ", "mean(p·x)", " − mean(q·x)"],
            Self::GuessPhase => ["G = mean(p·x) − ", "mean(q·x)", ""],
            Self::ModelPhase if guesses => ["G += g·(mean(p·x) − ", "mean(p′·x′)", ")"],
            Self::Difference if guesses && dreams => {
                ["", "G", " = mean(p·x − q·x) + g·mean(p·x − p′·x′)"]
            }
            Self::Difference if guesses => ["", "G", " = mean(p·x) − mean(q·x)"],
            Self::Centering => ["G ← G − ", "(ν·Δd + Δb·μ)", ""],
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

    /// The stage's equation with one link's values filled in. Stages about a single image use the batch's first.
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
                let chance = rbmscope_core::kernel::sigmoid((sum + rbm.visible_bias[pixel]).into());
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
            Self::Guess => guess_numbers(trace, unit).unwrap_or_default(),
            Self::Swaps => swap_numbers(trace).unwrap_or_default(),
            Self::GuessPhase => mean(
                trace.guess_terms(unit, pixel).collect(),
                trace.guess_phase(unit, pixel),
            ),
            Self::Difference => difference_numbers(trace, unit, pixel),
            Self::Centering => centering_numbers(trace, unit, pixel).unwrap_or_default(),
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

fn guess_numbers(trace: &Trace, unit: usize) -> Option<String> {
    let guess = trace.guess.as_ref()?;
    Some(format!(
        "The first image's true label gets {:.2}. The unit's chance is q = {} by the guess, and p = {} by that label",
        guess.classes.row(0)[trace.label(0)?],
        signed(guess.q.row(0)[unit]),
        signed(trace.p.row(0)[unit])
    ))
}

fn swap_numbers(trace: &Trace) -> Option<String> {
    let [mean, lowest] = trace.after.sampler.tempering()?.mean_and_lowest_rate()?;
    Some(format!(
        "{:.0} % of recent swaps were made, and {:.0} % where they are rarest",
        100.0 * mean,
        100.0 * lowest
    ))
}

fn difference_numbers(trace: &Trace, unit: usize, pixel: usize) -> String {
    let data = signed(trace.data_phase(unit, pixel));
    let generative = format!("{data} − {}", signed(trace.model_phase(unit, pixel)));
    let discriminative = format!("{data} − {}", signed(trace.guess_phase(unit, pixel)));
    let terms = match &trace.guess {
        None => generative,
        Some(_) if trace.steps.is_empty() => discriminative,
        Some(guess) => {
            let share = show_number(guess.generative_share.into());
            format!("{discriminative} + {share}·({generative})")
        }
    };
    format!(
        "G = {terms} = {}",
        signed(trace.plain_gradient(unit, pixel))
    )
}

fn centering_numbers(trace: &Trace, unit: usize, pixel: usize) -> Option<String> {
    let centered = trace.centered.as_ref()?;
    Some(format!(
        "G ← {} − ({:.2}·{} + {}·{:.2}) = {}",
        signed(trace.plain_gradient(unit, pixel)),
        centered.hidden_mean[unit],
        term(centered.visible_gradient[pixel]),
        term(centered.hidden_gradient[unit]),
        centered.visible_mean[pixel],
        signed(trace.gradient(unit, pixel))
    ))
}
