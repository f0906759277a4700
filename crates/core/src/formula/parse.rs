//! Turns a formula's text into steps. Operators bind as they do in Python, and `1 < dist <= 3` tests both comparisons.

use winnow::ascii::{digit0, digit1};
use winnow::combinator::{Infix, Prefix, alt, expression, opt};
use winnow::error::ParserError;
use winnow::token::one_of;
use winnow::{Parser, Stateful};

use super::{
    FUNCTIONS, FormulaKind, Function, MOST_CHARACTERS, MOST_NESTING, Mistake, Name, Operation,
    Problem, Step,
};

// How tightly the operators bind.
const OR: i64 = 2;
const AND: i64 = 4;
const NOT: i64 = 6;
const COMPARISON: i64 = 8;
const SUM: i64 = 10;
const PRODUCT: i64 = 12;
const SIGN: i64 = 14;
const POWER: i64 = 16;

const CONSTANTS: [(&str, f32); 3] = [("pi", std::f32::consts::PI), ("true", 1.0), ("false", 0.0)];

type Input<'t> = Stateful<&'t str, Steps>;
type Parsed<T> = Result<T, Failure>;
type Operator<'t> = Infix<Input<'t>, Term, Failure>;

#[derive(Debug)]
struct Steps {
    list: Vec<Step>,
    kind: FormulaKind,
    depth: usize,
}

/// A part of the formula that has been read.
#[derive(Clone, Copy)]
struct Term {
    step: usize,
    /// For a comparison without brackets round it, the step on its right, with which a chain of comparisons goes on.
    compared: Option<usize>,
}

enum Failure {
    /// The text is not of the kind that was tried, and may be of another.
    NoMatch,
    /// `rest` is the number of bytes from the mistake's start to the end of the text.
    Mistake {
        rest: usize,
        length: usize,
        problem: Problem,
    },
}

impl<'t> ParserError<Input<'t>> for Failure {
    type Inner = Self;

    fn from_input(_: &Input<'t>) -> Self {
        Self::NoMatch
    }

    fn is_backtrack(&self) -> bool {
        matches!(self, Self::NoMatch)
    }

    fn into_inner(self) -> Result<Self, Self> {
        Ok(self)
    }
}

/// A mistake in the word or the sign with which `rest` begins.
fn mistake(rest: &str, problem: Problem) -> Failure {
    let length = first_word(rest).len().max(rest.ceil_char_boundary(1));
    Failure::Mistake {
        rest: rest.len(),
        length,
        problem,
    }
}

pub(super) fn steps(text: &str, kind: FormulaKind) -> Result<Vec<Step>, Mistake> {
    let mut input = Input {
        input: text.trim_start(),
        state: Steps {
            list: Vec::new(),
            kind,
            depth: 0,
        },
    };
    let outcome = match text.char_indices().nth(MOST_CHARACTERS) {
        Some((limit, _)) => Err(mistake(&text[limit..], Problem::TooLong)),
        None => formula(&mut input).and_then(|term| match input.input {
            "" => Ok(term),
            rest => Err(unexpected(rest)),
        }),
    };
    match outcome {
        Ok(_) => Ok(input.state.list),
        Err(Failure::NoMatch) => unreachable!("a missing value is reported as a mistake"),
        Err(Failure::Mistake {
            rest,
            length,
            problem,
        }) => {
            let start = text.len() - rest;
            Err(Mistake {
                place: start..start + length,
                character: text[..start].chars().count() + 1,
                problem,
            })
        }
    }
}

/// Says why the formula cannot go on with `rest`, which follows a whole value.
fn unexpected(rest: &str) -> Failure {
    let problem = match (first_word(rest), rest.chars().next().unwrap_or(' ')) {
        (_, ')') => Problem::Unopened,
        (_, ',') => Problem::StrayComma,
        (_, '(') => Problem::NoOperator("(".to_owned()),
        ("", sign) => Problem::StraySign(sign),
        (word, _) => Problem::NoOperator(word.to_owned()),
    };
    mistake(rest, problem)
}

fn formula(input: &mut Input<'_>) -> Parsed<Term> {
    expression(operand)
        .prefix(prefix)
        .infix(infix)
        .parse_next(input)
}

fn first_word(text: &str) -> &str {
    let end = text.find(|letter: char| !letter.is_alphanumeric() && letter != '_');
    &text[..end.unwrap_or(text.len())]
}

/// If the text goes on with one of these words or signs, takes it and the spaces after it.
fn take(input: &mut Input<'_>, spellings: &[&str]) -> bool {
    let text = input.input;
    let found = spellings
        .iter()
        .find(|spelling| match spelling.starts_with(char::is_alphabetic) {
            true => first_word(text).eq_ignore_ascii_case(spelling),
            false => text.starts_with(**spelling),
        });
    input.input = found.map_or(text, |spelling| text[spelling.len()..].trim_start());
    found.is_some()
}

impl Steps {
    fn add(&mut self, step: Step) -> Term {
        // A name gets one step, so that its values are computed once.
        let known = self
            .list
            .iter()
            .position(|other| matches!(other, Step::Name(_)) && *other == step);
        let step = known.unwrap_or_else(|| {
            self.list.push(step);
            self.list.len() - 1
        });
        Term {
            step,
            compared: None,
        }
    }

    fn apply(&mut self, operation: Operation, operands: &[Term]) -> Term {
        let operands = std::array::from_fn(|place| operands[place.min(operands.len() - 1)].step);
        self.add(Step::Apply(operation, operands))
    }

    fn compare(&mut self, operation: Operation, left: Term, right: Term) -> Term {
        let first = Term {
            step: left.compared.unwrap_or(left.step),
            compared: None,
        };
        let mut test = self.apply(operation, &[first, right]);
        if left.compared.is_some() {
            test = self.apply(Operation::And, &[left, test]);
        }
        Term {
            compared: Some(right.step),
            ..test
        }
    }

    /// Goes one level deeper at `rest`. The limit bounds the parser's recursion.
    fn enter(&mut self, rest: &str) -> Parsed<()> {
        self.depth += 1;
        if self.depth > MOST_NESTING {
            Err(mistake(rest, Problem::TooDeep))
        } else {
            Ok(())
        }
    }

    fn leave(&mut self, term: Term) -> Parsed<Term> {
        self.depth -= 1;
        Ok(Term {
            compared: None,
            ..term
        })
    }

    fn apply_and_leave(&mut self, operation: Operation, operands: &[Term]) -> Parsed<Term> {
        let term = self.apply(operation, operands);
        self.leave(term)
    }
}

fn prefix<'t>(input: &mut Input<'t>) -> Parsed<Prefix<Input<'t>, Term, Failure>> {
    let rest = input.input;
    let prefix: Prefix<Input<'t>, _, _> = match rest.chars().next() {
        _ if take(input, &["-", "−"]) => Prefix(SIGN, |input, x| {
            input.state.apply_and_leave(Operation::Negate, &[x])
        }),
        _ if take(input, &["+"]) => Prefix(SIGN, |input, x| input.state.leave(x)),
        _ if take(input, &["not", "!"]) => Prefix(NOT, |input, x| {
            input.state.apply_and_leave(Operation::Not, &[x])
        }),
        Some('|') => return Err(mistake(rest, Problem::Bars)),
        Some(sign) if !sign.is_alphabetic() && !"*/%^<>=&),".contains(sign) => {
            return Err(mistake(rest, Problem::StraySign(sign)));
        }
        _ => return Err(mistake(rest, Problem::NoValue)),
    };
    input.state.enter(rest)?;
    Ok(prefix)
}

fn infix<'t>(input: &mut Input<'t>) -> Parsed<Operator<'t>> {
    macro_rules! plain {
        ($power:ident, $operation:ident) => {
            Infix::Left($power, |input, x, y| {
                Ok(input.state.apply(Operation::$operation, &[x, y]))
            })
        };
    }
    macro_rules! comparison {
        ($operation:ident) => {
            Infix::Left(COMPARISON, |input, x, y| {
                Ok(input.state.compare(Operation::$operation, x, y))
            })
        };
    }
    let rest = input.input;
    if take(input, &["^", "**"]) {
        input.state.enter(rest)?;
        return Ok(Infix::Right(POWER, |input, x, y| {
            input.state.apply_and_leave(Operation::Power, &[x, y])
        }));
    }
    let operators: [(&[&str], Operator<'t>); 13] = [
        (&["or", "||", "|"], plain!(OR, Or)),
        (&["and", "&&", "&"], plain!(AND, And)),
        (&["!=", "≠"], comparison!(Unequal)),
        (&["<=", "≤"], comparison!(AtMost)),
        (&[">=", "≥"], comparison!(AtLeast)),
        (&["<"], comparison!(Less)),
        (&[">"], comparison!(Greater)),
        (&["==", "="], comparison!(Equal)),
        (&["+"], plain!(SUM, Add)),
        (&["-", "−"], plain!(SUM, Subtract)),
        (&["*", "×", "·"], plain!(PRODUCT, Multiply)),
        (&["/"], plain!(PRODUCT, Divide)),
        (&["%"], plain!(PRODUCT, Remainder)),
    ];
    let found = operators
        .into_iter()
        .find(|(spellings, _)| take(input, spellings));
    found.map(|(_, operator)| operator).ok_or(Failure::NoMatch)
}

fn operand(input: &mut Input<'_>) -> Parsed<Term> {
    let rest = input.input;
    if rest.starts_with('(') {
        return Ok(bracketed(input, false)?[0]);
    }
    if rest.starts_with(|letter: char| letter.is_ascii_digit() || letter == '.') {
        return number(input);
    }
    let word = first_word(rest).to_lowercase();
    if ["", "not", "and", "or"].contains(&word.as_str()) {
        return Err(Failure::NoMatch);
    }
    input.input = rest[first_word(rest).len()..].trim_start();
    if let Some(function) = FUNCTIONS.iter().find(|function| function.word == word) {
        return call(input, function, rest);
    }
    if let Some(&(_, value)) = CONSTANTS.iter().find(|(constant, _)| *constant == word) {
        return Ok(input.state.add(Step::Number(value)));
    }
    let problem = match Name::ALL.iter().find(|name| name.word() == word) {
        Some(&name) if name.is_allowed_in(input.state.kind) => {
            return Ok(input.state.add(Step::Name(name)));
        }
        Some(&name) => Problem::OnlyInScore(name),
        None if input.input.starts_with('(') => Problem::unknown_function(&word),
        None => Problem::unknown_name(&word, input.state.kind),
    };
    Err(mistake(rest, problem))
}

fn number(input: &mut Input<'_>) -> Parsed<Term> {
    let rest = input.input;
    let digits = alt(((digit1, opt(('.', digit0))).void(), ('.', digit1).void()));
    let exponent = opt((one_of(['e', 'E']), opt(one_of(['+', '-'])), digit1));
    let parsed: Parsed<f32> = (digits, exponent).take().parse_to().parse_next(input);
    let value = parsed?;
    if value.is_infinite() {
        return Err(mistake(rest, Problem::HugeNumber));
    }
    input.input = input.input.trim_start();
    Ok(input.state.add(Step::Number(value)))
}

/// Reads a function's operands. `start` is the text from the function's name on.
fn call(input: &mut Input<'_>, function: &Function, start: &str) -> Parsed<Term> {
    let operands = if input.input.starts_with('(') {
        bracketed(input, true)?
    } else {
        Vec::new()
    };
    let (own, more) = operands
        .split_at_checked(function.operands())
        .filter(|(_, more)| more.is_empty() || function.takes_more())
        .ok_or_else(|| mistake(start, Problem::Usage(function.usage)))?;
    let first = input.state.apply(function.operation, own);
    Ok(more.iter().fold(first, |so_far, &next| {
        input.state.apply(function.operation, &[so_far, next])
    }))
}

/// Reads one value in brackets or, if `is_list`, several with commas between them.
fn bracketed(input: &mut Input<'_>, is_list: bool) -> Parsed<Vec<Term>> {
    let (opening, mut terms) = (input.input, Vec::new());
    while terms.is_empty() && take(input, &["("]) || is_list && take(input, &[","]) {
        input.state.enter(opening)?;
        let term = formula(input)?;
        terms.push(input.state.leave(term)?);
    }
    if take(input, &[")"]) {
        return Ok(terms);
    }
    match input.input {
        "" => Err(mistake(opening, Problem::Unclosed)),
        rest => Err(unexpected(rest)),
    }
}
