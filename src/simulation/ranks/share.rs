//! One rank's slabs of a world, and what it does to them when it is called.

use std::sync::Arc;

use sysinfo::{CpuRefreshKind, RefreshKind, System};

use super::stoic::{Failure, Stoic};
use super::wire::{Command, Opening, Reply};
use crate::engine::Engine;
use crate::engine::parts::{Cut, Fabric, Parts, Spread};
use crate::grid::Rect;
use crate::program::Program;
use crate::simulation::choice::{self, Wishes};
use crate::{Adapter, Result};

pub(super) struct Share {
    pub parts: Parts,
    pub program: Arc<Program>,
    pub cut: Cut,
    pub owners: Vec<usize>,
    pub rank: usize,
    pub adapter: Option<Adapter>,
    /// The records of a snapshot that wait for their place in its file.
    pub packed: Vec<u8>,
    failure: Failure,
}

/// A rank's share of the machine's cores, or fewer if it is bound to fewer.
fn threads(neighbors: usize) -> usize {
    let system =
        System::new_with_specifics(RefreshKind::nothing().with_cpu(CpuRefreshKind::nothing()));
    let allowed = std::thread::available_parallelism().map_or(1, usize::from);
    (system.cpus().len() / neighbors).clamp(1, allowed)
}

impl Share {
    pub fn open(opening: &Opening, fabric: &Arc<dyn Fabric>) -> Result<Self> {
        let (mut plan, (turn, neighbors)) = (opening.rule.plan()?, fabric.locality());
        let wishes = Wishes {
            adapters: opening.adapters.clone(),
            turn,
            threads: Some(opening.threads.unwrap_or_else(|| threads(neighbors))),
            tuning: opening.tuning,
            default_limits: opening.default_limits,
            sleeping: opening.sleeping,
            generations: opening.generations,
            memory_budget: opening.memory_budget,
            ..Wishes::default()
        };
        let (starts, owners): (Vec<_>, Vec<_>) =
            opening.slabs.iter().map(|it| (it.0, it.1)).unzip();
        let cut = Cut::new(&mut plan, opening.axis, &starts, opening.halo)?;
        let (failure, mut adapter) = (Failure::default(), None);
        let spread = Spread {
            fabric: fabric.clone(),
            owners: owners.clone(),
        };
        let parts = Parts::new(
            plan.program.clone(),
            cut.clone(),
            Some(spread),
            None,
            |slab, plan| {
                let program = plan.program.clone();
                let chosen = choice::open(plan, opening.slabs[slab].2.parse()?, &wishes)?;
                adapter = chosen.adapter.or(adapter.take());
                Ok(Box::new(Stoic::new(
                    chosen.engine,
                    program,
                    failure.clone(),
                )))
            },
        )?;
        Ok(Self {
            program: plan.program,
            rank: fabric.rank(),
            packed: Vec::new(),
            parts,
            cut,
            owners,
            adapter,
            failure,
        })
    }

    /// The cells of a box that a rank owns, if it owns any. Its slabs lie side by side.
    pub fn owned(&self, rank: usize, rect: Rect) -> Option<Rect> {
        let (first, end) = (
            self.owners.partition_point(|&it| it < rank),
            self.owners.partition_point(|&it| it <= rank),
        );
        let owns = &self.cut.owns[first..end];
        rect.cut(self.cut.axis, owns.first()?.start..owns.last()?.end)
    }

    /// All the cells that this rank owns.
    pub fn own(&self) -> Option<Rect> {
        self.owned(self.rank, Rect::whole(self.cut.domain.size))
    }

    /// Once an engine has failed, so does every command.
    pub fn execute(&mut self, command: Command) -> Result<Reply> {
        let (parts, done) = (&mut self.parts, |()| Reply::Done);
        let reply = match command {
            Command::Write(field, patch) => parts.write(field, &patch).map(done),
            Command::Read(field, rect) => match self.owned(self.rank, rect) {
                Some(own) => self.parts.read(field, own).map(Reply::Cells),
                None => Ok(Reply::Done),
            },
            Command::Init(at, supplied) => parts.init(at.inputs(), &supplied).map(done),
            Command::Step(at, generations) => parts.step(at.inputs(), generations).map(done),
            Command::RunStage(at, stage) => parts.run_stage(at.inputs(), stage).map(done),
            Command::Total(at, key, measure) => {
                parts.total(at.inputs(), key, &measure).map(Reply::Total)
            }
            Command::Probe(at, key, probe) => {
                parts.probe(at.inputs(), key, &probe).map(Reply::Flag)
            }
            Command::Save(slot) => parts.save(slot).map(done),
            Command::Restore(slot) => parts.restore(slot).map(done),
            Command::Differs(slot) => parts.differs(slot).map(Reply::Flag),
            Command::Changes(slot) => parts
                .changes(slot)
                .map(|it| Reply::Boxes(it.rects().collect())),
            Command::SetBackground(values) => {
                parts.set_background(&values);
                Ok(Reply::Done)
            }
            Command::Finish => parts.finish().map(done),
            Command::FillHalos => parts.fill_halos().map(done),
            Command::ReadArray(field, path, rect) => {
                self.read_array(field, path.as_ref(), rect).map(done)
            }
            Command::WriteArray(field, path, start) => {
                self.write_array(field, path.as_ref(), start).map(done)
            }
            Command::ReadSnapshot(path, generation, binding) => self
                .read_snapshot(path.as_ref(), generation, &binding)
                .map(done),
            Command::Pack(binding, firsts) => self.pack(&binding, firsts[self.rank]),
            Command::Put(path, offsets) => self.put(path.as_ref(), offsets[self.rank]).map(done),
        };
        self.failure.check().and(reply)
    }
}
