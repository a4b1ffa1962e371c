//! Straight-line code, with loops over neighborhoods.

use super::{Op, Table};

/// A displacement in cells. An axis that the grid lacks is 0.
pub(crate) type Offset = [i32; 3];

/// The result of the instruction with this index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Value(pub u32);

impl Value {
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// Instructions in order; each uses only earlier ones.
///
/// Those between an [`Inst::Loop`] and its [`Inst::Fold`] run once for each offset of the loop's
/// shape, and nothing after the fold uses them. Loops nest. A value is *static* if it comes from
/// constants, loop turns and loop offsets alone.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Code {
    pub insts: Vec<Inst>,
    /// Neighborhoods: never empty, with no repeats, sorted by z, then y, then x.
    pub shapes: Vec<Vec<Offset>>,
    /// The names that the model gave to values, for generated code to keep.
    pub names: Vec<(Value, String)>,
}

/// One step of a computation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Inst {
    Const(u32),
    /// A word of `Inputs::params`. One past the program's own parameters may be any `int`.
    Param(usize),
    /// [`super::Measure::fed`] of this measure, as its last barrier took it.
    Measure(usize),
    /// The low 32 bits of the generation.
    Generation,
    /// This cell's coordinate on an axis; for a block, its top left cell's, always within the grid.
    Position(usize),
    /// The grid's side on an axis.
    Extent(usize),
    /// A field at a static offset.
    Read {
        field: usize,
        at: [Value; 3],
    },
    /// Whether a static offset lies within the grid, as all do when it wraps.
    Inside([Value; 3]),
    /// Operands past the operator's arity repeat the first.
    Op(Op, [Value; 3]),
    /// [`super::Tables::get`], of the program's tables. Only the stages have these.
    Lookup {
        table: Table,
        index: Value,
    },
    /// 32 random bits, from a static call site.
    Random {
        site: Value,
    },
    /// A bool that is true with probability `threshold / 2^32`, or always for `u32::MAX`.
    Chance {
        site: Value,
        threshold: Value,
    },
    /// Opens a loop over this shape. Its value is the turn, from 0.
    Loop {
        shape: usize,
    },
    /// The offset that an open loop is at, along an axis.
    LoopOffset {
        turn: Value,
        axis: usize,
    },
    /// Closes a loop, folding `item` over its turns.
    ///
    /// Each row of the shape is folded from the left, and then the rows in order. That fixes how a
    /// sum of floats rounds, in a way that lets an engine reuse the sum of a row.
    Fold {
        turn: Value,
        fold: Fold,
        float: bool,
        item: Value,
    },
}

/// How many values become one. `any` is the `Max` of bools, and `all` their `Min`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Fold {
    Sum,
    Min,
    Max,
}

impl Fold {
    /// The operator that joins two values.
    pub fn op(self, float: bool) -> Op {
        match (self, float) {
            (Self::Sum, false) => Op::Add,
            (Self::Min, false) => Op::Min,
            (Self::Max, false) => Op::Max,
            (Self::Sum, true) => Op::FloatAdd,
            (Self::Min, true) => Op::FloatMin,
            (Self::Max, true) => Op::FloatMax,
        }
    }

    /// The value that joining leaves any finite value unchanged by. It is finite itself, since a
    /// device promises nothing about infinities.
    pub fn identity(self, float: bool) -> u32 {
        match (self, float) {
            (Self::Sum, _) => 0,
            (Self::Min, false) => i32::MAX as u32,
            (Self::Max, false) => i32::MIN as u32,
            (Self::Min, true) => f32::MAX.to_bits(),
            (Self::Max, true) => f32::MIN.to_bits(),
        }
    }
}

impl Inst {
    /// The values that this instruction uses.
    pub fn operands(&self) -> Vec<Value> {
        match *self {
            Self::Read { at, .. } | Self::Inside(at) => at.to_vec(),
            Self::Op(op, operands) => operands[..op.arity()].to_vec(),
            Self::Random { site: a } | Self::Lookup { index: a, .. } => vec![a],
            Self::Chance { site, threshold } => vec![site, threshold],
            Self::LoopOffset { turn, .. } => vec![turn],
            Self::Fold { turn, item, .. } => vec![turn, item],
            _ => Vec::new(),
        }
    }

    /// This instruction, with each value that it uses replaced.
    pub fn with_operands(mut self, replace: impl Fn(Value) -> Value) -> Self {
        match &mut self {
            Self::Read { at: values, .. } | Self::Inside(values) | Self::Op(_, values) => {
                *values = values.map(replace);
            }
            Self::Random { site: a }
            | Self::Lookup { index: a, .. }
            | Self::LoopOffset { turn: a, .. } => *a = replace(*a),
            Self::Chance {
                site: a,
                threshold: b,
            }
            | Self::Fold {
                turn: a, item: b, ..
            } => (*a, *b) = (replace(*a), replace(*b)),
            _ => {}
        }
        self
    }
}
