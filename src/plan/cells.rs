//! Turns passes into a graph over single cells, with no thought yet of how fields are stored.
//!
//! Here `Load` is a field's value, masks are bools, and offsets count cells. Loops are unrolled by
//! running the code on taps in place of numbers. Passes applied one after another are fused.

use rustc_hash::{FxHashMap, FxHashSet};

use super::blocks::{Block, Form, Sharing};
use super::graph::{Graph, Source};
use super::range::Range;
use super::{Node, Tap, reduce};
use crate::grid::{Boundary, Domain};
use crate::program::{Code, Formula, Inst, Offset, Op, Pass, Program, Value, Window, draw};

/// A `chance`, taken apart so that it can be drawn for 32 cells at once.
#[derive(Clone, Copy)]
pub(super) struct Chance {
    /// The hash of the generation and the row, and the key that the column is added to.
    pub row: [Tap; 2],
    pub site: u32,
    pub threshold: Tap,
    /// Whether the draw is that of the cell to the left, as in the right half of a block.
    pub from_left: Tap,
}

/// The stream of a call site in a word's worth of cells, as `Draws` defines it.
pub(super) fn stream(graph: &mut Graph, [row, key]: [Tap; 2], column: Tap, site: u32) -> Tap {
    let step = graph.with(Op::Mul, column, draw::STRIDE);
    let column = graph.op(Op::Add, &[key, step]);
    let place = graph.op(Op::Xor, &[row, column]);
    let place = graph.op(Op::Mix, &[place]);
    graph.with(Op::Add, place, draw::site_offset(site))
}

/// How one pass is to be lowered.
#[derive(Clone, Copy, Default)]
pub(super) struct Manner {
    /// The number of generations since the kernel's first.
    pub generation: u32,
    pub form: Form,
    /// Whether the pass is known to read no cell but its own.
    pub pointwise: bool,
    pub may_scan: bool,
    /// Whether a count may be a [`Node::Census`].
    pub may_loop: bool,
}

/// A graph being built, and each field's value after the passes so far.
pub(super) struct Cells<'a> {
    pub program: &'a Program,
    pub domain: Domain,
    pub graph: Graph,
    pub state: Vec<Tap>,
    /// Values that are better computed once, as bits, than merged into the logic that uses them.
    pub solid: FxHashSet<u32>,
    pub chances: FxHashMap<u32, Chance>,
    /// How far any code has looked, even where what it saw was then simplified away.
    pub looked: [u32; 3],
    pub(super) manner: Manner,
    pub(super) sharing: Sharing,
}

/// One run through some code.
struct Frame<'a> {
    code: &'a Code,
    block: Option<Block>,
    values: Vec<Tap>,
}

impl<'a> Cells<'a> {
    pub fn new(program: &'a Program, domain: Domain) -> Self {
        let mut graph = Graph::default();
        graph.tables = program.tables.clone();
        let load = |(index, field): (usize, &crate::program::Field)| {
            let load = graph.add(Node::Load(index));
            graph.names.insert(load.node, field.name.clone());
            graph.narrow(load, Range::of_type(&field.ty))
        };
        let state = program.fields.iter().enumerate().map(load).collect();
        let (solid, chances, looked, manner, sharing) = Default::default();
        Self {
            program,
            domain,
            graph,
            state,
            solid,
            chances,
            looked,
            manner,
            sharing,
        }
    }

    /// Applies a pass to the state.
    pub fn apply(&mut self, pass: &Pass, manner: Manner) {
        self.manner = manner;
        let written = if pass.block {
            self.block_writes(pass)
        } else {
            let values = self.run(&pass.code, None);
            pass.writes
                .iter()
                .map(|write| (write.field, values[write.value.index()]))
                .collect()
        };
        for (field, value) in written {
            self.solid.insert(value.node);
            self.state[field] = value;
        }
    }

    pub fn formula(&mut self, formula: &Formula, manner: Manner) -> Tap {
        self.manner = manner;
        self.run(&formula.code, None)[formula.value.index()]
    }

    /// Whether any write of a pass is not zero.
    pub fn probe(&mut self, pass: &Pass) -> Tap {
        self.manner = Manner::default();
        let block = pass.block.then_some(Block::Gathered);
        let values = self.run(&pass.code, block);
        let mut any = self.graph.constant(0);
        for write in &pass.writes {
            let zero = self.graph.with(Op::Eq, values[write.value.index()], 0);
            let fires = self.graph.with(Op::Xor, zero, 1);
            any = self.graph.op(Op::Or, &[any, fires]);
        }
        let runs = if pass.block {
            self.block_runs(pass)
        } else {
            any
        };
        self.graph.op(Op::And, &[any, runs])
    }

    /// The bool that is true within the grid.
    pub fn inside(&mut self) -> Tap {
        let inside = self.graph.add(Node::Inside);
        self.graph.narrow(inside, Range::BOOL)
    }

    /// A field as a pass sees it, at any cell of the endless grid.
    pub(super) fn seen(&mut self, field: usize) -> Tap {
        if self.domain.boundary != Boundary::Fixed || self.manner.pointwise {
            return self.state[field];
        }
        let inside = self.inside();
        let default = self.graph.constant(self.program.fields[field].default);
        let seen = self.graph.select(inside, self.state[field], default);
        self.solid.insert(seen.node);
        seen
    }

    /// The taps of all the values of some code.
    pub(super) fn run(&mut self, code: &Code, block: Option<Block>) -> Vec<Tap> {
        let values = vec![self.graph.constant(0); code.insts.len()];
        let mut frame = Frame {
            code,
            block,
            values,
        };
        self.run_from(&mut frame, 0);
        for (value, name) in &code.names {
            let node = frame.values[value.index()].node;
            self.graph.names.entry(node).or_insert_with(|| name.clone());
        }
        frame.values
    }

    /// Runs instructions up to the end, or to the fold that closes the loop that they are in.
    fn run_from(&mut self, frame: &mut Frame, mut index: usize) -> usize {
        while let Some(&inst) = frame.code.insts.get(index) {
            let value = match inst {
                Inst::Fold { .. } => break,
                Inst::Loop { shape } => {
                    let (end, folded) = self.unroll(frame, index, &frame.code.shapes[shape]);
                    index = end;
                    folded
                }
                inst => self.value(frame, inst),
            };
            frame.values[index] = value;
            index += 1;
        }
        index
    }

    /// Runs the loop that opens at `start`, and gives the index and the value of its fold.
    fn unroll(&mut self, frame: &mut Frame, start: usize, shape: &[Offset]) -> (usize, Tap) {
        let mut items = Vec::with_capacity(shape.len());
        loop {
            frame.values[start] = self.graph.constant(items.len() as u32);
            let end = self.run_from(frame, start + 1);
            let Inst::Fold {
                fold, float, item, ..
            } = frame.code.insts[end]
            else {
                unreachable!("every loop has its fold")
            };
            items.push(frame.values[item.index()]);
            if items.len() == shape.len() {
                let is_flat = self.domain.size.sides().len() == 2;
                let means = reduce::Means {
                    scans: is_flat && self.manner.may_scan,
                    loops: is_flat && self.manner.may_loop,
                };
                return (
                    end,
                    match float {
                        true => reduce::in_order(&mut self.graph, fold.op(true), shape, &items),
                        false => self
                            .shared_fold(fold.op(false), &items)
                            .unwrap_or_else(|| reduce::freely(&mut self.graph, fold, items, means)),
                    },
                );
            }
        }
    }

    fn fixed_word(&self, frame: &Frame, value: Value) -> u32 {
        self.graph
            .as_const(frame.values[value.index()])
            .expect("a static value")
    }

    fn value(&mut self, frame: &Frame, inst: Inst) -> Tap {
        let tap = |value: Value| frame.values[value.index()];
        match inst {
            Inst::Const(word) => self.graph.constant(word),
            Inst::Extent(axis) => self.graph.constant(self.side(axis) as u32),
            Inst::Param(index) => {
                let tap = self.graph.source(Source::Param(index));
                let Some(param) = self.program.params.get(index) else {
                    return tap;
                };
                self.graph.names.insert(tap.node, param.name.clone());
                self.graph.narrow(tap, Range::of_type(&param.ty))
            }
            Inst::Measure(index) => self.graph.add(Node::Measure(index)),
            Inst::Generation => self
                .graph
                .source(Source::Generation(self.manner.generation)),
            Inst::Position(axis) => self.position(axis, frame.block),
            Inst::Op(op, operands) if self.manner.form == Form::Shared => {
                self.shared_op(op, operands.map(tap))
            }
            Inst::Op(op, operands) => self.graph.op(op, &operands.map(tap)),
            Inst::Lookup { table, index } => match self.graph.as_const(tap(index)) {
                Some(index) => self.graph.constant(self.program.tables.get(table, index)),
                None => {
                    let Tap { node, at } = tap(index);
                    self.graph.add(Node::Lookup(table, Tap::of(node))).moved(at)
                }
            },
            Inst::Read { field, at } => {
                let seen = self.seen(field);
                self.look(frame, seen, at)
            }
            Inst::Inside(_) if self.domain.boundary == Boundary::Wrap => self.graph.constant(1),
            Inst::Inside(at) => {
                let inside = self.inside();
                self.look(frame, inside, at)
            }
            Inst::Random { site } => {
                let (_, stream, lane) = self.stream(frame.block, self.fixed_word(frame, site));
                let step = self.graph.with(Op::Mul, lane, draw::STRIDE);
                let counter = self.graph.op(Op::Add, &[stream, step]);
                self.graph.op(Op::Mix, &[counter])
            }
            Inst::Chance { site, threshold } => {
                self.chance(frame.block, self.fixed_word(frame, site), tap(threshold))
            }
            Inst::LoopOffset { turn, axis } => {
                let Inst::Loop { shape } = frame.code.insts[turn.index()] else {
                    unreachable!("an offset belongs to a loop")
                };
                let offset = frame.code.shapes[shape][self.fixed_word(frame, turn) as usize];
                self.graph.constant(offset[axis] as u32)
            }
            Inst::Loop { .. } | Inst::Fold { .. } => unreachable!("loops are run by `run_from`"),
        }
    }

    /// An image at a static offset from this cell, or from its block's top left cell.
    fn look(&mut self, frame: &Frame, image: Tap, at: [Value; 3]) -> Tap {
        let offset = at.map(|value| self.fixed_word(frame, value) as i32);
        for (looked, distance) in self.looked.iter_mut().zip(offset) {
            *looked = distance.unsigned_abs().max(*looked);
        }
        match frame.block {
            Some(block) => self.block_read(block, image, offset),
            None => self.graph.shift(image, offset),
        }
    }

    /// The coordinate in the world of this cell, or of its block's top left one.
    fn position(&mut self, axis: usize, block: Option<Block>) -> Tap {
        let (own, side) = (self.world_position(axis), self.side(axis));
        if block.is_none() || side == 1 {
            return own;
        }
        let second = self.is_second(axis);
        let corner = self.graph.op(Op::Sub, &[own, second]);
        let (wraps, last) = (
            self.graph.with(Op::Lt, corner, 0),
            self.graph.constant(side as u32 - 1),
        );
        let corner = self.graph.select(wraps, last, corner);
        self.graph.narrow(corner, Range::new(0, side as i64 - 1))
    }

    /// The world's side.
    fn side(&self, axis: usize) -> usize {
        let own = self.domain.size.extent()[axis];
        self.program.windows[axis].map_or(own, |window| window.side)
    }

    fn world_position(&mut self, axis: usize) -> Tap {
        let own = self.own_position(axis);
        let Some(Window { origin, side }) = self.program.windows[axis] else {
            return own;
        };
        let (graph, side) = (&mut self.graph, side as i64);
        let mut at = graph.with(Op::Add, own, origin as u32);
        if origin < 0 {
            let (is_before, after) = (
                graph.with(Op::Lt, at, 0),
                graph.with(Op::Add, at, side as u32),
            );
            at = graph.select(is_before, after, at);
        }
        if origin + self.domain.size.extent()[axis] as i64 > side {
            let (is_in, before) = (
                graph.with(Op::Lt, at, side as u32),
                graph.with(Op::Sub, at, side as u32),
            );
            at = graph.select(is_in, at, before);
        }
        graph.narrow(at, Range::new(0, side - 1))
    }

    /// The coordinate in the grid.
    fn own_position(&mut self, axis: usize) -> Tap {
        let side = self.domain.size.extent()[axis] as i64;
        if side == 1 {
            return self.graph.constant(0);
        }
        let own = self.graph.add(Node::Position(axis));
        self.graph.narrow(own, Range::new(0, side - 1))
    }

    /// The row's hash and key, this cell's stream, and its lane in that stream's words.
    fn stream(&mut self, block: Option<Block>, site: u32) -> ([Tap; 2], Tap, Tap) {
        let [x, y, z] = [0, 1, 2].map(|axis| self.position(axis, block));
        let graph = &mut self.graph;
        let keys = [0, 1].map(|which| graph.source(Source::Key(self.manner.generation, which)));
        let step = graph.with(Op::Mul, z, draw::STRIDE);
        let layer = graph.op(Op::Add, &[keys[0], step]);
        let layer = graph.op(Op::Mix, &[layer]);
        let row = graph.op(Op::Xor, &[layer, y]);
        let row = [graph.op(Op::Mix, &[row]), keys[1]];
        let (column, lane) = (graph.with(Op::Shr, x, 5), graph.with(Op::And, x, 31));
        (row, stream(graph, row, column, site), lane)
    }

    fn chance(&mut self, block: Option<Block>, site: u32, threshold: Tap) -> Tap {
        if let Some(certain @ (0 | u32::MAX)) = self.graph.as_const(threshold) {
            return self.graph.constant(certain & 1);
        }
        let (row, stream, lane) = self.stream(block, site);
        let from_left = if block.is_some() {
            self.is_second(0)
        } else {
            self.graph.constant(0)
        };
        let graph = &mut self.graph;
        let one = graph.constant(1);
        let lanes = graph.op(Op::Shl, &[one, lane]);
        // Added as they are, so that the node stands at this very cell, as its parts do.
        let drawn = graph.add(Node::Op(Op::Chance, [stream, threshold, lanes]));
        let bit = graph.add(Node::Op(Op::ShrUnsigned, [drawn, lane, drawn]));
        // On a grid one cell wide, a draw is an ordinary word, which the cell's copies in a halo share.
        if graph.facts(stream).varies[0] {
            self.chances.insert(
                bit.node,
                Chance {
                    row,
                    site,
                    threshold,
                    from_left,
                },
            );
        }
        graph.narrow(bit, Range::BOOL)
    }
}
