//! `cellmill run`: step a model, and write what was asked for.

mod files;
mod length;
mod outputs;
mod pace;
mod saves;
mod summary;

use std::io::{IsTerminal, stderr, stdout};
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use cellmill::devs::Time;
use cellmill::{Builder, EngineKind, Model, Simulation};
use indicatif::{ProgressBar, ProgressStyle};

use crate::job::Job;
use crate::options::World;
use crate::{Outcome, note, usage};
pub use files::Files;
use length::{End, Length};
pub use length::{Every, Look};
pub use outputs::Outputs;
pub use pace::Pace;
use saves::Saves;
pub use summary::measures_as_json;
use summary::report;

/// The length of a run when neither the user nor the model gives one.
const DEFAULT_STEPS: u64 = 100;

const EXAMPLES: &str = "\
Examples:
  cellmill run life --size 1024x1024 --steps 1000 --out life.png
  cellmill run gun.rle --steps 300 --out after.rle
  cellmill run ship.rle --until-periodic
  cellmill run sandpile --until-stable --out pile.png --out grains=pile.npy
  cellmill run ising --steps 5000 --save ising.snapshot --save-every 1000
  cellmill run ising --resume ising.snapshot --steps 100 --out ising.png
  cellmill run daisy-world --measures daisies.csv
  cellmill run lattice-gas --every 10 --out frames/%05d.png --scale 2
  cellmill run forest-fire --every 2 --out fire.gif
  cellmill run timed-fire --until 90min --every 1min --out timed-fire.gif
  cellmill run life --steps 1000 --out - | ffmpeg -i - life.mp4
  cellmill run terrain --size 1025x1025 --for unity --out height.raw --hillshade map.png
  cellmill run clay --out clay.png --out mass=clay.glb";

/// When Ctrl-C was first pressed.
static INTERRUPTED: OnceLock<Instant> = OnceLock::new();

/// Signals closer together than this are one request: `timeout`, for one, sends each twice.
const ECHO: Duration = Duration::from_millis(500);

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    #[command(flatten)]
    pub world: World,
    /// Generations to run; 0 writes the start [default: the model's, else 100]
    #[arg(long, value_name = "N")]
    steps: Option<u64>,
    /// Run a timed model up to and including this time, as in 00:01:30:000 or 90s
    #[arg(long, value_name = "TIME")]
    until: Option<Time>,
    /// Stop when no cell can change again; only --steps and --until cap the run
    #[arg(long)]
    until_stable: bool,
    /// Stop when the cells first repeat, in place or moved, and report the period and displacement
    #[arg(long, conflicts_with_all = ["until", "until_stable"])]
    until_periodic: bool,
    /// Print the result as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    files: Files,
    #[command(flatten)]
    saves: Saves,
}

impl Args {
    /// Refuses what only a timed model has use for, and outputs that would replace the events.
    fn check_timing(&self, model: &Model) -> Outcome {
        let files = [&self.world.events, &self.files.outputs];
        let [events, outputs] = files.map(|it| it.as_ref()?.canonicalize().ok());
        if events.is_some() && events == outputs {
            return Err(usage("--events and --outputs name the same file"));
        }
        let given = [
            ("--until", self.until.is_some()),
            ("--events", self.world.events.is_some()),
            ("--outputs", self.files.outputs.is_some()),
            (
                "a time for --every",
                matches!(self.files.every, Some(Every::Time(_))),
            ),
        ];
        match given.iter().find(|it| it.1 && !model.is_timed()) {
            Some((option, _)) => Err(usage(format!(
                "{option} needs simulated time, but `{}` has no delays; it runs by --steps",
                model.name()
            ))),
            None => Ok(()),
        }
    }
}

pub fn run(args: &Args, job: &Job) -> Outcome {
    args.files.check_usage(&args.saves.save)?;
    args.world.check_kept(&args.saves.save)?;
    args.world.check_usage()?;
    let model = args.world.load()?;
    args.check_timing(&model)?;
    args.saves.check()?;
    let has_end = args.until_stable || args.until_periodic || args.until.is_some();
    let usual = (!has_end).then(|| model.steps().unwrap_or(DEFAULT_STEPS));
    let steps = args.steps.or(usual);
    let mut builder = job.spread(args.world.builder(&model));
    if let Some(steps) = steps {
        builder = builder.expected_generations(steps);
    }
    let mut sim = match model.has_levels() && args.world.resume.is_none() {
        true => Outputs::check_ahead(&args.files, &builder, &model)
            .and_then(|()| run_levels(builder.clone()))?,
        false => set_up(&builder, &args.world)?,
    };
    let mut length = Length {
        steps,
        until: args.until.map(|time| time.0),
        until_stable: args.until_stable,
        until_periodic: args.until_periodic,
        every: Some(args.files.every.unwrap_or(Every::Generations(1))),
        stride: args.saves.stride(),
    };
    let resumed = args.world.resume.as_ref().map(|_| length.intervals(&sim));
    let mut outputs = Outputs::new(&args.files, &mut sim, length.pauses(), resumed)?;
    length.every = length.every.filter(|_| outputs.records());
    catch_interrupts()?;
    announce(args, &sim);
    let told = tell_notes(&sim, 0);

    if outputs.need_range() || outputs.need_region() {
        let twin = (model.is_timed() || job.is_shared()).then_some(&builder);
        find_ranges(&mut sim, twin, &mut outputs, length)?;
    }
    let (first, mut saver) = (sim.generation(), args.saves.begin(&sim));
    let ended = length.run(&mut sim, |sim, look| {
        let goes_on = outputs.record(sim, look)?;
        saver.offer(sim).map(|()| goes_on)
    });
    let (end, time) = ended.inspect_err(|_| _ = tell_notes(&sim, told))?;
    let generation = sim.generation();
    for choice in &sim.choices()[1..] {
        note(format_args!("engine {choice}"));
    }
    match end {
        End::Interrupted => note(format_args!(
            "note: interrupted at generation {generation}; writing the outputs (Ctrl-C again quits)"
        )),
        End::Unread => note(format_args!(
            "note: stdout was closed, so the run ends at generation {generation}"
        )),
        End::Steps | End::Time if args.until_stable => {
            note(format_args!(
                "note: not stable after {generation} generations"
            ));
        }
        End::Steps if args.until_periodic => {
            note(format_args!("note: no repeat in {generation} generations"));
        }
        _ => {}
    }
    tell_notes(&sim, told);
    let saved = saver.save(&mut sim);
    outputs.finish(&mut sim).and(saved)?;
    match args.files.use_stdout() {
        true => report(&mut sim, first, &end, time, args.json, &mut stderr())?,
        false => report(&mut sim, first, &end, time, args.json, &mut stdout())?,
    }
    match end {
        End::Memory(why) => Err(format!("stopped at generation {generation}: {why}").into()),
        End::Unfinite(why) => Err(why.into()),
        _ => Ok(()),
    }
}

/// From now on, Ctrl-C only asks the run to end, unless it is pressed again.
pub fn catch_interrupts() -> Outcome {
    Ok(ctrlc::set_handler(|| {
        if INTERRUPTED.get_or_init(Instant::now).elapsed() > ECHO {
            std::process::exit(130);
        }
    })?)
}

pub fn is_interrupted() -> bool {
    INTERRUPTED.get().is_some()
}

/// Makes the start of a model that has levels, with a bar for a person at a terminal.
fn run_levels(builder: Builder) -> Outcome<Simulation> {
    let style = ProgressStyle::with_template("levels {wide_bar} {percent} %, {eta} left")?;
    let (bar, started) = (ProgressBar::new(1000).with_style(style), Instant::now());
    let shown = bar.clone();
    let built = builder
        .on_progress(move |share| shown.set_position((1000.0 * share) as u64))
        .build();
    bar.finish_and_clear();
    let sim = built?;
    note(format_args!(
        "levels: {:.1} s",
        started.elapsed().as_secs_f64()
    ));
    Ok(sim)
}

/// Makes the start. If that is slow, a person at a terminal is told what the wait is for.
fn set_up(builder: &Builder, world: &World) -> Outcome<Simulation> {
    let work = match world.engine {
        EngineKind::Cpu | EngineKind::Events | EngineKind::Reference => "making the start",
        _ if world.no_tuning => "preparing the engine and making the start",
        _ => "preparing the engine (a first run may time trial kernels) and making the start",
    };
    let (_working, done) = mpsc::channel::<()>();
    if stderr().is_terminal() {
        std::thread::spawn(move || {
            if done.recv_timeout(Duration::from_secs(1)) == Err(RecvTimeoutError::Timeout) {
                note(format_args!("setting up: {work}; Ctrl-C quits"));
            }
        });
    }
    let mut sim = builder.build()?;
    sim.finish()?;
    Ok(sim)
}

/// Prints the simulation's notes but for those already `told`, and gives their number.
pub fn tell_notes(sim: &Simulation, told: usize) -> usize {
    let notes = sim.notes();
    for text in &notes[told..] {
        note(format_args!("note: {text}"));
    }
    notes.len()
}

pub fn tell_engine(sim: &Simulation) {
    let adapter = sim
        .adapter()
        .map(|it| format!(" on {}", it.name))
        .unwrap_or_default();
    note(format_args!(
        "engine: {}{adapter}, because {}",
        sim.engine(),
        sim.engine_reason()
    ));
}

fn announce(args: &Args, sim: &Simulation) {
    let (world, size) = (&args.world, sim.size());
    tell_engine(sim);
    if sim.boundary().is_endless() || world.resume.is_some() {
        return;
    }
    if world.size.is_none() && !world.init.is_empty() {
        if size != sim.model().size() {
            note(format_args!(
                "note: the grid is {size}, as the start is; --size gives more room"
            ));
        }
    } else if world.size.is_none() && sim.model().has_pattern() {
        let boundary = sim.boundary();
        note(format_args!(
            "note: the pattern runs in a {size} grid ({boundary}); --size gives another"
        ));
    }
}

/// Rehearses the run, so that its frames can share a range that clips nothing. A world that is timed
/// or spread over ranks is rehearsed on a `twin`.
fn find_ranges(
    sim: &mut Simulation,
    twin: Option<&Builder>,
    outputs: &mut Outputs,
    length: Length,
) -> Outcome {
    outputs.tell_of_survey();
    let survey = |sim: &mut Simulation, look| {
        sim.take_outputs();
        if look == Look::Pause {
            outputs.survey(sim)?;
        }
        Ok(true)
    };
    let ended = match twin {
        Some(builder) => length.run(&mut builder.build()?, survey),
        None => sim.rehearse(|sim| length.run(sim, survey))?,
    };
    match ended? {
        (End::Interrupted, _) => Err("interrupted before any frame; nothing was written".into()),
        _ => Ok(()),
    }
}
