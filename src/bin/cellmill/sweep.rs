//! `cellmill sweep`: runs over parameters and seeds, and what they come to.

use std::io::{Write, stdout};
use std::path::{Path, PathBuf};

use cellmill::devs::Time;
use cellmill::scenario::{Goal, Sweep};
use cellmill::{Model, Simulation, Value};
use indicatif::{ProgressBar, ProgressStyle};

use crate::models::{is_scenario, scenario};
use crate::options::World;
use crate::{Outcome, note, run, usage};

/// The alternatives that are printed.
const SHOWN: usize = 20;

const MOST_VALUES: f64 = 1e6;

const EXAMPLES: &str = "\
Examples:
  cellmill sweep forest-fire --size 64x64 --vary growth=0.005..0.02:0.005 --seeds 100 --maximize trees
  cellmill sweep fire-crisis --vary transfer=4,6,9 --steps 80 --probability 'state != normal' burnt.tif
  cellmill sweep oil-spill --play --vary wind_from=250,262,275 --minimize beached
  cellmill sweep early.toml late.toml --seeds 30 --out plans";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES, mut_arg("seed", |it| it.help("The first seed [default: 0]")))]
pub struct Args {
    #[command(flatten)]
    world: World,
    /// If MODEL is a scenario, others to compare it with
    #[arg(value_name = "SCENARIO")]
    others: Vec<String>,
    /// MODEL is the scenario of that name, and not the model
    #[arg(long)]
    play: bool,
    /// Give a parameter each of these values: a list, or a range with its step, as in 0.1..0.5:0.1; repeatable
    #[arg(long, value_name = "NAME=VALUES", value_parser = factor)]
    vary: Vec<(String, Vec<Value>)>,
    /// The number of seeds that each alternative runs with
    #[arg(long, value_name = "N", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..))]
    seeds: u64,
    /// Generations in a run [default: the model's or the scenario's]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Run a timed model up to and including this time
    #[arg(long, value_name = "TIME")]
    until: Option<Time>,
    /// End each run when no cell can change again
    #[arg(long)]
    until_stable: bool,
    /// Take the measures every N generations too
    #[arg(long, value_name = "N")]
    every: Option<u64>,
    /// Rank the alternatives by this measure, least first [default: the first measure]
    #[arg(long, value_name = "MEASURE")]
    minimize: Option<String>,
    /// Rank them by this measure, greatest first
    #[arg(long, value_name = "MEASURE", conflicts_with = "minimize")]
    maximize: Option<String>,
    /// For each cell, write into the folder the share of runs that end with a condition on its fields, as a
    /// .tif, .asc, .npy, .csv or .png; repeatable
    #[arg(long, num_args = 2, value_names = ["CONDITION", "FILE"])]
    probability: Vec<String>,
    /// The folder for the results, from which an interrupted sweep goes on [default: NAME-sweep]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
}

impl Args {
    /// The runs with nothing varied, their model, and a name for them.
    fn subject(&self) -> Outcome<(Sweep, Model, String)> {
        let world = &self.world;
        if !self.play && self.others.is_empty() && !is_scenario(&world.model) {
            let model = world.load()?;
            let name = model.name().replace(['/', ':', ','], "-");
            return Ok((Sweep::new(world.bounded_builder(&model)), model, name));
        }
        let names = [&world.model].into_iter().chain(&self.others);
        let plans = names
            .map(|name| scenario(name))
            .collect::<Result<Vec<_>, _>>()?;
        let (model, name) = (plans[0].model().clone(), plans[0].name().into());
        let plans = plans
            .into_iter()
            .map(|plan| (plan.clone(), world.apply(plan.builder())));
        Ok((Sweep::of_scenarios(plans), model, name))
    }

    /// Finds the names that a raster could not be written under, before any run.
    fn check_rasters(&self, model: &Model, folder: &Path) -> Outcome {
        let mut taken = vec!["runs.csv", "summary.csv", "ranking.csv"];
        for name in self.probability.iter().skip(1).step_by(2) {
            if taken.contains(&&name[..]) {
                return Err(usage(format!("two outputs are named {name}")));
            }
            taken.push(name);
            let sides = vec!["2"; model.size().sides().len()].join("x");
            let like = Model::from_source(&format!("grid {sides}\nfield probability: float"))?;
            Simulation::builder(&like).check_output(folder.join(name))?;
        }
        Ok(())
    }

    fn goal(&self, model: &Model) -> Outcome<Option<(String, Goal)>> {
        let measures = Vec::from_iter(model.measures().into_iter().map(|it| it.name));
        let goal = if self.maximize.is_some() {
            Goal::Most
        } else {
            Goal::Least
        };
        match self.minimize.as_ref().or(self.maximize.as_ref()) {
            Some(name) if !measures.contains(name) => Err(usage(match measures.is_empty() {
                true => format!("`{}` has no measure to rank by", model.name()),
                false => format!(
                    "there is no measure `{name}`; there are {}",
                    measures.join(", ")
                ),
            })),
            named => Ok(named.or(measures.first()).map(|name| (name.clone(), goal))),
        }
    }
}

pub fn run(args: &Args) -> Outcome {
    args.world.check_usage()?;
    let (mut sweep, model, name) = args.subject()?;
    let goal = args.goal(&model)?;
    if goal.is_none() && args.probability.is_empty() {
        return Err(usage(format!(
            "`{name}` has no measure, so a sweep of it needs --probability"
        )));
    }
    let first = args.world.seed.unwrap_or(0);
    sweep = sweep.seeds((0..args.seeds).map(|it| first.wrapping_add(it)));
    for (param, values) in &args.vary {
        if args.world.set.iter().any(|it| it.0 == *param) {
            return Err(usage(format!(
                "`{param}` is given to both --set and --vary"
            )));
        }
        sweep = sweep.vary(param, values.iter().cloned());
    }
    sweep = args.steps.into_iter().fold(sweep, Sweep::steps);
    sweep = args.every.into_iter().fold(sweep, Sweep::every);
    sweep = args
        .until
        .iter()
        .fold(sweep, |sweep, time| sweep.until(time.0));
    if args.until_stable {
        sweep = sweep.until_stable();
    }
    for pair in args.probability.chunks_exact(2) {
        sweep = sweep.probability(pair[0].parse()?);
    }
    let folder = args.out.clone().unwrap_or(format!("{name}-sweep").into());
    args.check_rasters(&model, &folder)?;
    run::catch_interrupts()?;
    let style = ProgressStyle::with_template("{wide_bar} {percent} %, {eta} left")?;
    let bar = ProgressBar::new(1000).with_style(style);
    let results = sweep.journal(folder.join("journal")).run_while(|share| {
        bar.set_position((1000.0 * share) as u64);
        !run::is_interrupted()
    });
    bar.finish_and_clear();
    let results = results?.ok_or("interrupted; the same command goes on from here")?;
    results
        .notes()
        .iter()
        .for_each(|text| note(format_args!("note: {text}")));

    let count = results.alternatives();
    for (condition, pair) in args.probability.chunks_exact(2).enumerate() {
        for alternative in 0..count {
            let path = folder.join(numbered(pair[1].as_ref(), alternative + 1, count));
            results.save_probability(condition, alternative, path)?;
        }
        let next = folder.join(numbered(pair[1].as_ref(), count + 1, count + 1));
        if next.exists() {
            let next = next.display();
            note(format_args!(
                "note: {next} and any after it are left from an earlier sweep"
            ));
        }
    }
    let goal = goal.as_ref().map(|(measure, goal)| (&measure[..], *goal));
    results.save(&folder, goal)?;
    note(format_args!("results: {}", folder.display()));
    if let Some((measure, goal)) = goal {
        let order = if goal == Goal::Most {
            "greatest"
        } else {
            "least"
        };
        let heading = match args.seeds {
            1 => format!("`{measure}` with one seed, {order} first; an interval needs more"),
            seeds => format!(
                "The mean of `{measure}` over {seeds} seeds, {order} first, with its 95 % interval"
            ),
        };
        writeln!(stdout(), "{heading}:")?;
        write!(stdout(), "{}", results.ranking_text(measure, goal, SHOWN)?)?;
    }
    Ok(())
}

/// A name with a number before its extension, unless there is only one such file.
fn numbered(path: &Path, number: usize, count: usize) -> PathBuf {
    let mut name = path.file_stem().unwrap_or_default().to_owned();
    if count > 1 {
        name.push(format!(
            "-{number:0width$}",
            width = count.to_string().len()
        ));
    }
    name.push(".");
    name.push(path.extension().unwrap_or_default());
    path.with_file_name(name)
}

fn factor(text: &str) -> Result<(String, Vec<Value>), &'static str> {
    let (name, list) = text
        .split_once('=')
        .ok_or("write it as NAME=A,B,C or NAME=LOW..HIGH:STEP")?;
    let mut values = Vec::new();
    for item in list.split(',') {
        let texts = match item.split_once("..") {
            Some((low, rest)) => range(low, rest)?,
            None if item.trim().is_empty() => return Err("a value is missing"),
            None => vec![item.into()],
        };
        values.extend(texts.iter().filter_map(|it| it.parse::<Value>().ok()));
    }
    Ok((name.trim().into(), values))
}

/// The numbers from one end to the other, both included.
fn range(low: &str, rest: &str) -> Result<Vec<String>, &'static str> {
    let (high, step) = rest.split_once(':').unzip();
    let numbers =
        [low, high.unwrap_or(rest), step.unwrap_or("1")].map(|it| it.trim().parse::<f64>());
    let has_step = step.is_some();
    let [Ok(low), Ok(high), Ok(step)] = numbers else {
        return Err("write a range as LOW..HIGH:STEP, as in 0.1..0.5:0.1");
    };
    if !has_step && (low.fract() != 0.0 || high.fract() != 0.0) {
        return Err("a range of fractions needs its step, as in 0.1..0.5:0.1");
    }
    let steps = ((high - low) / step + 1e-9).floor();
    if !(0.0..MOST_VALUES).contains(&steps) {
        return Err(
            "the step must lead from the first end to the second, in under a million values",
        );
    }
    // Twelve digits of the larger end hide the rounding of the sum.
    let places = (12.0 - low.abs().max(high.abs()).log10()).clamp(1.0, 60.0) as usize;
    let text = |index| format!("{:.places$}", low + f64::from(index) * step);
    Ok((0..=steps as u32)
        .map(|it| text(it).trim_end_matches('0').trim_end_matches('.').into())
        .collect())
}
