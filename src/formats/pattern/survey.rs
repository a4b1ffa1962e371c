//! Where a pattern's live cells are, known without holding them.

use std::collections::BTreeMap;

use super::cells::{Cells, SIDE};
use crate::grid::Rect;

/// A box is at most this many blocks wide, and has no more than this many empty ones in a row.
const WIDEST: i64 = 256;
const GAP: i64 = 2;

#[derive(Clone, Debug, Default)]
pub(crate) struct Survey {
    /// A bit for each block with a live cell, by its row and its column over 64.
    places: BTreeMap<[i64; 2], u64>,
    /// About how many bit planes those have.
    pub(super) planes: u64,
    /// The least box around the live cells, if there are any.
    pub(super) bounds: Option<Rect>,
    pub top_state: u8,
}

impl Survey {
    pub(super) fn of(cells: &Cells) -> Self {
        let mut survey = Self::default();
        survey.add(cells);
        survey
    }

    pub(super) fn add(&mut self, cells: &Cells) {
        for (&[x, y], planes) in &cells.blocks {
            let (word, bit) = (self.places.entry([y, x >> 6]).or_default(), 1 << (x & 63));
            self.planes += u64::from(*word & bit == 0) * planes.len() as u64;
            *word |= bit;
        }
        self.bounds = self
            .bounds
            .into_iter()
            .chain(cells.bounds())
            .reduce(Rect::hull);
        self.top_state = self.top_state.max(cells.top_state);
    }

    /// Boxes of a handy size that are apart, and hold every live cell, in the order of rows.
    pub fn boxes(&self) -> Vec<Rect> {
        let mut runs = Vec::<[i64; 3]>::new();
        for (&[y, word], &bits) in &self.places {
            for x in (0..64)
                .filter(|bit| bits >> bit & 1 == 1)
                .map(|bit| word * 64 + bit)
            {
                match runs.last_mut() {
                    Some([row, _, last])
                        if *row == y
                            && x - *last <= GAP + 1
                            && x.div_euclid(WIDEST) == last.div_euclid(WIDEST) =>
                    {
                        *last = x;
                    }
                    _ => runs.push([y, x, x]),
                }
            }
        }
        let rect = |[y, first, last]: [i64; 3]| Rect {
            origin: [first * SIDE, y * SIDE, 0],
            extent: [(last + 1 - first) * SIDE, SIDE, 1].map(|side| side as usize),
        };
        runs.into_iter().map(rect).collect()
    }
}
