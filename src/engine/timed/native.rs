//! A timed model in the rule language, as a system of one space with a layer for each field.

use std::collections::BTreeSet;
use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::{Clockwork, Face, ports};
use crate::devs::space::{Cell, Delay, Inlet, Lattice, Layer, Layout, Method, Outlet, Rule, Space};
use crate::devs::{Clock, Coupled, Message, Nanos, System, Time};
use crate::engine::Engine;
use crate::engine::reference::run_at;
use crate::grid::{Domain, Patch, Rect};
use crate::program::{Inputs, Program, Reaction, Role, Target, Zone};
use crate::value::number_of;
use crate::{Error, Result};

/// The space's name in the system.
const CELLS: &str = "cells";

pub(crate) fn open(
    name: &str,
    program: &Arc<Program>,
    domain: Domain,
    inputs: Inputs,
    method: Method,
) -> Result<Box<dyn Engine>> {
    let timing = &program.timing;
    let reactions = timing
        .inputs
        .iter()
        .map(|it| &it.reaction)
        .chain(&timing.rule);
    let reads = reactions
        .clone()
        .flat_map(|it| ports::reads(&it.code, domain, inputs));
    let offsets = BTreeSet::from_iter(reads.map(|(_, offset)| offset).chain([[0; 3]]));
    let layout = layout(name, program, domain, &offsets)?;
    let mut model = Coupled::new();
    for Inlet { name, .. } in &layout.inlets {
        model = model.input(name).link(name, format!("{name}@{CELLS}"));
    }
    for Outlet { name, .. } in &layout.outlets {
        model = model.output(name).link(format!("{name}@{CELLS}"), name);
    }
    let prepare = |it: &Reaction| {
        let unrolled = (method == Method::Fast).then(|| it.unrolled());
        unrolled.flatten().unwrap_or_else(|| it.clone())
    };
    let rule = Native {
        reactions: reactions.map(prepare).collect(),
        program: program.clone(),
        domain,
        seed: inputs.seed,
        params: inputs.params.to_vec(),
        neighbors: offsets.into_iter().zip(0..).collect(),
        mask: program.mask(),
        results: Vec::new(),
    };
    let system = model.component(CELLS, Space::new(layout, rule, method)?);
    let face = Fields {
        program: program.clone(),
        extent: domain.size.extent(),
        params: inputs.params.to_vec(),
        method,
    };
    let engine = Clockwork::new(system.build()?, face, program.clone(), domain, None);
    Ok(Box::new(engine))
}

/// The number that a space gives to a cell of a grid.
fn index([width, height, _]: [usize; 3], [x, y, z]: [i64; 3]) -> usize {
    (z as usize * height + y as usize) * width + x as usize
}

fn layout(
    name: &str,
    program: &Program,
    domain: Domain,
    offsets: &BTreeSet<[i64; 3]>,
) -> Result<Layout<u32>> {
    let (timing, sides) = (&program.timing, domain.size.sides());
    let cells = |port: &str, zone: &Zone| -> Result<_> {
        let cells = ports::cells(port, zone, domain)?.into_iter();
        Ok(cells.map(|cell| index(domain.size.extent(), cell)))
    };
    let layers = program.fields.iter().enumerate().map(|(index, field)| {
        let timer = timing.inertial.iter().position(|&it| it == index);
        Layer {
            name: field.name.clone(),
            delay: timer.map_or(Delay::Transport, Delay::Inertial),
            initial: field.default,
            outside: field.default,
        }
    });
    let inlets = timing.inputs.iter().map(|port| {
        let (name, cells) = (port.name.clone(), cells(&port.name, &port.zone)?.collect());
        Ok(Inlet { name, cells })
    });
    let outlets = timing.outputs.iter().map(|port| {
        let (name, mut taps) = (port.name.clone(), Vec::new());
        if let Some((field, zone)) = &port.tap {
            taps.extend(cells(&name, zone)?.map(|cell| (cell, *field)));
        }
        Ok(Outlet { name, taps })
    });
    let slowest_first = |offset: &[i64; 3]| offset[..sides.len()].iter().rev().copied().collect();
    Ok(Layout {
        name: name.into(),
        lattice: Lattice {
            sides: sides.iter().rev().copied().collect(),
            boundary: domain.boundary,
            offsets: offsets.iter().map(slowest_first).collect(),
        },
        is_x_first: true,
        period: None,
        layers: layers.collect(),
        inlets: inlets.collect::<Result<_>>()?,
        outlets: outlets.collect::<Result<_>>()?,
    })
}

struct Native {
    /// Each input's, and last that of the steps.
    reactions: Vec<Reaction>,
    program: Arc<Program>,
    domain: Domain,
    seed: u64,
    params: Vec<u32>,
    /// The place of each offset in the lattice's.
    neighbors: FxHashMap<[i64; 3], usize>,
    mask: Option<usize>,
    /// The fields that this evaluation has set so far, with their values and delays.
    results: Vec<(usize, u32, Nanos)>,
}

impl Native {
    fn tell_time(&mut self, time: Nanos) {
        for (param, word) in self.program.params.iter().zip(&mut self.params) {
            match param.role {
                Role::Seconds => *word = ((time as f64 / 1e9) as f32).to_bits(),
                Role::Clock(unit) => *word = (time / unit).min(i32::MAX as u64) as u32,
                _ => {}
            }
        }
    }

    fn react(&mut self, reaction: usize, cell: &mut Cell<u32>) -> Result<()> {
        let (timing, Reaction { code, effects }) =
            (&self.program.timing, &self.reactions[reaction]);
        let mut at = [0; 3];
        (at.iter_mut().zip(cell.coordinates.iter().rev())).for_each(|(at, &it)| *at = it as u32);
        let inputs = Inputs {
            seed: self.seed ^ cell.round.rotate_right(24),
            generation: cell.time,
            params: &self.params,
        };
        let words = run_at(code, self.domain, inputs, at, |field, place| {
            let offset = std::array::from_fn(|axis| place[axis] - i64::from(at[axis]));
            cell.neighbor(self.neighbors[&offset as &[i64; 3]], field)
        });
        for effect in effects {
            let [statement, value, amount] =
                [effect.statement, effect.value, effect.amount].map(|it| words[it.index()]);
            let Some(statement) = statement.checked_sub(1) else {
                continue;
            };
            let statement = timing.statements[statement as usize];
            let field = match effect.target {
                Target::Field(field) => field,
                Target::Output(outlet) => {
                    cell.send(outlet, statement.number(amount));
                    continue;
                }
            };
            let delay = statement.delay(amount);
            let delay = delay
                .filter(|&it| it < Nanos::MAX - cell.time)
                .ok_or_else(|| {
                    let at = at[..cell.coordinates.len()].iter().map(u32::to_string);
                    Error::Fault(format!(
                        "{}:{}: at {}, cell ({}) has a delay of {} for `{}`; a delay must be 0 or \
                     more, and end within 584 years",
                        timing.file,
                        statement.line,
                        Time::from_nanos(cell.time),
                        Vec::from_iter(at).join(", "),
                        statement.number(amount) as f32,
                        self.program.fields[field].name,
                    ))
                })?;
            self.results.retain(|result| result.0 != field);
            self.results.push((field, value, delay));
        }
        Ok(())
    }
}

impl Rule for Native {
    type Value = u32;

    fn same(&self, result: u32, old: u32) -> bool {
        result == old
    }

    fn number(&self, layer: usize, value: u32) -> f64 {
        number_of(&self.program.fields[layer].ty, value)
    }

    fn bits(value: u32) -> u64 {
        value.into()
    }

    fn value(&self, layer: usize, bits: u64) -> Option<u32> {
        let word = u32::try_from(bits).ok();
        word.filter(|&word| self.program.fields[layer].ty.has(word))
    }

    fn evaluate(&mut self, cell: &mut Cell<u32>, arrivals: &[Message]) -> Result<()> {
        if (self.mask).is_some_and(|mask| cell.neighbor(self.neighbors[&[0; 3]], mask) != 0) {
            return Ok(());
        }
        self.tell_time(cell.time);
        self.react(self.reactions.len() - 1, cell)?;
        for &Message { port, value } in arrivals {
            let input = &self.program.timing.inputs[port];
            ports::admit(&self.program, input, value, &mut self.params)?;
            self.react(port, cell)?;
        }
        for (field, value, delay) in self.results.drain(..) {
            cell.schedule(field, value, delay);
        }
        Ok(())
    }
}

struct Fields {
    program: Arc<Program>,
    extent: [usize; 3],
    /// As the rule was last told them.
    params: Vec<u32>,
    method: Method,
}

impl Fields {
    /// The number of the first cell of each row of a rectangle.
    fn rows(&self, rect: Rect) -> impl Iterator<Item = (usize, usize)> {
        let first = move |row| index(self.extent, rect.position(row * rect.extent[0]));
        (0..rect.rows()).map(move |row| (row, first(row)))
    }
}

impl Face for Fields {
    fn read(&self, system: &System, field: usize, rect: Rect) -> Result<Patch> {
        let values = system.component::<Space<Native>>(CELLS)?.values(field);
        let field = &self.program.fields[field];
        let mut patch = Patch::new(rect, field.bits());
        for (row, first) in self.rows(rect) {
            let values = values[first..][..rect.extent[0]].iter();
            patch.pack_row(row, &Vec::from_iter(values.map(|&it| field.encode(it))));
        }
        Ok(patch)
    }

    fn write(&mut self, system: &mut System, field: usize, patch: &Patch) -> Result<()> {
        let space = system.component_mut::<Space<Native>>(CELLS)?;
        for (row, first) in self.rows(patch.rect) {
            for (cell, code) in (first..).zip(patch.row_codes(row)) {
                let value = self.program.fields[field].decode(code);
                if value != space.values(field)[cell] {
                    space.set(cell, field, value);
                }
            }
        }
        Ok(())
    }

    fn tell(&mut self, system: &mut System, inputs: Inputs) -> Result<()> {
        if self.params != inputs.params {
            let space = system.component_mut::<Space<Native>>(CELLS)?;
            self.params = inputs.params.to_vec();
            space.rule_mut().params.clone_from(&self.params);
            space.wake_all();
        }
        Ok(())
    }

    fn fill_clock(&self, system: &mut System, clock: &mut Clock) -> Result<()> {
        clock.spaces = vec![system.component_mut::<Space<Native>>(CELLS)?.clock(true)];
        Ok(())
    }

    fn set_clock(&self, system: &mut System, clock: &Clock) -> Result<()> {
        let [own] = &clock.spaces[..] else {
            return Err(Clock::misfit());
        };
        (system.component_mut::<Space<Native>>(CELLS)?).set_clock(own, clock.now)
    }

    fn costs(&self, system: &System) -> Result<(u64, u64)> {
        let space = system.component::<Space<Native>>(CELLS)?;
        Ok((space.bytes(), space.evaluations()))
    }

    fn describe(&self) -> String {
        self.method.describe().into()
    }
}
