//! Which engine holds which part of a world, and moving the cells when that changes.

use std::fmt;
use std::ops::Range;

use super::choice::{ASKED_FOR, Chosen, Wishes, choose, open};
use super::watch::Watch;
use super::{EngineKind, Setup, Simulation};
use crate::engine::events::budget;
use crate::engine::parts::{Cut, Parts, USUAL_HALO};
use crate::engine::{Engine, Occupied, Slot, sparse_bytes};
use crate::grid::{Patch, Rect, ensure_memory, join_rows};
use crate::plan::Plan;
use crate::{Error, Result};

/// A slab of a world, and the engine that steps it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Part {
    /// Never [`EngineKind::Auto`].
    pub engine: EngineKind,
    /// Its coordinates along the last axis: rows in 2-D, and layers in 3-D.
    pub rows: Range<usize>,
    /// The cell updates that it has been given since it got them. `events` leaves out those that it
    /// skipped.
    pub cell_updates: u64,
}

/// A choice of engines, at the start of a run or in its course. It displays as a line for a person.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Choice {
    /// The generation from which it held.
    pub generation: u64,
    /// The parts, with the work that each had done by the next choice, or has so far.
    pub parts: Vec<Part>,
    /// Why, as a clause.
    pub reason: String,
}

impl Choice {
    /// The choice of `chosen`, whose parts are of these kinds and start at these rows.
    pub(super) fn new(
        setup: &Setup,
        generation: u64,
        starts: &[(EngineKind, usize)],
        chosen: &Chosen,
    ) -> Self {
        let size = setup.domain.size;
        let ends = starts[1..]
            .iter()
            .map(|it| it.1)
            .chain([size.extent()[size.last_axis()]]);
        let part = |(&(engine, start), end)| Part {
            engine,
            rows: start..end,
            cell_updates: 0,
        };
        Self {
            generation,
            parts: starts.iter().zip(ends).map(part).collect(),
            reason: chosen.reason.clone(),
        }
    }
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "from generation {}: ", self.generation)?;
        for Part { engine, rows, .. } in &self.parts {
            match self.parts.len() {
                1 => write!(f, "{engine}, ")?,
                _ => write!(f, "{engine} for rows {} to {}, ", rows.start, rows.end - 1)?,
            }
        }
        write!(f, "because {}", self.reason)
    }
}

impl Simulation {
    /// Hands the whole world to an engine, where it stays. `Auto` takes over the choice again.
    ///
    /// If that engine cannot hold the world, nothing changes.
    pub fn move_to(&mut self, engine: EngineKind) -> Result<()> {
        self.split(&[(engine, 0)])
    }

    /// Cuts the world into slabs across its last axis, each on an engine, where they stay. Each is
    /// given with its first row (its first layer, in 3-D). A 1-D world cannot be cut.
    ///
    /// ```
    /// # use cellmill::{EngineKind::{Cpu, Events}, Model, Simulation};
    /// let mut sim = Simulation::builder(&Model::builtin("life")?).size([256, 256]).build()?;
    /// sim.split(&[(Events, 0), (Cpu, 64), (Events, 192)])?;
    /// assert_eq!(sim.parts()[1].rows, 64..192);
    /// # Ok::<(), cellmill::Error>(())
    /// ```
    pub fn split(&mut self, parts: &[(EngineKind, usize)]) -> Result<()> {
        let (size, refuse) = (self.setup.domain.size, |problem: &str| {
            Err(Error::Argument(problem.into()))
        });
        if !self.setup.may_move() {
            let (boundary, engine) = (self.boundary(), self.engine());
            return match parts {
                [(kind, 0)] if [EngineKind::Auto, engine].contains(kind) => Ok(()),
                _ => refuse(&format!(
                    "a world with the boundary `{boundary}` stays whole, on its first engine"
                )),
            };
        }
        let (starts, side) = (parts.iter().map(|it| it.1), size.extent()[size.last_axis()]);
        if starts.clone().next() != Some(0) || !starts.chain([side]).is_sorted_by(|a, b| a < b) {
            return refuse(&format!(
                "parts must start at rows that rise from 0 and stay below {side}"
            ));
        } else if self.wishes.has_ranks() {
            return refuse("a world on several ranks stays on its first engines");
        } else if parts.len() > 1 && size.last_axis() == 0 {
            return refuse("a 1-D world cannot be cut into parts");
        } else if parts.len() > 1 && parts.iter().any(|it| it.0 == EngineKind::Reference) {
            return refuse("the reference engine runs only a whole world");
        }
        self.ensure_not_recording("a change of engine")?;
        self.model.ensure_untimed("it stays on its first engine")?;
        let is_free = matches!(parts, [(EngineKind::Auto, _)]) && !self.wishes.has_device();
        let is_whole = self.chosen.engine.parts().is_empty();
        match parts {
            [(EngineKind::Auto, _)] if !is_free => return self.move_to(EngineKind::Gpu),
            [(EngineKind::Auto, _)] if is_whole && self.engine() != EngineKind::Reference => {}
            // It always has room, and its watch then finds the best place.
            [(EngineKind::Auto, _)] if self.setup.program.is_exact() => {
                self.place(&[(EngineKind::Events, 0)], None)?
            }
            [(engine, _)] if is_whole && *engine == self.engine() => {}
            _ => self.place(parts, None)?,
        }
        self.is_free = is_free;
        self.watch = is_free
            .then(|| Watch::new(&self.setup, &self.wishes, self.engine()))
            .flatten();
        Ok(())
    }

    /// The slabs that the world is in: just one, unless it is split.
    pub fn parts(&self) -> Vec<Part> {
        let (choice, engine) = (&self.choices[self.choices.len() - 1], &*self.chosen.engine);
        let (size, generations) = (
            self.setup.domain.size,
            self.generation.saturating_sub(choice.generation),
        );
        let row = size.cells() / size.extent()[size.last_axis()] as u64;
        let engines = engine.parts().into_iter().chain([engine]);
        let part = |(part, engine): (&Part, &dyn Engine)| {
            let all = (row * part.rows.len() as u64).saturating_mul(generations);
            Part {
                cell_updates: engine.evaluated().unwrap_or(all),
                rows: match self.setup.plane {
                    Some(_) => 0..self.window().extent[size.last_axis()],
                    None => part.rows.clone(),
                },
                engine: part.engine,
            }
        };
        choice.parts.iter().zip(engines).map(part).collect()
    }

    /// Every choice of engines so far, in order: what was chosen, when and why.
    pub fn choices(&self) -> Vec<Choice> {
        let mut choices = self.choices.clone();
        choices
            .last_mut()
            .into_iter()
            .for_each(|last| last.parts = self.parts());
        choices
    }

    /// Moves the cells to new engines, or changes nothing. A part of kind `Auto` goes to the faster
    /// of the CPU and the GPU.
    pub(super) fn place(
        &mut self,
        parts: &[(EngineKind, usize)],
        reason: Option<String>,
    ) -> Result<()> {
        let left = self
            .wishes
            .generations
            .and_then(|all| all.checked_sub(self.generation));
        let wishes = Wishes {
            generations: left,
            ..self.wishes.clone()
        };
        let (mut new, starts) = assemble(&self.setup, &wishes, parts)?;
        new.reason = reason.unwrap_or(ASKED_FOR.into());
        let choice = Choice::new(&self.setup, self.generation, &starts, &new);
        let fields = Vec::from_iter((0..self.setup.program.fields.len()).map(|it| (it, it)));
        carry(
            [&self.setup; 2],
            &fields,
            &mut *self.chosen.engine,
            &mut *new.engine,
            &choice.parts,
        )?;
        // With room for the tiles that a generation replaces.
        budget::within(wishes.memory_budget, 2 * sparse_bytes(&*new.engine))?;
        if let Some(unseen) = &mut self.unseen {
            new.engine.save(Slot::Seen)?;
            self.chosen
                .engine
                .changes(Slot::Seen)?
                .rects()
                .for_each(|rect| unseen.cover(rect));
        }
        self.choices = self.choices();
        self.choices.push(choice);
        self.chosen = new;
        (self.speed.iter_mut()).for_each(|speed| speed.holds_at = None);
        Ok(())
    }
}

/// An empty world in these parts, and the kind that each turned out to be.
pub(super) fn assemble(
    setup: &Setup,
    wishes: &Wishes,
    parts: &[(EngineKind, usize)],
) -> Result<(Chosen, Vec<(EngineKind, usize)>)> {
    let mut parts = parts.to_vec();
    if let [(engine, _)] = parts[..] {
        let wishes = Wishes {
            engine,
            ..wishes.clone()
        };
        let chosen = choose(&setup.program, setup.domain, &wishes)?;
        parts[0].0 = chosen.kind;
        return Ok((chosen, parts));
    }
    let mut plan = Plan::new(setup.program.clone(), setup.domain);
    let (starts, mut adapter): (Vec<_>, _) = (parts.iter().map(|it| it.1).collect(), None);
    let each = Wishes {
        memory_budget: None,
        ..wishes.clone()
    };
    let cut = Cut::new(
        &mut plan,
        setup.domain.size.last_axis(),
        &starts,
        USUAL_HALO,
    )?;
    let engine = Parts::new(
        plan.program,
        cut,
        None,
        wishes.memory_budget,
        |index, plan| {
            let chosen = open(plan, parts[index].0, &each)?;
            (parts[index].0, adapter) = (chosen.kind, chosen.adapter.or(adapter.take()));
            Ok(chosen.engine)
        },
    )?;
    let mut kinds = [EngineKind::Gpu, EngineKind::Cpu].into_iter();
    let kind = kinds
        .find(|kind| parts.iter().any(|it| it.0 == *kind))
        .unwrap_or(EngineKind::Events);
    Ok((
        Chosen {
            engine: Box::new(engine),
            kind,
            adapter,
            reason: String::new(),
        },
        parts,
    ))
}

/// Copies cells from an old world to a new engine, which has these parts. Each field that is copied
/// is given by its old index and its new.
pub(super) fn carry(
    [old, new]: [&Setup; 2],
    fields: &[(usize, usize)],
    from: &mut dyn Engine,
    to: &mut dyn Engine,
    parts: &[Part],
) -> Result<()> {
    let (size, whole) = (new.domain.size, Rect::whole(new.domain.size));
    let mut rects = vec![whole];
    if let Some(Occupied {
        background: kept,
        boxes,
    }) = from.occupied()
    {
        rects = boxes;
        let defaults = Vec::from_iter(new.program.fields.iter().map(|it| it.default));
        let mut background = defaults.clone();
        (fields.iter()).for_each(|&(was, is)| background[is] = kept[was]);
        if background != defaults {
            to.set_background(&background);
            let dense = parts
                .iter()
                .filter(|part| part.engine != EngineKind::Events);
            rects.extend(
                dense.map(|it| {
                    whole.with(size.last_axis(), it.rows.start as i64..it.rows.end as i64)
                }),
            );
        }
    }
    let bits: u32 = new.program.fields.iter().map(|field| field.bits()).sum();
    let bytes = (rects.iter().map(Rect::cells).sum::<u64>() / 8).saturating_mul(bits.into());
    ensure_memory(bytes, "a copy of the world")?;
    for band in join_rows(rects)
        .into_iter()
        .flat_map(|rect| rect.bands(Rect::BAND))
    {
        for &(was, is) in fields {
            let (before, after) = (&old.program.fields[was], &new.program.fields[is]);
            let mut patch = from.read(was, band)?;
            if (before.bits(), before.bias()) != (after.bits(), after.bias()) {
                let narrow = std::mem::replace(&mut patch, Patch::new(band, after.bits()));
                for row in 0..band.rows() {
                    let codes = narrow
                        .row_codes(row)
                        .map(|it| after.encode(before.decode(it)));
                    patch.pack_row(row, &Vec::from_iter(codes));
                }
            }
            if before.default != after.default {
                old.blank(from, &mut patch, after)?;
            }
            to.write(is, &patch)?;
        }
    }
    Ok(())
}
