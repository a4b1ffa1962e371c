//! The operators, and the one definition of what each computes.

use super::draw;

mod real;

/// A pure, total function of one to three words.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Op {
    Add,
    Sub,
    Mul,
    /// Rounds down; `x / 0` is 0.
    Div,
    /// Takes the divisor's sign; `x % 0` is `x`.
    Mod,
    Abs,
    Min,
    Max,
    And,
    Or,
    Xor,
    Shl,
    /// Keeps the sign.
    Shr,
    ShrUnsigned,
    Eq,
    Lt,
    /// The second operand if the first is 1, and the third if it is 0.
    Select,
    /// The high word of the unsigned product.
    MulHigh,
    LeadingZeros,
    PopCount,
    /// [`draw::mix`].
    Mix,
    /// [`draw::chance`].
    Chance,
    FixedMul,
    FixedDiv,
    FloatAdd,
    FloatSub,
    FloatMul,
    FloatDiv,
    FloatNeg,
    FloatAbs,
    FloatMin,
    FloatMax,
    FloatEq,
    FloatLt,
    FloatLe,
    Floor,
    /// Halves go away from zero.
    Round,
    Sqrt,
    Exp,
    Log,
    Pow,
    Sin,
    Cos,
    Atan2,
    IntToFloat,
    /// Rounds toward zero, saturates, and makes NaN 0.
    FloatToInt,
    /// A probability as a threshold for [`Op::Chance`].
    Threshold,
}

/// How an operator reads or writes a word.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Bits,
    Int,
    Float,
    Bool,
}

impl Op {
    /// The kinds of the operands, and of the result.
    pub const fn signature(self) -> (&'static [Kind], Kind) {
        use Kind::{Bits, Bool, Float, Int};
        match self {
            Self::Add | Self::Sub | Self::Mul | Self::Div | Self::Mod => (&[Int, Int], Int),
            Self::Min | Self::Max | Self::FixedMul | Self::FixedDiv => (&[Int, Int], Int),
            Self::Abs => (&[Int], Int),
            Self::And | Self::Or | Self::Xor | Self::MulHigh => (&[Bits, Bits], Bits),
            Self::Shl | Self::ShrUnsigned => (&[Bits, Bits], Bits),
            Self::Shr => (&[Int, Bits], Int),
            Self::Eq | Self::Lt => (&[Int, Int], Bool),
            Self::Select => (&[Bool, Bits, Bits], Bits),
            Self::LeadingZeros | Self::PopCount | Self::Mix => (&[Bits], Bits),
            Self::Chance => (&[Bits, Bits, Bits], Bits),
            Self::FloatAdd | Self::FloatSub | Self::FloatMul => (&[Float, Float], Float),
            Self::FloatDiv | Self::FloatMin | Self::FloatMax => (&[Float, Float], Float),
            Self::Pow | Self::Atan2 => (&[Float, Float], Float),
            Self::FloatNeg | Self::FloatAbs | Self::Floor | Self::Round => (&[Float], Float),
            Self::Sqrt | Self::Exp | Self::Log | Self::Sin | Self::Cos => (&[Float], Float),
            Self::FloatEq | Self::FloatLt | Self::FloatLe => (&[Float, Float], Bool),
            Self::IntToFloat => (&[Int], Float),
            Self::FloatToInt => (&[Float], Int),
            Self::Threshold => (&[Float], Bits),
        }
    }

    pub const fn arity(self) -> usize {
        self.signature().0.len()
    }

    /// The result for these operands; those past the arity are ignored.
    #[inline(always)]
    pub fn apply(self, [a, b, c]: [u32; 3]) -> u32 {
        let (i, j) = (a as i32, b as i32);
        let (x, y) = (f32::from_bits(a), f32::from_bits(b));
        match self {
            Self::Add => a.wrapping_add(b),
            Self::Sub => a.wrapping_sub(b),
            Self::Mul => a.wrapping_mul(b),
            Self::Div => floor_div(i.into(), j),
            Self::Mod => a.wrapping_sub(floor_div(i.into(), j).wrapping_mul(b)),
            Self::Abs => i.wrapping_abs() as u32,
            Self::Min => i.min(j) as u32,
            Self::Max => i.max(j) as u32,
            Self::And => a & b,
            Self::Or => a | b,
            Self::Xor => a ^ b,
            Self::Shl => a.wrapping_shl(b),
            Self::Shr => i.wrapping_shr(b) as u32,
            Self::ShrUnsigned => a.wrapping_shr(b),
            Self::Eq => (a == b).into(),
            Self::Lt => (i < j).into(),
            Self::Select => {
                if a != 0 {
                    b
                } else {
                    c
                }
            }
            Self::MulHigh => ((u64::from(a) * u64::from(b)) >> 32) as u32,
            Self::LeadingZeros => a.leading_zeros(),
            Self::PopCount => a.count_ones(),
            Self::Mix => draw::mix(a),
            Self::Chance => draw::chance(a, b, c),
            Self::FixedMul => ((i64::from(i) * i64::from(j)) >> 16) as u32,
            Self::FixedDiv => floor_div(i64::from(i) << 16, j),
            Self::FloatAdd => (x + y).to_bits(),
            Self::FloatSub => (x - y).to_bits(),
            Self::FloatMul => (x * y).to_bits(),
            Self::FloatDiv => (x / y).to_bits(),
            Self::FloatNeg => (-x).to_bits(),
            Self::FloatAbs => x.abs().to_bits(),
            Self::FloatMin => {
                if y < x {
                    b
                } else {
                    a
                }
            }
            Self::FloatMax => {
                if y > x {
                    b
                } else {
                    a
                }
            }
            Self::FloatEq => (x == y).into(),
            Self::FloatLt => (x < y).into(),
            Self::FloatLe => (x <= y).into(),
            Self::Floor => x.floor().to_bits(),
            Self::Round => x.round().to_bits(),
            Self::Sqrt => x.sqrt().to_bits(),
            Self::Exp => real::exp(x).to_bits(),
            Self::Log => real::log(x).to_bits(),
            Self::Pow => real::pow(x, y).to_bits(),
            // `libm` gives the same bits on every host, which the platform's own library does not.
            Self::Sin => libm::sinf(x).to_bits(),
            Self::Cos => libm::cosf(x).to_bits(),
            Self::Atan2 => libm::atan2f(x, y).to_bits(),
            Self::IntToFloat => (i as f32).to_bits(),
            Self::FloatToInt => x as i32 as u32,
            Self::Threshold => (x * 4_294_967_296.0) as u32,
        }
    }
}

/// The low word of the quotient, rounded down.
#[inline(always)]
fn floor_div(dividend: i64, divisor: i32) -> u32 {
    let divisor = i64::from(divisor);
    (dividend * divisor.signum())
        .checked_div_euclid(divisor.abs())
        .unwrap_or(0) as u32
}
