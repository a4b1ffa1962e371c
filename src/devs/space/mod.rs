//! A grid of cells whose results land after delays, as one component.
//!
//! At time 0 every cell is evaluated. After that, each round publishes all that is due, and then
//! evaluates, once and in order, every cell that has a publisher among its neighbors or a message.
//! What is due and who is woken are left to a [`Ledger`], of which there is a fast and a naive one.

mod calendar;
mod clock;
mod fast;
mod naive;
mod queues;
mod rule;
#[cfg(test)]
mod tests;

use std::mem;
use std::time::Duration;

use rustc_hash::FxHashMap;

use self::rule::Change;
pub(crate) use self::rule::{Cell, Delay, Inlet, Lattice, Layer, Layout, Outlet, Rule};
use super::{Atomic, Message, Nanos, Outbox, Publication, Time, later, nanos};
use crate::grid::ensure_memory;
use crate::{Error, Result};

/// The rounds of one instant.
const MAX_ROUNDS: u64 = 1_000_000;

/// The evaluations of one instant: this many, and this many for each cell. Rounds alone would let a
/// large space loop for hours.
const MAX_EVALUATIONS: [u64; 2] = [10_000_000, 200];

/// Which [`Ledger`] a space keeps.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Method {
    Fast,
    /// Too simple to be wrong: it looks at every cell in every round.
    Naive,
}

impl Method {
    /// How a space runs, in a line for a user.
    pub fn describe(self) -> &'static str {
        match self {
            Self::Fast => "timed: a cell is evaluated when one that it reads has changed",
            Self::Naive => "timed: every cell is looked at in every round",
        }
    }
}

/// Something of one cell's whose time has come.
enum Due<V> {
    /// A layer's queued value.
    Value(usize, V),
    Timer(usize),
}

/// What cells are waiting for, and which are to be evaluated.
trait Ledger<V>: Send {
    fn next_time(&self) -> Option<Nanos>;

    /// Queues a value behind those of the cell that are due no later.
    fn queue(&mut self, cell: usize, layer: usize, value: V, time: Nanos) -> Result<()>;

    /// The last of a layer's values that is due by this time.
    fn queued_by(&self, cell: usize, layer: usize, time: Nanos) -> Option<V>;

    fn set_timer(&mut self, cell: usize, timer: usize, time: Nanos);

    /// Drops all that a cell is waiting for.
    fn forget(&mut self, cell: usize);

    /// Removes what is due now, cell by cell, a cell's queue before its timers.
    fn take_due(&mut self, now: Nanos, take: &mut dyn FnMut(usize, Due<V>));

    /// Shows all that a cell is waiting for, each with its time: its queue in order, then its timers.
    fn visit(&self, cell: usize, show: &mut dyn FnMut(Nanos, Due<V>));

    /// Notes that a cell has published, or has been changed from outside.
    fn touch(&mut self, cell: usize);

    /// The cells with a neighbor that has been touched since the last call, in order.
    fn take_woken(&mut self, woken: &mut Vec<u32>);

    /// From the index of the cell with these coordinates to each of its neighbors'.
    fn steps(&mut self, cell: usize, coordinates: &[usize]) -> &[isize];

    /// Called at the end of a round.
    fn tidy(&mut self) {}

    /// About how many evaluations take as long as its own work in a round.
    fn overhead(&self) -> u64 {
        0
    }

    fn bytes(&self) -> u64;
}

/// A cell space that runs.
pub(crate) struct Space<R: Rule> {
    rule: R,
    layout: Layout<R::Value>,
    ledger: Box<dyn Ledger<R::Value>>,
    /// For each layer, what every cell shows.
    values: Vec<Vec<R::Value>>,
    /// For each inertial layer, every cell's last result.
    results: Vec<Vec<R::Value>>,
    /// The outlets of each cell and layer that has any.
    taps: FxHashMap<(usize, usize), Vec<usize>>,
    sent: Vec<Message>,
    /// Whether the next round evaluates every cell.
    is_all_awake: bool,
    /// Whether a cell has been changed from outside since the last round.
    is_stirred: bool,
    /// Cells that see such a change, and that the ledger has already given up to a snapshot.
    roused: Vec<u32>,
    instant: Instant,
    evaluations: u64,
    // Room for the work of a round.
    woken: Vec<u32>,
    changes: Vec<Change<R::Value>>,
    coordinates: Vec<usize>,
}

#[derive(Default)]
struct Instant {
    time: Nanos,
    rounds: u64,
    /// The space's evaluations before it.
    evaluations: u64,
}

impl<R: Rule> Space<R> {
    /// A space at time 0. It has at least one axis and one cell, and its ports' cells are within it.
    pub fn new(layout: Layout<R::Value>, rule: R, method: Method) -> Result<Self> {
        let (
            Layout {
                lattice, layers, ..
            },
            what,
        ) = (&layout, "a timed space");
        let cells = lattice.cells();
        if cells > u32::MAX as usize {
            let problem = format!("{what} has at most {} cells", u32::MAX);
            return Err(Error::TooLarge(problem));
        }
        let timer = |layer: &Layer<_>| match layer.delay {
            Delay::Inertial(timer) => Some(timer),
            _ => None,
        };
        let timers = layers.iter().filter_map(timer).max().map_or(0, |it| it + 1);
        let each = 32 + 8 * timers + 2 * size_of::<R::Value>() * layers.len();
        ensure_memory(
            cells as u64 * each as u64,
            &format!("{what} of {cells} cells"),
        )?;
        let has_queues = layers.iter().any(|layer| timer(layer).is_none());
        let mut taps = FxHashMap::<_, Vec<_>>::default();
        for (index, outlet) in layout.outlets.iter().enumerate() {
            (outlet.taps.iter()).for_each(|&tap| taps.entry(tap).or_default().push(index));
        }
        let results = |it: &Layer<_>| vec![it.initial; timer(it).map_or(0, |_| cells)];
        Ok(Self {
            ledger: match method {
                Method::Fast => Box::new(fast::Fast::new(lattice.clone(), has_queues, timers)),
                Method::Naive => Box::new(naive::Naive::new(lattice.clone(), timers)),
            },
            values: layers.iter().map(|it| vec![it.initial; cells]).collect(),
            results: layers.iter().map(results).collect(),
            coordinates: vec![0; lattice.sides.len()],
            rule,
            layout,
            taps,
            sent: Vec::new(),
            is_all_awake: true,
            is_stirred: false,
            roused: Vec::new(),
            instant: Instant::default(),
            evaluations: 0,
            woken: Vec::new(),
            changes: Vec::new(),
        })
    }

    pub fn rule_mut(&mut self) -> &mut R {
        &mut self.rule
    }

    pub fn lattice(&self) -> &Lattice {
        &self.layout.lattice
    }

    /// What every cell shows of a layer.
    pub fn values(&self, layer: usize) -> &[R::Value] {
        &self.values[layer]
    }

    /// Changes a cell from outside, and wakes those that see it. What it has queued still lands.
    pub fn set(&mut self, cell: usize, layer: usize, value: R::Value) {
        self.values[layer][cell] = value;
        if let Some(result) = self.results[layer].get_mut(cell) {
            *result = value;
        }
        if !self.is_all_awake {
            self.ledger.touch(cell);
            self.is_stirred = true;
        }
    }

    /// Has every cell evaluated at once, as when the rule has changed.
    pub fn wake_all(&mut self) {
        self.is_all_awake = true;
    }

    pub fn evaluations(&self) -> u64 {
        self.evaluations
    }

    /// All that grows with the cells or with their activity.
    pub fn bytes(&self) -> u64 {
        let values = self.values.iter().chain(&self.results).map(bytes_of);
        values.sum::<u64>() + bytes_of(&self.woken) + self.ledger.bytes() + self.rule.bytes()
    }

    fn evaluate(&mut self, index: usize, arrivals: &[Message]) -> Result<()> {
        let Layout {
            lattice, layers, ..
        } = &self.layout;
        lattice.locate(index, &mut self.coordinates);
        self.changes.clear();
        self.evaluations += 1;
        let mut cell = Cell {
            index,
            coordinates: &self.coordinates,
            time: self.instant.time,
            round: self.instant.rounds,
            layers,
            values: &self.values,
            steps: self.ledger.steps(index, &self.coordinates),
            changes: &mut self.changes,
            sent: &mut self.sent,
        };
        self.rule.evaluate(&mut cell, arrivals)?;
        for change in &self.changes {
            let (layer, value) = (change.layer, change.value);
            let time = || later(self.instant.time, change.delay);
            let old = match layers[layer].delay {
                Delay::Inertial(_) => Some(self.results[layer][index]),
                Delay::Transport => self.ledger.queued_by(index, layer, time()?),
                Delay::BlindTransport => None,
            };
            if (self.rule).same(value, old.unwrap_or_else(|| self.values[layer][index])) {
                continue;
            }
            match layers[layer].delay {
                Delay::Inertial(timer) => {
                    self.results[layer][index] = value;
                    self.ledger.set_timer(index, timer, time()?);
                }
                _ => self.ledger.queue(index, layer, value, time()?)?,
            }
        }
        Ok(())
    }

    fn forget(&mut self, cell: usize) {
        self.ledger.forget(cell);
        for (results, values) in self.results.iter_mut().zip(&self.values) {
            (results.get_mut(cell).into_iter()).for_each(|result| *result = values[cell]);
        }
    }

    fn evaluate_woken(&mut self, inputs: &[Message]) -> Result<()> {
        let mut woken = mem::take(&mut self.woken);
        self.ledger.take_woken(&mut woken);
        let is_sorted = self.roused.is_empty() && inputs.is_empty();
        woken.append(&mut self.roused);
        if mem::take(&mut self.is_stirred) && self.layout.period.is_some() {
            woken.iter().for_each(|&cell| self.forget(cell as usize));
        }
        let mut arrivals = FxHashMap::<usize, Vec<Message>>::default();
        for input in inputs {
            for &cell in &self.layout.inlets[input.port].cells {
                arrivals.entry(cell).or_default().push(*input);
                woken.push(cell as u32);
            }
        }
        if !is_sorted {
            woken.sort_unstable();
            woken.dedup();
        }
        let (is_all, cells) = (mem::take(&mut self.is_all_awake), self.lattice().cells());
        let mut evaluate = |cell| self.evaluate(cell, arrivals.get(&cell).map_or(&[], |it| it));
        match is_all {
            true => (0..cells).try_for_each(evaluate)?,
            false => woken.iter().try_for_each(|&it| evaluate(it as usize))?,
        }
        woken.clear();
        self.woken = woken;
        Ok(())
    }

    /// Fails if this instant has gone on for too long, and is still not over.
    fn ensure_progress(&mut self) -> Result<()> {
        let Instant { time, rounds, .. } = self.instant;
        let [base, each] = MAX_EVALUATIONS;
        let work = self.evaluations - self.instant.evaluations + rounds * self.ledger.overhead();
        if (rounds < MAX_ROUNDS && work < base + each * self.lattice().cells() as u64)
            || self.ledger.next_time() != Some(time)
        {
            return Ok(());
        }
        let mut first = None;
        (self.ledger).take_due(time, &mut |cell, _| first = first.or(Some(cell)));
        self.layout.spell(first.unwrap_or(0), &mut self.coordinates);
        let cell = Vec::from_iter(self.coordinates.iter().map(usize::to_string));
        Err(Error::Fault(format!(
            "a zero-delay loop: time has stood at {} for {rounds} rounds, and cell ({}) of `{}` \
             is still changing; give its rule a delay",
            Time::from_nanos(time),
            cell.join(","),
            self.layout.name
        )))
    }
}

impl<V> Layout<V> {
    /// Fills in a cell's coordinates as people write them.
    fn spell(&self, cell: usize, coordinates: &mut [usize]) {
        self.lattice.locate(cell, coordinates);
        if self.is_x_first {
            coordinates.reverse();
        }
    }
}

fn bytes_of<T>(items: &Vec<T>) -> u64 {
    (items.capacity() * size_of::<T>()) as u64
}

impl<R: Rule> Atomic for Space<R> {
    fn inputs(&self) -> Vec<String> {
        Vec::from_iter(self.layout.inlets.iter().map(|it| it.name.clone()))
    }

    fn outputs(&self) -> Vec<String> {
        Vec::from_iter(self.layout.outlets.iter().map(|it| it.name.clone()))
    }

    fn next_time(&self) -> Option<Duration> {
        match self.is_all_awake || self.is_stirred || !self.sent.is_empty() {
            true => Some(Duration::ZERO),
            false => self.ledger.next_time().map(Duration::from_nanos),
        }
    }

    fn output(&mut self, time: Duration, out: &mut Outbox) -> Result<()> {
        out.messages.append(&mut self.sent);
        let (layout, published) = (&self.layout, &mut self.woken);
        let mut publish = |cell: usize, layer: usize, value| {
            self.values[layer][cell] = value;
            if published.last() != Some(&(cell as u32)) {
                published.push(cell as u32);
            }
            for &outlet in self.taps.get(&(cell, layer)).into_iter().flatten() {
                out.send(outlet, self.rule.number(layer, value));
            }
            if let Some(observer) = &mut out.observer {
                layout.spell(cell, &mut self.coordinates);
                observer(&Publication {
                    time,
                    space: &layout.name,
                    cell: &self.coordinates,
                    field: &layout.layers[layer].name,
                    value: self.rule.number(layer, value),
                });
            }
        };
        self.ledger
            .take_due(nanos(time)?, &mut |cell, due| match due {
                Due::Value(layer, value) => publish(cell, layer, value),
                Due::Timer(timer) => (0..layout.layers.len())
                    .filter(|&it| layout.layers[it].delay == Delay::Inertial(timer))
                    .for_each(|layer| publish(cell, layer, self.results[layer][cell])),
            });
        (self.woken.drain(..)).for_each(|cell| self.ledger.touch(cell as usize));
        Ok(())
    }

    fn transition(&mut self, now: Duration, inputs: &[Message]) -> Result<()> {
        let time = nanos(now)?;
        let time = time - self.layout.period.map_or(0, |period| time % period);
        if time != self.instant.time {
            self.instant = Instant {
                time,
                rounds: 0,
                evaluations: self.evaluations,
            };
        }
        self.evaluate_woken(inputs)?;
        self.instant.rounds += 1;
        self.ledger.tidy();
        self.ensure_progress()
    }

    fn notes(&self) -> Vec<String> {
        self.rule.notes()
    }
}
