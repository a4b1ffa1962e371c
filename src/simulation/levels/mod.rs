//! Runs a model's levels, which make the start of its world.
//!
//! Each phase gets an engine of its own, with only the fields that it uses. Between phases the
//! fields wait as bands, and one that nothing will read again is dropped. Under MPI, a phase is spread
//! over the ranks if it is larger than one's share of the world.

mod layer;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use layer::Layer;

use super::check::{Comparison, compare};
use super::choice::{self, Wishes, choose};
use super::start::Supplied;
use super::{Builder, Setup};
use crate::engine::{Engine, STRIDE, Slot};
use crate::grid::{Domain, Size, Store};
use crate::program::{Program, Stage};
use crate::{Boundary, Result};

/// How many generations of each phase a check runs.
const CHECKED_GENERATIONS: u64 = 3;

/// A phase at one size.
struct Job {
    size: Size,
    generations: u64,
    stages: Vec<Stage>,
    /// The fields whose values matter when it starts, and when it ends.
    live: [BTreeSet<usize>; 2],
}

impl Job {
    /// About how many operations some of its generations take.
    fn work(&self, generations: u64) -> f64 {
        let passes = self.stages.iter().filter_map(Stage::pass);
        let operations: usize = passes.map(|pass| pass.code.insts.len()).sum();
        operations as f64 * self.size.cells() as f64 * generations as f64
    }

    fn writes(&self, field: usize) -> bool {
        let mut passes = self.stages.iter().filter_map(Stage::pass);
        passes.any(|pass| pass.sets(field))
    }
}

/// A world before its levels have run.
pub(super) struct Prelude {
    pub setup: Setup,
    /// The model as it was written, without what a map adds to it.
    program: Arc<Program>,
    /// The caller's starts, which no level changes.
    given: BTreeMap<usize, Layer>,
    made: BTreeMap<usize, Layer>,
    store: Store,
}

impl Builder {
    /// As [`Self::prepare`]; but with levels, a start of any size covers the grid.
    pub(super) fn prelude(&self, notes: &mut Vec<String>) -> Result<Prelude> {
        let program = self.model.program().clone();
        let (mut rest, mut given) = (self.clone(), BTreeMap::new());
        let mut keep = |size: Size, supplied: Vec<Supplied>| {
            for Supplied { field, bands } in supplied {
                if given.insert(field, Layer { size, bands }).is_some() {
                    let name = &program.level_field(field).name;
                    let problem = format!("`{name}` is given two starts");
                    return Err(crate::Error::Argument(problem));
                }
            }
            Ok(())
        };
        if self.model.has_levels() {
            let mut alone = Vec::new();
            for start in std::mem::take(&mut rest.starts) {
                let (mut one, mut said) = (self.clone(), Vec::new());
                (one.size, one.starts) = (None, vec![start.clone()]);
                one.maps = Default::default();
                let (setup, supplied) = one.prepare(&mut said)?;
                alone.push((setup.domain.size, start, supplied, said));
            }
            let largest = alone.iter().map(|it| it.0).max_by_key(Size::cells);
            rest.size = self.size.or(largest);
            for (size, start, supplied, said) in alone {
                if Some(size) == rest.size {
                    // With the others, so that the world lies where a raster says.
                    rest.starts.push(start);
                } else {
                    let own = supplied.into_iter();
                    keep(
                        size,
                        own.filter(|it| it.field < program.fields.len()).collect(),
                    )?;
                    notes.extend(said);
                }
            }
        }
        let (mut setup, supplied) = rest.prepare(notes)?;
        keep(setup.domain.size, supplied)?;
        notes.extend(given.keys().filter_map(|&it| overruled(&program, it)));
        let wraps = setup.domain.boundary == Boundary::Wrap;
        program.tell_wrapping(&mut setup.params, wraps);
        Ok(Prelude {
            setup,
            program,
            given,
            made: BTreeMap::new(),
            store: self.wishes.store(),
        })
    }
}

/// What to tell of a start for a field that is the levels' result, which the last of them writes.
fn overruled(program: &Program, field: usize) -> Option<String> {
    let (name, levels) = (&program.fields.get(field)?.name, &program.levels.list);
    let stages = levels.last()?.phases.iter().flat_map(|it| &it.stages);
    let writes = stages.filter_map(Stage::pass).flat_map(|pass| &pass.writes);
    let results: BTreeSet<_> = writes.map(|write| write.field).collect();
    if !results.contains(&field) {
        return None;
    }
    let mut read = BTreeSet::new();
    for phase in levels.iter().flat_map(|level| &level.phases) {
        let mut live = BTreeSet::new();
        program.trace_back(&phase.stages, &mut live);
        read.extend(live);
    }
    let guides = (read.difference(&results)).filter_map(|&it| program.fields.get(it));
    let guides: Vec<_> = guides.map(|it| format!("`{}`", it.name)).collect();
    let advice = match guides.is_empty() {
        true => String::new(),
        false => format!("; to guide them instead, start {}", guides.join(" or ")),
    };
    Some(format!(
        "the levels would make `{name}`, but it has a start, which they leave as it is{advice}"
    ))
}

impl Prelude {
    /// Runs the levels, and tells `progress` what share of them is done. A phase ends early once
    /// it can change no cell again.
    pub fn run(&mut self, wishes: &Wishes, progress: &dyn Fn(f64)) -> Result<()> {
        let jobs = self.jobs();
        let total: f64 = jobs.iter().map(|job| job.work(job.generations)).sum();
        let mut done = 0.0;
        for (number, job) in jobs.iter().enumerate() {
            let (setup, fields, supplied) = self.open(job, number)?;
            let is_small = job.size.cells() <= self.setup.domain.size.cells() / self.store.shares();
            let wishes = Wishes {
                generations: Some(job.generations),
                // A trial would outlast most phases.
                tuning: false,
                ..if is_small {
                    wishes.alone()
                } else {
                    wishes.clone()
                }
            };
            let mut engine = choice::start(&setup, &wishes, supplied)?.engine;
            let may_settle = setup.program.is_certain();
            let mut generation = 0;
            while generation < job.generations {
                let batch = STRIDE.min(job.generations - generation);
                engine.step(setup.inputs(generation), batch)?;
                generation += batch;
                if may_settle && job.generations - generation > STRIDE {
                    engine.save(Slot::Before)?;
                    engine.step(setup.inputs(generation), 1)?;
                    generation = match engine.differs(Slot::Before)? {
                        true => generation + 1,
                        false => job.generations,
                    };
                }
                engine.finish()?;
                progress((done + job.work(generation)) / total);
            }
            done += job.work(job.generations);
            self.close(job, &fields, &mut *engine)?;
        }
        Ok(())
    }

    /// Compares the first generations of each phase with the reference, and leaves out the rest.
    /// It stops at a difference, which is then the last comparison's.
    pub fn check(&mut self, wishes: &Wishes) -> Result<Vec<Comparison>> {
        let mut comparisons = Vec::new();
        for (number, job) in self.jobs().iter().enumerate() {
            let (setup, fields, supplied) = self.open(job, number)?;
            let generations = job.generations.min(CHECKED_GENERATIONS);
            let wishes = Wishes {
                tuning: false,
                ..wishes.alone()
            };
            let mut engine = choose(&setup.program, setup.domain, &wishes)?.engine;
            let mut comparison = compare(&mut *engine, &setup, &supplied, generations)?;
            if let Some(difference) = &mut comparison.difference {
                let names: Vec<_> = setup.program.passes().map(|it| &it.name[..]).collect();
                let pass = difference.pass.take().unwrap_or(names.join(", "));
                difference.pass = Some(format!("{pass} of the {} level", job.size));
                comparisons.push(comparison);
                break;
            }
            comparisons.push(comparison);
            self.close(job, &fields, &mut *engine)?;
        }
        Ok(comparisons)
    }

    /// The world, and all that it starts from.
    pub fn finish(self) -> Result<(Setup, Vec<Supplied>)> {
        let (setup, own) = (self.setup, self.program.fields.len());
        let made = self.made.into_iter().filter(|(field, _)| *field < own);
        let supplied = self.given.into_iter().chain(made).map(|(field, layer)| {
            let bands = layer.stretched(&setup.program.fields[field], setup.domain, &self.store)?;
            Ok(Supplied { field, bands })
        });
        let supplied = supplied.collect::<Result<_>>()?;
        Ok((setup, supplied))
    }

    /// Whether the caller starts this field. What a map adds has the numbers of scratch fields.
    fn is_given(&self, field: usize) -> bool {
        field < self.program.fields.len() && self.given.contains_key(&field)
    }

    fn jobs(&self) -> Vec<Job> {
        let mut jobs = Vec::new();
        let mut live: BTreeSet<_> = (0..self.program.fields.len()).collect();
        for level in self.program.levels.list.iter().rev() {
            for size in level.sides.sizes(self.setup.domain.size).into_iter().rev() {
                for phase in level.phases.iter().rev() {
                    let (mut stages, mut writes) = (phase.stages.clone(), 0);
                    for stage in &mut stages {
                        if let Stage::Pass(pass) = stage {
                            pass.writes.retain(|write| !self.is_given(write.field));
                            writes += pass.writes.len();
                        }
                    }
                    let generations = phase.generations(&self.setup.params, size);
                    if generations > 0 && writes > 0 {
                        let after = live.clone();
                        self.program.trace_back(&stages, &mut live);
                        jobs.push(Job {
                            size,
                            generations,
                            stages,
                            live: [live.clone(), after],
                        });
                    }
                }
            }
        }
        jobs.reverse();
        jobs
    }

    /// A job's world, the model's number for each of its fields, and their starts.
    fn open(&mut self, job: &Job, number: usize) -> Result<(Setup, Vec<usize>, Vec<Supplied>)> {
        let (program, fields) = self.program.of_stages(job.stages.clone());
        let domain = Domain {
            size: job.size,
            ..self.setup.domain
        };
        let mut supplied = Vec::new();
        for (index, field) in fields.iter().enumerate() {
            // A field that is only read stays as fine as it was.
            let layer = match self.is_given(*field) {
                true => self.given.get(field).cloned(),
                false if !job.writes(*field) => self.made.get(field).cloned(),
                false => (self.made.remove(field)).filter(|_| job.live[0].contains(field)),
            };
            if let Some(layer) = layer {
                let bands = layer.stretched(&program.fields[index], domain, &self.store)?;
                supplied.push(Supplied {
                    field: index,
                    bands,
                });
            }
        }
        // Generations start again in each phase, so its draws need a seed of their own.
        let seed = self.setup.seed ^ (number as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let mut setup = Setup::new(Arc::new(program), domain, seed);
        setup.params.clone_from(&self.setup.params);
        Ok((setup, fields, supplied))
    }

    /// Takes what later jobs need from a job's engine.
    fn close(&mut self, job: &Job, fields: &[usize], engine: &mut dyn Engine) -> Result<()> {
        self.made.retain(|field, _| job.live[1].contains(field));
        for (index, &field) in fields.iter().enumerate() {
            if job.live[1].contains(&field) && job.writes(field) {
                let declared = self.program.level_field(field);
                let layer = Layer::read(engine, index, declared, job.size, &self.store)?;
                self.made.insert(field, layer);
            }
        }
        Ok(())
    }
}
