//! Values as a caller gives and gets them, and their passage to and from a program's words.

use std::convert::Infallible;
use std::fmt;
use std::ops::RangeInclusive;
use std::str::FromStr;

use crate::error::find_name;
use crate::grid::{Patch, high_word};
use crate::program::{Field, Measure, Number, Param, Total, Type};
use crate::{Error, Result};

/// The `fixed` word for 1.
const FIXED_ONE: f64 = 65536.0;

/// The value of a parameter, or of a field at one cell.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Value {
    /// A `bool`.
    Bool(bool),
    /// An `int`.
    Int(i64),
    /// A `float`, a `fixed` or a `double`.
    Real(f64),
    /// A variant of an enum, by name.
    Variant(String),
}

/// The type of a field or a parameter. It is displayed as a model would write it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ValueType {
    /// `bool`.
    Bool,
    /// `int`, or `int(low..=high)`.
    #[non_exhaustive]
    Int {
        /// The least value.
        low: i32,
        /// The greatest value.
        high: i32,
    },
    /// An enum.
    #[non_exhaustive]
    Enum {
        /// Its name.
        name: String,
        /// Its variants, which are numbered from 0.
        variants: Vec<String>,
    },
    /// `fixed`: 16.16 fixed point.
    Fixed,
    /// `float`: IEEE single precision.
    Float,
    /// `double`, which only CD++ models have. NaN is their undefined value, `?`.
    Double,
}

/// What a measure came to.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Measurement {
    /// A count, or the sum, least or greatest of integers. It is exact.
    Int(i64),
    /// A mean, or any measure of `fixed` or `float` values.
    Real(f64),
}

impl Measurement {
    /// The number, rounded if it is an integer beyond 2^53.
    pub fn as_f64(self) -> f64 {
        match self {
            Self::Int(int) => int as f64,
            Self::Real(real) => real,
        }
    }

    /// The number, if it is an [`Self::Int`].
    pub fn as_i64(self) -> Option<i64> {
        match self {
            Self::Int(int) => Some(int),
            Self::Real(_) => None,
        }
    }

    pub(crate) fn new(measure: &Measure, total: Total, cells: u64) -> Self {
        let divisor = measure.divisor(cells) as f64;
        match (total, measure.number) {
            (Total::Real(real), _) => Self::Real(real / divisor),
            (Total::Whole(whole), Number::Fixed) => Self::Real(whole as f64 / FIXED_ONE / divisor),
            (Total::Whole(whole), _) if measure.mean => Self::Real(whole as f64 / divisor),
            (Total::Whole(whole), _) => Self::Int(whole),
        }
    }
}

/// The number that a word of this type stands for.
#[inline]
pub(crate) fn number_of(ty: &Type, word: u32) -> f64 {
    match ty {
        Type::Float => f32::from_bits(word).into(),
        Type::Fixed => f64::from(word as i32) / FIXED_ONE,
        Type::Double => f64::from_bits(u64::from(word) << 32),
        _ => f64::from(word as i32),
    }
}

/// The word for a number, if the type has one. Reals are rounded to the nearest, and are finite.
#[inline]
pub(crate) fn word_of(ty: &Type, number: f64) -> Option<u32> {
    let whole = match ty {
        Type::Float => {
            let single = number as f32;
            return single.is_finite().then_some(single.to_bits());
        }
        Type::Double => {
            let double = held(ty, number).filter(|it| it.to_bits() as u32 == 0);
            return double.map(high_word);
        }
        Type::Fixed => (number * FIXED_ONE).round(),
        _ => number,
    };
    let ((low, high), int) = (ty.bounds(), whole as i32);
    (f64::from(int) == whole && (low..=high).contains(&int)).then_some(int as u32)
}

/// A number as a value of this type holds it, if one can. Doubles have one NaN and one zero.
#[inline]
pub(crate) fn held(ty: &Type, number: f64) -> Option<f64> {
    match ty {
        Type::Double if number.is_nan() => Some(f64::NAN),
        Type::Double => number.is_finite().then_some(number + 0.0),
        _ => word_of(ty, number).map(|word| number_of(ty, word)),
    }
}

impl Field {
    /// The number at a cell of one of its patches.
    #[inline]
    pub(crate) fn number_at(&self, patch: &Patch, x: usize, row: usize) -> f64 {
        match self.ty {
            Type::Double => patch.double(x, row),
            _ => number_of(&self.ty, self.decode(patch.get(x, row))),
        }
    }

    /// Every number of one of its patches, row by row.
    pub(crate) fn numbers(&self, patch: &Patch) -> Vec<f64> {
        let number = |code| number_of(&self.ty, self.decode(code));
        match self.ty {
            Type::Double => patch.doubles().collect(),
            _ => patch.unpack().into_iter().map(number).collect(),
        }
    }

    /// Gives a cell of one of its patches a number that is [`held`].
    #[inline]
    pub(crate) fn set_number(&self, patch: &mut Patch, x: usize, row: usize, number: f64) {
        match self.ty {
            Type::Double => patch.set_double(x, row, number),
            _ => patch.set(
                x,
                row,
                self.encode(word_of(&self.ty, number).unwrap_or(self.default)),
            ),
        }
    }
}

impl Param {
    /// The least and the greatest number that it takes, if it declares them.
    pub(crate) fn limits(&self) -> Option<RangeInclusive<f64>> {
        let [low, high] = match self.ty {
            Type::Int { low, high } if (low, high) != (i32::MIN, i32::MAX) => {
                [low, high].map(f64::from)
            }
            _ => self.range?.map(|word| match Value::new(&self.ty, word) {
                Value::Real(real) => real,
                _ => number_of(&self.ty, word),
            }),
        };
        Some(low..=high)
    }

    /// Whether a word of its type is within its range.
    pub(crate) fn admits(&self, word: u32) -> bool {
        let ends = self
            .range
            .map(|ends| ends.map(|end| number_of(&self.ty, end)));
        ends.is_none_or(|[low, high]| (low..=high).contains(&number_of(&self.ty, word)))
    }

    /// The word for a value that it takes.
    pub(crate) fn word(&self, value: &Value) -> Result<u32> {
        let word = value.word(&self.name, &self.ty);
        let Some(limits) = self.limits() else {
            return word;
        };
        word.ok().filter(|&word| self.admits(word)).ok_or_else(|| {
            let whole = if self.range.is_none() { "whole " } else { "" };
            let (name, (low, high)) = (&self.name, limits.into_inner());
            let range = format!("{whole}numbers from {low} to {high} {}", self.unit);
            let range = range.trim_end();
            Error::Argument(format!(
                "`{value}` does not fit `{name}`, which holds {range}"
            ))
        })
    }
}

/// Says that a value does not suit the field or parameter `name`, and what would.
pub(crate) fn misfit(value: impl fmt::Display, name: &str, ty: &Type) -> String {
    let holds = match ty {
        Type::Bool => "true (1) or false (0)".to_owned(),
        Type::Int { low, high } => format!("whole numbers from {low} to {high}"),
        Type::Enum { variants, .. } => {
            format!("one of {} (0 to {})", variants.join(", "), ty.bounds().1)
        }
        Type::Fixed => "numbers from -32768 to just under 32768".to_owned(),
        Type::Float => "finite single-precision numbers".to_owned(),
        Type::Double => "finite numbers, and NaN or `?` for undefined".to_owned(),
    };
    format!("{value} does not fit `{name}`, which holds {holds}")
}

impl Value {
    pub(crate) fn new(ty: &Type, word: u32) -> Self {
        let shortest = |single: f32| single.to_string().parse().unwrap_or(single.into());
        match ty {
            Type::Bool => Self::Bool(word != 0),
            Type::Enum { variants, .. } if (word as usize) < variants.len() => {
                Self::Variant(variants[word as usize].clone())
            }
            Type::Int { .. } | Type::Enum { .. } => Self::Int((word as i32).into()),
            // The shortest decimal that means this word: 0.1 and not 0.10000000149.
            Type::Float => Self::Real(shortest(f32::from_bits(word))),
            Type::Double => Self::Real(number_of(ty, word)),
            Type::Fixed => {
                let exact = number_of(ty, word);
                let scales = (0..6).map(|digits| 10f64.powi(digits));
                let mut rounded = scales.map(|scale| (exact * scale).round() / scale);
                let same = rounded.find(|&number| word_of(ty, number) == Some(word));
                Self::Real(same.unwrap_or(exact))
            }
        }
    }

    /// The word for this value in the field or parameter `name`.
    pub(crate) fn word(&self, name: &str, ty: &Type) -> Result<u32> {
        let word = match (self, ty) {
            (Self::Variant(variant), Type::Enum { variants, .. }) => {
                let what = format!("value of `{name}` called");
                Some(find_name(&what, variant, variants.iter().map(String::as_str))? as u32)
            }
            (Self::Bool(bool), Type::Bool) => Some((*bool).into()),
            (Self::Variant(_) | Self::Bool(_), _) => None,
            (Self::Int(int), _) => word_of(ty, *int as f64),
            (Self::Real(real), _) => word_of(ty, *real),
        };
        word.ok_or_else(|| Error::Argument(misfit(format_args!("`{self}`"), name, ty)))
    }

    /// The number that the field `name` holds for this value.
    pub(crate) fn number(&self, name: &str, ty: &Type) -> Result<f64> {
        let double = match (self, ty) {
            (Self::Int(int), Type::Double) => Some(*int as f64),
            (Self::Real(real), Type::Double) => held(ty, *real),
            (Self::Variant(word), Type::Double) if word == "?" => Some(f64::NAN),
            _ => None,
        };
        let single = || self.word(name, ty).map(|word| number_of(ty, word));
        double.map_or_else(single, Ok)
    }
}

macro_rules! value_from {
    ($($variant:ident: $($ty:ty),*;)*) => {$($(
        impl From<$ty> for Value {
            fn from(value: $ty) -> Self {
                Self::$variant(value.into())
            }
        }
    )*)*};
}
value_from! {
    Bool: bool;
    Int: i32, u32, i64;
    Real: f32, f64;
    Variant: &str, String;
}

/// Reads `true`, `false` or a number; anything else names a variant.
impl FromStr for Value {
    type Err = Infallible;

    fn from_str(text: &str) -> Result<Self, Infallible> {
        let text = text.trim();
        let real = text.parse().ok().filter(|real: &f64| real.is_finite());
        let value = (text.to_lowercase().parse().ok().map(Self::Bool))
            .or(text.parse().ok().map(Self::Int))
            .or(real.map(Self::Real));
        Ok(value.unwrap_or_else(|| text.into()))
    }
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool(bool) => bool.fmt(f),
            Self::Int(int) => int.fmt(f),
            Self::Real(real) => fmt::Debug::fmt(real, f),
            Self::Variant(name) => name.fmt(f),
        }
    }
}

impl fmt::Display for Measurement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Int(int) => int.fmt(f),
            Self::Real(real) => fmt::Debug::fmt(real, f),
        }
    }
}

impl ValueType {
    pub(crate) fn new(ty: &Type) -> Self {
        match ty.clone() {
            Type::Bool => Self::Bool,
            Type::Int { low, high } => Self::Int { low, high },
            Type::Enum { name, variants } => Self::Enum { name, variants },
            Type::Fixed => Self::Fixed,
            Type::Float => Self::Float,
            Type::Double => Self::Double,
        }
    }
}

impl fmt::Display for ValueType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.pad("bool"),
            Self::Int { low, high } if (*low, *high) == (i32::MIN, i32::MAX) => f.pad("int"),
            Self::Int { low, high } => f.pad(&format!("int({low}..={high})")),
            Self::Enum { name, variants } => {
                f.pad(&format!("{name} {{ {} }}", variants.join(", ")))
            }
            Self::Fixed => f.pad("fixed"),
            Self::Float => f.pad("float"),
            Self::Double => f.pad("double"),
        }
    }
}
