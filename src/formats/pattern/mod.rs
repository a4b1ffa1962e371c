//! The pattern files that Golly reads, and the two that it writes.
//!
//! A file's format is told from its text, since names and contents often disagree.

mod cells;
mod life;
mod macrocell;
mod mcell;
mod rle;
#[cfg(test)]
mod tests;
mod text;
#[cfg(feature = "formats")]
pub(crate) mod write;

use std::path::Path;

pub(crate) use self::cells::Cells;
use self::text::Text;
use crate::grid::Rect;
use crate::{Error, Result};

/// The extensions of patterns, and of the files beside them in Golly that are refused by name.
const EXTENSIONS: [&str; 12] = [
    "rle", "mc", "mcl", "lif", "life", "cells", "l", "gz", "zip", "lua", "py", "pl",
];

/// The longest run of live cells that may go past the width which its file claims. Longer ones are
/// mistakes, by which a few bytes would fill gigabytes.
const MAX_STRAY_RUN: i64 = 1 << 17;

/// The cells of a pattern file, and what it says about them.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    /// With the suffix of any bounded grid.
    pub rule: Option<String>,
    /// The generation that it was saved at.
    pub generation: u128,
    pub cells: Cells,
    /// The least box around the live cells, or one cell if there is none.
    pub live: Rect,
    /// That box, with any margins that the file gives it.
    pub frame: Rect,
    anchor: Anchor,
    /// The first line that has the highest state, if that is above 1.
    top_line: usize,
}

/// What decides where Golly puts a pattern.
#[derive(Clone, Copy, Debug)]
enum Anchor {
    /// The file's (0, 0) is at these coordinates.
    At([i64; 2]),
    /// An RLE file with no position has only the width and height in its header, or zeros.
    Header([usize; 2]),
    /// MCell centers it on its board.
    Board,
}

/// What a reader makes of a file.
struct Draft {
    rule: Option<String>,
    generation: u128,
    cells: Cells,
    /// The width and height from (0, 0) that the file claims.
    claimed: Option<[usize; 2]>,
    anchor: Anchor,
    top_line: usize,
}

impl Draft {
    fn new(anchor: Anchor) -> Self {
        Self {
            rule: None,
            generation: 0,
            cells: Cells::default(),
            claimed: None,
            anchor,
            top_line: 0,
        }
    }

    /// Adds a run of one state, which this line of the file gives.
    fn fill(&mut self, at: [i64; 2], len: i64, state: u8, line: usize) -> Result<(), String> {
        let width = self.claimed.map_or(0, |it| it[0]);
        if state > 0 && len > MAX_STRAY_RUN && len as u64 > width as u64 {
            return Err(format!(
                "a run of {len} live cells is longer than {MAX_STRAY_RUN}, and than any width in the header"
            ));
        }
        if state > self.cells.top_state && len > 0 {
            self.top_line = line;
        }
        self.cells.fill(at, len, state)
    }

    /// Only the parity of a count too long for 128 bits can matter to a rule.
    fn set_generation(&mut self, digits: &str) {
        let last = digits.chars().next_back().and_then(|it| it.to_digit(10));
        self.generation = digits.parse().unwrap_or(last.unwrap_or(0).into());
    }
}

impl Pattern {
    /// Whether a file's name is that of a pattern, or of something that [`Self::open`] refuses by name.
    pub fn is_named(path: &Path) -> bool {
        let extension = path.extension().unwrap_or_default();
        (EXTENSIONS.iter()).any(|known| extension.eq_ignore_ascii_case(known))
    }

    pub fn open(path: &Path) -> Result<Self> {
        Self::read(Text::open(path)?)
    }

    fn read(mut text: Text) -> Result<Self> {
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
        let draft = read(&mut text)?;
        text.finish()?;
        let corner = Rect {
            origin: [0; 3],
            extent: [1; 3],
        };
        let live = draft.cells.bounds().unwrap_or(corner);
        let claimed = draft.claimed.map(|[width, height]| Rect {
            extent: [width.max(1), height.max(1), 1],
            ..corner
        });
        Ok(Self {
            frame: claimed.map_or(live, |claimed| claimed.hull(live)),
            live,
            rule: draft.rule,
            generation: draft.generation,
            cells: draft.cells,
            anchor: draft.anchor,
            top_line: draft.top_line,
        })
    }

    /// The width and height of its frame.
    pub fn extent(&self) -> [usize; 2] {
        [self.frame.extent[0], self.frame.extent[1]]
    }

    /// Golly's coordinates for the file's (0, 0), on a grid with these sides. An endless one is 0.
    pub fn position(&self, grid: [usize; 2]) -> [i64; 2] {
        let back = |side: usize| -((side / 2) as i64);
        match self.anchor {
            Anchor::At(position) => position,
            _ if grid == [0; 2] => [0; 2],
            Anchor::Header(own) => {
                let fits = |axis: usize| own[axis] > 0 && !(1..own[axis]).contains(&grid[axis]);
                if fits(0) && fits(1) { own } else { grid }.map(back)
            }
            Anchor::Board => [0, 1].map(|axis| {
                back(grid[axis]) + (grid[axis] as i64 - self.live.extent[axis] as i64 + 1) / 2
            }),
        }
    }

    /// Fails if a cell has a state that this many do not include. `whose` is as in "the rule `B3/S23`".
    pub fn ensure_states(&self, states: u64, whose: &str, path: &Path) -> Result<()> {
        let top = self.cells.top_state;
        if u64::from(top) < states {
            return Ok(());
        }
        let (line, last) = (self.top_line, states - 1);
        let problem =
            format!("line {line}: a cell has state {top}, but {whose} has only 0 to {last}");
        Err(Error::file(path, problem))
    }

    /// Takes MCell's colors, which in a rule of two states only show a cell's age, for live cells.
    pub fn forget_ages(&mut self) {
        if matches!(self.anchor, Anchor::Board) {
            self.cells.flatten(|state| state != 0);
        }
    }
}
