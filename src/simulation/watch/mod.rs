//! `auto` in mid-run: looks now and then at where a world is busy, and moves it to suit.

mod costs;
mod policy;
mod sample;

use std::ops::Range;

use self::costs::Stretch;
pub(super) use self::costs::{Costs, GPU_START_COST};
use self::policy::Policy;
use self::sample::Sample;
use super::choice::Wishes;
use super::{EngineKind, Setup, Simulation};
use crate::Result;
use crate::engine::STRIDE;
use crate::plan::Plan;

/// The generations between looks cost at least this many looks.
const THRIFT: f64 = 64.0;

/// How long a world is presumed to go on as it starts, since no choice has been earned yet.
const PRESUMED_RUN: u64 = 256;

pub(super) struct Watch {
    costs: Costs,
    policy: Policy,
    /// The generations from the last look to the next, and how many of them have run.
    wait: u64,
    waited: u64,
    looks: usize,
    /// What `events` has cost so far, until it is known whether there is a GPU to compare it with.
    spent: Option<f64>,
    /// The rows that should be stored whole, and the activity that calls for it.
    verdict: Option<(Range<usize>, Vec<Stretch>)>,
}

impl Watch {
    /// For a world that is all on one engine, unless it could never gain by moving.
    pub fn new(setup: &Setup, wishes: &Wishes, engine: EngineKind) -> Option<Self> {
        if !setup.program.is_exact() {
            return None;
        }
        let mut costs = Costs::new(&Plan::new(setup.program.clone(), setup.domain), wishes);
        let (side, is_sparse) = (costs.side(), engine == EngineKind::Events);
        let room = wishes.memory_budget.unwrap_or(u64::MAX) / costs.dense_bytes(1).max(1);
        if !is_sparse && !costs.may_be_sparse() {
            return None;
        }
        costs.on_gpu = engine == EngineKind::Gpu;
        Some(Self {
            policy: Policy::new(
                0..if is_sparse { 0 } else { side },
                room.min(side as u64) as usize,
            ),
            spent: is_sparse.then_some(0.0),
            costs,
            wait: 0,
            waited: 0,
            looks: 0,
            verdict: None,
        })
    }

    /// To be called when cells or parameters are changed from outside.
    pub fn stir(&mut self) {
        if self.policy.dense.is_empty() {
            self.wait = self.wait.min(STRIDE);
        }
    }

    /// Takes in what a look has found.
    fn note(&mut self, sampled: Vec<Stretch>, awake: Vec<Stretch>, left: Option<u64>) {
        let (costs, policy) = (&mut self.costs, &mut self.policy);
        let busy = policy.join(costs, sampled, awake);
        let (generations, cost) = (
            std::mem::take(&mut self.waited),
            costs.of(&policy.dense, &busy),
        );
        self.spent = self.spent.map(|spent| spent + cost * generations as f64);
        // Even asking for a GPU loads its driver.
        if self
            .spent
            .take_if(|spent| *spent > GPU_START_COST as f64)
            .is_some()
        {
            costs.on_gpu = has_real_gpu();
        }
        let bands = sample::bands(costs, &policy.dense);
        let look = costs.sampling(bands * costs.tile_rows(), bands);
        self.wait = match busy.is_empty() {
            true => self.wait.saturating_mul(2).max(STRIDE),
            false => ((THRIFT * look / cost) as u64).max(STRIDE),
        };
        let generations = if self.looks == 0 {
            PRESUMED_RUN
        } else {
            generations
        };
        self.looks += 1;
        self.verdict = policy
            .judge(costs, &busy, generations, left)
            .map(|dense| (dense, busy));
        if policy.is_losing() {
            // A second opinion is worth more than it costs.
            self.wait = STRIDE.max(self.wait / 8);
        }
    }
}

pub(super) fn has_real_gpu() -> bool {
    #[cfg(feature = "gpu")]
    return crate::adapters().first().is_some_and(|it| !it.is_software);
    #[cfg(not(feature = "gpu"))]
    false
}

impl Simulation {
    /// Runs some of the `left` generations, looking at the world if that is due, and gives their
    /// number. It moves nothing. A call is cut only at whole strides, to keep generations fused.
    pub(super) fn step_watched(&mut self, left: u64) -> Result<u64> {
        let Some(watch) = &mut self.watch else {
            return self.advance(left).map(|()| left);
        };
        let until = watch.wait.saturating_sub(watch.waited);
        let strides = until.div_ceil(STRIDE).max(1).saturating_mul(STRIDE);
        let run = if left.saturating_sub(STRIDE) < strides {
            left
        } else {
            strides
        };
        // A start is looked at as soon as it can show anything.
        let run = match watch.looks {
            0 => run.min(watch.costs.shape.depth.max(2).into()),
            _ => run,
        };
        watch.waited += run;
        if until > 0 {
            return self.advance(run).map(|()| run);
        }
        watch.costs.deep = run >= watch.costs.shape.depth.into();
        let (engine, program) = (&mut *self.chosen.engine, &self.setup.program);
        let sample = Sample::take(
            engine,
            program,
            &watch.costs,
            &watch.policy.dense,
            watch.looks,
        )?;
        self.advance(run)?;
        let expected = self
            .wishes
            .generations
            .and_then(|all| all.checked_sub(self.generation));
        if let Some(watch) = &mut self.watch {
            let sampled = sample.busy(&mut *self.chosen.engine, &watch.costs)?;
            let awake = sample::awake(&*self.chosen.engine, &watch.costs);
            watch.note(sampled, awake, expected.map(|it| it.max(left - run)));
        }
        Ok(run)
    }

    pub(super) fn wants_to_move(&self) -> bool {
        self.watch
            .as_ref()
            .is_some_and(|watch| watch.verdict.is_some())
    }

    /// Makes the move that the last look called for, if any. One that fails leaves the world as it is.
    pub(super) fn heed(&mut self) {
        let Some(watch) = &mut self.watch else { return };
        let Some((dense, busy)) = watch.verdict.take() else {
            return;
        };
        let (side, share) = (
            watch.costs.side(),
            policy::tiles(&busy) / watch.costs.tiles(),
        );
        let share = match 100.0 * share {
            ..0.1 => "under 0.1 %".into(),
            percent @ ..10.0 => format!("{percent:.1} %"),
            percent => format!("{percent:.0} %"),
        };
        let reason = match dense.len() {
            0 => format!("{share} of the grid is busy, so it is cheapest to follow events"),
            rows if rows == side => {
                format!("{share} of the grid is busy, so it is cheapest to step it all")
            }
            _ => format!("{share} of the grid is busy, mostly in one band"),
        };
        let parts = [
            (EngineKind::Events, 0..dense.start),
            (EngineKind::Auto, dense.clone()),
            (EngineKind::Events, dense.end..side),
        ];
        let parts: Vec<_> = parts
            .into_iter()
            .filter(|(_, rows)| !rows.is_empty())
            .map(|(kind, rows)| (kind, rows.start))
            .collect();
        let moved = self.place(&parts, Some(reason));
        let Some(watch) = &mut self.watch else { return };
        match moved {
            Ok(()) => {
                if !dense.is_empty() {
                    watch.costs.on_gpu = self.chosen.kind == EngineKind::Gpu;
                }
                watch.policy.moved(dense, &busy);
                watch.wait = 0;
            }
            // There is no room for it, or the halos do not fit.
            Err(_) if !dense.is_empty() => watch.policy.most = dense.len() / 2,
            Err(_) => self.watch = None,
        }
    }
}
