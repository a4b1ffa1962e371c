//! `cellmill cdpp`: run a CD++ model with that simulator's own flags, and write its files.

use std::io::ErrorKind;
use std::path::PathBuf;
use std::time::Instant;

use cellmill::devs::Time;
use cellmill::{CdppFormat, CdppLog, EngineKind, Model, Simulation, Size, Stop};

use crate::options::{FieldFile, field_file};
use crate::run::{Pace, catch_interrupts, is_interrupted, tell_engine, tell_notes};
use crate::{Outcome, note, usage};

const EXAMPLES: &str = "\
Examples:
  cellmill cdpp -mlife.ma -t00:00:10:000 -llife.log
  cellmill cdpp -m traffic.ma -e traffic.ev -o traffic.out
  cellmill cdpp -mfire.ma --table fire.tsv

For pictures, frames and arrays, use `cellmill run fire.ma`.";

#[derive(clap::Args)]
#[command(after_help = EXAMPLES)]
pub struct Args {
    /// The model
    #[arg(short, long, value_name = "FILE", default_value = "model.ma")]
    model: PathBuf,
    /// External events, each a time, an input port and a value
    #[arg(short, long, value_name = "FILE")]
    events: Option<PathBuf>,
    /// The last time to simulate, as hh:mm:ss:mmm [default: until nothing is pending]
    #[arg(short = 't', long, value_name = "TIME")]
    until: Option<Time>,
    /// Write each value that a cell publishes; with no file, to stdout
    #[arg(short, long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    log: Option<PathBuf>,
    /// Write the values that leave [top]; with no file, to stdout
    #[arg(short, long, value_name = "FILE", num_args = 0..=1, default_missing_value = "-")]
    output: Option<PathBuf>,
    /// How far apart two values may be and still be the same [default: 1e-8]
    #[arg(short = 'd', long, value_name = "NUMBER")]
    tolerance: Option<f64>,
    /// The width of a value in the log and the output, and its decimals
    #[arg(short = 'w', long, value_name = "WIDTH-DECIMALS", default_value = "12-5", value_parser = digits)]
    digits: [u8; 2],
    /// Write the log as CD++ 3 does: an index, and a file for each cell space
    #[arg(long, requires = "log")]
    indexed: bool,
    /// Write one space's start and publications as tab-separated rows, with every digit
    #[arg(long, value_name = "FILE")]
    table: Option<PathBuf>,
    /// The cell space of --table, --size and --init [default: the first]
    #[arg(long, value_name = "NAME")]
    space: Option<String>,
    /// That space's size, columns first, as in 4096x2048 [default: the --init file's, else the model's]
    #[arg(long)]
    size: Option<Size>,
    /// Start that space from a .npy, .csv, .rle or picture file; repeatable
    #[arg(long, value_name = "[FIELD=]FILE", value_parser = field_file)]
    init: Vec<FieldFile>,
    /// The seed of every random draw
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// What steps the cells: auto, gpu, cpu, events or reference
    #[arg(long, default_value_t)]
    engine: EngineKind,
}

fn digits(text: &str) -> Result<[u8; 2], &'static str> {
    let (width, decimals) = text.split_once('-').unwrap_or((text, ""));
    let both = width.parse().ok().zip(decimals.parse().ok());
    both.map(Into::into)
        .ok_or("write two numbers up to 255, as in 12-5")
}

impl Args {
    fn files(&self) -> Outcome<Vec<(CdppFormat, PathBuf)>> {
        let log = if self.indexed {
            CdppFormat::IndexedLog
        } else {
            CdppFormat::Log
        };
        let asked = [
            (log, &self.log),
            (CdppFormat::Outputs, &self.output),
            (CdppFormat::Table, &self.table),
        ];
        let whole = |path: &PathBuf| path.canonicalize().or(std::path::absolute(path)).ok();
        let mut taken = Vec::from_iter(self.events.iter().chain([&self.model]).map(whole));
        let mut files = Vec::new();
        for (format, path) in asked {
            // CD++'s users name these two devices in their scripts.
            let path = match path {
                Some(path) if path.as_os_str() == "/dev/stdout" => "-".into(),
                Some(path) if path.as_os_str() != "/dev/null" => path.clone(),
                _ => continue,
            };
            if taken.contains(&whole(&path)) {
                return Err(usage(format!(
                    "two options name the file {}",
                    path.display()
                )));
            }
            taken.push(whole(&path));
            files.push((format, path));
        }
        Ok(files)
    }

    fn simulation(&self) -> cellmill::Result<Simulation> {
        let mut model = Model::open_cdpp(&self.model)?;
        if let Some(space) = &self.space {
            model = model.with_space(space)?;
        }
        if let Some(tolerance) = self.tolerance {
            model = model.with_tolerance(tolerance)?;
        }
        let mut builder = Simulation::builder(&model)
            .seed(self.seed)
            .engine(self.engine);
        if let Some(size) = self.size {
            builder = builder.size(size);
        }
        for FieldFile { field, path } in &self.init {
            builder = builder.start_file(field.as_deref(), path);
        }
        if let Some(events) = &self.events {
            builder = builder.events_file(events);
        }
        builder.build()
    }
}

pub fn run(args: &Args) -> Outcome {
    let (files, mut sim) = (args.files()?, args.simulation()?);
    let [width, decimals] = args.digits;
    let mut log = CdppLog::create(&mut sim, &files, width, decimals)?;
    // A reader that closes stdout has had enough, but that is a failure if it costs another file.
    let unread = |error| -> Box<dyn std::error::Error> {
        match error {
            cellmill::Error::Io { cause, .. }
                if cause.kind() == ErrorKind::BrokenPipe && files.len() == 1 =>
            {
                cause.into()
            }
            error => error.into(),
        }
    };
    catch_interrupts()?;
    tell_engine(&sim);
    let (mut told, mut pace) = (tell_notes(&sim, 0), Pace::new(None, &sim));
    let end = loop {
        let (from, started) = (sim.generation(), Instant::now());
        let is_over = match args.until {
            Some(Time(until)) => sim.run_toward(until, pace.batch()),
            None => sim
                .step_until_stable(pace.batch())
                .map(|stop| stop == Stop::Stable),
        };
        sim.finish()?;
        pace.tell_time(&sim, args.until.map(|time| time.0));
        pace.advance(sim.generation() - from, started.elapsed());
        told = tell_notes(&sim, told);
        log.record(&mut sim).map_err(unread)?;
        match is_over {
            Ok(false) if is_interrupted() => break Ok("interrupted"),
            Ok(false) => {}
            end => break end.map(|_| "ended"),
        }
    };
    drop(pace);
    // After a fault, what was published before it is what a modeler needs to see.
    log.finish(&mut sim).map_err(unread)?;
    note(format_args!(
        "{} at {}",
        end?,
        Time(sim.time().unwrap_or_default())
    ));
    Ok(())
}
