//! The ledger that the fast one is held to. It answers each question by looking at every cell.

use super::rule::OUTSIDE;
use super::{Due, Lattice, Ledger, bytes_of};
use crate::Result;
use crate::devs::Nanos;

pub(super) struct Naive<V> {
    lattice: Lattice,
    cells: Vec<Waits<V>>,
    steps: Vec<isize>,
}

#[derive(Clone)]
struct Waits<V> {
    /// Times, layers and values, in the order in which they will land.
    queue: Vec<(Nanos, usize, V)>,
    timers: Vec<Option<Nanos>>,
    is_touched: bool,
}

impl<V: Copy> Naive<V> {
    pub fn new(lattice: Lattice, timers: usize) -> Self {
        let idle = Waits {
            queue: Vec::new(),
            timers: vec![None; timers],
            is_touched: false,
        };
        Self {
            cells: vec![idle; lattice.cells()],
            steps: Vec::new(),
            lattice,
        }
    }
}

impl<V: Copy + Send> Ledger<V> for Naive<V> {
    fn next_time(&self) -> Option<Nanos> {
        let queued = self.cells.iter().flat_map(|it| &it.queue).map(|it| it.0);
        let timers = self.cells.iter().flat_map(|it| &it.timers).flatten();
        queued.chain(timers.copied()).min()
    }

    fn queue(&mut self, cell: usize, layer: usize, value: V, time: Nanos) -> Result<()> {
        self.cells[cell].queue.push((time, layer, value));
        self.cells[cell].queue.sort_by_key(|it| it.0);
        Ok(())
    }

    fn queued_by(&self, cell: usize, layer: usize, time: Nanos) -> Option<V> {
        let mut queue = self.cells[cell].queue.iter();
        Some(queue.rfind(|it| it.0 <= time && it.1 == layer)?.2)
    }

    fn set_timer(&mut self, cell: usize, timer: usize, time: Nanos) {
        self.cells[cell].timers[timer] = Some(time);
    }

    fn forget(&mut self, cell: usize) {
        self.cells[cell].queue.clear();
        self.cells[cell].timers.fill(None);
    }

    fn take_due(&mut self, now: Nanos, take: &mut dyn FnMut(usize, Due<V>)) {
        for (cell, waits) in self.cells.iter_mut().enumerate() {
            for (_, layer, value) in waits.queue.extract_if(.., |it| it.0 == now) {
                take(cell, Due::Value(layer, value));
            }
            for (timer, time) in waits.timers.iter_mut().enumerate() {
                if time.take_if(|time| *time == now).is_some() {
                    take(cell, Due::Timer(timer));
                }
            }
        }
    }

    fn visit(&self, cell: usize, show: &mut dyn FnMut(Nanos, Due<V>)) {
        let Waits { queue, timers, .. } = &self.cells[cell];
        (queue.iter()).for_each(|&(time, layer, value)| show(time, Due::Value(layer, value)));
        for (timer, time) in timers.iter().enumerate() {
            time.inspect(|&time| show(time, Due::Timer(timer)));
        }
    }

    fn touch(&mut self, cell: usize) {
        self.cells[cell].is_touched = true;
    }

    fn take_woken(&mut self, woken: &mut Vec<u32>) {
        let mut coordinates = vec![0; self.lattice.sides.len()];
        for cell in 0..self.cells.len() {
            self.lattice.locate(cell, &mut coordinates);
            let offsets = self.lattice.offsets.iter();
            let mut seen = offsets.filter_map(|it| self.lattice.neighbor(&coordinates, it));
            if seen.any(|neighbor| self.cells[neighbor].is_touched) {
                woken.push(cell as u32);
            }
        }
        self.cells.iter_mut().for_each(|it| it.is_touched = false);
    }

    fn steps(&mut self, cell: usize, coordinates: &[usize]) -> &[isize] {
        let step = |offset: &Vec<i64>| match self.lattice.neighbor(coordinates, offset) {
            Some(neighbor) => neighbor as isize - cell as isize,
            None => OUTSIDE,
        };
        self.steps = self.lattice.offsets.iter().map(step).collect();
        &self.steps
    }

    fn overhead(&self) -> u64 {
        self.cells.len() as u64 / 16
    }

    fn bytes(&self) -> u64 {
        let own = |it: &Waits<V>| bytes_of(&it.queue) + bytes_of(&it.timers);
        bytes_of(&self.cells) + self.cells.iter().map(own).sum::<u64>()
    }
}
