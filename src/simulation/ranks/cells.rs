//! What a rank holds of a world: slabs on engines, or a slab of a CD++ space's doubles.

use super::wire::{Command, Reply};
use crate::engine::parts::{Cut, Fabric, Parcels, Parts, Route};
use crate::engine::{Engine, Occupied};
use crate::grid::{Patch, Rect};
use crate::import::cdpp::sync::{Doubles, Lens, Order, Slabs};
use crate::{Error, Result};

pub(super) enum Cells {
    /// With a lens if the program is a CD++ model's.
    Program(Box<Parts>, Option<Lens>),
    /// With the routes of halos that start or end here.
    Doubles(Box<Doubles>, Vec<Route>),
    /// The space has too few rows for this rank to have any.
    None,
}

fn lacking() -> Error {
    Error::Stopped("it has no such cells".into())
}

impl Cells {
    /// Some that it owns, as files have them.
    pub fn read(&mut self, field: usize, rect: Rect) -> Result<Patch> {
        match self {
            Self::Program(parts, None) => parts.read(field, rect),
            Self::Program(parts, Some(lens)) => lens.read(&mut **parts, field, rect),
            Self::Doubles(slab, _) => slab.read(field, rect),
            Self::None => Err(lacking()),
        }
    }

    /// As `Engine::occupied`, unless files show the cells through a lens.
    pub fn occupied(&self) -> Option<Occupied> {
        match self {
            Self::Program(parts, None) => parts.occupied(),
            _ => None,
        }
    }

    /// The same, as a rank tells it.
    pub fn tell_occupied(&self) -> Reply {
        self.occupied()
            .map_or(Reply::Done, |it| Reply::Occupied(it.background, it.boxes))
    }

    pub fn bytes(&self) -> u64 {
        match self {
            Self::Program(parts, _) => parts.state_bytes(),
            Self::Doubles(slab, _) => slab.bytes(),
            Self::None => 0,
        }
    }

    pub fn describe(&self) -> String {
        match self {
            Self::Program(parts, _) => parts.describe(),
            _ => "a slab of doubles".into(),
        }
    }

    /// A command that names no box and no file.
    pub fn execute(&mut self, command: Command, cut: &Cut, fabric: &dyn Fabric) -> Result<Reply> {
        match (self, command) {
            (Self::Program(_, lens), Command::Show(new)) => {
                *lens = Some(new);
                Ok(Reply::Done)
            }
            (cells, Command::Occupied) => Ok(cells.tell_occupied()),
            (Self::Program(parts, _), command) => on_parts(parts, command),
            (Self::Doubles(slab, routes), Command::Obey(order)) => {
                if let Order::Evaluate { time, warns } = order
                    && slab.is_stale()
                {
                    trade(slab, routes, cut, fabric, |it| {
                        it.evaluate_interior(time, warns)
                    })?;
                }
                slab.obey(order).map(Reply::Answer)
            }
            (Self::Doubles(slab, _), Command::FillHalos) => {
                slab.trust(0);
                Ok(Reply::Done)
            }
            (_, Command::Obey(_) | Command::FillHalos) => Ok(Reply::Done),
            _ => Err(lacking()),
        }
    }
}

fn on_parts(parts: &mut Parts, command: Command) -> Result<Reply> {
    let done = |()| Reply::Done;
    match command {
        Command::Init(at, supplied) => parts.init(at.inputs(), &supplied).map(done),
        Command::Step(at, generations) => parts.step(at.inputs(), generations).map(done),
        Command::RunStage(at, stage) => parts.run_stage(at.inputs(), stage).map(done),
        Command::Total(at, key, measure) => {
            parts.total(at.inputs(), key, &measure).map(Reply::Total)
        }
        Command::Probe(at, key, probe) => parts.probe(at.inputs(), key, &probe).map(Reply::Flag),
        Command::Save(slot) => parts.save(slot).map(done),
        Command::Restore(slot) => parts.restore(slot).map(done),
        Command::Differs(slot) => parts.differs(slot).map(Reply::Flag),
        Command::Changes(slot) => parts
            .changes(slot)
            .map(|it| Reply::Boxes(it.rects().collect())),
        Command::SetBackground(values) => {
            parts.set_background(&values);
            Ok(Reply::Done)
        }
        Command::Finish => parts.finish().map(done),
        Command::FillHalos => parts.fill_halos().map(done),
        _ => Err(lacking()),
    }
}

/// Brings the halos of doubles up to date. Slab `i` is rank `i`'s. `meanwhile` runs as they travel.
fn trade(
    slab: &mut Doubles,
    routes: &[Route],
    cut: &Cut,
    fabric: &dyn Fabric,
    meanwhile: impl Fn(&mut Doubles) -> Result<()>,
) -> Result<()> {
    slab.trust(cut.halo);
    let (rank, ports) = (fabric.rank(), 0..slab.ports());
    let loads = || (routes.iter()).flat_map(|route| ports.clone().map(move |port| (route, port)));
    let bytes = |rect| 2 * Patch::bytes_for(rect, 32);
    let (mut sent, mut received) = (Parcels::new(), Parcels::new());
    for (route, port) in loads() {
        if route.from == rank {
            (slab.read(port, route.rect)?).append_to(sent.entry(route.to).or_default());
        }
        if route.to == rank {
            let parcel = received.entry(route.from).or_default();
            parcel.resize(parcel.len() + bytes(route.rect), 0);
        }
    }
    let mut outcome = Ok(());
    fabric.exchange(&sent, &mut received, &mut || outcome = meanwhile(slab));
    for (&from, parcel) in &received {
        let mut rest = &parcel[..];
        for (route, port) in loads().filter(|(it, _)| (it.from, it.to) == (from, rank)) {
            let mut rect = route.rect;
            rect.origin[cut.axis] += route.shift;
            let own = rest.split_off(..bytes(rect));
            let patch = own.and_then(|bytes| Patch::from_bytes(rect, 32, bytes));
            slab.receive(port, &patch.expect("room was made for it"));
        }
    }
    outcome
}
