//! Patterns on the endless plane beside `bgolly`, one thread against one.
//!
//! Each side's time is that of its generations, with whatever it compiles for them, but without
//! loading the pattern. Both must end with the same population.

use std::path::Path;
use std::time::Instant;

use cellmill::{Model, Simulation};

use crate::Result;
use crate::baselines::golly;

const PATTERNS: &str = "/usr/share/golly/Patterns/Life";

/// Each pattern, its generations, and how many times it is timed. The best time counts.
const ROWS: [(&str, u64, usize); 5] = [
    ("Breeders/breeder.lif", 10_000, 2),
    ("Methuselahs/acorn.lif", 10_000, 15),
    ("Methuselahs/rabbits.lif", 10_000, 15),
    ("Methuselahs/lidka-predecessor.rle", 10_000, 15),
    ("Methuselahs/acorn.lif", 1_000_000, 2),
];

/// Prints the rows whose patterns have every one of `filters` in their names.
pub fn report(filters: &[String]) -> Result<()> {
    if !golly::is_installed() {
        return Err("this needs `bgolly`, from the golly package".into());
    }
    println!("Milliseconds on one thread. The target for QuickLife / cellmill is at least 1.\n");
    println!(
        "{:<34} {:>11} {:>9} {:>9} {:>6} {:>9}",
        "pattern", "generations", "cellmill", "QuickLife", "ratio", "HashLife"
    );
    let is_wanted = |name: &str| filters.iter().all(|word| name.contains(word));
    for (name, generations, rounds) in ROWS.into_iter().filter(|row| is_wanted(row.0)) {
        let path = Path::new(PATTERNS).join(name);
        let (mut best, mut population) = ([f64::MAX; 4], 0);
        for _ in 0..rounds {
            let builder = Simulation::builder(&Model::open(&path)?).threads(1);
            let (mut sim, start) = (builder.build()?, Instant::now());
            sim.step(generations)?;
            let times = [
                start.elapsed(),
                golly::time(&path, "QuickLife", generations)?,
                golly::time(&path, "HashLife", generations)?,
                golly::time(&path, "QuickLife", 0)?,
            ];
            best = std::array::from_fn(|at| best[at].min(1e3 * times[at].as_secs_f64()));
            population = sim.measure("population")?.as_i64().unwrap_or_default();
        }
        let theirs = golly::population(&path, "HashLife", generations)?;
        if theirs != population {
            return Err(format!("{name}: {population} cells, but Golly has {theirs}").into());
        }
        let [ours, quick, hashed] = [best[0], best[1] - best[3], best[2] - best[3]];
        let (ratio, verdict) = (quick / ours, if quick < ours { "  MISSED" } else { "" });
        println!(
            "{name:<34} {generations:>11} {ours:>9.1} {quick:>9.1} {ratio:>6.1} {hashed:>9.1}{verdict}"
        );
    }
    Ok(())
}
