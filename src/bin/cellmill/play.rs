//! `cellmill play`: run a scenario, and report what was done against what was planned.

use std::io::{Write, stderr, stdout};
use std::path::PathBuf;

use cellmill::scenario::{History, Report, Scenario, Session, Status};
use indicatif::{ProgressBar, ProgressFinish};
use serde_json::json;

use crate::models::scenario;
use crate::options::World;
use crate::run::{self, Every, Files, Look, Outputs};
use crate::{Outcome, note, usage};

/// About how many points a plot has.
const SAMPLES: u64 = 240;

/// The pictures in a report, after that of the start.
const PICTURES: u64 = 5;

const EXAMPLES: &str = "\
Examples:
  cellmill play oil-spill
  cellmill play oil-spill --source > bay.toml
  cellmill play bay.toml --set wind=10 --report windy.html --every 10 --out bay.gif --scale 4
  cellmill play fire-crisis --history fire.jsonl --follow state,crew";

#[derive(clap::Args)]
#[command(
    after_help = EXAMPLES,
    mut_arg("model", |it| it.value_name("SCENARIO").help("A .toml file, or a scenario that `cellmill list` names")),
    mut_arg("seed", |it| it.help("The seed of every random draw [default: the scenario's]")),
    mut_arg("resume", |it| it.help("Start from a snapshot that `cellmill run --save` wrote")),
    mut_args(World::hide_for_scenarios)
)]
pub struct Args {
    #[command(flatten)]
    world: World,
    /// The tick to end at, or the time as in 90min [default: the scenario's]
    #[arg(long, value_name = "N|TIME")]
    until: Option<Every>,
    /// Print the scenario's text, as a start for your own, and play nothing
    #[arg(long)]
    source: bool,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    /// Write the report as an .html page, or its log as .csv; repeatable [default: NAME-report.html]
    #[arg(long, value_name = "FILE", help_heading = "What to write")]
    report: Vec<PathBuf>,
    /// Write every change of a cell or an agent as JSON Lines, for a game engine to replay
    #[arg(long, value_name = "FILE.jsonl", help_heading = "What to write")]
    history: Option<PathBuf>,
    /// The fields that the history follows [default: all]
    #[arg(
        long,
        value_name = "FIELD,…",
        value_delimiter = ',',
        requires = "history",
        help_heading = "What to write"
    )]
    follow: Vec<String>,
    #[command(flatten)]
    files: Files,
}

fn ticks(span: Every, session: &Session) -> Outcome<u64> {
    match (span, session.tick_length()) {
        (Every::Generations(ticks), _) => Ok(ticks),
        (Every::Time(time), Some(tick)) => Ok((time.div_duration_f64(tick).round() as u64).max(1)),
        (Every::Time(_), None) => Err(usage(
            "the scenario has no `tick`, so times are whole numbers of ticks",
        )),
    }
}

pub fn run(args: &Args) -> Outcome {
    args.world.check_usage()?;
    let scenario = scenario(&args.world.model)?;
    if args.source {
        return Ok(write!(stdout(), "{}", scenario.source())?);
    }
    let usual = [PathBuf::from(format!("{}-report.html", scenario.name()))];
    let reports = if args.report.is_empty() {
        &usual[..]
    } else {
        &args.report
    };
    args.files
        .check_usage(reports.iter().chain(&args.history))?;
    args.world.check_kept(reports.iter().chain(&args.history))?;
    reports.iter().try_for_each(Report::check_path)?;
    let builder = args.world.apply(scenario.builder());
    let start = || scenario.session(builder.build()?)?.memory_budget(0).start();
    let mut session = start()?;
    let first = session.now();
    let end = args
        .until
        .map_or(Ok(scenario.end(&session)), |it| ticks(it, &session))?
        .max(first);
    let every = args.files.every.map_or(Ok(1), |it| ticks(it, &session))?;
    let mut outputs = Outputs::new(
        &args.files,
        session.simulation_mut(),
        (end - first) / every + 1,
        None,
    )?;
    let fields = Vec::from_iter(args.follow.iter().map(|it| it.trim()));
    let history = args
        .history
        .as_ref()
        .map(|path| History::create(path, &session, &fields));
    let mut history = history.transpose()?;
    run::catch_interrupts()?;
    run::tell_engine(session.simulation());
    let told = run::tell_notes(session.simulation(), 0);

    if outputs.need_range() || outputs.need_region() {
        outputs.tell_of_survey();
        play(&mut start()?, end, &[every], |twin| {
            outputs.survey(twin.simulation_mut()).map(|()| true)
        })?;
    }
    let mut report = Report::new(scenario.title());
    let sampled = (end - first).div_ceil(SAMPLES).max(1);
    let drawn = (end - first).div_ceil(PICTURES).max(1);
    let (written, followed) = (
        outputs.records().then_some(every),
        history.as_ref().map(|_| 1),
    );
    let strides = Vec::from_iter([sampled, drawn].into_iter().chain(written).chain(followed));
    play(&mut session, end, &strides, |session| {
        let now = session.now();
        let is_at = |stride| now % stride == 0 || now == first;
        if is_at(sampled) {
            report.record(session)?;
        }
        if is_at(drawn) && now < end {
            report.add_picture(session)?;
        }
        history.iter_mut().try_for_each(|it| it.record(session))?;
        outputs.record(
            session.simulation_mut(),
            if is_at(every) {
                Look::Pause
            } else {
                Look::Batch
            },
        )
    })?;
    if session.now() < end {
        note(format_args!(
            "note: stopped at tick {} of {end}; writing the outputs",
            session.now()
        ));
    }
    run::tell_notes(session.simulation(), told);
    report.record(&mut session)?;
    report.add_picture(&mut session)?;
    let saved = Vec::from_iter(reports.iter().map(|path| report.save(path, &session)));
    let followed = history.map_or(Ok(()), History::finish);
    outputs.finish(session.simulation_mut())?;
    saved
        .into_iter()
        .chain([followed])
        .collect::<Result<(), _>>()?;
    if args.report.is_empty() {
        note(format_args!("report: {}", usual[0].display()));
    }
    let text = match args.json {
        true => format!("{}\n", summary(&scenario, &mut session)?),
        false => report.text(&session),
    };
    match args.files.use_stdout() {
        true => write!(stderr(), "{text}")?,
        false => write!(stdout(), "{text}")?,
    }
    Ok(session.simulation_mut().check_finite()?)
}

/// Looks at the present, at each multiple of any stride and at the end, while `look` gives `true`.
fn play(
    session: &mut Session,
    end: u64,
    strides: &[u64],
    mut look: impl FnMut(&mut Session) -> Outcome<bool>,
) -> Outcome {
    let bar = ProgressBar::new(end).with_finish(ProgressFinish::AndClear);
    while look(session)? && session.now() < end && !run::is_interrupted() {
        let stops = strides
            .iter()
            .filter_map(|&it| (session.now() + 1).checked_next_multiple_of(it));
        session.seek(stops.fold(end, u64::min))?;
        bar.set_position(session.now());
    }
    Ok(())
}

fn summary(scenario: &Scenario, session: &mut Session) -> Outcome<serde_json::Value> {
    let actions = session.progress().into_iter().map(|it| {
        let (status, why) = match it.status {
            Status::Running => ("running", None),
            Status::Done => ("done", None),
            Status::Missed => ("missed", None),
            Status::Failed(why) => ("failed", Some(why)),
            _ => ("waiting", None),
        };
        json!({
            "name": it.name, "status": status, "why": why, "start": it.start, "end": it.end,
            "planned_start": it.planned_start, "planned_end": it.planned_end,
        })
    });
    let log = session
        .log()
        .iter()
        .map(|it| json!({ "tick": it.tick, "name": it.name, "text": it.text }));
    let (actions, log) = (Vec::from_iter(actions), Vec::from_iter(log));
    Ok(json!({
        "scenario": scenario.name(),
        "tick": session.now(),
        "tick_seconds": session.tick_length().map(|it| it.as_secs_f64()),
        "actions": actions,
        "log": log,
        "measures": run::measures_as_json(session.simulation_mut())?,
    }))
}
