//! The pattern files that Golly reads, and the two that it writes.

mod cells;
mod draft;
mod life;
mod macrocell;
mod mcell;
mod rle;
mod source;
mod survey;
#[cfg(test)]
mod tests;
mod text;
#[cfg(feature = "formats")]
pub(crate) mod write;

use std::collections::BTreeSet;
use std::path::Path;

pub(crate) use self::cells::Cells;
use self::draft::{Draft, Room};
#[cfg(feature = "mpi")]
pub(crate) use self::source::share_among;
use self::source::{File, Source, shares};
use self::survey::Survey;
use self::text::Text;
use crate::grid::Rect;
use crate::{Error, Result};

/// The extensions of patterns, and of the files beside them in Golly that are refused by name.
const EXTENSIONS: [&str; 12] = [
    "rle", "mc", "mcl", "lif", "life", "cells", "l", "gz", "zip", "lua", "py", "pl",
];

/// The cells of a pattern file, and what it says about them.
#[derive(Clone, Debug)]
pub(crate) struct Pattern {
    /// With the suffix of any bounded grid.
    pub rule: Option<String>,
    /// The generation that it was saved at.
    pub generation: u128,
    source: Source,
    pub survey: Survey,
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

impl Pattern {
    /// Whether a file's name is that of a pattern, or of something that [`Self::open`] refuses by name.
    pub fn is_named(path: &Path) -> bool {
        let extension = path.extension().unwrap_or_default();
        (EXTENSIONS.iter()).any(|known| extension.eq_ignore_ascii_case(known))
    }

    pub fn open(path: &Path) -> Result<Self> {
        let file = if shares() > 1 { File::new(path) } else { None };
        Self::read(Text::open(path)?, file)
    }

    /// With a file to go back to, it holds no more cells than that has room for.
    fn read(text: Text, file: Option<File>) -> Result<Self> {
        let (planes, mut survey) = (
            file.as_ref().map_or(u64::MAX, |it| it.room),
            Survey::default(),
        );
        let mut spill = |cells: &mut Cells| {
            survey.add(cells);
            cells::ensure_room(survey.planes, shares())
        };
        let Draft {
            rule,
            generation,
            cells,
            claimed,
            anchor,
            top_line,
            is_shouted,
            ..
        } = Draft::read(text, Room { planes, strays: 0 }, &mut spill)?;
        let file = file.filter(|_| survey.planes > 0);
        survey.add(&cells);
        let mut source = file.map_or(Source::Memory(cells), Source::File);
        if is_shouted {
            source.flatten(|state| state == b'O' - b'A' + 1);
            source.batches(&std::mem::take(&mut survey), &mut |cells| {
                survey.add(cells);
                Ok(())
            })?;
        }
        let corner = Rect {
            origin: [0; 3],
            extent: [1; 3],
        };
        let live = survey.bounds.unwrap_or(corner);
        let claimed = claimed.map(|[width, height]| Rect {
            extent: [width.max(1), height.max(1), 1],
            ..corner
        });
        Ok(Self {
            frame: claimed.map_or(live, |claimed| claimed.hull(live)),
            live,
            rule,
            generation,
            source,
            survey,
            anchor,
            top_line,
        })
    }

    /// Gives `take` the index of a box, and some cells that may lie in it, until each has had all of its own.
    /// The boxes are in the order of rows, and those that share a row have the same rows.
    pub fn deal(
        &self,
        boxes: &[Rect],
        mut take: impl FnMut(usize, &Cells) -> Result<()>,
    ) -> Result<()> {
        let meeting = |rect: Rect| {
            let (columns, rows) = (rect.along(0), rect.along(1));
            let first = boxes.partition_point(|it| {
                it.along(1).end <= rows.start
                    || it.origin[1] < rows.end && it.along(0).end <= columns.start
            });
            (first..boxes.len()).take_while(move |&at| boxes[at].within(rect).is_some())
        };
        self.source.batches(&self.survey, &mut |cells| {
            let indices =
                BTreeSet::from_iter(Survey::of(cells).boxes().into_iter().flat_map(meeting));
            indices.into_iter().try_for_each(|index| take(index, cells))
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
        let top = self.survey.top_state;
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
            self.source.flatten(|state| state != 0);
            self.survey.top_state = self.survey.top_state.min(1);
        }
    }
}
