//! Works out a slab's next generation, and goes on to it.
//!
//! A slab evaluates its halos too, as far as all that they see is up to date, so a trade lasts for several
//! generations. Only its own cells count in what it tells: a halo's owner finds the same.

use std::ops::Range;

use rayon::prelude::*;

use super::Doubles;
use crate::Result;
use crate::devs::Nanos;
use crate::grid::ensure_memory;
use crate::import::cdpp::sync::Change;
use crate::import::cdpp::sync::host::Verdict;

/// The cells that one thread takes at a time.
const SHARE: usize = 2048;

/// What has come of the cells that have been evaluated, a share at a time. No share is empty.
#[derive(Default)]
pub(super) struct Pending {
    /// Each list is in cell order.
    own: Vec<Vec<Change>>,
    halos: Vec<Vec<Change>>,
    /// Until it has been told.
    verdict: Verdict,
}

impl Pending {
    pub fn shares(&self) -> impl Iterator<Item = &Vec<Change>> {
        self.own.iter().chain(&self.halos)
    }
}

/// The index of each word of bits that some cells have, with a mask of theirs.
fn words(cells: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
    (cells.start / 64..cells.end.div_ceil(64)).map(move |word| {
        let [before, after] = [
            cells.start.saturating_sub(word * 64),
            (word * 64 + 64).saturating_sub(cells.end),
        ];
        (word, u64::MAX << before & u64::MAX >> after)
    })
}

impl Doubles {
    fn wake_all(&mut self) {
        if !std::mem::replace(&mut self.is_all_due, true) {
            self.due.fill(u64::MAX);
        }
    }

    /// Has every cell that sees one of these evaluated again, or all if that is quicker. Nothing is pending.
    pub(super) fn wake(&mut self, count: usize, cells: impl Iterator<Item = usize>) {
        match self.is_all_due
            || count.saturating_mul(self.lattice.offsets.len()) > self.values[0].len()
        {
            true => self.wake_all(),
            false => self.wake_seers(cells),
        }
    }

    fn wake_seers(&mut self, cells: impl Iterator<Item = usize>) {
        let lattice = &self.lattice;
        let backward = |offset: &Vec<i64>| Vec::from_iter(offset.iter().map(|by| -by));
        let seers = Vec::from_iter(lattice.offsets.iter().map(backward));
        let mut coordinates = vec![0; self.reach.len()];
        for cell in cells {
            lattice.locate(cell, &mut coordinates);
            for seer in seers
                .iter()
                .filter_map(|it| lattice.neighbor(&coordinates, it))
            {
                self.due[seer / 64] |= 1 << (seer % 64);
            }
        }
    }

    /// Forgets what is pending, so that its cells are evaluated again.
    pub(super) fn retract(&mut self) {
        for change in std::mem::take(&mut self.pending).shares().flatten() {
            self.due[change.cell as usize / 64] |= 1 << (change.cell % 64);
        }
    }

    /// The rows, or columns, that this generation is of: the interior, which sees no halo; the edges; and as
    /// much of the halos as will still be trusted.
    fn zones(&self) -> [Range<usize>; 5] {
        let (Range { start, end }, sight) = (self.slab.own.clone(), self.sight());
        let (first, beyond) = (end.min(start + sight), self.trusted.saturating_sub(sight));
        let last = first.max(end.saturating_sub(sight));
        let [top, bottom] = [
            start.saturating_sub(beyond),
            self.slab.len().min(end + beyond),
        ];
        [
            first..last,
            start..first,
            last..end,
            top..start,
            end..bottom,
        ]
    }

    /// Evaluates the cells of a zone that are due. A share with a fault stays due.
    fn evaluate_within(&mut self, zone: Range<usize>, time: Nanos, warns: bool) -> Result<()> {
        let is_own = self.slab.own.contains(&zone.start);
        let runs = self.slab.runs(zone, self.values[0].len());
        let shares = runs.flat_map(|run| {
            (run.clone().step_by(SHARE)).map(move |first| first..run.end.min(first + SHARE))
        });
        let due = |cells: &Range<usize>| words(cells.clone()).map(|(at, mask)| self.due[at] & mask);
        let busy = Vec::from_iter(shares.filter(|it| due(it).any(|bits| bits != 0)));
        let cells = busy
            .iter()
            .flat_map(due)
            .map(|it| u64::from(it.count_ones()));
        let bytes = cells.sum::<u64>() * (self.values.len() * size_of::<Change>()) as u64;
        let mut lists = self
            .spare
            .split_off(self.spare.len().saturating_sub(busy.len()));
        let held = lists
            .iter()
            .map(|it| it.capacity() * size_of::<Change>())
            .sum::<usize>();
        ensure_memory(bytes.saturating_sub(held as u64), "the next generation")?;
        lists.resize(busy.len(), Vec::new());
        let share = |(cells, list): (&Range<usize>, _)| {
            self.visit(cells.clone(), list, time, warns && is_own)
        };
        let visit_all = |lists: Vec<_>| busy.par_iter().zip(lists).map(share).collect();
        let outcomes: Vec<_> = match &self.threads {
            _ if busy.len() < 2 => busy.iter().zip(lists).map(share).collect(),
            Some(threads) => threads.install(|| visit_all(lists)),
            None => visit_all(lists),
        };
        let Pending {
            own,
            halos,
            verdict,
        } = &mut self.pending;
        let list = if is_own { own } else { halos };
        for (cells, (changes, found)) in busy.into_iter().zip(outcomes) {
            if found.fault.is_none() {
                words(cells).for_each(|(at, mask)| self.due[at] &= !mask);
                list.extend((!changes.is_empty()).then_some(changes));
                self.is_all_due = false;
            }
            if is_own {
                *verdict = std::mem::take(verdict).and(found);
            }
        }
        list.sort_by_key(|it| it[0].cell);
        Ok(())
    }

    /// Evaluates whatever has not been.
    pub(super) fn evaluate(&mut self, time: Nanos, warns: bool) -> Result<Verdict> {
        for zone in self.zones() {
            self.evaluate_within(zone, time, warns)?;
        }
        Ok(Verdict {
            is_busy: !self.pending.own.is_empty(),
            ..std::mem::take(&mut self.pending.verdict)
        })
    }

    pub(super) fn changes(&self, cells: Range<usize>) -> Vec<Change> {
        let place = |change: &Change| self.slab.outward(change.cell as usize);
        let shares = &self.pending.own;
        let first = shares.partition_point(|it| place(&it[it.len() - 1]) < cells.start);
        let changes = shares[first..].iter().flatten().map(|it| Change {
            cell: place(it) as u32,
            ..*it
        });
        let changes = changes.skip_while(|it| (it.cell as usize) < cells.start);
        changes
            .take_while(|it| (it.cell as usize) < cells.end)
            .collect()
    }

    pub(super) fn publish(&mut self) {
        let pending = std::mem::take(&mut self.pending);
        for change in pending.shares().flatten() {
            self.values[change.port as usize][change.cell as usize] = change.value;
        }
        let cells = pending.shares().flatten().map(|it| it.cell as usize);
        self.wake(pending.shares().map(Vec::len).sum(), cells);
        self.trusted = self.trusted.saturating_sub(self.sight());
        self.spare = pending.own.into_iter().chain(pending.halos).collect();
    }

    /// How much of a halo a generation uses up.
    fn sight(&self) -> usize {
        self.reach[self.slab.axis]
    }
}

#[cfg(feature = "mpi")]
impl Doubles {
    /// Whether the halos must be traded before the next generation. It is the same for every slab.
    pub fn is_stale(&self) -> bool {
        self.trusted < self.sight()
    }

    /// Says how deep the halos are up to date.
    pub fn trust(&mut self, depth: usize) {
        self.retract();
        self.trusted = depth;
    }

    /// Stores values that have come for a halo. The interior, which may be pending, is not woken.
    pub fn receive(&mut self, port: usize, patch: &crate::grid::Patch) {
        let changed = self.put(port, patch);
        self.wake_seers(changed.into_iter());
    }

    /// Evaluates the cells that see no halo, which can be done while those travel.
    pub fn evaluate_interior(&mut self, time: Nanos, warns: bool) -> Result<()> {
        let [interior, ..] = self.zones();
        self.evaluate_within(interior, time, warns)
    }
}
