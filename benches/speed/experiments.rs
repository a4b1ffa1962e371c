//! What a recording costs and gives, and how fast small worlds step in a batch.

use std::time::Instant;

use cellmill::scenario::{Session, Sweep};
use cellmill::{Builder, EngineKind, Model, Simulation};

use crate::{Result, memory};

const GENERATIONS: u64 = 100_000;
const ROUNDS: usize = 5;

pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

pub fn seconds(work: impl FnOnce() -> cellmill::Result<()>) -> Result<f64> {
    let started = Instant::now();
    work()?;
    Ok(started.elapsed().as_secs_f64())
}

fn world(name: &str, side: usize, engine: EngineKind) -> Result<Builder> {
    Ok(Simulation::builder(&Model::builtin(name)?)
        .size([side, side])
        .engine(engine))
}

/// A recorded run and a plain one take turns, a hundredth at a time. Then it seeks all over.
fn recording(name: &str, engine: EngineKind, budget: u64) -> Result<()> {
    let builder = world(name, 1024, engine)?.threads(1);
    let (mut plain, sim) = (builder.build()?, builder.build()?);
    plain.step(48).and(plain.finish())?;
    let (before, mut session) = (
        memory::resident()?,
        Session::builder(sim).memory_budget(budget).start()?,
    );
    let (mut alone, mut recorded, mut most, mut grown) = (0.0, 0.0, 0, 0.0_f64);
    for _ in 0..100 {
        alone += seconds(|| plain.step(GENERATIONS / 100).and(plain.finish()))?;
        recorded += seconds(|| {
            session
                .advance(GENERATIONS / 100)
                .and(session.simulation_mut().finish())
        })?;
        (most, grown) = (
            most.max(session.recording_bytes()),
            grown.max(memory::resident()? - before),
        );
    }
    let mut rng = fastrand::Rng::with_seed(1);
    let seek = |_| {
        seconds(|| {
            session
                .seek(rng.u64(..GENERATIONS))
                .and(session.simulation_mut().finish())
        })
    };
    let seeks = (0..100).map(seek).collect::<Result<Vec<_>>>()?;
    println!(
        "{name} on {engine}, {} MB allowed: {alone:.1} s; recording takes {:.3} times that (target 1.1) and \
         {:.1} MB ({grown:.0} MB resident); a seek takes {:.2} % of the run, and at most {:.2} % (target 2)",
        budget / 1_000_000,
        recorded / alone,
        most as f64 / 1e6,
        100.0 * median(seeks.clone()) / alone,
        100.0 * seeks.into_iter().fold(0.0, f64::max) / alone,
    );
    Ok(())
}

fn batch(name: &str, engine: EngineKind, steps: u64) -> Result<()> {
    let small = world(name, 64, engine)?;
    let sweep = Sweep::new(small.clone()).seeds(0..1000).steps(steps);
    let results = sweep.run()?;
    for row in results.rows() {
        let mut single = small
            .clone()
            .engine(EngineKind::Cpu)
            .threads(1)
            .seed(row.seed)
            .build()?;
        single.step(steps)?;
        if single.model().is_exact() && row.hash != Some(single.state_hash()?) {
            return Err(format!("seed {} of {name} differs from its single run", row.seed).into());
        }
    }
    let (mut stepping, mut whole) = (Vec::new(), Vec::new());
    for _ in 0..ROUNDS {
        let mut large = world(name, 2048, engine)?.build()?;
        large.step(48).and(large.finish())?;
        let time = seconds(|| large.step(steps).and(large.finish()))? * 1000.0 / 1024.0;
        // Neither side's first generations count, since in those a driver compiles the kernels.
        let first = sweep.clone().steps(48).run()?.stepping_time();
        let started = Instant::now();
        let all = sweep.clone().steps(48 + steps).run()?.stepping_time();
        stepping.push(time / all.saturating_sub(first).as_secs_f64());
        whole.push(time / started.elapsed().as_secs_f64());
    }
    println!(
        "{name} on {engine}: 1,000 worlds of 64x64 step at {:.2} of the rate of one of 2048x2048 (target 0.5); \
         {:.2} with the starts and measures of {steps} generations",
        median(stepping),
        median(whole),
    );
    Ok(())
}

/// Prints the rows that have all these words.
pub fn report(words: &[String]) -> Result<()> {
    let gpu = cellmill::adapters().into_iter().next();
    gpu.iter().for_each(|adapter| println!("gpu: {adapter}"));
    for engine in [EngineKind::Cpu]
        .into_iter()
        .chain(gpu.map(|_| EngineKind::Gpu))
    {
        let is_wanted = |kind, name| {
            words
                .iter()
                .all(|it| format!("{kind} {name} {engine}").contains(it))
        };
        for (name, budget) in [
            ("life", Session::DEFAULT_MEMORY_BUDGET),
            ("life", 16_000_000),
            ("forest-fire", Session::DEFAULT_MEMORY_BUDGET),
        ] {
            if is_wanted("recording", name) {
                recording(name, engine, budget)?;
            }
        }
        for (name, steps) in [("life", 4800), ("forest-fire", 480), ("gray-scott", 96)] {
            if is_wanted("batch", name) {
                batch(name, engine, steps)?;
            }
        }
    }
    Ok(())
}
