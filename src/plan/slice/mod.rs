//! Turns a rule over small values into a boolean circuit, so that one word operation updates 32
//! cells.
//!
//! Range analysis decides how many bits each value needs. Whatever does not vary along a row, such
//! as a parameter or `cell.y`, stays an ordinary word, and is broadcast where it meets the cells.

mod census;
mod circuit;
mod minimize;
mod number;
mod operate;
mod table;

pub(super) use minimize::Minimizer;

use self::circuit::{Bit, Circuit};
use self::minimize::VARIABLES;
use self::number::{MAX_DIGITS, Number};
use self::operate::Sliced;
use self::table::Table;
use super::cells::{self, Cells, Chance};
use super::graph::Graph;
use super::range::{Range, bits_for};
use super::{Layout, Node, Tap};
use crate::program::{Op, Window};

/// A circuit is worth having if it has at most this many gates for each operation on single cells.
pub(super) const MAX_GATES_PER_OP: usize = 16;

/// A circuit is given up on when it is this many gates over that, or has the second many in all.
const MAX_EXCESS_GATES: usize = 2_000;
const MAX_GATES: usize = 100_000;

/// The most different probabilities that one sliced `chance` may have.
const MAX_THRESHOLDS: usize = 32;

/// The new words of every plane, if the state of `cells` can be computed by a circuit.
pub(super) fn state(
    cells: &Cells,
    layout: &Layout,
    minimizer: &mut Minimizer,
) -> Option<(Graph, Vec<Tap>)> {
    let mut slicer = Slicer::run(cells, layout, minimizer, &cells.state)?;
    let mut planes = Vec::new();
    for (field, &tap) in cells.program.fields.iter().zip(&cells.state) {
        let value = slicer.value(tap);
        let circuit = &mut slicer.circuit;
        let number = circuit.as_number(&value)?;
        let digits = circuit.digits(&number, (field.bias() as i32).into(), field.bits());
        planes.extend(digits.into_iter().map(|digit| circuit.word(digit)));
    }
    Some((slicer.circuit.words, planes))
}

/// The sum of `item` over those cells of a word that lie within the grid.
pub(super) fn sum(
    cells: &Cells,
    layout: &Layout,
    minimizer: &mut Minimizer,
    item: Tap,
) -> Option<(Graph, Tap)> {
    let slicer = Slicer::run(cells, layout, minimizer, &[item])?;
    let value = slicer.value(item);
    let mut circuit = slicer.circuit;
    let number = circuit
        .as_number(&value)
        .filter(|number| number.range.signed_bits() <= MAX_DIGITS)?;
    let number = circuit.carry_save(&number);
    let inside = Bit::of(circuit.words.add(Node::Inside));
    let weighted = number.terms.iter().map(|&(weight, bit)| (1 << weight, bit));
    let mut sum = circuit.words.constant(0);
    for (factor, bit) in weighted.chain([(number.bias as u32, Bit::ONE)]) {
        let counted = circuit.and(bit, inside);
        let counted = circuit.word(counted);
        let count = circuit.words.op(Op::PopCount, &[counted]);
        let term = circuit.words.with(Op::Mul, count, factor);
        sum = circuit.words.op(Op::Add, &[sum, term]);
    }
    Some((circuit.words, sum))
}

struct Slicer<'a> {
    cells: &'a Cells<'a>,
    layout: &'a Layout,
    circuit: Circuit<'a>,
    /// The value of each node of the graph over cells that is needed.
    values: Vec<Option<Sliced>>,
}

/// How the nodes that are needed read a node.
#[derive(Clone, Copy, PartialEq)]
enum Use {
    Never,
    /// At just this row and layer, and in the same column: its logic may merge with its readers'.
    At([i32; 3]),
    Shifted,
}

impl<'a> Slicer<'a> {
    fn run(
        cells: &'a Cells,
        layout: &'a Layout,
        minimizer: &'a mut Minimizer,
        roots: &[Tap],
    ) -> Option<Self> {
        let graph = &cells.graph;
        let mut uses = vec![Use::Never; graph.nodes.len()];
        let note = |uses: &mut [Use], tap: &Tap| {
            let known = &mut uses[tap.node as usize];
            let merges = tap.at[0] == 0 && [Use::Never, Use::At(tap.at)].contains(known);
            *known = if merges {
                Use::At(tap.at)
            } else {
                Use::Shifted
            };
        };
        roots.iter().for_each(|root| note(&mut uses, root));
        for id in (0..uses.len()).rev() {
            let parts = cells
                .chances
                .get(&(id as u32))
                .map(|c| [c.row[0], c.row[1], c.threshold, c.from_left]);
            if uses[id] != Use::Never {
                let taps = parts.as_ref().map_or(graph.nodes[id].taps(), |parts| parts);
                taps.iter().for_each(|tap| note(&mut uses, tap));
            }
        }

        let circuit = Circuit::new(Graph::beside(graph), minimizer);
        let mut slicer = Self {
            cells,
            layout,
            circuit,
            values: vec![None; uses.len()],
        };
        let needed = (0..).zip(&uses).filter(|&(_, &how)| how != Use::Never);
        for (done, (id, &how)) in needed.enumerate() {
            if slicer.circuit.gates > MAX_GATES.min(MAX_GATES_PER_OP * done + MAX_EXCESS_GATES) {
                return None;
            }
            let mut value = slicer.node(id)?;
            if how == Use::Shifted || cells.solid.contains(&id) {
                value = slicer.circuit.solid(value);
            }
            slicer.name(id, &value);
            slicer.values[id as usize] = Some(value);
        }
        Some(slicer)
    }

    /// Passes the model's name for a value on to its bits.
    fn name(&mut self, id: u32, value: &Sliced) {
        let Some(name) = self.cells.graph.names.get(&id) else {
            return;
        };
        let taps = match value {
            Sliced::Number(number) => number
                .terms
                .iter()
                .filter_map(|(_, bit)| bit.wire)
                .collect(),
            Sliced::Table(table) => table.words(),
        };
        for tap in taps {
            self.circuit
                .words
                .names
                .entry(tap.node)
                .or_insert_with(|| name.clone());
        }
    }

    fn value(&self, tap: Tap) -> Sliced {
        let value = self.values[tap.node as usize]
            .as_ref()
            .expect("operands come first");
        self.circuit.shifted(value, tap.at)
    }

    /// The word of a value that does not vary along a row.
    fn scalar(&self, tap: Tap) -> Tap {
        match self.value(tap) {
            Sliced::Table(Table { rows, .. }) => rows[0].expect("a scalar has its one row"),
            Sliced::Number(_) => unreachable!("scalars stay words"),
        }
    }

    fn node(&mut self, id: u32) -> Option<Sliced> {
        if let Some(&chance) = self.cells.chances.get(&id) {
            return self
                .chance(chance)
                .map(|bit| Sliced::Number(Number::of(bit)));
        }
        let (node, facts) = (
            self.cells.graph.node(Tap::of(id)),
            self.cells.graph.facts(Tap::of(id)),
        );
        let range = facts.range;
        if !facts.varies[0] {
            let node = node.map_taps(|tap| self.scalar(tap));
            let words = &mut self.circuit.words;
            let word = words.add(node);
            let word = if let Node::Odd(_) = node {
                words.with(Op::And, word, 1)
            } else {
                word
            };
            return Some(Sliced::Table(Table::scalar(words.narrow(word, range))));
        }
        let operands: Vec<Sliced> = node.taps().iter().map(|&tap| self.value(tap)).collect();
        let circuit = &mut self.circuit;
        Some(Sliced::Number(match node {
            Node::Op(op, _) => return circuit.operate(op, &operands, range),
            Node::Load(field) => {
                let planes = self.layout.planes_of(field);
                Number::new(
                    range.low,
                    planes.map(|plane| Bit::of(circuit.words.add(Node::Load(plane)))),
                    range,
                )
            }
            Node::Inside => Number::of(Bit::of(circuit.words.add(node))),
            Node::Odd(_) => Number::of(Bit::of(circuit.words.constant(VARIABLES[0]))),
            Node::Position(_) if range.bits() <= MAX_DIGITS => {
                let column = circuit.words.add(node);
                let digit = |index: u32| match VARIABLES.get(index as usize) {
                    Some(&lanes) => Bit::of(circuit.words.constant(lanes)),
                    None => circuit.broadcast(column, index - 5),
                };
                Number::new(0, (0..range.bits()).map(digit), range)
            }
            Node::Started(_) if range.low == 0 => {
                let number = circuit.as_number(&operands[0])?;
                let digits = circuit.digits(&number, 0, bits_for(range.high));
                let start = |digit| {
                    let word = circuit.word(digit);
                    Bit::of(circuit.words.add(Node::Started(word)))
                };
                Number::new(0, digits.into_iter().map(start), range)
            }
            Node::Scan(..) if range.low == 0 && range.bits() <= MAX_DIGITS => {
                let change = circuit.as_number(&operands[0])?;
                circuit.accumulate(&change, range)
            }
            Node::Census(area, ..) => {
                let bit = circuit.as_bit(&operands[0])?;
                circuit.census(area, bit, range)?
            }
            _ => return None,
        }))
    }

    /// Which of the world's words a word is, and the world's width; unless a slab's words are not the world's.
    fn column(&mut self) -> Option<(Tap, usize)> {
        let (words, width) = (&mut self.circuit.words, self.layout.domain.size.extent()[0]);
        let own = words.add(Node::Position(0));
        let Some(Window { origin, side }) = self.cells.program.windows[0] else {
            return Some((own, width));
        };
        let moved = words.with(Op::Add, own, (origin / 32) as u32);
        match origin < 0 || origin + width as i64 > side as i64 {
            false => Some((moved, side)),
            true => (side % 32 == 0).then(|| (words.with(Op::Mod, moved, side as u32 / 32), side)),
        }
    }

    fn chance(&mut self, chance: Chance) -> Option<Bit> {
        let [thresholds, from_left] =
            [chance.threshold, chance.from_left].map(|tap| self.value(tap));
        let row = chance.row.map(|tap| self.scalar(tap));
        let (column, width) = self.column()?;
        let circuit = &mut self.circuit;
        let (thresholds, from_left) = (circuit.as_table(&thresholds)?, circuit.as_bit(&from_left)?);
        if thresholds.words().len() > MAX_THRESHOLDS {
            return None;
        }
        let stream = cells::stream(&mut circuit.words, row, column, chance.site);
        let mut any = Bit::ZERO;
        for threshold in thresholds.words() {
            let wanted = circuit.test(&thresholds, |_, word| word == threshold);
            let drawn = if from_left == Bit::ZERO {
                let lanes = circuit.word(wanted);
                Bit::of(
                    circuit
                        .words
                        .add(Node::Op(Op::Chance, [stream, threshold, lanes])),
                )
            } else {
                let all = circuit.word(Bit::ONE);
                let own = circuit
                    .words
                    .add(Node::Op(Op::Chance, [stream, threshold, all]));
                let left = draws_to_the_left(
                    &mut circuit.words,
                    (column, width),
                    row,
                    chance.site,
                    threshold,
                    own,
                );
                let drawn = circuit.select(from_left, Bit::of(left), Bit::of(own));
                circuit.and(drawn, wanted)
            };
            any = circuit.or(any, drawn);
        }
        Some(any)
    }
}

/// A word of draws, moved one cell to the right. The draw that comes in is made again, not tapped,
/// since left of the first word lies the last cell of the row, wherever in its word that is.
fn draws_to_the_left(
    words: &mut Graph,
    (column, width): (Tap, usize),
    row: [Tap; 2],
    site: u32,
    threshold: Tap,
    own: Tap,
) -> Tap {
    let (is_first, first_cell) = (
        words.with(Op::Eq, column, 0),
        words.with(Op::Shl, column, 5),
    );
    let width = words.constant(width as u32);
    let after = words.select(is_first, width, first_cell);
    let cell = words.with(Op::Sub, after, 1);
    let (column, lane) = (
        words.with(Op::ShrUnsigned, cell, 5),
        words.with(Op::And, cell, 31),
    );
    let (stream, one) = (cells::stream(words, row, column, site), words.constant(1));
    let lanes = words.op(Op::Shl, &[one, lane]);
    let drawn = words.add(Node::Op(Op::Chance, [stream, threshold, lanes]));
    let entering = words.add(Node::Op(Op::ShrUnsigned, [drawn, lane, drawn]));
    let (entering, moved) = (
        words.narrow(entering, Range::BOOL),
        words.with(Op::Shl, own, 1),
    );
    words.add(Node::Op(Op::Or, [moved, entering, moved]))
}
