//! One rank's slabs of a world, and what it does to them when it is called.

use std::sync::Arc;

use sysinfo::{CpuRefreshKind, RefreshKind, System};

use super::cells::Cells;
use super::stoic::{Failure, Stoic};
use super::wire::{Command, Content, Opening, Reply};
use crate::engine::Engine;
use crate::engine::parts::{Cut, Fabric, Parts, Spread};
use crate::grid::{Patch, Rect};
use crate::import::cdpp::sync::{Doubles, Slabs};
use crate::plan::Plan;
use crate::program::Field;
use crate::simulation::choice::{self, Wishes};
use crate::{Adapter, Result};

pub(super) struct Share {
    pub cells: Cells,
    /// Of each field.
    pub bits: Vec<u32>,
    pub cut: Cut,
    pub owners: Vec<usize>,
    pub adapter: Option<Adapter>,
    /// The records of a snapshot that wait for their place in its file.
    pub packed: Vec<u8>,
    fabric: Arc<dyn Fabric>,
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
        let (turn, neighbors) = fabric.locality();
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
        let (failure, mut adapter) = (Failure::default(), None);
        let (cells, bits, cut) = match &opening.content {
            Content::Program(rule) => {
                let mut plan = rule.plan()?;
                let cut = Cut::new(&mut plan, opening.axis, &starts, opening.halo)?;
                let spread = Some(Spread {
                    fabric: fabric.clone(),
                    owners: owners.clone(),
                });
                let open = |slab: usize, plan: Plan| -> Result<Box<dyn Engine>> {
                    let program = plan.program.clone();
                    let chosen = choice::open(plan, opening.slabs[slab].2.parse()?, &wishes)?;
                    adapter = chosen.adapter.or(adapter.take());
                    Ok(Box::new(Stoic::new(
                        chosen.engine,
                        program,
                        failure.clone(),
                    )))
                };
                let bits = plan.program.fields.iter().map(Field::bits).collect();
                let parts = Parts::new(plan.program, cut.clone(), spread, None, open)?;
                (Cells::Program(parts.into(), None), bits, cut)
            }
            Content::Doubles(space, at_start) => {
                let cut = Cut::bare(space.domain(), opening.axis, &starts, opening.halo);
                let open = |own: &std::ops::Range<i64>| {
                    let rows = [own.clone(), cut.held(fabric.rank())];
                    Doubles::new(space, cut.axis, rows, *at_start, wishes.threads).map(Box::new)
                };
                let mut routes = cut.routes();
                routes.retain(|it| [it.from, it.to].contains(&fabric.rank()));
                let slab = cut.owns.get(fabric.rank()).map(open).transpose()?;
                (
                    slab.map_or(Cells::None, |slab| Cells::Doubles(slab, routes)),
                    vec![32; space.ports.len()],
                    cut,
                )
            }
        };
        Ok(Self {
            fabric: fabric.clone(),
            packed: Vec::new(),
            cells,
            bits,
            cut,
            owners,
            adapter,
            failure,
        })
    }

    /// The cells of a box that this rank owns, if it owns any. Its slabs lie side by side.
    fn owned(&self, rect: Rect) -> Option<Rect> {
        let (first, end) = (
            self.owners.partition_point(|&it| it < self.fabric.rank()),
            self.owners.partition_point(|&it| it <= self.fabric.rank()),
        );
        let owns = &self.cut.owns[first..end];
        rect.cut(self.cut.axis, owns.first()?.start..owns.last()?.end)
    }

    /// All the cells that this rank owns, as files have them.
    pub fn own(&self) -> Option<Rect> {
        let own = self.owned(Rect::whole(self.cut.domain.size))?;
        Some(match &self.cells {
            Cells::Program(_, Some(lens)) => lens.shown(own),
            _ => own,
        })
    }

    /// Once an engine has failed, so does every command.
    pub fn execute(&mut self, command: Command) -> Result<Reply> {
        let (rank, done) = (self.fabric.rank(), |()| Reply::Done);
        let reply = match command {
            Command::Write(field, patch) => self.write(field, &patch).map(done),
            Command::Read(field, rect) => match (self.owned(rect), &mut self.cells) {
                (Some(own), Cells::Program(parts, _)) => parts.read(field, own).map(Reply::Cells),
                (Some(own), cells) => cells.read(field, own).map(Reply::Cells),
                (None, _) => Ok(Reply::Done),
            },
            Command::ReadArray(array, path, rect) => {
                self.read_array(&array, path.as_ref(), rect).map(done)
            }
            Command::WriteArray(array, path, start) => {
                self.write_array(&array, path.as_ref(), start).map(done)
            }
            Command::ReadSnapshot(path, generation, binding) => self
                .read_snapshot(path.as_ref(), generation, &binding)
                .map(done),
            Command::Pack(binding, firsts) => self.pack(&binding, firsts[rank]),
            Command::Put(path, offsets) => self.put(path.as_ref(), offsets[rank]).map(done),
            command => self.cells.execute(command, &self.cut, &*self.fabric),
        };
        self.failure.check().and(reply)
    }

    /// Takes what it holds of a patch, in its halos too.
    pub fn write(&mut self, field: usize, patch: &Patch) -> Result<()> {
        match &mut self.cells {
            Cells::Program(parts, _) => parts.write(field, patch),
            Cells::Doubles(slab, _) => {
                let mut copies = self
                    .cut
                    .copies(self.cut.held(self.fabric.rank()), patch.rect);
                copies.try_for_each(|(rect, shift)| {
                    let mut copy = patch.crop(rect);
                    copy.rect.origin[self.cut.axis] += shift;
                    slab.write(field, &copy)
                })
            }
            Cells::None => Ok(()),
        }
    }
}
