//! Does the runs of a sweep, in order: as batches of worlds, or several at a time on threads, or one by one.

use std::time::{Duration, Instant};

use super::journal::Journal;
use super::tally::{Outcome, Tally, where_holds};
use super::{Results, Sweep};
use crate::engine::STRIDE;
use crate::grid::ensure_memory;
use crate::program::hash::key;
use crate::simulation::{Backdrop, Batcher, Variant};
use crate::{Error, Result, Simulation};

/// The length of a run when nothing gives one.
const USUAL_STEPS: u64 = 100;

/// About how long it goes without asking whether to go on.
pub(super) const TURN: Duration = Duration::from_millis(250);

pub(super) type GoOn<'a> = &'a mut dyn FnMut(f64) -> bool;

pub(super) struct Runner<'a> {
    pub sweep: &'a Sweep,
    pub measures: Vec<String>,
    /// That of the first run.
    backdrop: Option<Backdrop>,
    pub cells: u64,
    notes: Vec<String>,
    design: u64,
    /// The generations of a run that is not a scenario's.
    pub steps: u64,
}

/// Says of a run's own failure which run it is.
pub(super) fn blame(error: Error, variant: &Variant) -> Error {
    let settings = variant
        .params
        .iter()
        .map(|(name, value)| format!("{name} = {value} and "));
    match error {
        Error::Fault(problem) => Error::Fault(format!(
            "with {}the seed {}: {problem}",
            String::from_iter(settings),
            variant.seed
        )),
        other => other,
    }
}

impl<'a> Runner<'a> {
    /// Builds the first world of each subject, to find mistakes early.
    pub fn new(sweep: &'a Sweep) -> Result<Self> {
        let has_end = sweep.until_stable || sweep.until.is_some();
        let usual = sweep.subjects[0].0.model().steps().unwrap_or(USUAL_STEPS);
        let Sweep {
            params,
            seeds,
            steps,
            until,
            until_stable,
            every,
            conditions,
            ..
        } = sweep;
        let conditions =
            Vec::from_iter(conditions.iter().map(|it| it.to_string().replace(' ', "")));
        let mut design = format!(
            "{params:?} {seeds:?} {steps:?} {until:?} {until_stable} {every:?} {conditions:?}"
        );
        let mut runner = Self {
            sweep,
            measures: Vec::new(),
            backdrop: None,
            cells: 0,
            notes: Vec::new(),
            design: 0,
            steps: steps.unwrap_or(if has_end { u64::MAX } else { usual }),
        };
        for (index, (builder, scenario)) in sweep.subjects.iter().enumerate() {
            let builder = builder.varied(&sweep.variant(0).1);
            let mut sim = builder.expected_generations(0).tuning(false).build()?;
            let names = Vec::from_iter(sim.measures().into_iter().map(|it| it.name));
            if index == 0 {
                (runner.measures, runner.cells, runner.notes) =
                    (names, sim.size().cells(), sim.notes());
                runner.prepare_rasters(&mut sim)?;
            } else if names != runner.measures
                || runner
                    .backdrop
                    .as_ref()
                    .is_some_and(|it| it.size() != sim.size())
            {
                let problem = "the scenarios of a sweep must have the same measures, and for a probability the same grid";
                return Err(Error::Argument(problem.into()));
            }
            if until.is_some() {
                sim.next_time()?;
            }
            design += &format!(
                "{} {:?}",
                sim.fingerprint()?,
                scenario.as_ref().map(|it| it.source())
            );
            if let Some(scenario) = scenario {
                scenario.session(sim)?.memory_budget(0).start()?;
            }
        }
        if runner.measures.is_empty() && conditions.is_empty() {
            return Err(Error::Argument(
                "the model has no measures, so a sweep of it would tell nothing".into(),
            ));
        }
        let rows = every
            .filter(|_| !has_end)
            .map_or(1, |every| (runner.steps / every).saturating_add(2));
        let bytes = rows
            .saturating_mul(sweep.runs() as u64)
            .saturating_mul(2 * (80 + 8 * runner.measures.len() as u64));
        ensure_memory(bytes, "the table of the sweep")?;
        runner.design = key(design.bytes().map(u64::from));
        Ok(runner)
    }

    fn prepare_rasters(&mut self, sim: &mut Simulation) -> Result<()> {
        let (sweep, conditions) = (self.sweep, &self.sweep.conditions);
        if conditions.is_empty() {
            return Ok(());
        } else if sim.boundary().is_endless() {
            return Err(Error::Argument(
                "a probability for each cell needs a grid with edges".into(),
            ));
        }
        let rasters = (sweep.runs() / sweep.seeds.len() * conditions.len()) as u64;
        ensure_memory(
            self.cells.saturating_mul(4 * rasters + 32),
            "a probability for each cell of each alternative",
        )?;
        for condition in conditions {
            where_holds(condition, sim)
                .map_err(|error| Error::Argument(format!("in `{condition}`: {error}")))?;
        }
        self.backdrop = Some(sim.backdrop()?);
        Ok(())
    }

    /// Whether a journal's runs could be this sweep's.
    fn suits(&self, Tally { runs, counts }: &Tally) -> bool {
        let Sweep {
            seeds, conditions, ..
        } = self.sweep;
        let is_whole = |run: &Vec<super::tally::Reading>| {
            run.last().is_some_and(|it| it.hash.is_some())
                && run.iter().all(|it| it.values.len() == self.measures.len())
        };
        runs.len() <= self.sweep.runs()
            && runs.iter().all(is_whole)
            && counts.len() == runs.len().div_ceil(seeds.len())
            && counts.iter().all(|it| it.len() == conditions.len())
            && counts.iter().flatten().all(|it| {
                it.len() as u64 == self.cells && it.iter().all(|&it| it as usize <= seeds.len())
            })
    }

    pub fn run(mut self, go_on: GoOn) -> Result<Option<Results>> {
        let (sweep, runs) = (self.sweep, self.sweep.runs());
        let opened = sweep
            .journal
            .as_ref()
            .map(|it| Journal::open(it, self.design, |it| self.suits(it)));
        let (mut journal, tally) = opened.transpose()?.unzip();
        let (mut tally, builder) = (tally.unwrap_or_default(), &sweep.subjects[0].0);
        if !tally.runs.is_empty() {
            self.notes.push(format!(
                "{} of the {runs} runs were done before, and are in the journal",
                tally.runs.len()
            ));
        }
        let may_batch = runs > 1
            && self.steps < 1 << 32
            && !sweep.until_stable
            && sweep.subjects[0].1.is_none();
        let mut batcher = may_batch
            .then(|| builder.batcher(&sweep.variant(0).1))
            .transpose()?
            .flatten();
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(builder.thread_count().unwrap_or(0))
            .build();
        let pool =
            pool.map_err(|cause| Error::Argument(format!("cannot start threads: {cause}")))?;
        let (mut stepping, mut together, mut group) =
            (Duration::ZERO, 1, pool.current_num_threads());
        while tally.runs.len() < runs {
            let (done, started) = (tally.runs.len(), Instant::now());
            let wanted = batcher.as_ref().map_or(group, |it| {
                (runs - done).div_ceil((runs - done).div_ceil(it.capacity))
            });
            let (subjects, variants): (Vec<_>, Vec<_>) = (done..runs.min(done + wanted))
                .map(|it| sweep.variant(it))
                .unzip();
            let mut ask =
                |share: f64| go_on((done as f64 + share * variants.len() as f64) / runs as f64);
            let outcomes = match &mut batcher {
                _ if !ask(0.0) => Ok(None),
                Some(maker) => match self.batch(maker, &pool, &variants, &mut ask, &mut stepping) {
                    Ok(Batched::Done(outcomes)) => {
                        together = together.max(outcomes.len());
                        Ok(Some(outcomes))
                    }
                    Ok(Batched::Stopped) => Ok(None),
                    Ok(Batched::Unsuited) | Err(Error::TooLarge(_)) => {
                        batcher = None;
                        continue;
                    }
                    Err(error) => Err(error),
                },
                None => {
                    let outcomes = self.singles(&pool, &subjects, &variants, &mut ask);
                    stepping += started.elapsed();
                    group *= if started.elapsed() < TURN { 2 } else { 1 };
                    outcomes
                }
            };
            let is_over = !matches!(outcomes, Ok(Some(_)));
            let outcomes = outcomes.map(|it| {
                it.into_iter()
                    .flatten()
                    .for_each(|it| tally.add(it, sweep.seeds.len()))
            });
            if let Some(journal) = journal.as_mut().filter(|_| !tally.runs.is_empty()) {
                journal.keep(&tally, is_over || tally.runs.len() == runs)?;
            }
            if is_over {
                return outcomes.map(|()| None);
            }
        }
        let engine = batcher.map(|it| if it.on_gpu { "gpu" } else { "cpu" });
        self.notes.extend(
            engine
                .filter(|_| together > 1)
                .map(|it| format!("{together} worlds were stepped at a time, on the {it} engine")),
        );
        Ok(Some(Results::new(
            sweep,
            self.measures,
            tally,
            self.backdrop,
            self.notes,
            stepping,
        )))
    }

    /// The step after this one at which measures are taken, in a run that ends at `last`.
    pub fn next_look(&self, step: u64, last: u64) -> u64 {
        let next = self
            .sweep
            .every
            .and_then(|every| (step + 1).checked_next_multiple_of(every));
        next.map_or(last, |it| it.min(last))
    }

    fn batch(
        &self,
        batcher: &mut Batcher,
        pool: &rayon::ThreadPool,
        variants: &[Variant],
        go_on: GoOn,
        stepping: &mut Duration,
    ) -> Result<Batched> {
        let Some(mut batch) = batcher.start(variants, pool)? else {
            return Ok(Batched::Unsuited);
        };
        let mut outcomes = Vec::from_iter(variants.iter().map(|_| Outcome::default()));
        let (mut step, mut stride) = (0, 8);
        // It waits for `init`, which is no part of the stepping.
        batch.step(0)?;
        let mut look = if self.sweep.every.is_some() {
            0
        } else {
            self.steps
        };
        loop {
            while step < look {
                let (generations, started) = (stride.min(look - step), Instant::now());
                batch.step(generations)?;
                (step, *stepping) = (step + generations, *stepping + started.elapsed());
                if started.elapsed() < TURN / 4 && generations == stride {
                    stride = (4 * stride).next_multiple_of(if stride < 12 { 8 } else { STRIDE });
                }
                if !go_on(step as f64 / self.steps as f64) {
                    return Ok(Batched::Stopped);
                }
            }
            let end = (step == self.steps).then_some(&self.sweep.conditions[..]);
            batch.visit(|world, sim| {
                let read = outcomes[world].read(sim, step, &self.measures, end);
                read.map_err(|error| blame(error, &variants[world]))
            })?;
            if end.is_some() {
                return Ok(Batched::Done(outcomes));
            }
            look = self.next_look(step, self.steps);
        }
    }
}

/// What came of a batch.
enum Batched {
    Done(Vec<Outcome>),
    Stopped,
    /// The rule has no kernels for one.
    Unsuited,
}
