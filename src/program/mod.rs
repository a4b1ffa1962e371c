//! What a model means: the checked form that every front end ends in, and every engine starts from.
//!
//! Every value is one 32-bit word: a bool is 0 or 1, a variant its number, an `int` or a `fixed`
//! two's complement, and a `float` its IEEE bits. Types are checked before this point, and live on
//! in the choice of [`Op`]. Code has no branches: functions are inlined, and `if` is [`Op::Select`].

mod bounds;
mod build;
mod code;
pub(crate) mod color;
pub(crate) mod draw;
mod exact;
pub(crate) mod fixed;
pub(crate) mod hash;
mod levels;
pub(crate) mod noise;
mod op;
mod replace;
mod require;
mod settle;
mod tables;
mod timing;

pub(crate) use build::Builder;
pub(crate) use code::{Code, Fold, Inst, Offset, Value};
pub(crate) use levels::{Level, Levels, Phase, Sides};
pub(crate) use op::{Kind, Op};
pub(crate) use require::Requirement;
pub(crate) use tables::{Table, Tables};
pub(crate) use timing::{Effect, InputPort, OutputPort, Reaction, Statement, Target, Timing, Zone};

use std::sync::Arc;

use crate::grid::Domain;

/// The name of the field that [`Program::mask`] finds. No model can spell it.
pub(crate) const MASK: &str = "no data";

/// A whole model.
#[derive(Clone, Debug)]
pub(crate) struct Program {
    pub doc: String,
    /// The default size and boundary. The number of dimensions cannot be overridden.
    pub domain: Domain,
    /// Whether the grid is drawn as hexagons.
    pub hex: bool,
    /// How many generations a run takes when the caller does not say.
    pub steps: Option<u64>,
    pub fields: Vec<Field>,
    /// Those of [`Role::User`] come first.
    pub params: Vec<Param>,
    pub requirements: Vec<Requirement>,
    pub measures: Vec<Measure>,
    /// What runs before `init`. Only a [`Builder`](crate::Builder) honors them.
    pub levels: Arc<Levels>,
    /// Runs once, over fields at their defaults or as supplied. Never a block pass.
    pub init: Option<Pass>,
    /// One generation, in order.
    pub stages: Vec<Stage>,
    /// What its passes look up.
    pub tables: Tables,
    /// Its ports, and its rule if that has delays.
    pub timing: Timing,
    /// A cell's color as `0xAARRGGBB`. It reads no draw, measure or table.
    pub color: Option<Formula>,
    /// Set for each axis along which the grid is only a slab of the world. Only a plan honors them.
    pub windows: [Option<Window>; 3],
}

/// Where a slab lies in its world, for positions, extents and draws to be the world's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Window {
    /// The world's coordinate of the slab's 0. A slab of a torus may start before 0 or run past
    /// the end, by less than a side.
    pub origin: i64,
    /// The world's side.
    pub side: usize,
}

impl Program {
    /// The passes of one generation, in order.
    pub fn passes(&self) -> impl Iterator<Item = &Pass> {
        self.stages.iter().filter_map(Stage::pass)
    }

    /// Sets the parameter that `grid.wraps` reads, if there is one.
    pub fn tell_wrapping(&self, params: &mut [u32], wraps: bool) {
        if let Some(index) = self.params.iter().position(|it| it.role == Role::Wraps) {
            params[index] = wraps.into();
        }
    }

    /// The number of passes that come before a stage.
    pub fn passes_before(&self, stage: usize) -> usize {
        self.stages[..stage].iter().filter_map(Stage::pass).count()
    }

    /// The hidden field that is true at cells outside the world, if there are any.
    pub fn mask(&self) -> Option<usize> {
        self.fields.iter().position(|field| field.name == MASK)
    }

    /// The field that pictures and files show unless they are told another. It is the first, but a
    /// CD++ model may leave that one unused, and then its measures count another.
    pub fn main_field(&self) -> usize {
        let measures = self
            .measures
            .iter()
            .filter(|_| self.fields[0].ty == Type::Double);
        let mut insts = measures.flat_map(|measure| &measure.formula.code.insts);
        let read = insts.find_map(|inst| match inst {
            Inst::Read { field, .. } => Some(*field),
            _ => None,
        });
        read.unwrap_or(0)
    }

    /// Whether any pass runs on Margolus blocks.
    pub fn has_blocks(&self) -> bool {
        self.passes().any(|pass| pass.block)
    }
}

/// The type of a field or a parameter.
#[derive(Clone, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Type {
    Bool,
    /// Both bounds are included; a plain `int` has those of `i32`.
    Int {
        low: i32,
        high: i32,
    },
    Enum {
        name: String,
        variants: Vec<String>,
    },
    Fixed,
    Float,
    /// Only CD++ has these. Code sees a double's high word, and a patch carries the low one too.
    Double,
}

impl Type {
    /// The least and greatest word of this type, read as `i32`.
    pub fn bounds(&self) -> (i32, i32) {
        match self {
            Self::Bool => (0, 1),
            Self::Int { low, high } => (*low, *high),
            Self::Enum { variants, .. } => (0, variants.len() as i32 - 1),
            Self::Fixed | Self::Float | Self::Double => (i32::MIN, i32::MAX),
        }
    }

    /// Whether a word is one of its values.
    pub fn has(&self, word: u32) -> bool {
        let (low, high) = self.bounds();
        (low..=high).contains(&(word as i32))
    }

    /// How its words are folded.
    #[cfg(feature = "gpu")]
    pub fn number(&self) -> Number {
        match self {
            Self::Fixed => Number::Fixed,
            Self::Float | Self::Double => Number::Float,
            _ => Number::Int,
        }
    }
}

/// One value a cell.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Field {
    pub name: String,
    pub doc: String,
    pub ty: Type,
    pub default: u32,
}

impl Field {
    /// The bits of this field's codes, from 1 to 32.
    pub fn bits(&self) -> u32 {
        let (low, high) = self.ty.bounds();
        (32 - high.abs_diff(low).leading_zeros()).max(1)
    }

    /// The value whose code is zero.
    pub fn bias(&self) -> u32 {
        if self.bits() == 32 {
            0
        } else {
            self.ty.bounds().0 as u32
        }
    }

    /// The code that stores a value of this field in [`Self::bits`] bits.
    pub fn encode(&self, value: u32) -> u32 {
        value.wrapping_sub(self.bias())
    }

    pub fn decode(&self, code: u32) -> u32 {
        code.wrapping_add(self.bias())
    }
}

/// A value that the host supplies to each step.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Param {
    pub name: String,
    pub doc: String,
    pub ty: Type,
    pub default: u32,
    /// The least and the greatest word of a real one, if it declares them.
    pub range: Option<[u32; 2]>,
    pub unit: String,
    pub role: Role,
}

/// Who sets a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Role {
    /// The caller, by name.
    User,
    /// Nobody: it is a hash of the seed, for draws that ignore the generation.
    Seed,
    /// Nobody: it says whether the grid wraps.
    Wraps,
    /// A timed engine: it is the time in seconds, as a float.
    Seconds,
    /// A timed engine: it is the time in whole units of this many nanoseconds.
    Clock(u64),
    /// An input port: it is the value that has come.
    Arrival,
}

impl Param {
    /// Its word before the caller sets any.
    pub fn initial(&self, seed: u64) -> u32 {
        match self.role {
            Role::Seed => draw::Draws::new(seed, u64::MAX).keys[0],
            _ => self.default,
        }
    }
}

/// A part of a generation.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Stage {
    Pass(Pass),
    /// A barrier: takes this measure, for [`Inst::Measure`] in the passes after it.
    Measure(usize),
}

impl Stage {
    pub fn pass(&self) -> Option<&Pass> {
        match self {
            Self::Pass(pass) => Some(pass),
            Self::Measure(_) => None,
        }
    }
}

/// A local rule, applied everywhere at once.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Pass {
    pub name: String,
    /// Whether the code runs once for each Margolus block, at its top left cell.
    pub block: bool,
    /// Whether blocks that stick out over an edge run too. Their writes beyond it are dropped, and
    /// one that starts at -1 has the position and the draws that it would have on a torus.
    pub overhangs: bool,
    pub code: Code,
    /// At most one for each field and corner.
    pub writes: Vec<Write>,
}

impl Pass {
    /// Whether it writes this field.
    pub fn sets(&self, field: usize) -> bool {
        self.writes.iter().any(|write| write.field == field)
    }
}

/// The value that a field has after a pass, already within the field's bounds.
#[derive(Clone, Copy, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Write {
    pub field: usize,
    /// Which cell of the block; zero in other passes.
    pub corner: Offset,
    pub value: Value,
}

/// One value computed at every cell.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Formula {
    pub code: Code,
    pub value: Value,
}

/// A formula folded over the whole grid.
#[derive(Clone, Debug)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Measure {
    pub name: String,
    pub doc: String,
    /// `Sum`, `Min` or `Max`. A count is a sum of bools.
    pub fold: Fold,
    /// Whether the sum is divided by the number of cells.
    pub mean: bool,
    /// That number, where the formula leaves some of the grid's cells out.
    pub over: Option<u64>,
    pub number: Number,
    pub formula: Formula,
}

/// The type of the values that a measure folds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Number {
    Int,
    Fixed,
    Float,
}

/// The fold of a measure over a grid, before any division.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Total {
    /// Of `int` or `fixed` words; exact.
    Whole(i64),
    Real(f64),
}

impl Measure {
    /// What its total is divided by, on a grid of this many cells.
    pub fn divisor(&self, cells: u64) -> u64 {
        match self.mean {
            true => self.over.unwrap_or(cells).max(1),
            false => 1,
        }
    }

    /// The word that a pass reads for this measure. A sum saturates at 32 bits; a mean of `fixed`
    /// rounds down, and any other mean is a `float`.
    pub fn fed(&self, total: Total, cells: u64) -> u32 {
        let divisor = self.divisor(cells);
        match total {
            Total::Real(real) => ((real / divisor as f64) as f32).to_bits(),
            Total::Whole(whole) if self.mean && self.number == Number::Int => {
                ((whole as f64 / divisor as f64) as f32).to_bits()
            }
            Total::Whole(whole) => {
                let quotient = whole.div_euclid(divisor as i64);
                quotient.clamp(i32::MIN.into(), i32::MAX.into()) as u32
            }
        }
    }
}

/// What a program reads besides its cells.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Inputs<'a> {
    pub seed: u64,
    /// The number of steps done.
    pub generation: u64,
    pub params: &'a [u32],
}
