//! The live cells of a pattern of any extent, in square blocks of bit planes.

use rustc_hash::FxHashMap;

use crate::grid::{Rect, ensure_memory};

/// No coordinate is further from zero, so that any sum of a few fits an `i64`.
pub(super) const FAR: i64 = 1 << 60;

/// The cells along a side of a block.
pub(super) const SIDE: i64 = 64;

/// One bit of each cell's state: a word a row, with the leftmost cell lowest.
type Plane = [u64; SIDE as usize];

/// The copies of the cells that there are by the first generation: here, packed, and twice in an engine.
const COPIES: u64 = 4;

/// Fails unless so many processes have memory for this many planes.
pub(super) fn ensure_room(planes: u64, shares: u64) -> Result<(), String> {
    let bytes = planes.saturating_mul(COPIES * size_of::<Plane>() as u64) / shares;
    ensure_memory(bytes, "the pattern").map_err(|error| error.to_string())
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Cells {
    /// Each has as many planes as its highest state needs, and a live cell.
    pub(super) blocks: FxHashMap<[i64; 2], Vec<Plane>>,
    pub(super) top_state: u8,
    /// How many planes there are, and how many the machine is known to have room for.
    pub(super) planes: u64,
    granted: u64,
}

impl Cells {
    /// Fails unless there is memory for this many more planes.
    fn reserve(&mut self, more: u64) -> Result<(), String> {
        let planes = self.planes.saturating_add(more);
        if planes > self.granted {
            // Asking the system is slow, so a little is asked for ahead.
            self.granted = planes.saturating_add(self.planes / 4);
            ensure_room(self.granted, 1)?;
        }
        Ok(())
    }

    /// Forgets all but the highest state.
    pub(super) fn clear(&mut self) {
        self.blocks.clear();
        self.planes = 0;
    }

    /// Gives a state to the cells that are set in a row of a block, which were dead.
    pub(super) fn paint(&mut self, place: [i64; 2], rows: &[(usize, u64)], state: u8) {
        let (planes, needed) = (self.blocks.entry(place).or_default(), state.ilog2() + 1);
        if planes.len() < needed as usize {
            self.planes += u64::from(needed) - planes.len() as u64;
            planes.reserve_exact(needed as usize - planes.len());
            planes.resize(needed as usize, [0; SIDE as usize]);
        }
        for (bit, plane) in planes.iter_mut().enumerate() {
            if state >> bit & 1 == 1 {
                rows.iter().for_each(|&(row, cells)| plane[row] |= cells);
            }
        }
        self.top_state = self.top_state.max(state);
    }

    /// Gives a state to a run of dead cells.
    pub fn fill(&mut self, [x, y]: [i64; 2], len: i64, state: u8) -> Result<(), String> {
        if state == 0 || len == 0 {
            return Ok(());
        }
        let end = x.saturating_add(len);
        if [x, y, end].iter().any(|at| !(-FAR..=FAR).contains(at)) {
            return Err("a cell lies more than 2^60 cells from the origin".into());
        }
        let blocks = x.div_euclid(SIDE)..(end - 1).div_euclid(SIDE) + 1;
        let planes = (blocks.end - blocks.start) as u64 * u64::from(state.ilog2() + 1);
        let reserved = self.reserve(planes);
        reserved.map_err(|why| format!("with a run of {len} live cells, {why}"))?;
        for block in blocks {
            let [from, to] = [x, end].map(|at| (at - block * SIDE).clamp(0, SIDE));
            let row = (
                y.rem_euclid(SIDE) as usize,
                u64::MAX >> (SIDE - (to - from)) << from,
            );
            self.paint([block, y.div_euclid(SIDE)], &[row], state);
        }
        Ok(())
    }

    /// Leaves two states: the cells whose state passes a test are live.
    pub(super) fn flatten(&mut self, is_live: impl Fn(u8) -> bool) {
        if self.top_state < 2 {
            return;
        }
        self.blocks.retain(|_, planes| {
            let mut flat = [0; SIDE as usize];
            visit(planes, |x, y, state| {
                flat[y] |= u64::from(is_live(state)) << x;
            });
            *planes = vec![flat];
            flat != [0; SIDE as usize]
        });
        self.top_state = 1;
    }

    /// The least box around the live cells, if there are any.
    pub(super) fn bounds(&self) -> Option<Rect> {
        let own = |(&[x, y], planes): (&[i64; 2], &Vec<Plane>)| {
            let rows: Plane = std::array::from_fn(|y| planes.iter().fold(0, |any, it| any | it[y]));
            let columns = rows.iter().fold(0, |any, row| any | row);
            let is_live = |row: &u64| *row != 0;
            let (top, bottom) = (
                rows.iter().position(is_live)?,
                rows.iter().rposition(is_live)?,
            );
            let (left, right) = (columns.trailing_zeros(), columns.ilog2());
            Some(Rect {
                origin: [x * SIDE + i64::from(left), y * SIDE + top as i64, 0],
                extent: [(right - left) as usize + 1, bottom - top + 1, 1],
            })
        };
        self.blocks.iter().filter_map(own).reduce(Rect::hull)
    }

    /// Gives each live cell of a box, counted from its corner, with its state.
    pub fn within(&self, rect: Rect, mut take: impl FnMut(usize, usize, u8)) {
        let [xs, ys] = [0, 1].map(|axis| {
            let along = rect.along(axis);
            along.start.div_euclid(SIDE)..=(along.end - 1).div_euclid(SIDE)
        });
        for place in ys.flat_map(|y| xs.clone().map(move |x| [x, y])) {
            let [left, top] = [0, 1].map(|axis| (place[axis] * SIDE - rect.origin[axis]) as usize);
            let planes = self.blocks.get(&place).map_or(&[][..], |planes| planes);
            visit(planes, |x, y, state| {
                let (x, y) = (left.wrapping_add(x), top.wrapping_add(y));
                if x < rect.extent[0] && y < rect.extent[1] {
                    take(x, y, state);
                }
            });
        }
    }
}

/// Gives the column, row and state of each live cell of a block.
pub(super) fn visit(planes: &[Plane], mut take: impl FnMut(usize, usize, u8)) {
    for y in 0..if planes.is_empty() { 0 } else { SIDE as usize } {
        let mut live = planes.iter().fold(0, |any, plane| any | plane[y]);
        while live != 0 {
            let (x, bits) = (live.trailing_zeros() as usize, planes.iter().rev());
            take(
                x,
                y,
                bits.fold(0, |high, it| high << 1 | (it[y] >> x & 1) as u8),
            );
            live &= live - 1;
        }
    }
}
