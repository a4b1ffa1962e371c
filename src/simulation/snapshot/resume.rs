//! Makes a simulation of a snapshot, in place of a start.

use std::sync::Arc;

use super::{Band, Binding, Head, Snapshot};
use crate::engine::events::budget::Budget;
use crate::engine::{Engine, sparse_bytes};
use crate::grid::{Patch, Rect};
use crate::simulation::choice::{Chosen, Wishes, choose};
use crate::simulation::start::Supplied;
use crate::simulation::{Builder, EngineKind, Setup, Simulation, timed};
use crate::{Error, Result};

/// What a builder goes on from.
#[derive(Clone)]
pub(in crate::simulation) enum Resumed {
    Memory(Snapshot),
    #[cfg(feature = "formats")]
    File(std::path::PathBuf),
}

/// The bands of a snapshot whose head has been read.
enum Bands<'a> {
    Memory(&'a [Arc<Band>]),
    #[cfg(feature = "formats")]
    File(super::file::Stream),
}

impl Bands<'_> {
    fn write(
        self,
        engine: &mut dyn Engine,
        binding: &Binding,
        mut budget: Option<Budget>,
    ) -> Result<()> {
        #[cfg(feature = "mpi")]
        if let (Some(leader), Self::File(stream)) =
            (crate::simulation::ranks::leader(engine), &self)
        {
            return leader.read_snapshot(stream, binding);
        }
        let mut take = |band: &Band| {
            let (field, patch) = binding.open(band)?;
            engine.write(field, &patch)?;
            (budget.iter_mut()).try_for_each(|it| it.allow(sparse_bytes(engine), 0))
        };
        match self {
            Self::Memory(bands) => bands.iter().try_for_each(|band| take(band)),
            #[cfg(feature = "formats")]
            Self::File(stream) => stream.each(|_| true, |band| take(&band)),
        }
    }
}

impl Builder {
    /// Goes on from a snapshot of the model, which gives the grid, the cells and the generation.
    ///
    /// Starts and maps are not read. A parameter or a seed that is set here replaces the snapshot's, and
    /// a size or a boundary must agree with it.
    pub fn resume(mut self, snapshot: &Snapshot) -> Self {
        self.resumed = Some(Resumed::Memory(snapshot.clone()));
        self
    }

    /// As [`Self::resume`], from a file. The cells stream through, so it takes little memory.
    #[cfg(feature = "formats")]
    pub fn resume_file(mut self, path: impl Into<std::path::PathBuf>) -> Self {
        self.resumed = Some(Resumed::File(path.into()));
        self
    }

    pub(in crate::simulation) fn build_from(&self, resumed: &Resumed) -> Result<Simulation> {
        self.ensure_threads()?;
        match resumed {
            Resumed::Memory(it) => self.go_on(&it.head, Bands::Memory(&it.bands), &|error| error),
            #[cfg(feature = "formats")]
            Resumed::File(path) => {
                let (head, stream) = super::file::Stream::open(path)?;
                self.go_on(&head, Bands::File(stream), &|error| match error {
                    Error::Argument(problem) => Error::file(path, problem),
                    other => other,
                })
            }
        }
    }

    /// `blame` says of an error that it is the snapshot's.
    fn go_on(
        &self,
        head: &Head,
        bands: Bands,
        blame: &dyn Fn(Error) -> Error,
    ) -> Result<Simulation> {
        let mut notes = Vec::new();
        let mut setup = self.world_of(head).map_err(blame)?;
        for (name, value) in &self.params {
            setup.set(name, value)?;
        }
        if let Some(seed) = self.seed.filter(|&seed| seed != head.seed) {
            notes.push(format!(
                "the snapshot's seed is {}, and the draws to come have the seed {seed}",
                head.seed
            ));
            setup.seed = seed;
        }
        if !self.starts.is_empty() {
            notes.push("the snapshot has the cells, so no start is read".into());
        }
        setup.ensure_allowed()?;
        if let Some(plane) = setup.plane {
            plane.ensure_suits(&self.wishes)?;
        }
        let setup = setup.unbound()?;
        let binding = Binding::new(&setup, self.model.program().fields.len());
        let mut sim = if self.model.is_timed() {
            self.timed_from(head, setup, &binding, bands, notes)
                .map_err(blame)?
        } else {
            let chosen = self.engine_for(head, &setup)?;
            let mut sim = Simulation::new(self, setup, chosen, notes, None);
            sim.clear_to(head, true)?;
            let budget = Budget::new(self.wishes.memory_budget);
            (bands.write(&mut *sim.chosen.engine, &binding, Some(budget))).map_err(blame)?;
            sim
        };
        (sim.generation, sim.choices[0].generation) = (head.generation, head.generation);
        sim.wishes.generations =
            (self.wishes.generations).map(|it| it.saturating_add(head.generation));
        #[cfg(feature = "formats")]
        for path in &self.events {
            sim.send_file(path, sim.time())?;
        }
        Ok(sim)
    }

    fn world_of(&self, head: &Head) -> Result<Setup> {
        head.ensure_of(&self.model)?;
        let domain = head.ground.domain()?;
        let (size, boundary) = (domain.size, domain.boundary);
        let other = match (self.size.map(|it| self.with_planes(it)), self.boundary) {
            (Some(own), _) if own != size => format!("a {size} grid, and not {own}"),
            (_, Some(own)) if own != boundary => {
                format!("the boundary `{boundary}`, and not `{own}`")
            }
            _ => return head.setup(&self.model),
        };
        Err(Error::Argument(format!("the snapshot has {other}")))
    }

    /// An engine with no cells yet. `auto` starts a world that was sparse on `events`.
    fn engine_for(&self, head: &Head, setup: &Setup) -> Result<Chosen> {
        let sparse = |reason: &str| {
            let wishes = Wishes {
                engine: EngineKind::Events,
                ..self.wishes.alone()
            };
            let reason = reason.into();
            choose(&setup.program, setup.domain, &wishes).map(|it| Chosen { reason, ..it })
        };
        let is_free = self.wishes.is_free();
        match self.wishes.engine {
            EngineKind::Auto if setup.plane.is_some() => sparse("the world has no edge"),
            _ if is_free && head.background.is_some() => {
                sparse("the snapshot is of a sparse world")
            }
            _ => match choose(&setup.program, setup.domain, &self.wishes) {
                Err(Error::TooLarge(_)) if is_free => {
                    sparse("the whole grid would not fit in memory")
                }
                chosen => chosen,
            },
        }
    }

    fn timed_from(
        &self,
        head: &Head,
        mut setup: Setup,
        binding: &Binding,
        bands: Bands,
        mut notes: Vec<String>,
    ) -> Result<Simulation> {
        let empty = |field| Supplied {
            field,
            bands: Default::default(),
        };
        let mut supplied = Vec::from_iter((0..setup.program.fields.len()).map(empty));
        self.fit_cdpp(&mut setup, &mut supplied, &mut notes)?;
        let fill = |engine: &mut dyn Engine| {
            bands.write(engine, binding, None)?;
            Ok(vec![true; setup.program.fields.len()])
        };
        let mut chosen = timed::start(&self.model, &setup, &self.wishes, Box::new(fill))?;
        // The rule was last told the snapshot's parameters, so that new ones wake every cell.
        let mut told = setup.clone();
        head.impress(&mut told)?;
        if let Some((timed, clock)) = chosen.engine.as_timed_mut().zip(head.clock.as_ref()) {
            let mut clock = clock.clone();
            #[cfg(feature = "formats")]
            if !self.events.is_empty() {
                clock.arrivals.retain(|it| it.0 <= clock.now);
            }
            (clock.spaces.iter_mut()).for_each(|it| it.is_all_awake |= told.params != setup.params);
            timed.set_clock(setup.inputs(head.generation), &clock)?;
        }
        Ok(Simulation::new(self, setup, chosen, notes, None))
    }
}

impl Simulation {
    /// Gives the cells that a snapshot leaves out their values. Those of an engine that `is_new` are at
    /// their defaults.
    pub(super) fn clear_to(&mut self, head: &Head, is_new: bool) -> Result<()> {
        let (binding, mut background) = (self.binding(), self.setup.defaults());
        let kept = binding.fields.iter().zip(head.background.iter().flatten());
        kept.for_each(|((index, _), &word)| background[*index] = word);
        if is_new && background == self.setup.defaults() {
            return Ok(());
        }
        self.chosen.engine.set_background(&background);
        let (size, mut dense) = (self.setup.domain.size, self.parts());
        dense.retain(|part| part.engine != EngineKind::Events && head.background.is_some());
        let rows = dense
            .iter()
            .map(|it| it.rows.start as i64..it.rows.end as i64);
        let boxes = rows.map(|rows| Rect::whole(size).with(size.last_axis(), rows));
        for (field, rect) in binding.cut(boxes.collect()) {
            let (index, field) = &binding.fields[field];
            let patch = Patch::filled(rect, field.bits(), field.encode(background[*index]));
            self.chosen.engine.write(*index, &patch)?;
        }
        Ok(())
    }

    pub(super) fn take_band(&mut self, binding: &Binding, band: &Band) -> Result<()> {
        let (field, patch) = binding.open(band)?;
        self.chosen.engine.write(field, &patch)
    }
}
