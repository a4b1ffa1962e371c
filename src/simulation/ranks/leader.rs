//! The engine on rank 0, which has every rank do what it is asked.

use std::sync::PoisonError;
use std::time::{Duration, Instant};

use super::Ranks;
use super::cells::Cells;
use super::share::Share;
use super::wire::{Call, Command, Opening, Reply};
use crate::engine::{Engine, Occupied, STRIDE, Slot};
use crate::grid::{Patch, Rect, Zones};
use crate::import::cdpp::sync::{self, Answer, Lens, Order};
use crate::program::{Inputs, Measure, Pass, Total};
use crate::{Adapter, EngineKind, Result};

/// A long step is cut into calls of about this long, so that a rank's failure is soon heard of.
const PATIENCE: Duration = Duration::from_secs(1);

pub(in crate::simulation) struct Leader {
    ranks: Ranks,
    id: u64,
    pub(super) share: Share,
    is_sparse: bool,
    /// The most generations of a call.
    batch: u64,
}

impl Leader {
    pub(super) fn open(ranks: &Ranks, opening: Opening) -> Result<Self> {
        let id = {
            let mut opened = ranks.0.turn.lock().unwrap_or_else(PoisonError::into_inner);
            *opened += 1;
            *opened
        };
        let (sparse, mut share) = (EngineKind::Events.to_string(), None);
        let is_sparse = opening.slabs.iter().any(|it| it.2 == sparse);
        let opened = ranks.call(&ranks.everyone(), Call::Open(id, opening.into()), |call| {
            if let Call::Open(_, opening) = call {
                share = Some(Share::open(&opening, &ranks.0.fabric)?);
            }
            Ok(Reply::Done)
        });
        opened.inspect_err(|_| close(ranks, id))?;
        Ok(Self {
            ranks: ranks.clone(),
            share: share.expect("rank 0 has opened its share"),
            batch: 4 * STRIDE,
            id,
            is_sparse,
        })
    }

    pub fn adapter(&self) -> Option<Adapter> {
        self.share.adapter.clone()
    }

    /// Whether any rank stores only the cells that are not background.
    pub fn is_sparse(&self) -> bool {
        self.is_sparse && matches!(self.share.cells, Cells::Program(_, None))
    }

    /// Has the files that ranks read and write hold the values of a CD++ space, and not its program's words.
    pub fn show_through(&mut self, lens: &Lens) -> Result<()> {
        self.tell(Command::Show(lens.clone()))
    }

    fn ask_some(&mut self, ranks: &[usize], command: Command) -> Result<Vec<Reply>> {
        self.ranks
            .call(ranks, Call::Do(self.id, command), |call| match call {
                Call::Do(_, command) => self.share.execute(command),
                _ => Ok(Reply::Done),
            })
    }

    pub(super) fn ask(&mut self, command: Command) -> Result<Vec<Reply>> {
        self.ask_some(&self.ranks.everyone(), command)
    }

    pub(super) fn tell(&mut self, command: Command) -> Result<()> {
        self.ask(command).map(drop)
    }

    pub(super) fn count(&self) -> usize {
        self.ranks.count()
    }

    /// The ranks that have a slab for which something is so.
    fn ranks_with(&self, is_so: impl Fn(usize) -> bool) -> Vec<usize> {
        let slabs = (0..self.share.owners.len()).filter(|&slab| is_so(slab));
        let mut ranks = Vec::from_iter(slabs.map(|slab| self.share.owners[slab]));
        ranks.dedup();
        ranks
    }

    fn flag(&mut self, command: Command) -> Result<bool> {
        Ok(matches!(self.ask(command)?[0], Reply::Flag(true)))
    }
}

fn close(ranks: &Ranks, id: u64) {
    _ = ranks.call(&ranks.everyone(), Call::Close(id), |_| Ok(Reply::Done));
}

impl Drop for Leader {
    fn drop(&mut self) {
        // The others may be in the middle of a call.
        if !std::thread::panicking() {
            close(&self.ranks, self.id);
        }
    }
}

impl sync::Slabs for Leader {
    fn read(&mut self, port: usize, rect: Rect) -> Result<Patch> {
        Engine::read(self, port, rect)
    }

    fn write(&mut self, port: usize, patch: &Patch) -> Result<()> {
        Engine::write(self, port, patch)
    }

    fn ask(&mut self, order: Order) -> Result<Vec<Answer>> {
        let answer = |reply| match reply {
            Reply::Answer(answer) => answer,
            _ => Answer::Done,
        };
        Ok(self
            .ask(Command::Obey(order))?
            .into_iter()
            .map(answer)
            .collect())
    }

    fn bytes(&self) -> u64 {
        self.state_bytes()
    }

    fn as_spread(&mut self) -> Option<&mut dyn std::any::Any> {
        Some(self)
    }

    fn ranks(&self) -> usize {
        Engine::ranks(self)
    }
}

impl Engine for Leader {
    fn write(&mut self, field: usize, patch: &Patch) -> Result<()> {
        let cut = &self.share.cut;
        let holders =
            self.ranks_with(|slab| cut.copies(cut.held(slab), patch.rect).next().is_some());
        self.ask_some(&holders, Command::Write(field, patch.clone()))
            .map(drop)
    }

    fn read(&mut self, field: usize, rect: Rect) -> Result<Patch> {
        let cut = &self.share.cut;
        let owners = self.ranks_with(|slab| rect.cut(cut.axis, cut.owns[slab].clone()).is_some());
        let mut patch = Patch::new(rect, self.share.bits[field]);
        for reply in self.ask_some(&owners, Command::Read(field, rect))? {
            if let Reply::Cells(part) = reply {
                patch.paste(&part);
            }
        }
        Ok(patch)
    }

    fn init(&mut self, inputs: Inputs, supplied: &[bool]) -> Result<()> {
        self.tell(Command::Init(inputs.into(), supplied.into()))
    }

    fn step(&mut self, mut inputs: Inputs, mut generations: u64) -> Result<()> {
        while generations > 0 {
            let (batch, started) = (self.batch.min(generations), Instant::now());
            self.tell(Command::Step(inputs.into(), batch))?;
            if batch == self.batch && started.elapsed() < PATIENCE / 2 {
                self.batch = self.batch.saturating_mul(2);
            }
            (inputs.generation, generations) =
                (inputs.generation.wrapping_add(batch), generations - batch);
        }
        Ok(())
    }

    fn run_stage(&mut self, inputs: Inputs, stage: usize) -> Result<()> {
        self.tell(Command::RunStage(inputs.into(), stage))
    }

    fn total(&mut self, inputs: Inputs, key: usize, measure: &Measure) -> Result<Total> {
        match self.ask(Command::Total(inputs.into(), key, measure.clone()))?[0] {
            Reply::Total(total) => Ok(total),
            _ => unreachable!("rank 0 answers with the total"),
        }
    }

    fn probe(&mut self, inputs: Inputs, key: usize, probe: &Pass) -> Result<bool> {
        self.flag(Command::Probe(inputs.into(), key, probe.clone()))
    }

    fn save(&mut self, slot: Slot) -> Result<()> {
        self.tell(Command::Save(slot))
    }

    fn restore(&mut self, slot: Slot) -> Result<()> {
        self.tell(Command::Restore(slot))
    }

    fn differs(&mut self, slot: Slot) -> Result<bool> {
        self.flag(Command::Differs(slot))
    }

    fn changes(&mut self, slot: Slot) -> Result<Zones> {
        let mut zones = Zones::new(self.share.cut.domain.size);
        for reply in self.ask(Command::Changes(slot))? {
            if let Reply::Boxes(boxes) = reply {
                boxes.into_iter().for_each(|rect| zones.cover(rect));
            }
        }
        Ok(zones)
    }

    fn as_spread(&mut self) -> Option<&mut dyn std::any::Any> {
        Some(self)
    }

    fn ranks(&self) -> usize {
        self.ranks_with(|_| true).len()
    }

    fn occupied(&self) -> Option<Occupied> {
        // Slabs side by side may have tiles of different heights, which would be in no order of rows.
        let cut = &self.share.cut;
        if !self.is_sparse() || cut.axis != cut.domain.size.last_axis() {
            return None;
        }
        let (call, own) = (Call::Do(self.id, Command::Occupied), |_| {
            Ok(self.share.cells.tell_occupied())
        });
        // A failure lasts, so the next call tells of it.
        let replies = self
            .ranks
            .call(&self.ranks_with(|_| true), call, own)
            .ok()?;
        let mut each = replies.into_iter().map(|reply| match reply {
            Reply::Occupied(background, boxes) => Some(Occupied { background, boxes }),
            _ => None,
        });
        let first = each.next()??;
        each.try_fold(first, |mut all, more| {
            all.boxes
                .extend(more.filter(|it| it.background == all.background)?.boxes);
            Some(all)
        })
    }

    fn set_background(&mut self, values: &[u32]) {
        // A failure lasts, so the next call tells of it.
        _ = self.tell(Command::SetBackground(values.into()));
    }

    fn finish(&mut self) -> Result<()> {
        self.tell(Command::Finish)
    }

    /// Those of rank 0.
    fn state_bytes(&self) -> u64 {
        self.share.cells.bytes()
    }

    fn describe(&self) -> String {
        format!(
            "{} ranks, of which rank 0 has {}",
            self.ranks(),
            self.share.cells.describe()
        )
    }
}
