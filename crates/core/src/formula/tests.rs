use std::borrow::Cow;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::kernel::{Grid, RandomStream};
use crate::mask::Canvas;

const CANVAS: Canvas = Canvas {
    width: 3,
    height: 2,
    hidden: 67,
    classes: 1,
};

fn value_of(name: Name, unit: usize, pixel: usize) -> f32 {
    match name {
        Name::A => 2.5,
        Name::Unit => unit as f32,
        Name::Pixel => pixel as f32,
        _ => 4.0 * RandomStream::new(1).uniform(unit, pixel) as f32 - 2.0,
    }
}

fn evaluate(text: &str) -> Grid {
    let formula = Formula::parse(text, FormulaKind::Score)
        .unwrap_or_else(|mistake| panic!("{text}: {mistake}"));
    formula.evaluate(CANVAS, |name| match name {
        Name::A => Values::Same(value_of(name, 0, 0)),
        Name::Unit => Values::ByUnit((0..67).map(|unit| value_of(name, unit, 0)).collect()),
        Name::Pixel => Values::ByPixel((0..6).map(|pixel| value_of(name, 0, pixel)).collect()),
        _ => Values::ByLink(Cow::Owned(Grid::from_fn(67, 6, |unit, pixel| {
            value_of(name, unit, pixel)
        }))),
    })
}

/// A formula as a tree, which is written out and computed without the code under test.
#[derive(Clone, Debug)]
enum Tree {
    Number(f32),
    Name(Name),
    Prefix(&'static str, Box<Tree>),
    Infix(&'static str, Box<Tree>, Box<Tree>),
    Call(&'static str, Vec<Tree>),
}

impl Tree {
    fn binding(&self) -> u8 {
        match self {
            Self::Infix("or", ..) => 1,
            Self::Infix("and", ..) => 2,
            Self::Prefix("not", _) => 3,
            Self::Infix("+" | "-", ..) => 5,
            Self::Infix("*" | "/" | "%", ..) => 6,
            Self::Prefix(..) => 7,
            Self::Infix("^", ..) => 8,
            Self::Infix(..) => 4,
            _ => 9,
        }
    }

    /// The text, with brackets only if the tree binds less tightly than `least`.
    fn text(&self, least: u8) -> String {
        let own = self.binding();
        let text = match self {
            Self::Number(number) => number.to_string(),
            Self::Name(name) => name.word().to_owned(),
            Self::Prefix(sign, x) => format!("{sign} {}", x.text(own)),
            Self::Infix(sign, x, y) => {
                let [left, right] = match own {
                    4 => [5, 5],
                    8 => [9, 8],
                    _ => [own, own + 1],
                };
                format!("{} {sign} {}", x.text(left), y.text(right))
            }
            Self::Call(word, operands) => format!(
                "{word}({})",
                Vec::from_iter(operands.iter().map(|x| x.text(0))).join(",")
            ),
        };
        if own < least {
            format!("({text})")
        } else {
            text
        }
    }

    fn value(&self, unit: usize, pixel: usize) -> f32 {
        let (word, operands): (&str, Vec<&Self>) = match self {
            Self::Number(number) => return *number,
            Self::Name(name) => return value_of(*name, unit, pixel),
            Self::Prefix(sign, x) => (sign, vec![x]),
            Self::Infix(sign, x, y) => (sign, vec![x, y]),
            Self::Call(word, operands) => (word, operands.iter().collect()),
        };
        let values = Vec::from_iter(operands.iter().map(|x| x.value(unit, pixel)));
        let holds = |x: f32| x != 0.0 && !x.is_nan();
        match (word, &values[..]) {
            ("not", &[x]) => (!holds(x)).into(),
            ("and", &[x, y]) => (holds(x) && holds(y)).into(),
            ("or", &[x, y]) => (holds(x) || holds(y)).into(),
            ("if", &[test, x, y]) => [y, x][usize::from(holds(test))],
            (_, &[x, y]) if self.binding() == 4 => {
                let signs = x.partial_cmp(&y).map(|order| match order {
                    std::cmp::Ordering::Less => ["<", "<=", "!="],
                    std::cmp::Ordering::Equal => ["<=", "==", ">="],
                    std::cmp::Ordering::Greater => [">", ">=", "!="],
                });
                signs.is_some_and(|signs| signs.contains(&word)).into()
            }
            _ if values.iter().any(|x| x.is_nan()) => f32::NAN,
            ("-", &[x]) => -x,
            ("+", &[x, y]) => x + y,
            ("-", &[x, y]) => x - y,
            ("*", &[x, y]) => x * y,
            ("/", &[x, y]) => x / y,
            ("%", &[x, y]) if (x % y).signum() * y.signum() < 0.0 && x % y != 0.0 => x % y + y,
            ("%", &[x, y]) => x % y,
            ("^", &[x, 2.0]) => x * x,
            ("^", &[x, y]) => libm::powf(x, y),
            ("min", &[x, y]) => [y, x][usize::from(x < y)],
            ("max", &[x, y]) => [y, x][usize::from(x > y)],
            ("atan2", &[y, x]) => libm::atan2f(y, x),
            ("abs", &[x]) => x.abs(),
            ("sqrt", &[x]) => x.sqrt(),
            ("sign", &[x]) => f32::from(x > 0.0) - f32::from(x < 0.0),
            ("floor", &[x]) => x.floor(),
            ("ceil", &[x]) => x.ceil(),
            ("round", &[x]) => x.round(),
            ("exp", &[x]) => libm::expf(x),
            ("log", &[x]) => libm::logf(x),
            ("sin", &[x]) => libm::sinf(x),
            ("cos", &[x]) => libm::cosf(x),
            ("tanh", &[x]) => libm::tanhf(x),
            _ => panic!("the plain evaluator lacks {word}"),
        }
    }
}

const SIGNS: [&str; 14] = [
    "or", "and", "<", "<=", ">", ">=", "==", "!=", "+", "-", "*", "/", "%", "^",
];

fn trees() -> impl Strategy<Value = Tree> {
    let leaves = prop_oneof![
        prop::sample::select(&[0.0, 1.0, 2.0, 0.5, 3.0, 1e10][..]).prop_map(Tree::Number),
        prop::sample::select(&[Name::A, Name::Unit, Name::Pixel, Name::Weight][..])
            .prop_map(Tree::Name),
    ];
    leaves.prop_recursive(4, 24, 3, |tree| {
        prop_oneof![
            1 => (prop::sample::select(&["-", "not"][..]), tree.clone()).prop_map(|(sign, x)| Tree::Prefix(sign, x.into())),
            4 => (prop::sample::select(&SIGNS[..]), tree.clone(), tree.clone()).prop_map(|(sign, x, y)| Tree::Infix(sign, x.into(), y.into())),
            2 => (0..FUNCTIONS.len(), [tree.clone(), tree.clone(), tree]).prop_map(|(function, operands)| {
                Tree::Call(FUNCTIONS[function].word, operands[..FUNCTIONS[function].operands()].to_vec())
            }),
        ]
    })
}

fn scraps() -> impl Strategy<Value = String> {
    let others = [
        "(", ")", ",", " ", "w", "min", "if", "not", "1", ".", "e", "1e99", "İ", "−", "²", "|",
        "!", "\n", "\0",
    ];
    let scrap = prop_oneof![
        9 => prop::sample::select([&SIGNS[..], &others].concat()).prop_map(str::to_owned),
        1 => any::<char>().prop_map(String::from),
    ];
    prop::collection::vec(scrap, 0..10).prop_map(|scraps| scraps.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_formula_has_the_values_of_a_plain_evaluator(tree in trees()) {
        let (text, links) = (tree.text(0), [0, 1, 63, 64, 66].into_iter().flat_map(|unit| (0..6).map(move |pixel| (unit, pixel))));
        let values = evaluate(&text);
        for (unit, pixel) in links {
            let (value, expected) = (values.get(unit, pixel), tree.value(unit, pixel));
            prop_assert!(value == expected || value.is_nan() && expected.is_nan(), "{text}: {value}, not {expected}");
        }
        prop_assert!(values.get(66, 6) == 0.0 && values.get(67, 5) == 0.0, "labels and padding stay zero");
    }

    #[test]
    fn any_text_is_a_formula_or_has_a_mistake_within_it(text in scraps(), repeats in prop::sample::select(&[1, 1, 1, 40, 2000][..])) {
        let text = text.repeat(repeats);
        match Formula::parse(&text, FormulaKind::Score) {
            Ok(_) => prop_assert_eq!(evaluate(&text).hidden(), 67),
            Err(mistake) => prop_assert!(text.get(mistake.place).is_some()),
        }
    }
}

#[test]
fn formulas_read_as_people_write_them() {
    for (text, expected) in [
        ("-2^2", -4.0),
        ("2**3^2", 512.0),
        ("2^-1 * 4", 2.0),
        ("-7 % 3", 2.0),
        ("3 > 2 > 1", 1.0),
        ("(3 > 2) > 1", 0.0),
        ("1 < A <= 2", 0.0),
        ("1 ≤ a < 3 && !(a = 2)", 1.0),
        ("NOT 1 == 2 Or False", 1.0),
        (" max(1, .5e1, 2.) × −a ", -12.5),
        ("0/0 != 1", 0.0),
        ("if(sqrt(-1), 1, 2)", 2.0),
    ] {
        assert_eq!(evaluate(text).get(0, 0), expected, "{text}");
    }
}

#[test]
fn a_mistake_is_named_with_its_place() {
    let (deep, signs, long) = ("(".repeat(40), "-".repeat(900), "1+".repeat(600));
    for (text, message) in [
        (
            "dist <= a × sdd",
            "character 13, `sdd` is not a known name; the nearest is `sd`",
        ),
        ("distance < 3", "the nearest is `dist`"),
        ("sqr(dist)", "not a known function; the nearest is `sqrt`"),
        ("abs(w)", "character 5, `w` comes from training"),
        ("", "character 1, a number or a name is missing"),
        ("dx < 2 and", "character 11, a number or a name is missing"),
        ("2 dx", "character 3, an operator"),
        ("abs(dx", "character 4, this bracket is never closed"),
        ("dx)", "character 3, this bracket closes nothing"),
        ("random < 0,5", "a half is written 0.5"),
        ("min(dx)", "written `min(x, y)`"),
        ("|dx| < 2", "`abs(x)`"),
        ("dx $ 2", "the sign `$`"),
        ("1e99", "too large"),
        (&deep, "character 33, the formula is nested"),
        (&signs, "character 33, the formula is nested"),
        (&long, "limit of 1000 characters"),
    ] {
        let mistake = Formula::parse(text, FormulaKind::Pattern)
            .unwrap_err()
            .to_string();
        assert!(mistake.contains(message), "{text}: {mistake}");
    }
}
