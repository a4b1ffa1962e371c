//! Picks and makes the engine for a simulation.

use std::sync::Arc;

use super::start::{Supplied, supply};
use super::watch::Costs;
use super::{Builder, EngineKind, Setup};
use crate::engine::events::{self, Events};
use crate::engine::joined::Joined;
use crate::engine::reference::Reference;
use crate::engine::{Adapter, Engine, cpu};
use crate::grid::{Domain, Seams, Store, ensure_memory};
use crate::plan::Plan;
use crate::program::Program;
use crate::{Error, Result};

/// What the caller asked of the engine.
#[derive(Clone, Debug)]
#[cfg_attr(not(feature = "gpu"), allow(dead_code))]
pub(crate) struct Wishes {
    pub engine: EngineKind,
    /// A text for each adapter that is to have a part.
    pub adapters: Vec<String>,
    /// Which of the adapters that match is the first to be taken, since each rank of a machine wants its own.
    pub turn: usize,
    #[cfg(feature = "mpi")]
    pub ranks: Option<super::Ranks>,
    /// A host's own.
    #[cfg(feature = "gpu")]
    pub device: Option<Arc<crate::engine::gpu::Device>>,
    pub threads: Option<usize>,
    pub tuning: bool,
    pub default_limits: bool,
    /// The expected length of the run, if known.
    pub generations: Option<u64>,
    /// The most bytes that a sparse world may take.
    pub memory_budget: Option<u64>,
    /// Whether a GPU skips its quiet tiles.
    pub sleeping: bool,
    /// The words, rows and layers of a tile on `events`, so that small grids can have many.
    #[cfg(test)]
    pub tile: Option<[usize; 3]>,
}

impl Default for Wishes {
    fn default() -> Self {
        Self {
            engine: EngineKind::Auto,
            adapters: Vec::new(),
            turn: 0,
            #[cfg(feature = "mpi")]
            ranks: None,
            #[cfg(feature = "gpu")]
            device: None,
            threads: None,
            tuning: true,
            default_limits: false,
            generations: None,
            memory_budget: None,
            sleeping: true,
            #[cfg(test)]
            tile: None,
        }
    }
}

/// An engine, and how it came to be chosen.
pub(crate) struct Chosen {
    pub engine: Box<dyn Engine>,
    /// Never `Auto`.
    pub kind: EngineKind,
    pub adapter: Option<Adapter>,
    /// A clause for a user, with no capital and no full stop.
    pub reason: String,
}

pub(super) const ASKED_FOR: &str = "it was asked for";
const TOO_LARGE: &str = "the whole grid would not fit in memory";

impl Wishes {
    /// Whether the choice is `auto`'s. To name an adapter or give a device is to ask for it.
    pub fn is_free(&self) -> bool {
        self.engine == EngineKind::Auto
            && self.adapters.is_empty()
            && !self.has_device()
            && !self.has_ranks()
    }

    pub fn has_ranks(&self) -> bool {
        #[cfg(feature = "mpi")]
        return self.ranks.is_some();
        #[cfg(not(feature = "mpi"))]
        false
    }

    /// Where cells wait that are on no engine.
    pub fn store(&self) -> Store {
        #[cfg(feature = "mpi")]
        if let Some(ranks) = &self.ranks {
            return ranks.store();
        }
        Store::default()
    }

    /// The same, for work that this process does by itself.
    pub fn alone(&self) -> Self {
        Self {
            #[cfg(feature = "mpi")]
            ranks: None,
            ..self.clone()
        }
    }

    pub fn has_device(&self) -> bool {
        #[cfg(feature = "gpu")]
        return self.device.is_some();
        #[cfg(not(feature = "gpu"))]
        false
    }

    pub(super) fn cpu(&self) -> cpu::Options {
        cpu::Options {
            threads: self.threads,
            simd: None,
        }
    }
}

impl Builder {
    /// The most bytes that the cells of a sparse world may take; by default, most of the machine's.
    ///
    /// A step that would need more is an [`Error::TooLarge`], and leaves the last generation that
    /// fitted. [`EngineKind::Auto`] keeps a world sparse if all its cells would not fit.
    pub fn memory_budget(mut self, bytes: u64) -> Self {
        self.wishes.memory_budget = Some(bytes);
        self
    }

    /// Whether a GPU leaves out the tiles in which nothing can change. It is on by default, and never
    /// changes a result; turn it off for steps that all take the same time.
    pub fn sleeping(mut self, sleeping: bool) -> Self {
        self.wishes.sleeping = sleeping;
        self
    }
}

/// An engine that holds a world's first generation.
pub(super) fn start(setup: &Setup, wishes: &Wishes, supplied: Vec<Supplied>) -> Result<Chosen> {
    let plan = || Plan::new(setup.program.clone(), setup.domain);
    let (mut chosen, refusal) = match wishes.is_free() && setup.may_move() {
        true => first_choice(plan(), setup, wishes, &supplied)?,
        false => {
            let chosen = choose(&setup.program, setup.domain, wishes);
            (chosen.map_err(offer_events)?, None)
        }
    };
    let marks = supply(&mut *chosen.engine, &setup.program, &supplied)?;
    drop(supplied);
    let started = chosen.engine.init(setup.inputs(0), &marks);
    let fills = chosen.kind == EngineKind::Events && setup.program.init.is_some();
    started.map_err(|error| match error {
        Error::TooLarge(_) if fills => Error::TooLarge(format!(
            "{}; the model's `init` fills the grid, so it cannot be kept sparse: make it smaller, \
             or start from a pattern",
            refusal.unwrap_or(error)
        )),
        _ => refusal.unwrap_or(error),
    })?;
    Ok(chosen)
}

/// Adds a way forward to an engine's refusal to store every cell.
fn offer_events(error: Error) -> Error {
    match error {
        Error::TooLarge(why) if why.contains("of memory") => Error::TooLarge(format!(
            "{why}; if most of it is empty, the `events` engine stores only the rest"
        )),
        other => other,
    }
}

/// What `auto` starts on. If that is `events` for want of memory, also why the others refused.
fn first_choice(
    plan: Plan,
    setup: &Setup,
    wishes: &Wishes,
    supplied: &[Supplied],
) -> Result<(Chosen, Option<Error>)> {
    let costs = Costs::new(&plan, wishes);
    if setup.program.is_exact() && costs.may_be_sparse() {
        let mut marks = vec![false; setup.program.fields.len()];
        supplied.iter().for_each(|it| marks[it.field] = true);
        let engine = sparse(plan.clone(), wishes)?;
        let bands = supplied.iter().flat_map(|it| it.bands.rects());
        let tiles = bands.map(|rect| costs.tiles_of(rect)).sum::<f64>()
            + engine.first_tiles(setup.inputs(0), &marks) as f64;
        if costs.favors_events(tiles) {
            return Ok((on_events(engine, "nearly all of the grid is empty"), None));
        }
    }
    let dense = events::budget::within(wishes.memory_budget, costs.dense_bytes(costs.side()));
    match dense.and_then(|()| open(plan.clone(), EngineKind::Auto, wishes)) {
        Err(refusal @ Error::TooLarge(_)) => {
            Ok((on_events(sparse(plan, wishes)?, TOO_LARGE), Some(refusal)))
        }
        chosen => Ok((chosen?, None)),
    }
}

/// The engine that was asked for, with no cells yet.
pub(crate) fn choose(program: &Arc<Program>, domain: Domain, wishes: &Wishes) -> Result<Chosen> {
    match (wishes.engine, domain.boundary.seams()) {
        // It needs no plan, and must work where making one would not.
        (EngineKind::Reference, _) => on_reference(program, domain),
        (_, Some(seams)) => with_seams(program, domain, seams, wishes),
        (_, None) => spread_or_open(Plan::new(program.clone(), domain), wishes),
    }
}

/// The engine that was asked for, over any ranks that were.
#[cfg_attr(not(feature = "mpi"), allow(unused_mut))]
fn spread_or_open(mut plan: Plan, wishes: &Wishes) -> Result<Chosen> {
    #[cfg(feature = "mpi")]
    if let Some(chosen) = super::ranks::spread(&mut plan, wishes)? {
        return Ok(chosen);
    }
    open(plan, wishes.engine, wishes)
}

/// The host joins the edges in each generation, which would leave a GPU waiting.
fn with_seams(program: &Program, domain: Domain, seams: Seams, wishes: &Wishes) -> Result<Chosen> {
    let surface = domain.boundary;
    let on = |kind, reason: String| {
        let wishes = Wishes {
            engine: kind,
            ..wishes.clone()
        };
        let inner = |plan| Ok(spread_or_open(plan, &wishes)?.engine);
        let engine = Box::new(Joined::new(program, domain.size, seams, inner)?);
        let reason = match engine.ranks() {
            1 => reason,
            ranks => format!("{reason}; the grid is on {ranks} ranks"),
        };
        Ok(Chosen {
            engine,
            kind,
            adapter: None,
            reason,
        })
    };
    match wishes.engine {
        EngineKind::Auto if wishes.adapters.is_empty() => {
            match on(EngineKind::Cpu, format!("the grid is a {surface}")) {
                Err(Error::TooLarge(_)) => on(EngineKind::Events, TOO_LARGE.into()),
                chosen => chosen,
            }
        }
        kind @ (EngineKind::Cpu | EngineKind::Events) => on(kind, ASKED_FOR.into()),
        _ => Err(Error::Argument(format!(
            "a GPU cannot run a {surface}; the `cpu` and `events` engines can"
        ))),
    }
}

/// An engine of this kind. `Auto` is the faster of those that store every cell.
pub(super) fn open(plan: Plan, kind: EngineKind, wishes: &Wishes) -> Result<Chosen> {
    match kind {
        EngineKind::Reference => on_reference(&plan.program, plan.layout.domain),
        EngineKind::Events => Ok(on_events(sparse(plan, wishes)?, ASKED_FOR)),
        EngineKind::Cpu => on_cpu(plan, wishes, ASKED_FOR),
        #[cfg(feature = "gpu")]
        EngineKind::Gpu => super::gpus::on_gpu(plan, wishes, ASKED_FOR),
        #[cfg(feature = "gpu")]
        EngineKind::Auto => super::auto::faster(plan, wishes),
        #[cfg(not(feature = "gpu"))]
        EngineKind::Gpu => Err(Error::Gpu("this build lacks the `gpu` feature".into())),
        #[cfg(not(feature = "gpu"))]
        EngineKind::Auto => on_cpu(plan, wishes, "this build lacks the `gpu` feature"),
    }
}

pub(super) fn on_cpu(plan: Plan, wishes: &Wishes, reason: &str) -> Result<Chosen> {
    let engine = Box::new(cpu::open(plan, wishes.cpu())?);
    Ok(Chosen {
        engine,
        kind: EngineKind::Cpu,
        adapter: None,
        reason: reason.into(),
    })
}

fn sparse(plan: Plan, wishes: &Wishes) -> Result<Events> {
    let shape = events::Shape::new(&plan);
    #[cfg(test)]
    let shape = wishes.tile.map_or(shape, |tile| events::Shape {
        tiling: events::Tiling::like(&plan.layout, tile, plan.reach(1).map(|it| it / 2)),
        ..shape
    });
    Events::new(plan, shape, wishes.cpu(), wishes.memory_budget)
}

fn on_events(engine: Events, reason: &str) -> Chosen {
    Chosen {
        engine: Box::new(engine),
        kind: EngineKind::Events,
        adapter: None,
        reason: reason.into(),
    }
}

fn on_reference(program: &Arc<Program>, domain: Domain) -> Result<Chosen> {
    Ok(Chosen {
        engine: Box::new(reference(program, domain)?),
        kind: EngineKind::Reference,
        adapter: None,
        reason: ASKED_FOR.into(),
    })
}

/// The reference engine, if its cells fit in memory.
pub(crate) fn reference(program: &Arc<Program>, domain: Domain) -> Result<Reference> {
    let [width, height, depth] = domain.size.extent().map(|side| side as u64);
    let bits = program
        .fields
        .iter()
        .map(|field| field.bits().next_power_of_two());
    let row: u64 = bits
        .map(|bits| (width * u64::from(bits)).div_ceil(32) * 4)
        .sum();
    let bytes = (2 * row).saturating_mul(height * depth);
    ensure_memory(bytes, &format!("a {} grid", domain.size))?;
    Reference::new(program.clone(), domain)
}
