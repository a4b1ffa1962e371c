//! The values that a field may hold, and the word that stands for each.

use rustc_hash::FxHashSet;

use super::Refusal;
use crate::import::cdpp::operator::{UNDEFINED, same};

/// No integer in a program is larger, so that twice it, and any difference, is an `int`.
pub(super) const MAX_WHOLE: i32 = 1 << 29;

/// A list of more integers than this becomes a range.
pub(super) const MAX_INTEGERS: usize = 255;

/// So does one with more than this past [`MAX_WHOLE`]. A few, such as `inf`, may be only markers.
const MAX_HUGE: usize = 4;

/// The longest list of any other numbers.
const MAX_LISTED: usize = 4096;

#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(super) struct Values {
    pub numbers: Numbers,
    /// Whether `?` is one. Its word comes after all the others.
    pub undefined: bool,
}

#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(super) enum Numbers {
    /// In order. A number's word is its place here.
    Listed(Vec<f64>),
    /// The integers within these bounds, each of which is its own word.
    Whole(i32, i32),
}

impl Default for Numbers {
    fn default() -> Self {
        Self::Listed(Vec::new())
    }
}

pub(super) fn too_many() -> Refusal {
    "the values are too many to list, and are not all integers".into()
}

/// A number as an integer, if it is one that a program can hold.
pub(super) fn whole(number: f64) -> Option<i32> {
    let int = number as i32;
    (f64::from(int) == number && int.unsigned_abs() <= MAX_WHOLE as u32).then_some(int)
}

fn are_integers(numbers: &[f64]) -> bool {
    numbers.iter().all(|&it| it == it.floor())
}

/// Some numbers in order, each once. None is NaN.
pub(super) fn distinct(numbers: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut all: Vec<_> = numbers.map(|it| it + 0.0).collect();
    all.sort_unstable_by(f64::total_cmp);
    all.dedup();
    all
}

/// The place of a number among some that are in order.
pub(super) fn rank(all: &[f64], number: f64) -> i32 {
    all.partition_point(|&it| it < number) as i32
}

/// Whether no two of some numbers, which are in order, are the same to CD++.
pub(super) fn are_apart(all: &[f64], tolerance: f64) -> bool {
    !all.windows(2)
        .any(|it| same(it[0], it[1], tolerance) || same(it[1], it[0], tolerance))
}

/// Enough of some cells' values to tell what a field must hold: all, or else the ends of a range.
pub(super) fn census(cells: impl Iterator<Item = f64>) -> Vec<f64> {
    let (mut seen, mut last) = (FxHashSet::default(), None);
    let mut ends = [0.0_f64; 2];
    for bits in cells.map(f64::to_bits) {
        if last.replace(bits) == Some(bits) {
            continue;
        }
        let number = f64::from_bits(bits);
        if seen.len() > MAX_LISTED + 1 && whole(number).is_some() {
            ends = [ends[0].min(number), ends[1].max(number)];
        } else if seen.insert(bits) && seen.len() > 2 * MAX_LISTED {
            break;
        }
    }
    let ends = ends.into_iter().filter(|&end| end != 0.0);
    seen.iter()
        .copied()
        .map(f64::from_bits)
        .chain(ends)
        .collect()
}

impl Values {
    /// The first and the last word.
    pub fn words(&self) -> (i32, i32) {
        let (first, last) = match &self.numbers {
            Numbers::Listed(all) => (0, all.len() as i32 - 1),
            Numbers::Whole(low, high) => (*low, *high),
        };
        (first, last + i32::from(self.undefined))
    }

    /// The word for a value, if it is one of these.
    #[inline]
    pub fn word(&self, number: f64) -> Option<i32> {
        match &self.numbers {
            _ if number.is_nan() => self.undefined.then(|| self.words().1),
            Numbers::Listed(all) => {
                Some(rank(all, number)).filter(|&it| all.get(it as usize) == Some(&number))
            }
            Numbers::Whole(low, high) => whole(number).filter(|it| (low..=high).contains(&it)),
        }
    }

    #[inline]
    pub fn number(&self, word: i32) -> f64 {
        match &self.numbers {
            Numbers::Listed(all) => all.get(word as usize).copied().unwrap_or(UNDEFINED),
            Numbers::Whole(_, high) if word > *high => UNDEFINED,
            Numbers::Whole(..) => word.into(),
        }
    }

    /// All of them, unless they are a range.
    pub fn members(&self) -> Option<Vec<f64>> {
        let all = || (0..=self.words().1).map(|word| self.number(word)).collect();
        matches!(self.numbers, Numbers::Listed(_)).then(all)
    }

    /// Adds to a list. One that gets too long becomes this range.
    pub fn add(&mut self, more: &[f64], range: (i32, i32)) -> Result<(), Refusal> {
        self.undefined |= more.iter().any(|it| it.is_nan());
        let Numbers::Listed(all) = &mut self.numbers else {
            return Ok(());
        };
        *all = distinct(all.iter().chain(more).copied().filter(|it| !it.is_nan()));
        let huge = all.iter().filter(|&&it| whole(it).is_none()).count();
        let is_too_long = match are_integers(all) {
            true => all.len() > MAX_INTEGERS || huge > MAX_HUGE,
            false => all.len() > MAX_LISTED,
        };
        match is_too_long {
            true => self.widen(range),
            false => Ok(()),
        }
    }

    /// Gives up a list for a range. The range need not hold what has not happened yet.
    pub fn widen(&mut self, (low, high): (i32, i32)) -> Result<(), Refusal> {
        if let Numbers::Listed(all) = &self.numbers
            && !are_integers(all)
        {
            return Err(too_many());
        }
        self.numbers = Numbers::Whole(low, high);
        Ok(())
    }
}
