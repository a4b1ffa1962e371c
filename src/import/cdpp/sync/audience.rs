//! Those who are told of a synchronous world's changes: its output ports, and an observer.

use std::ops::Range;
use std::time::Duration;

use super::Change;
use super::planes::Planes;
use super::recognize::Synchrony;
use crate::devs::{Event, Nanos, Observer, Publication};
use crate::grid::Rect;
use crate::import::cdpp::ast::{Space, cell_at};

pub(super) struct Audience {
    pub synchrony: Synchrony,
    pub observer: Option<Observer>,
    pub outputs: Vec<Event>,
}

impl Audience {
    /// The least box of a program's grid that holds every cell whose changes matter, if any do.
    pub fn watched(&self, planes: &Planes) -> Option<Rect> {
        let tapped = self.synchrony.taps.iter().map(|tap| planes.locate(tap.0.0));
        match self.observer {
            Some(_) => Some(Rect::whole(planes.domain().size)),
            None => tapped.reduce(Rect::hull),
        }
    }

    /// The same, as places in the order of this many cells.
    pub fn watched_cells(&self, cells: usize) -> Range<usize> {
        let taps = &self.synchrony.taps;
        match (&self.observer, taps.first().zip(taps.last())) {
            (Some(_), _) => 0..cells,
            (None, Some((first, last))) => first.0.0..last.0.0 + 1,
            (None, None) => 0..0,
        }
    }

    pub fn tell(&mut self, space: &Space, time: Nanos, change: &Change) {
        let (time, value) = (Duration::from_nanos(time), change.value);
        let (tap, taps) = (
            (change.cell as usize, change.port as usize),
            &self.synchrony.taps,
        );
        let later = taps[taps.partition_point(|it| it.0 < tap)..].iter();
        for (_, port) in later.take_while(|it| it.0 == tap) {
            let port = port.clone();
            self.outputs.push(Event { time, port, value });
        }
        if let Some(observer) = &mut self.observer {
            observer(&Publication {
                time,
                space: &space.name,
                cell: &cell_at(tap.0, &space.dim),
                field: &space.ports[tap.1],
                value,
            });
        }
    }
}
