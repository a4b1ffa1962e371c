//! Runs any CD++ model, as a coupled system of timed spaces and generators.

mod rules;

use std::sync::Arc;
use std::time::Duration;

use self::rules::Rules;
use super::ast::{self, Component, End, Space, index_of};
use super::facade::{Facade, indices};
use super::operator::UNDEFINED;
use super::random;
use crate::devs::space::{self as cells, Delay, Inlet, Lattice, Layer, Layout, Method, Outlet};
use crate::devs::{Clock, Coupled, Generator, Nanos, System};
use crate::engine::timed::{Clockwork, Face};
use crate::grid::{Patch, Rect};
use crate::{Boundary, Result};

/// The name of a running space, within the coupled model that has its ports.
const CELLS: &str = "cells";

type Running = cells::Space<Rules>;

/// The model at time 0. `period` is the length of a generation, if it is synchronous.
pub(crate) fn open(
    facade: &Facade,
    seed: u64,
    method: Method,
    period: Option<Nanos>,
) -> Result<Clockwork<Shown>> {
    let mut assembly = Assembly {
        facade,
        seed,
        method,
        period,
        shown: String::new(),
        spaces: Vec::new(),
        generators: Vec::new(),
    };
    let system = assembly.coupled(&facade.system.top, "")?.build()?;
    let face = Shown {
        path: assembly.shown,
        spaces: assembly.spaces,
        generators: assembly.generators,
        space: facade.space().clone(),
    };
    Ok(Clockwork::new(
        system,
        face,
        facade.program().into(),
        facade.domain(),
        period,
    ))
}

struct Assembly<'a> {
    facade: &'a Facade,
    seed: u64,
    method: Method,
    period: Option<Nanos>,
    /// The path of the shown space, once it has been met.
    shown: String,
    spaces: Vec<String>,
    generators: Vec<Source>,
}

/// A generator of the running system.
struct Source {
    path: String,
    declared: ast::Generator,
    key: u64,
}

impl Source {
    /// The generator, once it has taken this many waits.
    fn after(&self, waited: u64) -> Generator {
        let (ast::Generator { law, arguments, .. }, key) = (self.declared.clone(), self.key);
        let waits = (waited..u64::MAX).map_while(move |index| {
            let seconds = law.map_or(arguments[0], |law| {
                law.draw(arguments, random::key([key, index]))
            });
            Duration::try_from_secs_f64(seconds.abs()).ok()
        });
        Generator::new(waits).counting(self.declared.initial, self.declared.increment)
    }
}

/// A space's cells, and which each can see.
pub(super) fn lattice(space: &Space) -> Lattice {
    let widened = |offset: &Vec<i32>| offset.iter().map(|&by| by.into()).collect();
    Lattice {
        sides: space.dim.clone(),
        boundary: match space.wrapped {
            true => Boundary::Wrap,
            false => Boundary::Fixed,
        },
        offsets: space.neighbors.iter().map(widened).collect(),
    }
}

fn with_ports(inputs: &[String], outputs: &[String]) -> Coupled {
    let model = inputs.iter().fold(Coupled::new(), Coupled::input);
    outputs.iter().fold(model, Coupled::output)
}

impl Assembly<'_> {
    /// `path` is empty, or ends in a slash.
    fn coupled(&mut self, coupled: &ast::Coupled, path: &str) -> Result<Coupled> {
        let mut model = with_ports(&coupled.inputs, &coupled.outputs);
        for component in &coupled.components {
            model = match component {
                Component::Coupled(inner) => model.nest(
                    &inner.name,
                    self.coupled(inner, &format!("{path}{}/", inner.name))?,
                ),
                Component::Generator(it) => {
                    let source = Source {
                        path: format!("{path}{}", it.name),
                        declared: it.clone(),
                        key: self.key(&it.name),
                    };
                    let generator = source.after(0);
                    self.generators.push(source);
                    model.component(&it.name, generator)
                }
                Component::Space(index) => {
                    let space = &self.facade.system.spaces[*index];
                    let path = format!("{path}{}/{CELLS}", space.name);
                    if *index == self.facade.shown {
                        self.shown.clone_from(&path);
                    }
                    self.spaces.push(path);
                    model.nest(&space.name, self.space(space)?)
                }
            };
        }
        let spell = |End { component, port }: &End| match component {
            Some(component) => format!("{port}@{component}"),
            None => port.clone(),
        };
        let links = coupled.links.iter();
        Ok(links.fold(model, |model, [from, to]| {
            model.link(spell(from), spell(to))
        }))
    }

    /// A component's draws depend on its name, and so not on what else the model has.
    fn key(&self, name: &str) -> u64 {
        random::key([self.seed].into_iter().chain(name.bytes().map(u64::from)))
    }

    fn space(&self, space: &Arc<Space>) -> Result<Coupled> {
        let index = |cell: &[usize]| index_of(cell, &space.dim);
        let layer = |name: &String| Layer {
            name: name.clone(),
            delay: if space.inertial {
                Delay::Inertial(0)
            } else {
                Delay::BlindTransport
            },
            initial: space.start.value,
            outside: UNDEFINED,
        };
        let mut model = with_ports(&space.inputs, &space.outputs);
        let (mut inlets, mut outlets) = (Vec::new(), Vec::new());
        for (number, inlet) in space.inlets.iter().enumerate() {
            model = model.link(&space.inputs[inlet.input], format!("{number}@{CELLS}"));
            inlets.push(Inlet {
                name: number.to_string(),
                cells: vec![index(&inlet.cell)],
            });
        }
        for (number, outlet) in space.outlets.iter().enumerate() {
            model = model.link(format!("{number}@{CELLS}"), &space.outputs[outlet.output]);
            let tap = outlet.published.map(|port| (index(&outlet.cell), port));
            outlets.push(Outlet {
                name: number.to_string(),
                taps: tap.into_iter().collect(),
            });
        }
        let layout = Layout {
            name: space.name.clone(),
            lattice: lattice(space),
            is_x_first: false,
            period: self.period,
            layers: space.ports.iter().map(layer).collect(),
            inlets,
            outlets,
        };
        let mut running = Running::new(
            layout,
            Rules::new(space, self.key(&space.name))?,
            self.method,
        )?;
        space.each_start(|cell, value| {
            (0..space.ports.len()).for_each(|port| running.set(cell, port, value));
        })?;
        Ok(model.component(CELLS, running))
    }
}

/// The space whose cells are the grid.
pub(crate) struct Shown {
    path: String,
    space: Arc<Space>,
    /// The paths of all the spaces.
    spaces: Vec<String>,
    generators: Vec<Source>,
}

impl Face for Shown {
    fn read(&self, system: &System, field: usize, rect: Rect) -> Result<Patch> {
        let values = system.component::<Running>(&self.path)?.values(field);
        Ok(Patch::of_doubles(
            rect,
            indices(&self.space.dim, rect).map(|cell| values[cell]),
        ))
    }

    fn write(&mut self, system: &mut System, field: usize, patch: &Patch) -> Result<()> {
        let running = system.component_mut::<Running>(&self.path)?;
        for (cell, value) in indices(&self.space.dim, patch.rect).zip(patch.doubles()) {
            if running.values(field)[cell].to_bits() != value.to_bits() {
                running.set(cell, field, value);
            }
        }
        Ok(())
    }

    fn fill_clock(&self, system: &mut System, clock: &mut Clock) -> Result<()> {
        for path in &self.spaces {
            let space = system.component_mut::<Running>(path)?;
            clock.spaces.push(space.clock(*path == self.path));
        }
        for Source { path, .. } in &self.generators {
            clock
                .generators
                .push(system.component::<Generator>(path)?.clock);
        }
        Ok(())
    }

    fn set_clock(&self, system: &mut System, clock: &Clock) -> Result<()> {
        if (clock.spaces.len(), clock.generators.len())
            != (self.spaces.len(), self.generators.len())
        {
            return Err(Clock::misfit());
        }
        for (path, own) in self.spaces.iter().zip(&clock.spaces) {
            (system.component_mut::<Running>(path)?).set_clock(own, clock.now)?;
        }
        for (source, own) in self.generators.iter().zip(&clock.generators) {
            let generator = system.component_mut::<Generator>(&source.path)?;
            *generator = source.after(own.waited);
            generator.clock = *own;
        }
        Ok(())
    }

    fn costs(&self, system: &System) -> Result<(u64, u64)> {
        let running = system.component::<Running>(&self.path)?;
        Ok((running.bytes(), running.evaluations()))
    }

    fn describe(&self) -> String {
        let kind = if self.space.inertial {
            "inertial"
        } else {
            "transport"
        };
        format!("CD++ rules in 64-bit floats, with {kind} delays, for each cell that sees a change")
    }
}
