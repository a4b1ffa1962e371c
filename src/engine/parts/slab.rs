//! One slab of a world, as an ordinary world of its own.
//!
//! It has its own rows and a *halo* of its neighbors' on each side, under the world's boundary.
//! Where its edge is not the world's, what it computes is wrong; but the error moves inward no
//! faster than the rule reaches, and the halo is replaced before that gets through.

use std::ops::Range;
use std::sync::Arc;

use crate::Result;
use crate::engine::Engine;
use crate::engine::region::REGION_WORDS;
use crate::grid::{Domain, Patch, Rect};
use crate::plan::Plan;
use crate::program::{Code, Inst, Program, Stage, Window};

pub(super) struct Slab {
    pub engine: Box<dyn Engine>,
    /// In the world's coordinates.
    pub own: Range<i64>,
    /// With the halos, which on a torus may lie past the world's ends.
    pub held: Range<i64>,
    /// Whether any of its halo comes from another rank.
    pub is_outer: bool,
}

/// Where the fed measures start among the words that a slab is given as its parameters.
pub(super) fn first_fed(program: &Program) -> usize {
    program.params.len() + REGION_WORDS
}

/// Makes code read each fed measure as a parameter, since no slab can take one alone.
pub(super) fn unfeed(code: &mut Code, first_fed: usize) {
    for inst in &mut code.insts {
        if let Inst::Measure(index) = *inst {
            *inst = Inst::Param(first_fed + index);
        }
    }
}

/// The plan of the slab that holds these coordinates along an axis. Its stages are the world's passes.
/// The world may itself be a slab.
pub(super) fn plan(world: &Program, domain: Domain, axis: usize, held: &Range<i64>) -> Plan {
    let (mut extent, mut program) = (domain.size.extent(), world.clone());
    let outer = world.windows[axis].unwrap_or(Window {
        origin: 0,
        side: extent[axis],
    });
    program.windows[axis] = Some(Window {
        origin: outer.origin + held.start,
        ..outer
    });
    extent[axis] = (held.end - held.start) as usize;
    program.stages.retain_mut(|stage| match stage {
        Stage::Pass(pass) => {
            unfeed(&mut pass.code, first_fed(world));
            true
        }
        Stage::Measure(_) => false,
    });
    let size = domain.size.with_extent(extent);
    Plan::new(Arc::new(program), Domain { size, ..domain })
}

impl Slab {
    /// Its own cells of a box, if it has any, at the world's coordinates.
    pub fn read(&mut self, field: usize, rect: Rect, axis: usize) -> Result<Option<Patch>> {
        let Some(own) = rect.cut(axis, self.own.clone()) else {
            return Ok(None);
        };
        let mut patch = self
            .engine
            .read(field, shifted(own, axis, -self.held.start))?;
        patch.rect = own;
        Ok(Some(patch))
    }

    /// Takes a patch that it holds all of, as if that lay `shift` further along the axis.
    pub fn take(&mut self, field: usize, mut patch: Patch, axis: usize, shift: i64) -> Result<()> {
        patch.rect = shifted(patch.rect, axis, shift - self.held.start);
        self.engine.write(field, &patch)
    }

    /// What is its own of some boxes of its engine, at the world's coordinates.
    pub fn placed(&self, rects: impl IntoIterator<Item = Rect>, axis: usize) -> Vec<Rect> {
        let place = |rect| shifted(rect, axis, self.held.start).cut(axis, self.own.clone());
        rects.into_iter().filter_map(place).collect()
    }
}

fn shifted(mut rect: Rect, axis: usize, by: i64) -> Rect {
    rect.origin[axis] += by;
    rect
}
