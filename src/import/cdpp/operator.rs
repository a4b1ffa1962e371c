//! The one definition of CD++'s operators, functions and constants, quirks included.
//!
//! `?` is NaN. No result is infinite: CD++'s `inf` is the largest finite number. The functions of
//! analysis come from `libm`, so that a model has the same values on every platform.

use std::f64::consts::{E, FRAC_PI_2, PI, TAU};

use super::integer;

/// `?`. It is the only NaN that an operator gives.
pub(crate) const UNDEFINED: f64 = f64::NAN;

/// The usual tolerance of [`same`], and the greatest divisor that counts as zero.
pub(crate) const TOLERANCE: f64 = 1e-8;

const INF: f64 = f64::MAX;

/// What the kelvin scale adds to the Celsius scale, in CD++.
const KELVIN: f64 = 273.0;

pub(super) const CONSTANTS: [(&str, f64); 22] = [
    ("pi", PI),
    ("e", E),
    ("inf", INF),
    ("golden", 1.618_033_988_749_895),
    ("catalan", 0.915_965_594_177_2),
    ("euler_gamma", 0.577_215_664_901_532_9),
    ("accel", 9.80665),
    ("light", 299_792_458.0),
    ("grav", 6.67258e-11),
    ("planck", 6.626_075_5e-34),
    ("avogadro", 6.022_136_7e23),
    ("boltzmann", 1.380_658e-23),
    ("faraday", 96485.309),
    ("rydberg", 10_973_731.534),
    ("ideal_gas", 22.4141),
    ("stefan_boltzmann", 5.67051e-8),
    ("bohr_radius", 0.529_177_249e-10),
    ("bohr_magneton", 9.274_015_4e-24),
    ("electron_charge", 1.602_177_33e-19),
    ("electron_mass", 9.109_389_8e-28),
    ("proton_mass", 1.672_623_1e-24),
    ("neutron_mass", 1.674_928_6e-24),
];

/// Whether both are `?`, or they are within the tolerance of each other.
#[inline]
pub(crate) fn same(a: f64, b: f64, tolerance: f64) -> bool {
    (b - tolerance <= a && a <= b + tolerance) || (a.is_nan() && b.is_nan())
}

/// A number as CD++ holds it: finite, or [`UNDEFINED`].
#[inline]
pub(crate) fn finite(number: f64) -> f64 {
    match number {
        _ if number.is_finite() => number,
        _ if number.is_nan() => UNDEFINED,
        _ => INF.copysign(number),
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Truth {
    False,
    Undefined,
    True,
}

impl From<bool> for Truth {
    #[inline]
    fn from(holds: bool) -> Self {
        if holds { Self::True } else { Self::False }
    }
}

impl std::ops::Not for Truth {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        match self {
            Self::False => Self::True,
            Self::Undefined => Self::Undefined,
            Self::True => Self::False,
        }
    }
}

/// Declares an enum, and `NAMES`, by which a model spells its variants.
macro_rules! named {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $word:literal),* $(,)? }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
        pub(crate) enum $name {
            $($variant),*
        }

        impl $name {
            pub const NAMES: &[(&str, Self)] = &[$(($word, Self::$variant)),*];
        }

        impl std::fmt::Display for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                f.pad(Self::NAMES[*self as usize].0)
            }
        }
    };
}
pub(super) use named;

named!(Connective { And "and", Or "or", Xor "xor", Imp "imp", Eqv "eqv" });

impl Connective {
    /// The result, if the left side alone decides it.
    #[inline]
    pub fn decided(self, left: Truth) -> Option<Truth> {
        match (self, left) {
            (Self::And, Truth::False) | (Self::Or, Truth::True) | (Self::Xor, Truth::Undefined) => {
                Some(left)
            }
            (Self::Imp, Truth::False) => Some(Truth::True),
            _ => None,
        }
    }

    #[inline]
    pub fn apply(self, a: Truth, b: Truth) -> Truth {
        match self {
            Self::And => a.min(b),
            Self::Or => a.max(b),
            Self::Xor if a == Truth::Undefined || b == Truth::Undefined => Truth::Undefined,
            Self::Xor => (a != b).into(),
            Self::Imp => (!a).max(b),
            Self::Eqv => (a == b).into(),
        }
    }
}

named!(Relation { Eq "=", Ne "!=", Lt "<", Gt ">", Le "<=", Ge ">=" });

impl Relation {
    #[inline]
    pub fn apply(self, a: f64, b: f64, tolerance: f64) -> Truth {
        if a.is_nan() != b.is_nan() && self != Self::Ne {
            return Truth::Undefined;
        }
        Truth::from(match self {
            Self::Eq => same(a, b, tolerance),
            Self::Ne => !same(a, b, tolerance),
            Self::Lt => a < b,
            Self::Gt => a > b,
            Self::Le => a < b || same(a, b, tolerance),
            Self::Ge => a > b || same(a, b, tolerance),
        })
    }
}

named!(Predicate {
    Even "even", Odd "odd", IsInt "isint", IsPrime "isprime", IsUndefined "isundefined",
});

impl Predicate {
    #[inline]
    pub fn apply(self, x: f64) -> bool {
        match self {
            Self::Even => x % 2.0 == 0.0,
            Self::Odd => (x % 2.0).abs() == 1.0,
            Self::IsInt => x == x.floor(),
            Self::IsPrime => x == 1.0 || (x != 2.0 && integer::is_prime(x)),
            Self::IsUndefined => x.is_nan(),
        }
    }
}

named!(Unary {
    Trunc "trunc", TruncUpper "truncupper", Round "round", Fractional "fractional", Abs "abs",
    Sign "sign", Exp "exp", Sqrt "sqrt", Ln "ln", Log "log",
    Sin "sin", Cos "cos", Tan "tan", Sec "sec", Cosec "cosec", Cotan "cotan",
    Sinh "sinh", Cosh "cosh", Tanh "tanh", Sech "sech", Cosech "cosech",
    Asin "asin", Acos "acos", Atan "atan", Asec "asec", Acotan "acotan",
    Asinh "asinh", Acosh "acosh", Atanh "atanh", Asech "asech", Acosech "acosech", Acotanh "acotanh",
    DegToRad "degtorad", RadToDeg "radtodeg",
    CToF "ctof", FToC "ftoc", CToK "ctok", KToC "ktoc", FToK "ftok", KToF "ktof",
    Fact "fact", NextPrime "nextprime", NthPrime "nth_prime",
});

impl Unary {
    pub fn apply(self, x: f64) -> f64 {
        if x.is_nan() {
            return UNDEFINED;
        }
        let over = |a: f64, b: f64| if b == 0.0 { INF } else { a / b };
        finite(match self {
            Self::Trunc => x.floor(),
            Self::TruncUpper => x.ceil(),
            Self::Round => x.round_ties_even(),
            Self::Fractional => x.fract(),
            Self::Abs => x.abs(),
            Self::Sign => sign(x),
            Self::Exp => libm::exp(x),
            Self::Sqrt => x.sqrt(),
            Self::Ln => ln(x),
            Self::Log if x <= 0.0 => UNDEFINED,
            Self::Log => libm::log10(x),
            Self::Sin => libm::sin(x),
            Self::Cos => libm::cos(x),
            Self::Tan => tan(x),
            Self::Sec => over(1.0, libm::cos(x)),
            Self::Cosec => over(1.0, libm::sin(x)),
            Self::Cotan => over(1.0, libm::tan(x)),
            Self::Sinh => libm::sinh(x),
            Self::Cosh => libm::cosh(x),
            Self::Tanh => libm::tanh(x),
            Self::Sech => over(1.0, libm::cosh(x)),
            Self::Cosech => over(1.0, libm::sinh(x)),
            Self::Asin => libm::asin(x),
            Self::Acos => libm::acos(x),
            Self::Atan => libm::atan(x),
            Self::Asec => libm::atan(x / (x * x - 1.0).sqrt()) + sign(sign(x) - 1.0) * FRAC_PI_2,
            Self::Acotan => libm::atan(x) + FRAC_PI_2,
            Self::Asinh => libm::asinh(x),
            Self::Acosh if x < 1.0 => UNDEFINED,
            Self::Acosh => libm::acosh(x),
            Self::Atanh => libm::atanh(x),
            Self::Asech | Self::Acosech if x == 0.0 => INF,
            Self::Asech => ln((2.0 - x * x).sqrt() / x),
            Self::Acosech => ln(sign(x) * (x * x + 2.0).sqrt() / x),
            Self::Acotanh if x == 1.0 => INF,
            Self::Acotanh => ln((x + 1.0) / (x - 1.0)) / 2.0,
            Self::DegToRad => x * PI / 180.0,
            Self::RadToDeg => x * 180.0 / PI,
            Self::CToF => x * 9.0 / 5.0 + 32.0,
            Self::FToC => (x - 32.0) * 5.0 / 9.0,
            Self::CToK => x + KELVIN,
            Self::KToC => x - KELVIN,
            Self::FToK => Self::FToC.apply(x) + KELVIN,
            Self::KToF => Self::CToF.apply(x - KELVIN),
            Self::Fact => integer::factorial(x),
            Self::NextPrime => integer::next_prime(x),
            Self::NthPrime => integer::nth_prime(x),
        })
    }
}

named!(Binary {
    Add "+", Sub "-", Mul "*", Div "/", Remainder "remainder", Min "min", Max "max",
    Logn "logn", Power "power", Root "root", Hip "hip",
    Radius "recttopolar_r", Angle "recttopolar_angle", PolarX "polartorect_x", PolarY "polartorect_y",
    Comb "comb", Gcd "gcd", Lcm "lcm",
});

impl Binary {
    #[inline]
    pub fn apply(self, a: f64, b: f64) -> f64 {
        finite(match self {
            Self::Add => a + b,
            Self::Sub => a - b,
            Self::Mul => a * b,
            Self::Div if b.abs() <= TOLERANCE => UNDEFINED,
            Self::Div => a / b,
            _ => self.call(a, b),
        })
    }

    fn call(self, a: f64, b: f64) -> f64 {
        match self {
            _ if a.is_nan() || b.is_nan() => UNDEFINED,
            Self::Add | Self::Sub | Self::Mul | Self::Div => self.apply(a, b),
            Self::Remainder => a % b,
            Self::Min if a < b => a,
            Self::Max if a > b => a,
            Self::Min | Self::Max => b,
            Self::Logn if b == 1.0 => UNDEFINED,
            Self::Logn => ln(a) / ln(b),
            Self::Power if a < 0.0 || b != b.floor() => UNDEFINED,
            Self::Power => libm::pow(a, b),
            Self::Root if a < 0.0 || b == 0.0 => UNDEFINED,
            Self::Root if a == 0.0 => 0.0,
            Self::Root => libm::exp(1.0 / b * ln(a)),
            Self::Hip if a < 0.0 || b < 0.0 => UNDEFINED,
            Self::Hip | Self::Radius => (a * a + b * b).sqrt(),
            Self::Angle => libm::atan(b / a),
            Self::PolarX | Self::PolarY if a < 0.0 => UNDEFINED,
            Self::PolarX => a * libm::cos(b),
            Self::PolarY => a * libm::sin(b),
            Self::Comb => integer::combinations(a, b),
            Self::Gcd => integer::gcd(a, b),
            Self::Lcm if integer::gcd(a, b) == 0.0 => 0.0,
            Self::Lcm => (a / integer::gcd(a, b) * b).abs(),
        }
    }
}

fn sign(x: f64) -> f64 {
    if x == 0.0 { 0.0 } else { x.signum() }
}

fn ln(x: f64) -> f64 {
    if x > 0.0 { libm::log(x) } else { UNDEFINED }
}

fn tan(x: f64) -> f64 {
    let x = x % TAU;
    let is_near = |pole: f64| (x - pole).abs() < 7.55e-8;
    match is_near(FRAC_PI_2) || is_near(3.0 * FRAC_PI_2) {
        true => INF,
        false => libm::tan(x),
    }
}
