//! Experiments: every combination of some parameters, each with many seeds.
//!
//! | module | job |
//! |---|---|
//! | [`run`], [`single`] | The runs, in batches where they can be. |
//! | [`tally`], [`journal`] | What is kept of each run, and of a sweep that is cut short. |
//! | [`results`], [`estimate`], [`files`] | What they come to. |

mod estimate;
mod files;
mod journal;
mod results;
mod run;
mod single;
mod tally;

use std::fmt;
use std::path::PathBuf;
use std::time::Duration;

pub use self::estimate::Estimate;
pub use self::results::{Goal, Results, Standing};
pub use self::tally::Row;
use super::{Condition, Scenario};
use crate::simulation::Variant;
use crate::{Builder, Error, Result, Value};

const MAX_RUNS: usize = 10_000_000;

/// The column that tells scenarios apart.
const PLAN: &str = "plan";

/// Runs of a model, or of some scenarios, over parameters and seeds.
///
/// An *alternative* is one combination of the parameters' values, and is run once with each seed. Small
/// worlds are stepped many at a time, and each ends as its own run would.
///
/// ```
/// use cellmill::scenario::{Goal, Sweep};
/// use cellmill::{Model, Simulation};
///
/// let model = Model::from_source(
///     "grid 32x32 fixed
///      param spread: float = 0.5
///      field fire: bool
///      init { next fire = cell.x == 0 }
///      step when at(-1, 0).fire && chance(spread) { next fire = true }
///      measure burnt = count(fire)",
/// )?;
/// let sweep = Sweep::new(Simulation::builder(&model)).vary("spread", [0.6, 0.2]).seeds(0..50).steps(20);
/// let results = sweep.probability("fire".parse()?).run()?;
///
/// let best = &results.ranking("burnt", Goal::Least)?[0];
/// assert_eq!(results.settings(best.alternative)[0].1, 0.2.into());
/// assert_eq!(results.probability(0, best.alternative)?[[0, 9]], 1.0);
/// # Ok::<(), cellmill::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Sweep {
    /// There is one, unless they are scenarios.
    subjects: Vec<(Builder, Option<Scenario>)>,
    params: Vec<(String, Vec<Value>)>,
    seeds: Vec<u64>,
    steps: Option<u64>,
    until: Option<Duration>,
    until_stable: bool,
    every: Option<u64>,
    conditions: Vec<Condition>,
    journal: Option<PathBuf>,
}

/// A parameter, or the plan, with each value that it takes.
type Factor = (String, Vec<Value>);

/// Which of each factor's values an alternative has. The last factor varies fastest.
fn levels(factors: &[Factor], mut alternative: usize) -> Vec<usize> {
    let mut levels = vec![0; factors.len()];
    for (level, (_, values)) in levels.iter_mut().zip(factors).rev() {
        (*level, alternative) = (alternative % values.len(), alternative / values.len());
    }
    levels
}

impl Sweep {
    /// Runs of the world that a builder describes, with the seeds 0 to 9.
    pub fn new(builder: Builder) -> Self {
        Self::of(vec![(builder, None)])
    }

    /// Runs of scenarios that have the same measures, each on the world of a [builder](Scenario::builder).
    /// Which of them is played is the first factor, `plan`.
    pub fn of_scenarios(plans: impl IntoIterator<Item = (Scenario, Builder)>) -> Self {
        Self::of(
            plans
                .into_iter()
                .map(|(plan, builder)| (builder, Some(plan)))
                .collect(),
        )
    }

    fn of(subjects: Vec<(Builder, Option<Scenario>)>) -> Self {
        Self {
            subjects,
            params: Vec::new(),
            seeds: (0..10).collect(),
            steps: None,
            until: None,
            until_stable: false,
            every: None,
            conditions: Vec::new(),
            journal: None,
        }
    }

    /// Adds a parameter, with the values that it takes.
    pub fn vary<V: Into<Value>>(
        mut self,
        param: impl Into<String>,
        values: impl IntoIterator<Item = V>,
    ) -> Self {
        let values = values.into_iter().take(MAX_RUNS + 1).map(Into::into);
        self.params.push((param.into(), values.collect()));
        self
    }

    /// The seeds that each alternative is run with.
    pub fn seeds(mut self, seeds: impl IntoIterator<Item = u64>) -> Self {
        self.seeds = seeds.into_iter().take(MAX_RUNS + 1).collect();
        self
    }

    /// The generations of a run, or the ticks of a scenario. The default is the model's or the scenario's own.
    pub fn steps(mut self, steps: u64) -> Self {
        self.steps = Some(steps);
        self
    }

    /// Runs a timed model up to and including this time.
    pub fn until(mut self, time: Duration) -> Self {
        self.until = Some(time);
        self
    }

    /// Ends each run when no cell can change again; only [`Self::steps`] caps it. Such runs are not batched.
    pub fn until_stable(mut self) -> Self {
        self.until_stable = true;
        self
    }

    /// Takes the measures at the start and at these intervals too, and not only at the end.
    pub fn every(mut self, steps: u64) -> Self {
        self.every = Some(steps);
        self
    }

    /// Counts, for each cell, the runs at whose end a condition over its fields holds.
    pub fn probability(mut self, condition: Condition) -> Self {
        self.conditions.push(condition);
        self
    }

    /// Keeps its progress in a file, from which the same sweep goes on if this one is cut short. The file
    /// stays until [`Results::save`] has written all, and one of another sweep is an error.
    pub fn journal(mut self, path: impl Into<PathBuf>) -> Self {
        self.journal = Some(path.into());
        self
    }

    /// Does all the runs.
    pub fn run(&self) -> Result<Results> {
        Ok(self.run_while(|_| true)?.expect("nothing stopped it"))
    }

    /// As [`Self::run`], but asks now and then whether to go on, with the share of the work that is done.
    /// If it is told not to, it brings its journal up to date and gives `None`.
    pub fn run_while(&self, mut go_on: impl FnMut(f64) -> bool) -> Result<Option<Results>> {
        self.check()?;
        run::Runner::new(self)?.run(&mut go_on)
    }

    fn factors(&self) -> Vec<Factor> {
        let plans = self
            .subjects
            .iter()
            .filter_map(|it| Some(it.1.as_ref()?.name().into()));
        let plans = Some((PLAN.into(), Vec::from_iter(plans))).filter(|it| !it.1.is_empty());
        plans
            .into_iter()
            .chain(self.params.iter().cloned())
            .collect()
    }

    fn runs(&self) -> usize {
        let counts = self.params.iter().map(|it| it.1.len());
        counts.fold(
            self.subjects.len().saturating_mul(self.seeds.len()),
            usize::saturating_mul,
        )
    }

    /// The subject of a run, and what sets it apart.
    fn variant(&self, run: usize) -> (usize, Variant) {
        let (alternative, each) = (run / self.seeds.len(), self.runs() / self.subjects.len());
        let params = self.params.iter().zip(levels(&self.params, alternative));
        let variant = Variant {
            seed: self.seeds[run % self.seeds.len()],
            params: params
                .map(|((name, values), level)| (name.clone(), values[level].clone()))
                .collect(),
        };
        (run / each, variant)
    }

    fn check(&self) -> Result<()> {
        let (factors, has_plans) = (
            self.factors(),
            self.subjects.iter().any(|it| it.1.is_some()),
        );
        let has_repeats = |mut texts: Vec<String>| {
            texts.sort_unstable();
            texts
                .windows(2)
                .find(|it| it[0] == it[1])
                .map(|it| it[0].clone())
        };
        let problem = if !(1..=MAX_RUNS).contains(&self.runs()) {
            format!(
                "a sweep has from 1 to {MAX_RUNS} runs, and this one would have {}",
                self.runs()
            )
        } else if let Some(name) = has_repeats(factors.iter().map(|it| it.0.clone()).collect()) {
            format!("`{name}` is varied twice")
        } else if let Some(seed) = has_repeats(self.seeds.iter().map(u64::to_string).collect()) {
            format!("the seed {seed} is given twice, so its runs would count twice")
        } else if let Some(name) = has_repeats(
            factors
                .iter()
                .take(has_plans.into())
                .flat_map(|it| &it.1)
                .map(Value::to_string)
                .collect(),
        ) {
            format!("two scenarios are called `{name}`")
        } else if self.every == Some(0) {
            "measures cannot be taken every 0 steps".into()
        } else if has_plans && (self.until_stable || self.until.is_some()) {
            "a scenario runs for a number of ticks, so give `steps`, and not `until` or `until-stable`".into()
        } else if self.until.is_some()
            && (self.until_stable || self.steps.is_some() || self.every.is_some())
        {
            "a run `until` a time is measured only there, so it takes no `steps`, `every` or `until-stable`".into()
        } else {
            let mut settings = self
                .params
                .iter()
                .flat_map(|(name, values)| values.iter().map(move |it| (name, it)));
            let check = |(name, value)| {
                self.subjects
                    .iter()
                    .try_for_each(|it| it.0.model().check_param(name, value))
            };
            return settings.try_for_each(|(name, value)| check((name.as_str(), value)));
        };
        Err(Error::Argument(problem))
    }
}

impl fmt::Debug for Sweep {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sweep = f.debug_struct("Sweep");
        sweep.field("runs", &self.runs()).finish_non_exhaustive()
    }
}
