//! The ledger whose cost follows the events, and not the cells.
//!
//! A cell has a word for each timer, and one for its queue.
//! Away from the edges its neighbors are at fixed distances, so nothing is kept about them.

use super::calendar::Calendar;
use super::queues::Queues;
use super::rule::OUTSIDE;
use super::{Due, Lattice, Ledger, bytes_of};
use crate::devs::Nanos;
use crate::{Boundary, Result};

/// A timer that is not running.
const NEVER: Nanos = Nanos::MAX;

pub(super) struct Fast<V> {
    lattice: Lattice,
    calendar: Calendar,
    /// For each timer, when every cell's runs out.
    timers: Vec<Vec<Nanos>>,
    queues: Queues<V>,
    /// For each axis, how far a cell can see.
    reach: Vec<usize>,
    /// The steps of a cell that sees no edge, and of the last that did.
    steps: [Vec<isize>; 2],
    woken: Woken,
    coordinates: Vec<usize>,
}

/// A set of cells.
struct Woken {
    bits: Vec<u64>,
    /// The words of `bits` that are not zero.
    words: Vec<u32>,
}

impl Woken {
    #[inline]
    fn insert(&mut self, cell: usize) {
        let word = &mut self.bits[cell / 64];
        if *word == 0 {
            self.words.push((cell / 64) as u32);
        }
        *word |= 1 << (cell % 64);
    }

    /// Inserts each cell that finds `seen` at `offset`, given its index over the axes before these.
    fn insert_seers(&mut self, lattice: &Lattice, seen: &[usize], offset: &[i64], index: usize) {
        let ([at, seen @ ..], [by, offset @ ..]) = (seen, offset) else {
            return self.insert(index);
        };
        let (side, boundary) = (
            lattice.sides[lattice.sides.len() - 1 - seen.len()],
            lattice.boundary,
        );
        if let Boundary::Wrap | Boundary::Fixed = boundary {
            if let Some(seer) = boundary.resolve(*at as i64 - by, side) {
                self.insert_seers(lattice, seen, offset, index * side + seer);
            }
            return;
        }
        // An edge that folds back shows one cell to several, none further off than the offset.
        let far = by.unsigned_abs() as usize;
        for seer in at.saturating_sub(far)..side.min(at + far + 1) {
            if boundary.resolve(seer as i64 + by, side) == Some(*at) {
                self.insert_seers(lattice, seen, offset, index * side + seer);
            }
        }
    }
}

impl<V: Copy> Fast<V> {
    pub fn new(lattice: Lattice, has_queues: bool, timers: usize) -> Self {
        let (cells, axes, offsets) = (lattice.cells(), lattice.sides.len(), &lattice.offsets);
        let reach = |axis: usize| offsets.iter().map(|it| it[axis].unsigned_abs()).max();
        // It can only overflow for an offset so long that every cell sees an edge.
        let step = |offset: &Vec<i64>| {
            let axes = offset.iter().zip(&lattice.sides);
            axes.fold(0isize, |step, (&by, &side)| {
                (step.wrapping_mul(side as isize)).wrapping_add(by as isize)
            })
        };
        Self {
            calendar: Calendar::default(),
            timers: vec![vec![NEVER; cells]; timers],
            queues: Queues::new(if has_queues { cells } else { 0 }),
            reach: (0..axes)
                .map(|it| reach(it).unwrap_or(0) as usize)
                .collect(),
            steps: [offsets.iter().map(step).collect(), vec![0; offsets.len()]],
            woken: Woken {
                bits: vec![0; cells.div_ceil(64)],
                words: Vec::new(),
            },
            coordinates: vec![0; axes],
            lattice,
        }
    }

    /// Whether there are `spare` more cells on every side of a cell than it can see.
    #[inline]
    fn is_inland(&self, coordinates: &[usize], spare: usize) -> bool {
        let mut axes = coordinates.iter().zip(&self.reach).zip(&self.lattice.sides);
        axes.all(|((&at, &reach), &side)| at >= reach + spare && at + reach + spare < side)
    }
}

impl<V: Copy + Send> Ledger<V> for Fast<V> {
    fn next_time(&self) -> Option<Nanos> {
        self.calendar.first()
    }

    fn queue(&mut self, cell: usize, layer: usize, value: V, time: Nanos) -> Result<()> {
        if self.queues.push(cell, layer, value, time)? {
            self.calendar.add(time, cell);
        }
        Ok(())
    }

    fn queued_by(&self, cell: usize, layer: usize, time: Nanos) -> Option<V> {
        self.queues.value_by(cell, layer, time)
    }

    fn set_timer(&mut self, cell: usize, timer: usize, time: Nanos) {
        if std::mem::replace(&mut self.timers[timer][cell], time) != time {
            self.calendar.add(time, cell);
        }
    }

    fn forget(&mut self, cell: usize) {
        while self.queues.pop(cell, NEVER).is_some() {}
        self.timers.iter_mut().for_each(|times| times[cell] = NEVER);
    }

    fn take_due(&mut self, now: Nanos, take: &mut dyn FnMut(usize, Due<V>)) {
        for cell in self.calendar.take(now).into_iter().map(|it| it as usize) {
            while let Some(entry) = self.queues.pop(cell, now) {
                take(cell, Due::Value(entry.layer as usize, entry.value));
            }
            for (timer, times) in self.timers.iter_mut().enumerate() {
                if times[cell] == now {
                    times[cell] = NEVER;
                    take(cell, Due::Timer(timer));
                }
            }
        }
    }

    fn visit(&self, cell: usize, show: &mut dyn FnMut(Nanos, Due<V>)) {
        for (_, entry) in self.queues.due_by(cell, NEVER) {
            show(entry.time, Due::Value(entry.layer as usize, entry.value));
        }
        for (timer, times) in self.timers.iter().enumerate() {
            if times[cell] != NEVER {
                show(times[cell], Due::Timer(timer));
            }
        }
    }

    fn touch(&mut self, cell: usize) {
        self.lattice.locate(cell, &mut self.coordinates);
        // A mirror shows a cell that is exactly within reach of it.
        if self.is_inland(&self.coordinates, 1) {
            for step in &self.steps[0] {
                self.woken.insert(cell.wrapping_add_signed(-step));
            }
        } else {
            for offset in &self.lattice.offsets {
                (self.woken).insert_seers(&self.lattice, &self.coordinates, offset, 0);
            }
        }
    }

    fn take_woken(&mut self, woken: &mut Vec<u32>) {
        self.woken.words.sort_unstable();
        for word in self.woken.words.drain(..) {
            let bits = &mut self.woken.bits[word as usize];
            while *bits != 0 {
                woken.push(64 * word + bits.trailing_zeros());
                *bits &= *bits - 1;
            }
        }
    }

    fn steps(&mut self, cell: usize, coordinates: &[usize]) -> &[isize] {
        if self.is_inland(coordinates, 0) {
            return &self.steps[0];
        }
        for (step, offset) in self.steps[1].iter_mut().zip(&self.lattice.offsets) {
            let neighbor = self.lattice.neighbor(coordinates, offset);
            *step = neighbor.map_or(OUTSIDE, |it| it as isize - cell as isize);
        }
        &self.steps[1]
    }

    fn tidy(&mut self) {
        self.calendar.tidy(|cell, time| {
            // What is queued for an earlier time has an entry of its own, which comes first.
            self.queues.has_any_by(cell, time) || self.timers.iter().any(|it| it[cell] == time)
        });
    }

    fn bytes(&self) -> u64 {
        let woken = bytes_of(&self.woken.bits) + bytes_of(&self.woken.words);
        let timers: u64 = self.timers.iter().map(bytes_of).sum();
        timers + self.queues.bytes() + self.calendar.bytes() + woken
    }
}
