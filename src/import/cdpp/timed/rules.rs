//! What one cell of a timed CD++ space does in a round.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::devs::space::{Cell, Rule};
use crate::devs::{Message, Time};
use crate::grid::ensure_memory;
use crate::import::cdpp::ast::{Space, index_of, tuple};
use crate::import::cdpp::evaluate::{self, evaluate};
use crate::import::cdpp::operator::{UNDEFINED, finite, same};
use crate::import::cdpp::random;
use crate::{Error, Result};

/// A space's rules, and what its cells keep to themselves.
pub(super) struct Rules {
    space: Arc<Space>,
    key: u64,
    /// Each cell's, side by side.
    variables: Vec<f64>,
    /// The last value that came to each cell and port.
    received: FxHashMap<(usize, usize), f64>,
    /// The outlets of each cell and port.
    outlets: FxHashMap<(usize, usize), Vec<usize>>,
    /// Of the first cell that was left alone because no rule was true.
    warning: Option<String>,
}

impl Rules {
    pub fn new(space: &Arc<Space>, key: u64) -> Result<Self> {
        let (cells, each) = (space.dim.iter().product::<usize>(), space.variables.len());
        ensure_memory(
            8 * cells as u64 * each as u64,
            &format!("the state of [{}]", space.name),
        )?;
        let mut variables = space.start.variables.repeat(cells);
        for (cell, values) in space.start_variables() {
            variables[cell * each..][..each].copy_from_slice(values);
        }
        let mut outlets = FxHashMap::<_, Vec<_>>::default();
        for (number, outlet) in space.outlets.iter().enumerate() {
            let from = (index_of(&outlet.cell, &space.dim), outlet.port);
            outlets.entry(from).or_default().push(number);
        }
        Ok(Self {
            space: space.clone(),
            key,
            variables,
            received: FxHashMap::default(),
            outlets,
            warning: None,
        })
    }
}

impl Rule for Rules {
    type Value = f64;

    fn same(&self, result: f64, old: f64) -> bool {
        same(result, old, self.space.tolerance)
    }

    fn number(&self, _layer: usize, value: f64) -> f64 {
        value
    }

    fn evaluate(&mut self, cell: &mut Cell<f64>, arrivals: &[Message]) -> Result<()> {
        let space = &*self.space;
        if space.inertial && arrivals.len() > 1 {
            return Err(Error::Fault(space.place.says(format!(
                "at {}, cell {}{} gets several inputs at once, and an inertial cell can take \
                 only one",
                Time::from_nanos(cell.time),
                space.name,
                tuple(cell.coordinates)
            ))));
        }
        let value = |arrival: &Message| finite(arrival.value) + 0.0;
        for arrival in arrivals {
            self.received.insert(
                (cell.index, space.inlets[arrival.port].port),
                value(arrival),
            );
        }
        let arrived = arrivals.first().map_or(UNDEFINED, value);
        let section = match arrivals.first() {
            Some(arrival) => space.inlets[arrival.port].section,
            None => space.section_at(cell.coordinates),
        };
        let Some(section) = section else {
            cell.schedule(0, arrived, space.default_delay);
            return Ok(());
        };
        let each = space.variables.len();
        let mut present = Present {
            variables: &mut self.variables[cell.index * each..][..each],
            cell,
            key: self.key,
            arrived,
            received: &self.received,
            outlets: &self.outlets,
        };
        match evaluate(space, section, &mut present) {
            Ok(()) => {}
            Err(fault) if !fault.is_tolerated() => {
                return Err(Error::Fault(fault.explain(space, &present)));
            }
            Err(_) if self.warning.is_some() => {}
            Err(fault) => self.warning = Some(fault.explain(space, &present)),
        }
        Ok(())
    }

    fn bits(value: f64) -> u64 {
        value.to_bits()
    }

    fn value(&self, _layer: usize, bits: u64) -> Option<f64> {
        Some(f64::from_bits(bits))
    }

    /// The variables, and then the cell, the port and the value of all that has been received.
    fn private(&self) -> Vec<u64> {
        let entry = |(&(cell, port), value): (_, &f64)| [cell as u64, port as u64, value.to_bits()];
        let mut received = Vec::from_iter(self.received.iter().map(entry));
        received.sort_unstable();
        let variables = self.variables.iter().map(|it| it.to_bits());
        variables.chain(received.into_iter().flatten()).collect()
    }

    fn recall(&mut self, private: &[u64]) -> bool {
        let Some((variables, received)) = private.split_at_checked(self.variables.len()) else {
            return false;
        };
        let (received, rest) = received.as_chunks();
        let entry =
            |&[cell, port, bits]: &[u64; 3]| ((cell as usize, port as usize), f64::from_bits(bits));
        self.variables = variables.iter().copied().map(f64::from_bits).collect();
        self.received = received.iter().map(entry).collect();
        rest.is_empty()
    }

    fn notes(&self) -> Vec<String> {
        self.warning.iter().cloned().collect()
    }

    fn bytes(&self) -> u64 {
        size_of_val(&self.variables[..]) as u64
    }
}

/// The cell that is being evaluated.
struct Present<'a, 'c> {
    cell: &'a mut Cell<'c, f64>,
    key: u64,
    variables: &'a mut [f64],
    arrived: f64,
    received: &'a FxHashMap<(usize, usize), f64>,
    outlets: &'a FxHashMap<(usize, usize), Vec<usize>>,
}

impl evaluate::Cell for Present<'_, '_> {
    #[inline]
    fn value(&self, neighbor: usize, port: usize) -> f64 {
        self.cell.neighbor(neighbor, port)
    }

    fn position(&self, axis: usize) -> usize {
        self.cell.coordinates[axis]
    }

    #[inline]
    fn result(&mut self, port: usize, value: f64, delay: u64) {
        self.cell.schedule(port, value, delay);
    }

    fn time(&self) -> u64 {
        self.cell.time
    }

    fn key(&self) -> u64 {
        random::key([
            self.key,
            self.cell.time,
            self.cell.round,
            self.cell.index as u64,
        ])
    }

    fn variable(&self, variable: usize) -> f64 {
        self.variables[variable]
    }

    fn assign(&mut self, variable: usize, value: f64) {
        self.variables[variable] = value;
    }

    fn received(&self, port: Option<usize>) -> f64 {
        let last = |port| self.received.get(&(self.cell.index, port)).copied();
        port.map_or(Some(self.arrived), last).unwrap_or(UNDEFINED)
    }

    fn send(&mut self, port: usize, value: f64) -> bool {
        let outlets = self.outlets.get(&(self.cell.index, port));
        for &outlet in outlets.into_iter().flatten() {
            self.cell.send(outlet, value);
        }
        outlets.is_some()
    }
}
