//! Says what code computes over a whole box of background cells, without visiting them.
//!
//! The code runs once, on ranges: a position is the box's, and a read is the background. That
//! shows a million empty rows to stay empty, and narrows an `init` down to the cell that it sets.

use super::range::Range;
use crate::grid::{Boundary, Domain, Rect};
use crate::program::{Code, Formula, Inputs, Inst, Op, Pass, Program, Value};

/// What is known of a value over a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Verdict {
    /// It is this word at every cell.
    Is(u32),
    /// Smaller boxes may tell.
    ByPlace,
    Unknown,
}

/// A world in which every cell holds the same values.
#[derive(Clone, Copy)]
pub(crate) struct Outlook<'a> {
    pub program: &'a Program,
    pub domain: Domain,
    pub inputs: Inputs<'a>,
    /// The word last fed for each measure.
    pub fed: &'a [u32],
    /// The value of each field.
    pub background: &'a [u32],
}

impl Outlook<'_> {
    /// The value of a formula.
    pub fn formula(self, formula: &Formula, rect: Rect) -> Verdict {
        let run = Run::new(self, &formula.code, rect, true);
        run.verdict(run.values[formula.value.index()].single())
    }

    /// `Is(0)` if a probe is zero throughout.
    pub fn probe(self, probe: &Pass, rect: Rect) -> Verdict {
        self.writes(probe, rect, |_| 0)
    }

    /// `Is(0)` if a pass is sure to write the `expected` value of each field, whatever is drawn.
    /// `probe` is its [`Pass::unsettled`].
    pub fn pass(self, pass: &Pass, probe: Option<&Pass>, rect: Rect, expected: &[u32]) -> Verdict {
        match probe.map(|probe| self.probe(probe, rect)) {
            None | Some(Verdict::Is(_)) => self.writes(pass, rect, |field| expected[field]),
            Some(doubt) => doubt,
        }
    }

    /// The value of each field after a pass, at one cell, where that can be known.
    pub fn after(self, pass: &Pass, cell: [i64; 3]) -> Vec<u32> {
        let rect = Rect {
            origin: cell,
            extent: [1; 3],
        };
        let (run, mut values) = (
            Run::new(self, &pass.code, rect, true),
            self.background.to_vec(),
        );
        for write in &pass.writes {
            let known = run.values[write.value.index()].single();
            values[write.field] = known.unwrap_or(values[write.field]);
        }
        values
    }

    /// With one of the possible outcomes for each draw.
    fn writes(self, pass: &Pass, mut rect: Rect, expected: impl Fn(usize) -> u32) -> Verdict {
        // A block runs at its top left cell, which may lie just before the box.
        for axis in (0..self.domain.size.sides().len()).filter(|_| pass.block) {
            rect.origin[axis] -= 1;
            rect.extent[axis] += 1;
        }
        let run = Run::new(self, &pass.code, rect, false);
        let mut writes = pass.writes.iter();
        let holds =
            writes.all(|it| run.values[it.value.index()].single() == Some(expected(it.field)));
        run.verdict(holds.then_some(0))
    }
}

/// One run through some code.
struct Run<'a> {
    outlook: Outlook<'a>,
    code: &'a Code,
    rect: Rect,
    /// Whether a draw stands for all its outcomes, or for just one.
    draws: bool,
    values: Vec<Range>,
    /// Whether anything was seen that differs from place to place in the box.
    by_place: bool,
}

impl<'a> Run<'a> {
    fn new(outlook: Outlook<'a>, code: &'a Code, rect: Rect, draws: bool) -> Self {
        let values = vec![Range::FULL; code.insts.len()];
        let mut run = Self {
            outlook,
            code,
            rect,
            draws,
            values,
            by_place: false,
        };
        run.go(0);
        run
    }

    fn verdict(&self, word: Option<u32>) -> Verdict {
        let doubt = if self.by_place {
            Verdict::ByPlace
        } else {
            Verdict::Unknown
        };
        word.map_or(doubt, Verdict::Is)
    }

    /// Runs instructions up to the end, or to the fold that closes the loop that they are in.
    fn go(&mut self, mut index: usize) -> usize {
        while let Some(&inst) = self.code.insts.get(index) {
            let range = match inst {
                Inst::Fold { .. } => break,
                Inst::Loop { shape } => {
                    let folded;
                    (index, folded) = self.fold(index, shape);
                    folded
                }
                inst => self.value(inst),
            };
            self.values[index] = range;
            index += 1;
        }
        index
    }

    /// Runs the loop that opens at `start`, folding rows first as floats need.
    fn fold(&mut self, start: usize, shape: usize) -> (usize, Range) {
        let (mut end, mut turn, mut total) = (start, 0, None);
        for row in self.code.shapes[shape].chunk_by(|a, b| a[1..] == b[1..]) {
            let (mut so_far, mut join) = (None, Op::Add);
            for _ in row {
                self.values[start] = Range::of(turn);
                (end, turn) = (self.go(start + 1), turn + 1);
                let Inst::Fold {
                    fold, float, item, ..
                } = self.code.insts[end]
                else {
                    unreachable!("every loop has its fold")
                };
                let item = self.values[item.index()];
                join = fold.op(float);
                so_far = Some(so_far.map_or(item, |it| apply(join, [it, item, it])));
            }
            total = so_far.map(|row| total.map_or(row, |it| apply(join, [it, row, it])));
        }
        (end, total.expect("a shape is never empty"))
    }

    fn value(&mut self, inst: Inst) -> Range {
        let Outlook {
            program,
            domain,
            inputs,
            fed,
            background,
        } = self.outlook;
        let range = |value: Value| self.values[value.index()];
        let window = |axis: usize| program.windows[axis];
        let side = |axis| window(axis).map_or(domain.size.extent()[axis], |it| it.side) as i64;
        let placed = match inst {
            Inst::Const(word) => return Range::of(word),
            Inst::Param(index) => return Range::of(inputs.params[index]),
            Inst::Measure(index) => return Range::of(fed[index]),
            Inst::Generation => return Range::of(inputs.generation as u32),
            Inst::Extent(axis) => return Range::of(side(axis) as u32),
            Inst::Op(op, operands) => return apply(op, operands.map(range)),
            Inst::Lookup { table, index } => {
                let known = |index| Range::of(program.tables.get(table, index));
                return range(index).single().map_or(Range::of_table(table), known);
            }
            Inst::Random { .. } => {
                return if self.draws {
                    Range::FULL
                } else {
                    Range::of(0)
                };
            }
            Inst::Chance { threshold, .. } => {
                return match range(threshold).single() {
                    Some(u32::MAX) => Range::of(1),
                    Some(word) if word == 0 || !self.draws => Range::of(0),
                    _ => Range::BOOL,
                };
            }
            Inst::LoopOffset { turn, axis } => {
                let Inst::Loop { shape } = self.code.insts[turn.index()] else {
                    unreachable!("an offset belongs to a loop")
                };
                return Range::of(self.code.shapes[shape][range(turn).low as usize][axis] as u32);
            }
            Inst::Position(axis) => {
                let first = self.rect.origin[axis] + window(axis).map_or(0, |it| it.origin);
                let last = first + self.rect.extent[axis] as i64 - 1;
                match [first, last].map(|at| at.div_euclid(side(axis))) {
                    [a, b] if a == b => {
                        // Of a side that is longer still, code sees the low 32 bits.
                        let low = i64::from((first - a * side(axis)) as i32);
                        Range::new(low, low + (last - first))
                    }
                    _ => Range::new(0, side(axis) - 1),
                }
            }
            Inst::Inside(at) => self.inside(at),
            Inst::Read { field, at } if domain.boundary == Boundary::Fixed => {
                let beyond = Range::of(program.fields[field].default);
                apply(
                    Op::Select,
                    [self.inside(at), Range::of(background[field]), beyond],
                )
            }
            Inst::Read { field, .. } => Range::of(background[field]),
            Inst::Loop { .. } | Inst::Fold { .. } => unreachable!("loops are run by `go`"),
        };
        self.by_place |= placed.single().is_none();
        placed
    }

    fn inside(&self, at: [Value; 3]) -> Range {
        let Domain { size, boundary } = self.outlook.domain;
        let fits = |axis: usize| {
            let first = self.rect.origin[axis] + self.values[at[axis].index()].low;
            first >= 0 && first as usize + self.rect.extent[axis] <= size.extent()[axis]
        };
        match boundary == Boundary::Wrap || (0..3).all(fits) {
            true => Range::of(1),
            false => Range::BOOL,
        }
    }
}

/// As [`Range::after`], but making the most of operands that are known.
fn apply(op: Op, ranges: [Range; 3]) -> Range {
    let [a, b, c] = ranges;
    match (op, ranges.map(Range::single)) {
        (_, [Some(a), Some(b), Some(c)]) => Range::of(op.apply([a, b, c])),
        (Op::Select, [Some(condition), ..]) => {
            if condition != 0 {
                b
            } else {
                c
            }
        }
        (Op::Or, [Some(1), ..] | [_, Some(1), _]) if a.is_bool() && b.is_bool() => Range::of(1),
        (Op::FixedMul, [Some(0), ..] | [_, Some(0), _]) => Range::of(0),
        _ => Range::after(op, ranges),
    }
}
