//! Allen's relations, as bounds between the ends of two actions.

use std::fmt;
use std::str::FromStr;

use super::network::{Bound, end, start};
use crate::error::find_name;
use crate::{Error, Result};

/// How an action lies in time beside another: one of James Allen's thirteen relations.
///
/// It is written in lower case, with a hyphen between words: `met-by`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Relation {
    /// It ends before the other starts.
    Before,
    /// It starts after the other has ended.
    After,
    /// It ends as the other starts.
    Meets,
    /// It starts as the other ends.
    MetBy,
    /// It starts first, and ends within the other.
    Overlaps,
    /// It starts within the other, and ends last.
    OverlappedBy,
    /// They start together, and it ends first.
    Starts,
    /// They start together, and it ends last.
    StartedBy,
    /// It starts last, and ends first.
    During,
    /// It starts first, and ends last.
    Contains,
    /// It starts last, and they end together.
    Finishes,
    /// It starts first, and they end together.
    FinishedBy,
    /// They start together, and end together.
    Equals,
}

use Relation::*;

impl Relation {
    pub(in crate::scenario) const ALL: [(Self, &str); 13] = [
        (Before, "before"),
        (After, "after"),
        (Meets, "meets"),
        (MetBy, "met-by"),
        (Overlaps, "overlaps"),
        (OverlappedBy, "overlapped-by"),
        (Starts, "starts"),
        (StartedBy, "started-by"),
        (During, "during"),
        (Contains, "contains"),
        (Finishes, "finishes"),
        (FinishedBy, "finished-by"),
        (Equals, "equals"),
    ];

    /// What it takes for action `a` to be so related to `b`. The later one starts at least `gap` after
    /// the point that it must follow.
    pub(super) fn bounds(self, a: usize, b: usize, gap: i64) -> Vec<Bound> {
        let bound = |from, to, least| Bound { from, to, least };
        let same = |one, other| [bound(one, other, 0), bound(other, one, 0)];
        let (both_start, both_end) = (same(start(a), start(b)), same(end(a), end(b)));
        let (starts_last, ends_first) = (bound(start(b), start(a), gap), bound(end(a), end(b), 1));
        match self {
            Before => vec![bound(end(a), start(b), gap)],
            Meets => same(end(a), start(b)).into(),
            Overlaps => vec![
                bound(start(a), start(b), gap),
                bound(start(b), end(a), 1),
                ends_first,
            ],
            Starts => [&both_start[..], &[ends_first]].concat(),
            During => vec![starts_last, ends_first],
            Finishes => [&both_end[..], &[starts_last]].concat(),
            Equals => [both_start, both_end].concat(),
            After => Before.bounds(b, a, gap),
            MetBy => Meets.bounds(b, a, gap),
            OverlappedBy => Overlaps.bounds(b, a, gap),
            StartedBy => Starts.bounds(b, a, gap),
            Contains => During.bounds(b, a, gap),
            FinishedBy => Finishes.bounds(b, a, gap),
        }
    }

    /// Whether an action must start first, at a time that depends on when the other will.
    pub(super) fn foresees(self) -> bool {
        matches!(self, Meets | Overlaps | Contains | FinishedBy)
    }
}

impl FromStr for Relation {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let name = text.to_lowercase().replace(['_', ' '], "-");
        Ok(Self::ALL[find_name("relation", &name, Self::ALL.map(|it| it.1))?].0)
    }
}

impl fmt::Display for Relation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(Self::ALL[*self as usize].1)
    }
}
