//! Writes a macrocell file, a row of blocks at a time. Equal squares of cells become one line.

use std::io::{self, Write};

use rustc_hash::FxHashMap;

use super::Header;
use crate::formats::pattern::cells::{Cells, SIDE, visit};

const BLOCK: u32 = SIDE.ilog2();

/// At least this many of the nodes that were last used are remembered, in 50 MB. One that comes again after
/// longer has a second line, which readers take as well.
const REMEMBERED: usize = if cfg!(test) { 500 } else { 7 << 16 };

/// A square's place among those of its level, and its node's number.
type Square = ([i64; 2], u64);

/// A file being written. Each y is less one here, so that the root's middle is at the origin.
pub(crate) struct Tree<W> {
    corner: [i64; 2],
    /// The row of blocks that cells are coming in, and those so far.
    row: i64,
    cells: Cells,
    /// For each level from a block's, the squares of one row of parents, which are not yet written.
    waiting: Vec<Vec<Square>>,
    nodes: Nodes<W>,
}

/// The nodes that have been written. A leaf of two states has level 0 here.
struct Nodes<W> {
    out: W,
    count: u64,
    /// The numbers of the latest, and of those before them.
    numbers: [FxHashMap<(u32, [u64; 4]), u64>; 2],
    has_small_leaves: bool,
}

impl<W: Write> Tree<W> {
    pub fn new(mut out: W, header: &Header) -> io::Result<Self> {
        writeln!(out, "[M2] (cellmill {})", env!("CARGO_PKG_VERSION"))?;
        if let Some(rule) = &header.rule {
            writeln!(out, "#R {rule}")?;
        }
        if header.generation > 0 {
            writeln!(out, "#G {}", header.generation)?;
        }
        Ok(Self {
            corner: header.corner,
            row: 0,
            cells: Cells::default(),
            waiting: Vec::new(),
            nodes: Nodes {
                out,
                count: 0,
                numbers: Default::default(),
                has_small_leaves: header.has_small_leaves,
            },
        })
    }

    /// Adds a live cell of the header's box. They come in the order of rows.
    pub fn cell(&mut self, [x, y]: [usize; 2], state: u8) -> io::Result<()> {
        let at = [self.corner[0] + x as i64, self.corner[1] + y as i64 - 1];
        if std::mem::replace(&mut self.row, at[1] >> BLOCK) != self.row {
            self.end_row()?;
        }
        self.cells.fill(at, 1, state).map_err(io::Error::other)
    }

    /// Writes the blocks, and each square above that the rows have now gone past.
    fn end_row(&mut self) -> io::Result<()> {
        let mut places = Vec::from_iter(self.cells.blocks.keys().copied());
        places.sort_unstable();
        let mut squares = Vec::with_capacity(places.len());
        for place in places {
            let mut states = [[0; SIDE as usize]; SIDE as usize];
            visit(&self.cells.blocks[&place], |x, y, it| states[y][x] = it);
            squares.push((place, self.nodes.square(&states, BLOCK, [0; 2])?));
        }
        self.cells.clear();
        let row = |squares: &[Square]| squares.first().map(|([_, y], _)| y >> 1);
        for (level, waiting) in (BLOCK + 1..).zip(&mut self.waiting) {
            if squares.is_empty() || row(waiting) == row(&squares) {
                waiting.append(&mut squares);
                return Ok(());
            }
            squares = self
                .nodes
                .parents(level, std::mem::replace(waiting, squares))?;
        }
        self.waiting
            .extend((!squares.is_empty()).then_some(squares));
        Ok(())
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.end_row()?;
        let (mut waiting, mut squares) = (self.waiting.into_iter(), Vec::new());
        for level in BLOCK + 1.. {
            squares.extend(waiting.next().unwrap_or_default());
            // The root is the four squares that meet at the origin.
            let is_root = waiting.len() == 0
                && squares
                    .iter()
                    .flat_map(|it| it.0)
                    .all(|at| at == -1 || at == 0);
            if is_root {
                squares
                    .iter_mut()
                    .for_each(|it| it.0 = it.0.map(|at| at + 1));
            }
            squares = self.nodes.parents(level, squares)?;
            if is_root {
                break;
            }
        }
        Ok(())
    }
}

impl<W: Write> Nodes<W> {
    /// The squares of a level that hold these of the one below.
    fn parents(&mut self, level: u32, mut squares: Vec<Square>) -> io::Result<Vec<Square>> {
        let parent = |square: &Square| square.0.map(|at| at >> 1);
        squares.sort_unstable_by_key(parent);
        let families = squares.chunk_by(|a, b| parent(a) == parent(b));
        let join = |family: &[Square]| {
            let mut quarters = [0; 4];
            for &([x, y], number) in family {
                quarters[(2 * (y & 1) + (x & 1)) as usize] = number;
            }
            Ok((parent(&family[0]), self.node(level, quarters)?))
        };
        families.map(join).collect()
    }

    /// The number of a square of a block.
    fn square(
        &mut self,
        states: &[[u8; SIDE as usize]; SIDE as usize],
        level: u32,
        [x, y]: [usize; 2],
    ) -> io::Result<u64> {
        if level == 3 {
            let rows = states[y..y + 8].iter().map(|row| &row[x..x + 8]);
            if rows.clone().all(|row| row == [0; 8]) {
                return Ok(0);
            } else if !self.has_small_leaves {
                let bits = rows
                    .flatten()
                    .rfold(0, |bits, &it| bits << 1 | u64::from(it));
                return self.node(0, [bits, 0, 0, 0]);
            }
        }
        let (half, mut quarters) = (1 << (level - 1), [0; 4]);
        for (at, quarter) in quarters.iter_mut().enumerate() {
            let [x, y] = [x + at % 2 * half, y + at / 2 * half];
            *quarter = match level {
                1 => states[y][x].into(),
                _ => self.square(states, level - 1, [x, y])?,
            };
        }
        self.node(level, quarters)
    }

    /// The number of a node, which is written if it is new.
    fn node(&mut self, level: u32, quarters: [u64; 4]) -> io::Result<u64> {
        if quarters == [0; 4] {
            return Ok(0);
        }
        let ([latest, earlier], key, next) = (&mut self.numbers, (level, quarters), self.count + 1);
        if latest.len() == REMEMBERED {
            std::mem::swap(latest, earlier);
            latest.clear();
        }
        let number = *latest
            .entry(key)
            .or_insert_with(|| *earlier.get(&key).unwrap_or(&next));
        self.count = self.count.max(number);
        let [a, b, c, d] = quarters;
        if number == next && level > 0 {
            writeln!(self.out, "{level} {a} {b} {c} {d}")?;
        } else if number == next {
            let mut line = Vec::new();
            for row in &a.to_le_bytes()[..a.ilog2() as usize / 8 + 1] {
                let cells = 0..8 - row.leading_zeros();
                line.extend(cells.map(|x| b".*"[usize::from(row >> x & 1)]));
                line.push(b'$');
            }
            line.push(b'\n');
            self.out.write_all(&line)?;
        }
        Ok(number)
    }
}
