//! Comparisons of named numbers, as people write them in a scenario or on a command line.

use std::cmp::Ordering;
use std::fmt;
use std::str::FromStr;

use logos::Logos;

use crate::{Error, Result};

/// Comparisons joined by `and` and `or`, of which `and` binds tighter: `ashore > 0 or afloat < 100`.
///
/// Each side is a number or a name: that of a measure where an action waits, and that of a field or a
/// variant where cells are counted. A name alone is true if it is not zero. `&&` and `||` do as well
/// as the words.
#[derive(Clone, Debug, PartialEq)]
pub struct Condition {
    text: String,
    /// It holds if all of any one of these do.
    any: Vec<Vec<Comparison>>,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Comparison {
    pub sides: [Side; 2],
    /// Whether it holds if the first side is less, if they are equal, and if it is greater.
    accepts: [bool; 3],
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Side {
    Number(f64),
    Name(String),
}

#[derive(Logos, Clone, Debug, PartialEq)]
#[logos(skip r"\s+")]
enum Token {
    #[regex(r"-?[0-9][0-9_]*(\.[0-9]+)?([eE][+-]?[0-9]+)?", |it| it.slice().replace('_', "").parse().ok().map(Side::Number))]
    #[regex(r"[A-Za-z_][A-Za-z0-9_]*", |it| Side::Name(it.slice().into()))]
    Side(Side),
    #[token("<", |_| Some([true, false, false]))]
    #[token("<=", |_| Some([true, true, false]))]
    #[token("=", |_| Some([false, true, false]))]
    #[token("==", |_| Some([false, true, false]))]
    #[token("!=", |_| Some([true, false, true]))]
    #[token(">=", |_| Some([false, true, true]))]
    #[token(">", |_| Some([false, false, true]))]
    Compare([bool; 3]),
    #[token("&&")]
    #[token("and")]
    #[token("AND")]
    And,
    #[token("||")]
    #[token("or")]
    #[token("OR")]
    Or,
}

impl FromStr for Condition {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let comparison = |tokens: &[Token]| {
            let (sides, accepts) = match tokens {
                [Token::Side(a), Token::Compare(accepts), Token::Side(b)] => ([a, b], *accepts),
                [Token::Side(a @ Side::Name(_))] => ([a, &Side::Number(0.0)], [true, false, true]),
                _ => return None,
            };
            let sides = sides.map(Side::clone);
            Some(Comparison { sides, accepts })
        };
        let all = |tokens: &[Token]| {
            tokens
                .split(|it| *it == Token::And)
                .map(comparison)
                .collect()
        };
        let tokens: Option<Vec<_>> = Token::lexer(text).map(Result::ok).collect();
        let any = tokens.and_then(|it| it.split(|it| *it == Token::Or).map(all).collect());
        let text = Vec::from_iter(text.split_whitespace()).join(" ");
        match any {
            Some(any) => Ok(Self { text, any }),
            None => Err(Error::Argument(format!(
                "`{}` is not a condition; write comparisons of names and numbers, joined by `and` or \
                 `or`, as in `burning > 10 and burnt < 500`",
                text.escape_debug()
            ))),
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl Comparison {
    /// Nothing holds of NaN.
    pub fn holds(&self, [a, b]: [f64; 2]) -> bool {
        let place = |order: Ordering| (order as i8 + 1) as usize;
        a.partial_cmp(&b).is_some_and(|it| self.accepts[place(it)])
    }
}

impl Condition {
    #[cfg(feature = "scenarios")]
    pub(super) fn alternatives(&self) -> &[Vec<Comparison>] {
        &self.any
    }

    /// Whether it holds, given the number for each name. It asks for every one.
    pub(super) fn holds(&self, mut number: impl FnMut(&str) -> Result<f64>) -> Result<bool> {
        let mut side = |side: &Side| match side {
            Side::Number(it) => Ok(*it),
            Side::Name(name) => number(name),
        };
        self.any.iter().try_fold(false, |any, comparisons| {
            let all = comparisons.iter().try_fold(true, |all, it| {
                Ok::<_, Error>(it.holds([side(&it.sides[0])?, side(&it.sides[1])?]) && all)
            });
            Ok(all? || any)
        })
    }
}
