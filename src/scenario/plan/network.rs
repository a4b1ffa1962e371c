//! Lower bounds between points in time, and the earliest times that keep them all.
//!
//! Those are the longest paths from time 0, and there are none if a cycle is longer than nothing.
//! Once they are known, every bound has a *slack* of 0 or more, so later searches are Dijkstra's.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::FxHashSet;

/// The point that is time 0.
pub(super) const ORIGIN: usize = 0;

pub(super) fn start(action: usize) -> usize {
    2 * action + 1
}

pub(super) fn end(action: usize) -> usize {
    2 * action + 2
}

/// The action that a point other than the origin is an end of.
pub(super) fn action_of(point: usize) -> usize {
    (point - 1) / 2
}

/// `to` is at least this many ticks after `from`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bound {
    pub from: usize,
    pub to: usize,
    pub least: i64,
}

pub(super) struct Network {
    pub earliest: Vec<i64>,
    /// For each point, the bounds that lead from it, and those that lead to it.
    pub outward: Vec<Vec<Bound>>,
    inward: Vec<Vec<Bound>>,
}

impl Network {
    /// Every point can be reached from the origin. The error is a cycle that no times can keep.
    pub fn new(points: usize, bounds: &[Bound]) -> Result<Self, Vec<usize>> {
        // Around a cycle, times grow with each round.
        let (mut times, mut causes) = (vec![0_i128; points], vec![None; points]);
        let mut rounds = 0;
        loop {
            let mut moved = None;
            for &Bound { from, to, least } in bounds {
                if times[to] < times[from] + i128::from(least) {
                    (times[to], causes[to]) = (times[from] + i128::from(least), Some(from));
                    moved = Some(to);
                }
            }
            let Some(moved) = moved else { break };
            rounds += 1;
            let trail = |from| std::iter::successors(Some(from), |&point: &usize| causes[point]);
            if let Some(within) = trail(moved).nth(points) {
                let rest = trail(within).skip(1).take_while(|&point| point != within);
                return Err(rest.chain([within]).collect());
            }
            debug_assert!(rounds <= 2 * points, "only a cycle keeps times moving");
        }
        let (mut outward, mut inward) = (vec![Vec::new(); points], vec![Vec::new(); points]);
        for &bound in bounds {
            outward[bound.from].push(bound);
            inward[bound.to].push(bound);
        }
        Ok(Self {
            earliest: times.iter().map(|&it| it as i64).collect(),
            outward,
            inward,
        })
    }

    fn slack(&self, Bound { from, to, least }: Bound) -> i64 {
        self.earliest[to] - self.earliest[from] - least
    }

    /// The earliest times, now that some are `known`. Bounds on those no longer count.
    pub fn expected(&self, known: &[Option<i64>]) -> Vec<i64> {
        let lateness =
            |(point, time): (usize, &Option<i64>)| Some(((*time)? - self.earliest[point], point));
        let mut heap = BinaryHeap::from_iter(known.iter().enumerate().filter_map(lateness));
        let mut times = vec![None; known.len()];
        while let Some((late, point)) = heap.pop() {
            if times[point].is_none() {
                times[point] = Some(self.earliest[point].saturating_add(late));
                let open = self.outward[point]
                    .iter()
                    .filter(|it| known[it.to].is_none());
                heap.extend(open.map(|&it| (late - self.slack(it), it.to)));
            }
        }
        times.into_iter().map(|it| it.unwrap_or(0)).collect()
    }

    /// The points whose times are not known, and that `point` can come no earlier than.
    pub fn forerunners<'a>(
        &'a self,
        point: usize,
        known: &'a [Option<i64>],
    ) -> impl Iterator<Item = usize> + 'a {
        let (mut heap, mut seen) = (
            BinaryHeap::from([(Reverse(0), point)]),
            FxHashSet::default(),
        );
        std::iter::from_fn(move || {
            loop {
                let (Reverse(slack), at) = heap.pop()?;
                if seen.insert(at) {
                    let open = self.inward[at].iter().filter(|it| known[it.from].is_none());
                    heap.extend(
                        open.map(|&it| (Reverse(self.slack(it).saturating_add(slack)), it.from)),
                    );
                    if at != point && slack <= self.earliest[point] - self.earliest[at] {
                        return Some(at);
                    }
                }
            }
        })
    }
}
