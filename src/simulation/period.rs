//! Runs until the cells repeat, in the same place or in another, on any engine.
//!
//! Each generation is remembered as a 128-bit hash of its live cells, counted from the corner of
//! their box. So the first repeat is found as it happens, and no cells are kept.

use std::fmt;

use rustc_hash::FxHashMap;

use super::Simulation;
use crate::grid::ensure_memory;
use crate::program::Inst;
use crate::program::hash::mix;
use crate::{Boundary, Error, Result};

/// How a world repeats. It displays as a clause for a person.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Period {
    /// The generations after which it is the same again; 1 if it is still, or empty.
    pub generations: u64,
    /// How far it has moved by then, x first. It is all zeros but for a spaceship.
    pub displacement: Vec<i64>,
    /// The first generation that was seen to come again.
    pub since: u64,
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "period {}", self.generations)?;
        if self.displacement.iter().any(|&along| along != 0) {
            let along: Vec<_> = self.displacement.iter().map(i64::to_string).collect();
            write!(f, ", displacement ({})", along.join(", "))?;
        }
        write!(f, ", from generation {}", self.since)
    }
}

/// Generations that follow each other.
#[derive(Default)]
pub(super) struct Sightings {
    /// By its hash, each one's number and the corner of its live cells.
    seen: FxHashMap<[u64; 2], (u64, [i64; 3])>,
    last: Option<u64>,
}

/// Adds to a hash, in which the order of items does not matter.
fn add(hash: &mut [u64; 2], item: [u64; 4]) {
    for (half, seed) in hash.iter_mut().zip([1, 2]) {
        let own = item.into_iter().fold(mix(seed), |it, word| mix(it ^ word));
        *half = half.wrapping_add(own);
    }
}

impl Simulation {
    /// Steps until the cells are as they have been before, or for `limit` generations. On the endless
    /// plane or a torus they may also have moved, all together, as a spaceship does.
    ///
    /// It stops at the first repeat, however the run is cut into calls. Every generation's live cells
    /// are read, so this is far slower than [`Self::step`]. A rule that draws or reads `generation`
    /// is refused, since the same cells need not have the same future there.
    ///
    /// ```
    /// # use cellmill::{Boundary, Grid, Model, Simulation};
    /// let glider = Grid::from_fn([3, 3], |[x, y, _]| y == 2 || x == y + 1);
    /// let life = Simulation::builder(&Model::from_rule("B3/S23")?);
    /// let mut sim = life.boundary(Boundary::Grow).start("alive", glider).build()?;
    /// let period = sim.step_until_periodic(100)?.expect("a glider repeats");
    /// assert_eq!((period.generations, period.displacement), (4, vec![1, 1]));
    /// # Ok::<(), cellmill::Error>(())
    /// ```
    pub fn step_until_periodic(&mut self, limit: u64) -> Result<Option<Period>> {
        self.model
            .ensure_untimed("its cells alone do not tell its future")?;
        let alternates = self.setup.golly.as_ref().is_some_and(|it| it.alternates());
        if !alternates && !self.setup.program.is_certain() {
            return Err(Error::Argument(format!(
                "`{}` draws or reads `generation`, so cells that repeat once need not do so again",
                self.model.name()
            )));
        }
        let end = self.generation.saturating_add(limit);
        if self.search.sightings.last != Some(self.generation) {
            self.search.sightings = Sightings::default();
            self.sight(alternates)?;
        }
        while self.generation < end {
            self.step(1)?;
            if let Some(period) = self.sight(alternates)? {
                self.search.sightings = Sightings::default();
                return Ok(Some(period));
            }
        }
        Ok(None)
    }

    /// Remembers this generation, and tells if it has been seen before.
    fn sight(&mut self, alternates: bool) -> Result<Option<Period>> {
        let (corner, mut hash) = (self.live_box()?.map(|rect| rect.origin), [0; 2]);
        let (is_empty, corner) = (corner.is_none(), corner.unwrap_or_default());
        self.visit_live(|cell, field, code| {
            let [x, y, z] = [0, 1, 2].map(|axis| (cell[axis] - corner[axis]) as u64);
            add(&mut hash, [x, y, z, (field as u64) << 32 | u64::from(code)]);
        })?;
        // What else decides the future: the phase of blocks, and the place wherever that matters.
        let has_blocks = self.setup.program.has_blocks();
        let phase = self.generation & u64::from((has_blocks || alternates) && !is_empty);
        let [x, y, z] = [0, 1, 2].map(|axis| match self.is_uniform_along(axis) {
            true => corner[axis] as u64 & u64::from(has_blocks),
            false => corner[axis] as u64,
        });
        add(&mut hash, [x, y, z, !phase]);

        let Sightings { seen, last } = &mut self.search.sightings;
        if seen.len() == seen.capacity() {
            ensure_memory(128 * seen.len() as u64, "remembering every generation")?;
        }
        *last = Some(self.generation);
        let earlier = seen.insert(hash, (self.generation, corner));
        Ok(earlier.map(|(since, then)| Period {
            generations: self.generation - since,
            displacement: (0..=self.setup.domain.size.last_axis())
                .map(|axis| corner[axis] - then[axis])
                .collect(),
            since,
        }))
    }

    /// Whether cells that are moved along an axis have the same future, moved.
    fn is_uniform_along(&self, axis: usize) -> bool {
        let setup = &self.setup;
        let is_open = setup.plane.is_some_and(|plane| plane.endless[axis]);
        let mut passes = setup.program.passes();
        (is_open || setup.domain.boundary == Boundary::Wrap)
            && setup.mask().is_none()
            && !passes.any(|pass| pass.code.insts.contains(&Inst::Position(axis)))
    }
}
