//! Times one simulation: its set-up, its steps, and the ways that cells leave it.

use std::hash::Hasher;
use std::time::{Duration, Instant};

use bytemuck::Pod;
use cellmill::{Builder, Error, Grid, Result, Scalar, Simulation, Size, ValueType};
use rustc_hash::FxHasher;

use super::report::{Spread, Timing};

/// A model that reads and writes a word a cell and does next to nothing else.
pub const COPY: &str =
    "field word: int\ninit { next word = random_int(0, 1 << 30) }\nstep { next word = word + 1 }";

use crate::STRIDE;

/// How many samples should fill the time given, and the fewest that give a spread.
const SAMPLES: u32 = 12;
const LEAST_SAMPLES: usize = 3;

/// A whole run that takes this long is not repeated.
const LONG_RUN: Duration = Duration::from_secs(1);

/// The cells of a generation, boiled down.
#[derive(Clone, Copy)]
pub struct Digest {
    pub generation: u64,
    pub hash: u64,
}

/// The seconds that some work takes, which are never quite none.
fn timed(work: impl FnOnce() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64().max(1e-9))
}

pub fn steps(simulation: &mut Simulation, generations: u64) -> Result<f64> {
    timed(|| {
        simulation
            .step(generations)
            .and_then(|()| simulation.finish())
    })
}

/// Takes samples until the time is up.
fn sample(time: Duration, mut take: impl FnMut() -> Result<f64>) -> Result<Spread> {
    let (start, mut samples) = (Instant::now(), Vec::new());
    while samples.len() < LEAST_SAMPLES || start.elapsed() < time && samples.len() < 1000 {
        samples.push(take()?);
    }
    Ok(Spread::new(samples))
}

/// All that a row shows, spending about `time` on the steps, and a digest of the cells read back.
pub fn measure(builder: &Builder, time: Duration) -> Result<(Timing, Option<Digest>)> {
    let start = Instant::now();
    let mut simulation = builder.build()?;
    steps(&mut simulation, 1)?;
    let setup_seconds = start.elapsed().as_secs_f64();

    let cells = simulation.size().cells() as f64;
    let affordable = steps(&mut simulation, 1)? * STRIDE as f64 <= 2.0 * time.as_secs_f64();
    let mut generations = if affordable { STRIDE } else { 1 };
    // The first long run compiles its kernel.
    steps(&mut simulation, generations)?;
    let (read_back_seconds, digest) = match read_back(&mut simulation) {
        Err(Error::TooLarge(_)) => (None, None),
        read => Some(read?).unzip(),
    };
    let wanted = (time / SAMPLES).as_secs_f64();
    while affordable && generations < 1 << 24 && steps(&mut simulation, generations)? < wanted / 2.0
    {
        generations *= 2;
    }
    let rate = sample(time, || {
        Ok(cells * generations as f64 / steps(&mut simulation, generations)?)
    })?;

    let timing = Timing {
        plan: simulation.describe_plan(),
        setup_seconds,
        step_seconds: cells / rate.median,
        read_back_seconds,
        latency_seconds: Some(latency(&mut simulation, time / 4)?),
        cell_updates_per_second: rate,
        bytes_per_second: Some(simulation.state_bytes() as f64 * rate.median / cells),
        copy_bytes_per_second: None,
        saved_cell_updates_per_second: None,
    };
    Ok((timing, digest))
}

/// A row for a model with no steady pace, whose every sample is a run from its start: of this many
/// instants, in which only the cells that are evaluated count, or with none, of the start alone.
pub fn whole_runs(builder: &Builder, instants: Option<u64>, time: Duration) -> Result<Timing> {
    let (mut last, mut setup_seconds, mut step_seconds) = (None, f64::MAX, f64::MAX);
    let mut run = || {
        let start = Instant::now();
        let simulation = last.insert(builder.build()?);
        simulation.finish()?;
        let (mut seconds, mut updates) = (start.elapsed().as_secs_f64(), simulation.size().cells());
        setup_seconds = setup_seconds.min(seconds);
        if let Some(instants) = instants {
            seconds = timed(|| simulation.step_until_stable(instants).map(drop))?;
            updates = simulation.parts().iter().map(|it| it.cell_updates).sum();
        }
        step_seconds = step_seconds.min(seconds / simulation.generation().max(1) as f64);
        Ok(updates.max(1) as f64 / seconds)
    };
    let (start, first) = (Instant::now(), run()?);
    let rate = match start.elapsed() > time.max(LONG_RUN) {
        true => Spread::new(vec![first]),
        false => sample(time, run)?,
    };
    let mut simulation = last.expect("at least one sample");
    Ok(Timing {
        plan: simulation.describe_plan(),
        setup_seconds,
        step_seconds,
        read_back_seconds: read_back(&mut simulation).ok().map(|read| read.0),
        latency_seconds: None,
        cell_updates_per_second: rate,
        bytes_per_second: None,
        copy_bytes_per_second: None,
        saved_cell_updates_per_second: None,
    })
}

/// The seconds to copy every field out, each as the narrowest type that holds it.
fn read_back(simulation: &mut Simulation) -> Result<(f64, Digest)> {
    fn read<T: Scalar + Pod>(
        from: &mut Simulation,
        field: &str,
        into: &mut FxHasher,
    ) -> Result<f64> {
        let start = Instant::now();
        let cells = from.read::<T>(field)?;
        let seconds = start.elapsed().as_secs_f64();
        into.write(bytemuck::cast_slice(cells.values()));
        Ok(seconds)
    }
    let (mut seconds, mut hasher) = (0.0, FxHasher::default());
    for field in simulation.model().fields() {
        let read = match field.ty {
            ValueType::Bool
            | ValueType::Int {
                low: 0..,
                high: ..=255,
                ..
            } => read::<u8>,
            ValueType::Enum { variants, .. } if variants.len() <= 256 => read::<u8>,
            ValueType::Int { .. } | ValueType::Enum { .. } => read::<i32>,
            ValueType::Float => read::<f32>,
            _ => read::<f64>,
        };
        seconds += read(simulation, &field.name, &mut hasher)?;
    }
    let (generation, hash) = (simulation.generation(), hasher.finish());
    Ok((seconds, Digest { generation, hash }))
}

/// The seconds to write a cell, take one step, and read the cell.
fn latency(simulation: &mut Simulation, time: Duration) -> Result<f64> {
    let (field, size) = (
        simulation.model().fields().remove(0).name,
        simulation.size(),
    );
    let middle: Vec<_> = size.sides().iter().map(|&side| side as i64 / 2).collect();
    let one = Size::try_from(&[1; 3][..middle.len()])?;
    let read = simulation
        .read_region::<f64>(&field, &middle, one)?
        .values()[0];
    // A float model may have blown up, and only finite values can be written.
    let cell = Grid::new(one, vec![if read.is_finite() { read } else { 0.0 }])?;
    let mut round_trip = || {
        simulation.write(&field, &middle, &cell)?;
        simulation.step(1)?;
        simulation
            .read_region::<f64>(&field, &middle, one)
            .map(drop)
    };
    Ok(sample(time, || timed(&mut round_trip))?.median)
}

/// The bytes a second that [`COPY`] moves at best. Single steps keep an engine from fusing them.
pub fn copy_rate(builder: &Builder, time: Duration) -> Result<f64> {
    const STEPS: u32 = 4;
    let mut simulation = builder.build()?;
    steps(&mut simulation, 1)?;
    let bytes = simulation.state_bytes() as f64 * f64::from(STEPS);
    let mut run = || {
        (0..STEPS)
            .try_for_each(|_| simulation.step(1))
            .and_then(|()| simulation.finish())
    };
    Ok(bytes / sample(time, || timed(&mut run))?.least)
}
