//! A synchronous space's doubles as one whole, whether they are in this process or a slab is on each rank.

use std::ops::Range;

use super::Change;
use super::planes::Planes;
use crate::devs::Nanos;
use crate::engine::cpu::Tally;
use crate::grid::{Patch, Rect};
use crate::program::{Inputs, Measure, Number, Total};
use crate::{Error, Result};

/// What every slab is asked, of the cells that it owns.
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Order {
    /// Works out the next generation, unless that has been done. It may be told not to look for a warning.
    Evaluate { time: Nanos, warns: bool },
    /// What that generation changes, between these places in cell order.
    Changes(Range<usize>),
    /// Goes on to it.
    Publish,
    /// Enough of the values of each field of a program to tell what it must hold.
    Census(Planes),
    /// With the words of the parameters.
    Total(Measure, Vec<u32>),
}

#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) enum Answer {
    Done,
    Verdict(Verdict),
    Changes(Vec<Change>),
    Census(Vec<Vec<f64>>),
    Total(Total),
}

/// What evaluating some cells came to. Each text is the first of its kind, with its cell's place in cell order.
#[derive(Default)]
#[cfg_attr(feature = "mpi", derive(serde::Serialize, serde::Deserialize))]
pub(crate) struct Verdict {
    pub warning: Option<(usize, String)>,
    pub fault: Option<(usize, String)>,
    pub is_busy: bool,
}

impl Verdict {
    pub fn and(self, other: Self) -> Self {
        Self {
            warning: self.warning.into_iter().chain(other.warning).min(),
            fault: self.fault.into_iter().chain(other.fault).min(),
            is_busy: self.is_busy || other.is_busy,
        }
    }
}

/// All the slabs of a space. Boxes are of the grid as the user sees it.
pub(crate) trait Slabs: Send {
    fn read(&mut self, port: usize, rect: Rect) -> Result<Patch>;

    fn write(&mut self, port: usize, patch: &Patch) -> Result<()>;

    /// An answer from each.
    fn ask(&mut self, order: Order) -> Result<Vec<Answer>>;

    /// Those of this process.
    fn bytes(&self) -> u64;

    /// As in `Engine`.
    #[cfg(feature = "mpi")]
    fn as_spread(&mut self) -> Option<&mut dyn std::any::Any> {
        None
    }

    #[cfg(feature = "mpi")]
    fn ranks(&self) -> usize {
        1
    }
}

pub(super) struct Host {
    pub slabs: Box<dyn Slabs>,
    /// Whether the next generation changes a cell, once the cells have been evaluated as they are.
    is_busy: Option<bool>,
}

impl Host {
    pub fn new(slabs: Box<dyn Slabs>) -> Self {
        Self {
            slabs,
            is_busy: None,
        }
    }

    pub fn write(&mut self, port: usize, patch: &Patch) -> Result<()> {
        self.is_busy = None;
        self.slabs.write(port, patch)
    }

    /// Works out the next generation, unless that has been done. It gives the first warning if it
    /// `warns`, and then the first fault, both in cell order.
    pub fn evaluate(&mut self, time: Nanos, warns: bool) -> (Option<String>, Result<()>) {
        if self.is_busy.is_some() {
            return (None, Ok(()));
        }
        let answers = match self.slabs.ask(Order::Evaluate { time, warns }) {
            Ok(answers) => answers,
            Err(error) => return (None, Err(error)),
        };
        let Verdict {
            warning,
            fault,
            is_busy,
        } = (answers.into_iter()).fold(Verdict::default(), |all, answer| match answer {
            Answer::Verdict(verdict) => all.and(verdict),
            _ => all,
        });
        let warning = warning.filter(|it| fault.as_ref().is_none_or(|fault| it.0 < fault.0));
        self.is_busy = fault.is_none().then_some(is_busy);
        (
            warning.map(|it| it.1),
            fault.map_or(Ok(()), |it| Err(Error::Fault(it.1))),
        )
    }

    /// Whether the cells have been evaluated, and none is to change.
    pub fn is_quiet(&self) -> bool {
        self.is_busy == Some(false)
    }

    /// Goes on to the generation that has been worked out, and shows in cell order each change of the cells
    /// at these places.
    pub fn publish(&mut self, watched: Range<usize>, mut show: impl FnMut(&Change)) -> Result<()> {
        for first in watched.clone().step_by(Rect::BAND) {
            let (cells, mut changes) = (first..watched.end.min(first + Rect::BAND), Vec::new());
            for answer in self.slabs.ask(Order::Changes(cells))? {
                if let Answer::Changes(some) = answer {
                    changes.extend(some);
                }
            }
            changes.sort_by_key(|it| it.cell);
            changes.iter().for_each(&mut show);
        }
        self.is_busy = None;
        self.slabs.ask(Order::Publish).map(drop)
    }

    pub fn census(&mut self, planes: &Planes) -> Result<Vec<Vec<f64>>> {
        let mut all = Vec::new();
        for answer in self.slabs.ask(Order::Census(planes.clone()))? {
            if let Answer::Census(fields) = answer {
                all.resize(fields.len(), Vec::new());
                (all.iter_mut().zip(fields)).for_each(|(all, own)| all.extend(own));
            }
        }
        Ok(all)
    }

    pub fn total(&mut self, inputs: Inputs, measure: &Measure) -> Result<Total> {
        let mut all = Tally::new(measure.fold, measure.number == Number::Float);
        for answer in self
            .slabs
            .ask(Order::Total(measure.clone(), inputs.params.into()))?
        {
            if let Answer::Total(total) = answer {
                all.join(total);
            }
        }
        Ok(all.total)
    }
}
