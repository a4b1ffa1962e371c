//! What a reader makes of a file. Its format is told from its text, since names and contents often disagree.

use super::cells::SIDE;
use super::text::Text;
use super::{Anchor, Cells, life, macrocell, mcell, rle};
use crate::Result;

/// The longest run of live cells that may go past the width which its file claims. Longer ones are
/// mistakes, by which a few bytes would fill gigabytes.
const MAX_STRAY_RUN: i64 = 1 << 17;

/// Takes a batch of cells, which are then forgotten.
type Spill<'a> = dyn FnMut(&mut Cells) -> Result<(), String> + 'a;

/// How much a reader holds.
#[derive(Clone, Copy)]
pub(super) struct Room {
    /// The bit planes that make a batch.
    pub planes: u64,
    /// The runs above the current row that wait to be sorted. A file in no order would otherwise have some
    /// cells of every row in each batch. A fault in such a run is told at a later line.
    pub strays: usize,
}

pub(super) struct Draft<'a> {
    pub rule: Option<String>,
    pub generation: u128,
    /// Those that have not been spilled.
    pub cells: Cells,
    /// The width and height from (0, 0) that the file claims.
    pub claimed: Option<[usize; 2]>,
    pub anchor: Anchor,
    pub top_line: usize,
    /// Whether its `B` and `O` are only capitals for dead and live.
    pub is_shouted: bool,
    room: Room,
    /// The row of blocks that was last added to.
    row: i64,
    strays: Vec<([i64; 2], i64, u8)>,
    spill: &'a mut Spill<'a>,
}

impl<'a> Draft<'a> {
    pub fn read(mut text: Text, room: Room, spill: &'a mut Spill<'a>) -> Result<Self> {
        let is_plain = |line: &str| line.starts_with('!') || line.contains(['.', '*', 'O']);
        let has = |marker: &str| {
            let mut lines = text.start().map(str::to_ascii_lowercase);
            lines.any(|line| line.starts_with(marker))
        };
        let mut body = text.start().filter(|line| !line.starts_with(['#', '!']));
        let is_drawn = body.all(|line| !line.contains(['$', '!', '=']));
        drop(body);
        let read = match () {
            () if has("[m2]") => macrocell::read,
            () if has("#mcell") => mcell::read,
            () if has("#life 1.06") => life::read_coordinates,
            () if has("#life 1.05") || is_drawn && has("#p") => life::read_blocks,
            () if is_drawn && text.start().any(is_plain) && !text.is_named("rle") => {
                life::read_plain
            }
            () => rle::read,
        };
        let mut draft = Self {
            rule: None,
            generation: 0,
            cells: Cells::default(),
            claimed: None,
            anchor: Anchor::At([0; 2]),
            top_line: 0,
            is_shouted: false,
            room,
            row: i64::MIN,
            strays: Vec::new(),
            spill,
        };
        read(&mut text, &mut draft)?;
        draft.settle().map_err(|problem| text.error(problem))?;
        text.finish().map(|()| draft)
    }

    /// The cells, for adding to a row of blocks. Within a row no batch ends, since the next would have the
    /// same blocks.
    pub fn cells_at(&mut self, row: i64) -> Result<&mut Cells, String> {
        if std::mem::replace(&mut self.row, row) != row && self.cells.planes > self.room.planes {
            (self.spill)(&mut self.cells)?;
            self.cells.clear();
        }
        Ok(&mut self.cells)
    }

    /// Adds a run of one state, which this line of the file gives.
    pub fn fill(&mut self, at: [i64; 2], len: i64, state: u8, line: usize) -> Result<(), String> {
        let width = self.claimed.map_or(0, |it| it[0]);
        if state > 0 && len > MAX_STRAY_RUN && len as u64 > width as u64 {
            return Err(format!(
                "a run of {len} live cells is longer than {MAX_STRAY_RUN}, and than any width in the header"
            ));
        }
        if state > self.cells.top_state && len > 0 {
            self.top_line = line;
        }
        let row = at[1].div_euclid(SIDE);
        if row >= self.row || self.room.strays == 0 {
            return self.cells_at(row)?.fill(at, len, state);
        }
        self.strays.extend((state > 0).then_some((at, len, state)));
        match self.strays.len() < self.room.strays {
            true => Ok(()),
            false => self.settle(),
        }
    }

    /// Adds the strays, from the top.
    fn settle(&mut self) -> Result<(), String> {
        let mut strays = std::mem::take(&mut self.strays);
        strays.sort_unstable_by_key(|([_, y], ..)| *y);
        (strays.into_iter()).try_for_each(|(at, len, state)| {
            self.cells_at(at[1].div_euclid(SIDE))?.fill(at, len, state)
        })
    }

    /// Only the parity of a count too long for 128 bits can matter to a rule.
    pub fn set_generation(&mut self, digits: &str) {
        let last = digits.chars().next_back().and_then(|it| it.to_digit(10));
        self.generation = digits.parse().unwrap_or(last.unwrap_or(0).into());
    }
}
