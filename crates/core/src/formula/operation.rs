//! The operators and functions of a formula.
//!
//! True is 1 and false is 0. A value that is not a number (NaN) passes through arithmetic and functions, counts as
//! false, and makes every comparison false.

use crate::kernel::{TILE, Tile};

macro_rules! operations {
    ($($name:ident($($operand:ident),*) = $value:expr,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub(super) enum Operation {
            $($name,)*
        }

        impl Operation {
            /// Applies the operation to 64 links.
            pub(super) fn apply(self, operands: [&Tile; 3], result: &mut Tile) {
                match self {
                    $(Self::$name => for lane in 0..TILE {
                        let [$($operand,)* ..] = [operands[0].0[lane], operands[1].0[lane], operands[2].0[lane]];
                        result.0[lane] = $value;
                    },)*
                }
            }
        }
    };
}

operations! {
    Negate(x) = -x,
    Add(x, y) = x + y,
    Subtract(x, y) = x - y,
    Multiply(x, y) = x * y,
    Divide(x, y) = x / y,
    Remainder(x, y) = remainder(x, y),
    Power(x, y) = power(x, y),
    Less(x, y) = f32::from(x < y),
    AtMost(x, y) = f32::from(x <= y),
    Greater(x, y) = f32::from(x > y),
    AtLeast(x, y) = f32::from(x >= y),
    Equal(x, y) = f32::from(x == y),
    Unequal(x, y) = f32::from(x != y && !x.is_nan() && !y.is_nan()),
    Not(x) = f32::from(!is_true(x)),
    And(x, y) = f32::from(is_true(x) & is_true(y)),
    Or(x, y) = f32::from(is_true(x) | is_true(y)),
    If(test, x, y) = if is_true(test) { x } else { y },
    // The methods `min` and `max` would drop a NaN, and choose between 0 and −0 differently on different platforms.
    Min(x, y) = if x < y || x.is_nan() { x } else { y },
    Max(x, y) = if x > y || x.is_nan() { x } else { y },
    Abs(x) = x.abs(),
    Sign(x) = if x == 0.0 { 0.0 } else { x.signum() },
    Floor(x) = libm::floorf(x),
    Ceil(x) = libm::ceilf(x),
    Round(x) = libm::roundf(x),
    Sqrt(x) = x.sqrt(),
    Exp(x) = libm::expf(x),
    Log(x) = libm::logf(x),
    Sin(x) = libm::sinf(x),
    Cos(x) = libm::cosf(x),
    Tanh(x) = libm::tanhf(x),
    Atan2(y, x) = libm::atan2f(y, x),
}

#[inline]
pub fn is_true(value: f32) -> bool {
    value.abs() > 0.0
}

/// As in Python, the remainder has the sign of `y`, so that offsets can be wrapped with it.
fn remainder(x: f32, y: f32) -> f32 {
    let rest = libm::fmodf(x, y);
    if rest != 0.0 && (rest < 0.0) != (y < 0.0) {
        rest + y
    } else {
        rest
    }
}

#[inline]
fn power(x: f32, y: f32) -> f32 {
    match y {
        // Squares are common, and a product is many times faster than `powf`.
        2.0 => x * x,
        _ if x.is_nan() || y.is_nan() => f32::NAN,
        _ => libm::powf(x, y),
    }
}

pub struct Function {
    pub word: &'static str,
    /// How a call is written, such as `min(x, y)`.
    pub usage: &'static str,
    pub meaning: &'static str,
    pub(super) operation: Operation,
}

impl Function {
    const fn new(
        word: &'static str,
        usage: &'static str,
        operation: Operation,
        meaning: &'static str,
    ) -> Self {
        Self {
            word,
            usage,
            meaning,
            operation,
        }
    }

    pub(super) fn operands(&self) -> usize {
        self.usage.split(',').count()
    }

    /// True if the function also takes more operands than `usage` shows.
    pub(super) fn takes_more(&self) -> bool {
        matches!(self.operation, Operation::Min | Operation::Max)
    }
}

pub static FUNCTIONS: [Function; 15] = [
    Function::new("abs", "abs(x)", Operation::Abs, "x without its sign"),
    Function::new("sqrt", "sqrt(x)", Operation::Sqrt, "the square root"),
    Function::new("exp", "exp(x)", Operation::Exp, "e to the power x"),
    Function::new("log", "log(x)", Operation::Log, "the natural logarithm"),
    Function::new(
        "min",
        "min(x, y)",
        Operation::Min,
        "the smallest of two or more values",
    ),
    Function::new(
        "max",
        "max(x, y)",
        Operation::Max,
        "the largest of two or more values",
    ),
    Function::new(
        "if",
        "if(test, x, y)",
        Operation::If,
        "x where the test is true, and y elsewhere",
    ),
    Function::new("sign", "sign(x)", Operation::Sign, "−1, 0 or 1"),
    Function::new("floor", "floor(x)", Operation::Floor, "x rounded down"),
    Function::new("ceil", "ceil(x)", Operation::Ceil, "x rounded up"),
    Function::new(
        "round",
        "round(x)",
        Operation::Round,
        "the nearest whole number",
    ),
    Function::new("sin", "sin(x)", Operation::Sin, "the sine, of radians"),
    Function::new("cos", "cos(x)", Operation::Cos, "the cosine, of radians"),
    Function::new("tanh", "tanh(x)", Operation::Tanh, "the hyperbolic tangent"),
    Function::new(
        "atan2",
        "atan2(y, x)",
        Operation::Atan2,
        "the angle of the point (x, y), from −pi to pi",
    ),
];
