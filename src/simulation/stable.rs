//! Runs until no cell can change again, and finds the exact generation, on any engine.
//!
//! The cells are *settled* if a generation (or two, to see both block phases) leaves them as they
//! were, and no draw or `generation` could have made it otherwise. Settled cells stay settled, so
//! the engine runs at full speed in batches, and only the last batch is searched.

use super::Simulation;
use super::period::Sightings;
use crate::Result;
use crate::engine::STRIDE;
use crate::engine::Slot;
use crate::program::Pass;

/// Why [`Simulation::step_until_stable`] returned.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Stop {
    /// No cell can change again. The simulation is at the generation of the last change.
    Stable,
    /// All the generations that were allowed have run.
    Limit,
}

/// What is carried from one call to the next, so that many short calls cost little more than one.
#[derive(Default)]
pub(super) struct Search {
    /// For each stage, where chance or time might yet change a cell.
    probes: Option<Vec<Option<Pass>>>,
    /// The generations over which the cells are known not to be settled.
    unsettled: Option<(u64, u64)>,
    /// What a search for a period has seen.
    pub sightings: Sightings,
}

impl Search {
    /// To be called when the cells or the parameters are changed from outside.
    pub fn forget(&mut self) {
        (self.unsettled, self.sightings) = Default::default();
    }
}

impl Simulation {
    /// Steps until no cell can change again, or for `limit` generations.
    ///
    /// Only flags are read back. The generation at which it stops is the same on every engine for
    /// an exact model, and however the run is cut into calls.
    pub fn step_until_stable(&mut self, limit: u64) -> Result<Stop> {
        if self.model.is_timed() {
            return self.run_until_quiet(limit);
        }
        self.ensure_may_wait()?;
        let end = self.generation.saturating_add(limit);
        let known = self
            .search
            .unsettled
            .filter(|(_, until)| *until == self.generation);
        if known.is_none() && self.is_settled()? {
            return Ok(Stop::Stable);
        }
        let since = known.map_or(self.generation, |(since, _)| since);
        while self.generation < end {
            // A test costs a few generations and the search two batches, so batches grow slowly.
            self.heed();
            let start = self.generation;
            let batch = (STRIDE * ((start - since) / 8 / STRIDE).clamp(1, 64)).min(end - start);
            if batch > 1 {
                self.chosen.engine.save(Slot::Checkpoint)?;
            }
            // A move would lose the checkpoint, so it waits for the next batch.
            while self.generation < start + batch && !self.wants_to_move() {
                self.step_watched(start + batch - self.generation)?;
            }
            if self.is_settled()? {
                self.search.forget();
                self.bisect(start)?;
                return Ok(Stop::Stable);
            }
        }
        self.search.unsettled = Some((since, end));
        Ok(Stop::Limit)
    }

    /// Goes back to the first settled generation. The checkpoint holds generation `unsettled`.
    fn bisect(&mut self, mut unsettled: u64) -> Result<()> {
        let mut settled = self.generation;
        while settled - unsettled > 1 {
            self.chosen.engine.restore(Slot::Checkpoint)?;
            self.generation = unsettled;
            self.advance((settled - unsettled) / 2)?;
            if self.is_settled()? {
                settled = self.generation;
            } else {
                unsettled = self.generation;
                self.chosen.engine.save(Slot::Checkpoint)?;
            }
        }
        self.advance(settled - self.generation)
    }

    /// Leaves the cells and the generation as they were.
    fn is_settled(&mut self) -> Result<bool> {
        self.chosen.engine.save(Slot::Before)?;
        let may_change = self
            .changes()
            .and_then(|changes| Ok(changes || self.is_uncertain()?));
        if !matches!(may_change, Ok(false)) {
            self.chosen.engine.restore(Slot::Before)?;
        }
        Ok(!may_change?)
    }

    /// The generations that must pass quietly.
    fn phases(&self) -> impl Iterator<Item = u64> + use<> {
        let (now, blocks) = (self.generation, self.setup.program.has_blocks());
        (0..=u64::from(blocks)).map(move |ahead| now.wrapping_add(ahead))
    }

    fn changes(&mut self) -> Result<bool> {
        for generation in self.phases() {
            self.chosen.engine.step(self.setup.inputs(generation), 1)?;
            if self.chosen.engine.differs(Slot::Before)? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Whether some pass, given the cells that it sees, might do otherwise another time.
    fn is_uncertain(&mut self) -> Result<bool> {
        let (phases, program) = (self.phases(), &self.setup.program);
        let probes = self.search.probes.get_or_insert_with(|| program.probes());
        if probes.iter().all(Option::is_none) {
            return Ok(false);
        }
        let engine = &mut self.chosen.engine;
        for inputs in phases.map(|generation| self.setup.inputs(generation)) {
            for (stage, probe) in probes.iter().enumerate() {
                if let Some(probe) = probe
                    && engine.probe(inputs, stage, probe)?
                {
                    return Ok(true);
                }
                engine.run_stage(inputs, stage)?;
            }
        }
        // Floats may round otherwise stage by stage than in a whole step.
        engine.restore(Slot::Before)?;
        Ok(false)
    }
}
