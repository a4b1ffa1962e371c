//! Stretches a start to the grid as its rows stream past, holding only those still needed.

use std::collections::VecDeque;
use std::str::FromStr;

use crate::error::find_name;
use crate::grid::ensure_memory;
use crate::program::Type;
use crate::{Error, Result};

/// How a start of another size gives values to the grid's cells.
///
/// Nodata takes no part in a value. Bools and variants are never blended: for them, `Bilinear` is
/// `Nearest` and `Average` is `Mode`. A blend of `int`s is rounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Resampling {
    /// `Bilinear` to enlarge a `float` or a `fixed`, and `Average` to shrink one; `Nearest` and
    /// `Mode` for any other field.
    #[default]
    Auto,
    /// The value under the cell's middle.
    Nearest,
    /// The value that covers most of the cell.
    Mode,
    /// A blend of the four values around the cell's middle.
    Bilinear,
    /// The mean over the cell.
    Average,
}

const NAMES: [&str; 5] = ["auto", "nearest", "mode", "bilinear", "average"];

impl std::fmt::Display for Resampling {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.pad(NAMES[*self as usize])
    }
}

impl FromStr for Resampling {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        use Resampling::*;
        let index = find_name("method", &text.to_lowercase(), NAMES)?;
        Ok([Auto, Nearest, Mode, Bilinear, Average][index])
    }
}

/// The cells of the start that one of the grid's draws on, along an axis.
struct Taps {
    first: usize,
    weights: Vec<f64>,
    /// The one under its middle, if nodata there makes it nodata, which keeps a coast in place.
    middle: Option<usize>,
}

impl Taps {
    /// For cell `at` of `to`, from a side of `from`.
    fn new(method: Resampling, at: usize, from: usize, to: usize) -> Self {
        // In units of 1 / `to` of the start's cells, so that edges which meet do so exactly.
        let (at, from, to) = (at as u64, from as u64, to as u64);
        let middle = ((2 * at + 1) * from / (2 * to)) as usize;
        let (first, weights, middle) = match method {
            Resampling::Nearest => (middle, vec![1.0], None),
            Resampling::Bilinear => {
                let place = ((2 * at + 1) * from).saturating_sub(to);
                let place = place.min((from - 1) * 2 * to);
                let part = (place % (2 * to)) as f64 / (2 * to) as f64;
                let weights = [1.0 - part, part].into_iter().filter(|&it| it > 0.0);
                ((place / (2 * to)) as usize, weights.collect(), Some(middle))
            }
            _ => {
                let (start, end) = (at * from, (at + 1) * from);
                let overlap = |cell: u64| (end.min((cell + 1) * to) - start.max(cell * to)) as f64;
                let weights = (start / to..end.div_ceil(to)).map(overlap);
                ((start / to) as usize, weights.collect(), None)
            }
        };
        Self {
            first,
            weights,
            middle,
        }
    }
}

pub(super) struct Resampler {
    columns: Vec<Taps>,
    /// Those of the rows that are yet to be made.
    rows: VecDeque<Taps>,
    made: usize,
    /// The last rows of the start, and the index of the first of them.
    held: VecDeque<Vec<f64>>,
    top: usize,
    blends: bool,
    rounds: bool,
}

impl Resampler {
    pub fn new(method: Resampling, ty: &Type, from: [usize; 2], to: [usize; 2]) -> Result<Self> {
        use Resampling::*;
        let is_real = matches!(ty, Type::Fixed | Type::Float | Type::Double);
        let blends = match method {
            // The doubles of a CD++ model are most often codes.
            Auto => is_real && *ty != Type::Double,
            Bilinear | Average => is_real || matches!(ty, Type::Int { .. }),
            Nearest | Mode => false,
        };
        let held = (from[0] as u64).saturating_mul((from[1] / to[1]) as u64 + 4);
        let taps = (from[1] + 12 * (to[0] + to[1])) as u64;
        ensure_memory(held.saturating_add(taps).saturating_mul(8), "resampling")?;
        let taps = |axis: usize| {
            let method = match method {
                Auto if from[axis] > to[axis] => Average,
                Auto | Bilinear if blends => Bilinear,
                Auto | Bilinear => Nearest,
                other => other,
            };
            (0..to[axis]).map(move |at| Taps::new(method, at, from[axis], to[axis]))
        };
        Ok(Self {
            columns: taps(0).collect(),
            rows: taps(1).collect(),
            made: 0,
            held: VecDeque::new(),
            top: 0,
            blends,
            rounds: !is_real,
        })
    }

    /// Takes the start's next row, and gives any of the grid's that it completes.
    pub fn push(
        &mut self,
        row: &[f64],
        mut visit: impl FnMut(usize, &[f64]) -> Result<()>,
    ) -> Result<()> {
        self.held.push_back(row.into());
        let (end, mut samples) = (self.top + self.held.len(), Vec::new());
        while let Some(down) = self
            .rows
            .front()
            .filter(|it| it.first + it.weights.len() <= end)
        {
            let cells = self
                .columns
                .iter()
                .map(|across| self.cell(across, down, &mut samples));
            visit(self.made, &cells.collect::<Vec<_>>())?;
            self.rows.pop_front();
            self.made += 1;
        }
        let needed = self.rows.front().map_or(end, |next| next.first.min(end));
        self.held.drain(..needed - self.top);
        self.top = needed;
        Ok(())
    }

    /// `samples` is room for each value and its weight.
    fn cell(&self, across: &Taps, down: &Taps, samples: &mut Vec<(f64, f64)>) -> f64 {
        let middle = across.middle.zip(down.middle);
        if middle.is_some_and(|(x, y)| self.held[y - self.top][x].is_nan()) {
            return f64::NAN;
        }
        samples.clear();
        for (row, height) in self.held.range(down.first - self.top..).zip(&down.weights) {
            let cells = row[across.first..].iter().zip(&across.weights);
            let cells = cells.filter(|(number, _)| !number.is_nan());
            samples.extend(cells.map(|(&number, width)| (number, width * height)));
        }
        let weight = |samples: &[(f64, f64)]| samples.iter().map(|it| it.1).sum::<f64>();
        if self.blends {
            let total: f64 = samples.iter().map(|(number, weight)| number * weight).sum();
            let mean = total / weight(samples);
            return if self.rounds { mean.round() } else { mean };
        }
        samples.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
        let votes = samples.chunk_by(|a, b| a.0 == b.0);
        // Of equals this is the last, and so the least value.
        let most = votes.max_by(|a, b| weight(a).total_cmp(&weight(b)));
        most.map_or(f64::NAN, |votes| votes[0].0)
    }
}
