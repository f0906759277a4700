//! Fills in a step's text from the facts. Texts are Jinja templates, and conditions are Jinja expressions.

use minijinja::value::Serde;
use minijinja::{Environment, Error, UndefinedBehavior};

use serde::{Deserialize, Serialize};

use super::{Facts, LessonError, Step};
use rbmscope_lab::history::summary::Difference;

/// The instruction limit, which stops a template that would loop for ever.
const MOST_INSTRUCTIONS: u64 = 100_000;

/// A step's text, filled in with the current facts.
#[derive(Clone, Debug)]
pub struct StepText {
    pub say: String,
    pub equation: Option<String>,
    /// The task's text, and whether the task is done.
    pub task: Option<(String, bool)>,
    /// The outcome, once the step's task and training are finished.
    pub outcome: Option<OutcomeText>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OutcomeText {
    pub say: String,
    pub answer: Option<usize>,
    /// True for the step's first outcome, which is the one that the lesson's author expects.
    pub is_expected: bool,
    pub is_provisional: bool,
    /// The step's task, as it read when it was done.
    task: Option<String>,
}

fn environment<'a>() -> Environment<'a> {
    let mut environment = Environment::new();
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_fuel(Some(MOST_INSTRUCTIONS));
    environment.add_filter("digits", |value: Option<f64>, digits: usize| {
        value.map_or("…".to_owned(), |value| {
            let number = format!("{value:.*}", digits.min(12));
            let is_zero = number.chars().all(|letter| "-0.".contains(letter));
            number.replace('-', if is_zero { "" } else { "−" })
        })
    });
    let pairs = |a: Vec<f64>, b: Vec<f64>| {
        a.into_iter()
            .zip(b)
            .map(|(a, b)| a - b)
            .collect::<Vec<f64>>()
    };
    environment.add_function("lower_on", move |a, b| {
        pairs(a, b).into_iter().filter(|gap| *gap < 0.0).count()
    });
    environment.add_function("margin", move |a, b| {
        Difference::of(&pairs(a, b)).and_then(|paired| paired.margin)
    });
    let clearly_lower = move |a, b| {
        Difference::of(&pairs(a, b)).is_some_and(|paired| paired.is_clear() && paired.mean < 0.0)
    };
    environment.add_function("clearly_lower", clearly_lower);
    environment.add_test("clearly_lower", clearly_lower);
    environment
}

fn explain(text: &str, cause: Error) -> LessonError {
    LessonError::Words {
        start: text.trim().chars().take(50).collect(),
        cause,
    }
}

pub(super) fn check(step: &Step) -> Result<(), LessonError> {
    let (environment, outcomes) = (environment(), || step.outcomes.iter());
    for text in [&step.say]
        .into_iter()
        .chain(&step.equation)
        .chain(step.task.iter().map(|task| &task.say))
        .chain(outcomes().map(|of| &of.say))
    {
        environment
            .template_from_str(text)
            .map_err(|error| explain(text, error))?;
    }
    for text in step
        .task
        .iter()
        .map(|task| &task.until)
        .chain(outcomes().flat_map(|of| &of.when))
    {
        environment
            .compile_expression(text)
            .map_err(|error| explain(text, error))?;
    }
    Ok(())
}

impl Step {
    /// Fills in the step's text. If `told` is an outcome that the step has already had, and is not provisional, it stays
    /// whatever the facts are now.
    pub fn read(
        &self,
        facts: &Facts,
        is_trained: bool,
        told: Option<&OutcomeText>,
    ) -> Result<StepText, LessonError> {
        let seeds_note = facts.0[super::facts::SEEDS_NOTE]
            .as_str()
            .unwrap_or_default();
        let (environment, facts) = (environment(), minijinja::Value::from(Serde(&facts.0)));
        let fill = |text: &str| {
            environment
                .render_str(text, facts.clone())
                .map_err(|error| explain(text, error))
        };
        let holds = |text: &str| {
            let verdict = fill(&format!("{{% if {text} %}}yes{{% endif %}}"));
            verdict.map(|verdict| !verdict.is_empty())
        };
        let (say, equation) = (
            fill(&self.say)?,
            self.equation.as_deref().map(fill).transpose()?,
        );
        if let Some(told) = told.filter(|told| !told.is_provisional) {
            return Ok(StepText {
                say,
                equation,
                task: told.task.clone().map(|task| (task, true)),
                outcome: Some(told.clone()),
            });
        }
        let task = self
            .task
            .as_ref()
            .map(|task| Ok::<_, LessonError>((fill(&task.say)?, holds(&task.until)?)))
            .transpose()?;
        let mut outcome = None;
        let is_over = is_trained && task.as_ref().is_none_or(|(_, done)| *done);
        for (place, of) in self.outcomes.iter().enumerate().filter(|_| is_over) {
            if of.when.as_deref().map_or(Ok(true), holds)? {
                outcome = Some(OutcomeText {
                    say: fill(&of.say)? + seeds_note,
                    answer: of.answer,
                    is_expected: place == 0,
                    is_provisional: of.provisional,
                    task: task.as_ref().map(|(say, _)| say.clone()),
                });
                break;
            }
        }
        Ok(StepText {
            say,
            equation,
            task,
            outcome,
        })
    }
}
