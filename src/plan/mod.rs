//! How a program is run: its storage, and the kernels that step it. Nothing here needs a device.
//!
//! A pass becomes a graph over cells (`cells`), which becomes a graph over words, either as a
//! circuit (`slice`) or a cell at a time (`unpack`). This module decides which.

#[cfg(feature = "scenarios")]
mod batch;
mod blocks;
mod build;
mod cells;
#[cfg(feature = "gpu")]
mod doubts;
mod fusion;
mod graph;
mod kernel;
mod layout;
mod outlook;
mod range;
mod reduce;
mod slice;
mod sweep;
#[cfg(test)]
mod tests;
mod transfer;
mod unpack;

use std::sync::Arc;

#[cfg(feature = "scenarios")]
pub(crate) use batch::{Batched, Batching};
pub(crate) use fusion::Work;
#[cfg(feature = "gpu")]
pub(crate) use graph::Source;
pub(crate) use kernel::{Area, Kernel, Node, Scan, Sink, Tap};
pub(crate) use layout::{Layout, Piece};
pub(crate) use outlook::{Outlook, Verdict};
pub(crate) use sweep::{Sweep, Uniforms};

use self::cells::Cells;
use self::fusion::Profile;
use self::slice::{MAX_GATES_PER_OP, Minimizer};
use crate::grid::Domain;
use crate::program::Program;

/// The widest field that is sliced. Past it, adders cost more than words of one cell do.
const MAX_SLICED_BITS: u32 = 8;

/// A `chance` hashes about ten bit planes before all its lanes are decided.
const OPERATIONS_PER_CHANCE: usize = 40;

/// One program's layout over one domain, and a source of kernels for it.
#[derive(Clone)]
pub(crate) struct Plan {
    pub program: Arc<Program>,
    pub layout: Layout,
    /// For each stage; a barrier's is unused.
    profiles: Vec<Profile>,
    /// How far any one pass or measure may reach.
    reach: [u32; 3],
    minimizer: Minimizer,
    /// Whether kernels may have a [`Node::Census`].
    loops: bool,
}

impl Plan {
    pub fn new(program: Arc<Program>, domain: Domain) -> Self {
        let layout = |sliced| Layout::new(&program.fields, domain, sliced);
        let (wide, sliced) = (layout(false), layout(true));
        let (profiles, reach, minimizer) = Default::default();
        let mut plan = Self {
            program: program.clone(),
            layout: wide,
            profiles,
            reach,
            minimizer,
            loops: false,
        };
        plan.profiles = plan
            .profile_stages()
            .expect("every pass runs a cell at a time");
        if program
            .fields
            .iter()
            .all(|field| field.bits() <= MAX_SLICED_BITS)
        {
            let wide = std::mem::replace(&mut plan.layout, sliced);
            let nodes =
                |profiles: &[Profile]| profiles.iter().map(|profile| profile.nodes).sum::<usize>();
            match plan.profile_stages() {
                Some(circuits) if nodes(&circuits) <= MAX_GATES_PER_OP * nodes(&plan.profiles) => {
                    plan.profiles = circuits;
                }
                _ => plan.layout = wide,
            }
        }
        let mut cells = Cells::new(&program, domain);
        for code in program
            .init
            .iter()
            .map(|init| &init.code)
            .chain(program.measures.iter().map(|m| &m.formula.code))
        {
            cells.run(code, None);
        }
        plan.reach = std::array::from_fn(|axis| plan.reach[axis].max(cells.looked[axis]));
        plan
    }

    /// The plan for an engine that would rather count a large shape in a loop than by a tap for
    /// each cell of its outline. The loop knows only some grids.
    #[cfg(feature = "gpu")]
    pub fn with_loops(mut self) -> Self {
        use crate::grid::Boundary;
        let Domain { size, boundary } = self.layout.domain;
        let is_known =
            boundary == Boundary::Fixed || boundary == Boundary::Wrap && size.extent()[0] >= 128;
        self.loops = self.layout.sliced && is_known;
        self
    }

    /// The operations in a generation, for each word.
    pub fn operations(&self) -> usize {
        self.profiles.iter().map(|profile| profile.nodes).sum()
    }

    /// As [`Self::operations`], but counting each draw as the many that it takes.
    pub fn effort(&self) -> f64 {
        self.profiles
            .iter()
            .map(|it| it.nodes + OPERATIONS_PER_CHANCE * it.chances)
            .sum::<usize>() as f64
    }

    /// The operations in a generation, over the whole grid.
    #[cfg(feature = "gpu")]
    pub fn cost(&self) -> u64 {
        let words = (self.layout.row_words() as u64).saturating_mul(self.layout.rows() as u64);
        words.saturating_mul(self.operations() as u64)
    }

    /// The plan in a line for a user.
    pub fn describe(&self, depth: u32) -> String {
        let counted = |count: usize, noun: &str| {
            format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
        };
        let storage = match self.layout.sliced {
            true => format!(
                "bit-sliced, {} a cell",
                counted(self.layout.planes(), "bit")
            ),
            false => format!("{} a cell", counted(self.layout.planes(), "word")),
        };
        let pace = match depth {
            1 => format!(
                "{} a generation",
                counted(self.generation().len(), "kernel")
            ),
            _ => format!("{depth} generations a kernel"),
        };
        let tables = match self.program.tables.words().len() {
            0 => String::new(),
            words => format!("look-ups in tables of {words} words, "),
        };
        format!(
            "{storage}, {tables}{} a word, {pace}",
            counted(self.operations(), "operation")
        )
    }
}
