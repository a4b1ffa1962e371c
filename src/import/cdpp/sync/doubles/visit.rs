//! Evaluates the cells that are due.

use std::ops::Range;

use super::Doubles;
use crate::devs::Nanos;
use crate::import::cdpp::evaluate::{Cell, evaluate};
use crate::import::cdpp::operator::{UNDEFINED, same};
use crate::import::cdpp::sync::Change;
use crate::import::cdpp::sync::host::Verdict;

/// A cell, as the evaluator sees it.
struct Visit<'a> {
    world: &'a Doubles,
    time: Nanos,
    index: usize,
    /// In the space.
    coordinates: Vec<usize>,
    /// From its index to each neighbor's, wrapping. Beyond an edge, it lands on no cell.
    steps: Vec<usize>,
    /// Whether `steps` are those of any cell that sees no edge.
    is_inland: bool,
    /// Before this index, cells differ from it only in their last coordinate.
    alike_until: usize,
    changes: Vec<Change>,
}

impl Doubles {
    /// Evaluates those of some cells that are due, as far as the first fault. It reuses the list.
    pub(super) fn visit(
        &self,
        cells: Range<usize>,
        mut changes: Vec<Change>,
        time: Nanos,
        warns: bool,
    ) -> (Vec<Change>, Verdict) {
        changes.clear();
        let (space, mut verdict) = (&*self.space, Verdict::default());
        let mut cell = Visit {
            world: self,
            time,
            index: cells.start,
            coordinates: vec![0; space.dim.len()],
            steps: vec![0; space.neighbors.len()],
            is_inland: false,
            alike_until: 0,
            changes,
        };
        for index in cells.filter(|index| self.due[index / 64] >> (index % 64) & 1 == 1) {
            cell.move_to(index);
            let (section, before) = (space.section_at(&cell.coordinates), cell.changes.len());
            match section.map(|section| evaluate(space, section, &mut cell)) {
                Some(Err(fault)) if !fault.is_tolerated() => {
                    verdict.fault = Some((self.slab.outward(index), fault.explain(space, &cell)));
                    break;
                }
                Some(Err(fault)) if warns && verdict.warning.is_none() => {
                    verdict.warning = Some((self.slab.outward(index), fault.explain(space, &cell)));
                }
                _ if space.inertial && space.ports.len() > 1 => cell.add_other_ports(before),
                _ => {}
            }
        }
        (cell.changes, verdict)
    }
}

impl Visit<'_> {
    /// The index is past the one that it is at.
    #[inline]
    fn move_to(&mut self, index: usize) {
        let from = std::mem::replace(&mut self.index, index);
        match self.coordinates.last_mut() {
            Some(last) if index < self.alike_until => *last += index - from,
            _ => self.locate(index),
        }
    }

    fn locate(&mut self, index: usize) {
        let Doubles {
            lattice,
            reach,
            slab,
            ..
        } = self.world;
        lattice.locate(index, &mut self.coordinates);
        let mut axes = self.coordinates.iter().zip(reach).zip(&lattice.sides);
        let is_inland = axes.all(|((at, reach), side)| at >= reach && at + reach < *side);
        if !(std::mem::replace(&mut self.is_inland, is_inland) && is_inland) {
            for (step, offset) in self.steps.iter_mut().zip(&lattice.offsets) {
                let neighbor = lattice.neighbor(&self.coordinates, offset);
                *step = neighbor.unwrap_or(usize::MAX).wrapping_sub(index);
            }
        }
        let last = reach.len() - 1;
        let inland = (lattice.sides[last] - self.coordinates[last]).saturating_sub(reach[last]);
        self.coordinates[slab.axis] = slab.placed(self.coordinates[slab.axis]);
        // A halo may cross the seam of a torus.
        let unbroken = self.world.space.dim[last] - self.coordinates[last];
        self.alike_until = index + usize::from(is_inland) * inland.min(unbroken);
    }

    /// Has all the ports published if one is, as an inertial cell does. Its changes start at `from`.
    fn add_other_ports(&mut self, from: usize) {
        let changed = self.changes.split_off(from);
        for (port, values) in (0..)
            .zip(&self.world.values)
            .filter(|_| !changed.is_empty())
        {
            let kept = Change {
                cell: self.index as u32,
                port,
                value: values[self.index],
            };
            self.changes
                .push(*changed.iter().find(|it| it.port == port).unwrap_or(&kept));
        }
    }
}

impl Cell for Visit<'_> {
    #[inline]
    fn value(&self, neighbor: usize, port: usize) -> f64 {
        let index = self.index.wrapping_add(self.steps[neighbor]);
        *self.world.values[port].get(index).unwrap_or(&UNDEFINED)
    }

    fn position(&self, axis: usize) -> usize {
        self.coordinates[axis]
    }

    #[inline]
    fn result(&mut self, port: usize, value: f64, _delay: u64) {
        if !same(
            value,
            self.world.values[port][self.index],
            self.world.space.tolerance,
        ) {
            self.changes.push(Change {
                cell: self.index as u32,
                port: port as u32,
                value,
            });
        }
    }

    fn time(&self) -> u64 {
        self.time
    }
}
