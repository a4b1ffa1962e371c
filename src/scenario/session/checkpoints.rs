//! Which moments of a run are kept whole, so that any other is a short replay away.
//!
//! They are spaced by the real time that stepping takes: far enough apart that taking them costs
//! little, and evenly over the run, by dropping the one that leaves the least gap. Where they fall
//! never changes a result.

use std::time::{Duration, Instant};

use super::State;
use crate::engine::STRIDE;
use crate::{Error, Result, Simulation, Snapshot};

/// With this many, the longest replay is under a hundredth of the run.
const MOST: usize = 256;

/// The stepping between two checkpoints takes at least this many times as long as one does.
const THRIFT: u32 = 25;

/// They are compressed if fewer than this many would otherwise fit.
const ENOUGH: u64 = 128;

/// About what a checkpoint keeps for an agent.
const AGENT_BYTES: u64 = 256;

#[derive(Clone)]
pub(super) struct Checkpoint {
    pub snapshot: Snapshot,
    /// As it was before the decisions of its tick.
    pub state: State,
    /// The stepping that led up to it.
    work: Duration,
    /// What it takes beyond the one before it.
    bytes: u64,
}

#[derive(Clone)]
pub(super) struct Checkpoints {
    budget: u64,
    /// In order. If there are any, the first is the start of the recording.
    kept: Vec<Checkpoint>,
    /// The stepping so far.
    work: Duration,
    /// The tick and the stepping when they were last looked at, and the tick of the next look.
    looked: (u64, Duration),
    due: u64,
    /// How long it last took to make one.
    cost: Duration,
}

impl Checkpoints {
    pub fn new(budget: u64) -> Self {
        Self {
            budget,
            kept: Vec::new(),
            work: Duration::ZERO,
            looked: (0, Duration::ZERO),
            due: 0,
            cost: Duration::ZERO,
        }
    }

    /// Forgets them all, and keeps the present if it fits.
    pub fn restart(&mut self, sim: &mut Simulation, state: &State) -> Result<()> {
        *self = Self::new(self.budget);
        (self.looked.0, self.due) = (state.now, state.now + 1);
        // Compressing a world to find that it does not fit would take seconds.
        match sim.snapshot_bytes() / 4 < self.budget {
            true => self.take(sim, state),
            false => Ok(()),
        }
    }

    pub fn first(&self) -> Option<u64> {
        self.kept.first().map(|it| it.state.now)
    }

    pub fn bytes(&self) -> u64 {
        self.kept.iter().map(|it| it.bytes).sum()
    }

    /// The last that is not after a tick.
    pub fn before(&self, tick: u64) -> Option<&Checkpoint> {
        self.kept[..self.kept.partition_point(|it| it.state.now <= tick)].last()
    }

    /// The tick at which a run should stop to [offer](Self::offer) itself.
    pub fn due(&self) -> Option<u64> {
        self.first().map(|_| self.due)
    }

    pub fn forget_after(&mut self, tick: u64) {
        self.kept.retain(|it| it.state.now <= tick);
        if self.looked.0 > tick {
            self.work = self.kept.last().map_or(Duration::ZERO, |it| it.work);
            (self.looked, self.due) = ((tick, self.work), tick + 1);
        }
    }

    /// To be called at each stop past the end of the recording, with the moment at which the stepping
    /// to it `started`.
    pub fn offer(&mut self, sim: &mut Simulation, state: &State, started: Instant) -> Result<()> {
        let Some(last) = self.kept.last().map(|it| it.work) else {
            return Ok(());
        };
        if state.now < self.due {
            self.work += started.elapsed();
            return Ok(());
        }
        sim.finish()?;
        self.work += started.elapsed();
        let mut wanted = (self.cost * THRIFT).max(self.work / self.kept.len().max(16) as u32);
        match wanted
            .checked_sub(self.work - last)
            .filter(|left| *left > wanted / 8)
        {
            Some(left) => wanted = left,
            None => self.take(sim, state)?,
        }
        let (ticks, took) = (state.now - self.looked.0, self.work - self.looked.1);
        let fitting = ticks as f64 * wanted.as_secs_f64() / took.as_secs_f64().max(1e-9);
        let ahead = match (fitting as u64).clamp(1, ticks.saturating_mul(8)) {
            few @ ..STRIDE => few,
            many => many - many % STRIDE,
        };
        (self.looked, self.due) = ((state.now, self.work), state.now.saturating_add(ahead));
        Ok(())
    }

    fn take(&mut self, sim: &mut Simulation, state: &State) -> Result<()> {
        // Room is made first, so that the budget holds while it is taken too.
        let likely = self.kept.last().map_or(0, |it| it.bytes);
        self.thin(self.budget.saturating_sub(likely + likely / 8), MOST - 1);
        let (started, earlier) = (Instant::now(), self.kept.last().map(|it| &it.snapshot));
        let compresses = sim.snapshot_bytes() > self.budget / ENOUGH;
        let snapshot = match sim.snapshot_after(earlier, compresses) {
            Err(Error::TooLarge(_)) => return Ok(()),
            snapshot => snapshot?,
        };
        self.kept.push(Checkpoint {
            snapshot,
            state: state.clone(),
            work: self.work,
            bytes: 0,
        });
        self.weigh(self.kept.len() - 1);
        self.thin(self.budget, MOST);
        if self.bytes() > self.budget {
            self.kept.pop();
        }
        self.cost = started.elapsed();
        Ok(())
    }

    fn weigh(&mut self, index: usize) {
        let earlier = index.checked_sub(1).map(|it| &self.kept[it].snapshot);
        let Checkpoint {
            snapshot, state, ..
        } = &self.kept[index];
        let rest = AGENT_BYTES * state.agents.len() as u64 + state.conduct.bytes();
        self.kept[index].bytes = snapshot.bytes_beyond(earlier) + rest;
    }

    /// Drops any but the first and the last, until they are within these limits.
    fn thin(&mut self, bytes: u64, count: usize) {
        while self.kept.len() > count || self.bytes() > bytes {
            let gap = |&index: &usize| self.kept[index + 1].work - self.kept[index - 1].work;
            let Some(index) = (1..self.kept.len().saturating_sub(1)).min_by_key(gap) else {
                return;
            };
            self.kept.remove(index);
            self.weigh(index);
        }
    }
}
